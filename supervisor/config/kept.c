#include "config/kept.h"

#include "common/path.h"
#include "common/text.h"
#include "config/kept_file.h"
#include "config/roots.h"
#include "config/secret_words.h"

#define VARIABLE_WORD "--env="

enum {
    SHORTEST_SECRET = 8,
};

/* A config that may only tighten must not be able to drop the kept list of hosts. */
static bool is_ordinary(const struct policy *policy, const struct command_line *line)
{
    const struct choice *mode = options_find(line, "--policy-mode");
    bool plans = mode ? str_eq(mode->value, policy_mode_names[MODE_PLAN])
                      : (policy->mode_is_untrusted ? policy->trusted_mode : policy->mode) == MODE_PLAN;

    return !policy->mcp_server && !plans && !options_find(line, "--plan") && !options_find(line, "--agent");
}

/* The length of what may be shown of a word. */
static size_t public_length(const char *word)
{
    return str_starts(word, VARIABLE_WORD) ? strlen(VARIABLE_WORD) + strcspn(word + strlen(VARIABLE_WORD), "=")
                                           : strlen(word);
}

bool kept_word_lists_host(const char *word)
{
    return str_starts(word, "--allow-host=") || str_starts(word, "--allow-http=");
}

bool kept_words_clash(const char *a, const char *b)
{
    return public_length(a) == public_length(b) && strncmp(a, b, public_length(a)) == 0;
}

void kept_describe(const char *word, struct buf *out)
{
    size_t name = strcspn(word, "="), shown = public_length(word);
    AUTO_FREE char *value = word[name] ? xstrndup(word + name + 1, shown - name - 1) : xstrdup("");

    buf_format(out, "%.*s ", (int)name, word);
    text_add_shell_word(out, value);
    buf_add_str(out, word[shown] ? "=..." : "");
}

/* The ledger and the judge leave out these values, wherever a program repeats them. */
static void note_secret(struct config *config, const char *word)
{
    const char *name = word + strlen(VARIABLE_WORD), *end = word + public_length(word);

    if (*end && strlen(end + 1) >= SHORTEST_SECRET && credential_name(name, (size_t)(end - name)))
        strlist_add(&config->judge.keys, end + 1);
}

/* Nobody looks at a kept path again, and a run in another workspace may be free to put a link there. */
static int refuse_links_from(const struct loader *loader, size_t first)
{
    if (loader->links.count == first)
        return 0;
    const char *link = loader->links.items[first];
    AUTO_FREE char *target = roots_resolve(loader->config, "/", link);

    return error_set(loader->error, -ELOOP,
                     "%s is a symbolic link, which a kept grant does not follow; if you mean %s, keep that", link,
                     target);
}

static int apply_word(struct loader *loader, char *word)
{
    AUTO_COMMAND_LINE struct command_line line = { 0 };
    size_t links = loader->links.count;

    if (options_parse(CONFIG_FOR_GRANTS, (char *const[]){ word, NULL }, &line, loader->error) < 0)
        return -EINVAL;
    if (line.count != 1 || !choice_can_be_kept(&line.choices[0]))
        return error_set(loader->error, -EINVAL, "it is no option that can be kept");
    line.choices[0].is_kept = true;
    note_secret(loader->config, word);
    return options_apply(&line, loader) < 0 ? -EINVAL : refuse_links_from(loader, links);
}

static int apply_words(struct loader *loader, const struct strlist *words)
{
    for (size_t i = 0; i < words->count; i++) {
        if (apply_word(loader, words->items[i]) == 0)
            continue;
        AUTO_BUF struct buf option = { 0 };
        struct error cause = *loader->error;

        kept_describe(words->items[i], &option);
        return error_set(loader->error, -EINVAL, "%.600s (drop it with: pegg-run grants remove %s)", cause.text,
                         option.data);
    }
    return 0;
}

int kept_apply(struct loader *loader, const struct command_line *line)
{
    AUTO_STRLIST struct strlist words = { 0 };

    if (!loader->config->workspace || !is_ordinary(&loader->config->policy, line))
        return 0;
    return kept_file_read(loader->config, &words, loader->error) < 0 ? -EINVAL : apply_words(loader, &words);
}

static int apply_hosts_of(struct loader *loader, char *folder)
{
    AUTO_STRLIST struct strlist words = { 0 };
    int result = kept_file_read(&(struct config){ .pegg_home = loader->config->pegg_home, .workspace = folder }, &words,
                                loader->error);

    for (size_t i = 0; result == 0 && i < words.count; i++)
        if (kept_word_lists_host(words.items[i]))
            result = apply_word(loader, words.items[i]);
    if (result == 0)
        return 0;
    struct error cause = *loader->error;
    return error_set(loader->error, -EINVAL, "in the workspace %.300s: %.600s", folder, cause.text);
}

int kept_apply_nearest_hosts(struct loader *loader)
{
    if (!kept_file_any(loader->config))
        return 0;
    AUTO_FREE char *folder = xstrdup(loader->config->workspace);
    int result = 0;

    for (; result == 0 && folder[0] && !loader->has_hosts; *strrchr(folder, '/') = '\0')
        result = apply_hosts_of(loader, folder);
    return result;
}

int kept_check(struct config *config, const struct strlist *kept, const struct strlist *added, struct error *error)
{
    AUTO(loader_free) struct loader loader = { .use = CONFIG_FOR_GRANTS, .config = config, .error = error };
    int result = apply_words(&loader, kept);

    for (size_t i = 0; result == 0 && i < added->count; i++)
        result = apply_word(&loader, added->items[i]);
    return result;
}

/* The last name may be a link, which --allow-delete does not follow. */
static char *absolute_path(const struct config *config, const char *path)
{
    const char *name = path_base(path);

    if (!name[0] || str_eq(path, "~"))
        return roots_resolve(config, config->cwd, path);
    AUTO_FREE char *parent = path_parent(path);
    AUTO_FREE char *folder = roots_resolve(config, config->cwd, parent);

    return path_clean(folder, name);
}

/* A run reads a kept prefix from the workspace, whose own path may hold a space. */
static char *portable_prefix(const struct config *config, const char *prefix)
{
    const char *start = prefix + strspn(prefix, " \t"), *rest = start + strcspn(start, " \t");
    AUTO_FREE char *program = xstrndup(start, (size_t)(rest - start));

    if (!strchr(program, '/') || strchr("/~", program[0]) || str_eq(config->cwd, config->workspace))
        return xstrdup(prefix);
    AUTO_FREE char *file = absolute_path(config, program);
    const char *below = path_below(file, config->workspace);

    return below ? xformat("./%s%s", below, rest) : xformat("%s%s", file, rest);
}

char *kept_word(const struct config *config, const struct choice *choice)
{
    bool is_abstract = choice_is(choice, "--allow-socket") && choice->value[0] == '@';
    AUTO_FREE char *value = choice_is(choice, "--allow-command")        ? portable_prefix(config, choice->value)
                            : choice_takes_path(choice) && !is_abstract ? absolute_path(config, choice->value)
                                                                        : xstrdup(choice->value);

    return choice_word(&(struct choice){ .option = choice->option, .value = value });
}
