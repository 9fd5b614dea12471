/* pegg-run grants [add OPTION... | remove [OPTION...]] */
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/start.h"
#include "common/notice.h"
#include "common/text.h"
#include "config/kept.h"
#include "config/kept_file.h"
#include "run/confine.h"

#define USAGE "pegg-run grants [add OPTION... | remove [OPTION...]]"

static const char usage[] = "Usage: " USAGE "\n"
                            "\n"
                            "Lists the options that are kept for every run in this workspace, adds some, or drops\n"
                            "some or all. Runs with --agent and MCP servers get none, and plan mode only the hosts.\n";

/* One call: what was typed, what is stored, and what is to be said. */
struct errand {
    struct config *config;
    struct command_line typed;
    struct strlist given; /* The typed options that can be kept, as words. */
    struct strlist kept;
    struct buf out;
    struct error error;
};

static void errand_free(struct errand *errand)
{
    command_line_free(&errand->typed);
    strlist_free(&errand->given);
    strlist_free(&errand->kept);
    buf_free(&errand->out);
}

static void say(struct errand *errand, const char *label, const char *word)
{
    AUTO_BUF struct buf option = { 0 };

    kept_describe(word, &option);
    buf_add_str(&errand->out, label);
    text_add_escaped(&errand->out, option.data, option.length);
    buf_add_char(&errand->out, '\n');
}

static bool clashes_with_any(const char *word, char *const others[])
{
    for (; others && *others; others++)
        if (kept_words_clash(word, *others))
            return true;
    return false;
}

static bool lists_hosts(const struct strlist *words)
{
    for (size_t i = 0; i < words->count; i++)
        if (kept_word_lists_host(words->items[i]))
            return true;
    return false;
}

static int list(struct errand *errand)
{
    if (kept_file_read(errand->config, &errand->kept, &errand->error) < 0)
        return -EINVAL;
    for (size_t i = 0; i < errand->kept.count; i++)
        say(errand, "", errand->kept.items[i]);
    if (!errand->kept.count)
        buf_add_str(&errand->out, "No grants are kept for this workspace.\n");
    return 0;
}

static int add(struct errand *errand)
{
    AUTO_STRLIST struct strlist words = { 0 };

    if (kept_file_read(errand->config, &errand->kept, &errand->error) < 0)
        return -EINVAL;
    for (size_t i = 0; i < errand->kept.count; i++)
        if (!clashes_with_any(errand->kept.items[i], errand->given.items))
            strlist_add(&words, errand->kept.items[i]);
    if (kept_check(errand->config, &words, &errand->given, &errand->error) < 0)
        return -EINVAL;
    for (size_t i = 0; i < errand->given.count; i++) {
        if (clashes_with_any(errand->given.items[i], errand->given.items + i + 1))
            continue;
        strlist_add(&words, errand->given.items[i]);
        say(errand, "Kept ", errand->given.items[i]);
    }
    if (lists_hosts(&words) && !lists_hosts(&errand->kept))
        buf_add_str(&errand->out, "Runs in this workspace now reach only the hosts that are listed.\n");
    return kept_file_write(errand->config, &words, &errand->error);
}

static int drop(struct errand *errand)
{
    AUTO_STRLIST struct strlist words = { 0 };
    int result = kept_file_read(errand->config, &errand->kept, &errand->error);

    if (result < 0 && (result != -EBADMSG || errand->given.count))
        return result;
    for (size_t i = 0; i < errand->given.count; i++) {
        AUTO_BUF struct buf option = { 0 };

        kept_describe(errand->given.items[i], &option);
        if (!clashes_with_any(errand->given.items[i], errand->kept.items))
            return error_set(&errand->error, -ESRCH,
                             "%.800s is not kept, so nothing was dropped; `pegg-run grants` lists what is",
                             option.data);
    }
    for (size_t i = 0; i < errand->kept.count; i++) {
        if (!errand->given.count || clashes_with_any(errand->kept.items[i], errand->given.items))
            say(errand, "Dropped ", errand->kept.items[i]);
        else
            strlist_add(&words, errand->kept.items[i]);
    }
    if (lists_hosts(&errand->kept) && !lists_hosts(&words))
        buf_add_str(&errand->out, "No list of hosts is kept any more, so it no longer limits the network.\n");
    if (!errand->kept.count)
        buf_add_str(&errand->out, result < 0 ? "Dropped the damaged grants.\n" : "No grants were kept.\n");
    return kept_file_write(errand->config, &words, &errand->error);
}

static int change(struct errand *errand, int (*edit)(struct errand *errand))
{
    AUTO_CLOSE int lock = kept_file_lock(errand->config, &errand->error);

    return lock < 0 ? lock : edit(errand);
}

/* A stray word is not repeated in the error: it may be a variable's value. */
static int carry_out(struct errand *errand, char *const argv[])
{
    const struct strlist *operands = &errand->config->command;
    const char *verb = operands->count == 1 ? operands->items[0] : "";

    if (options_parse(CONFIG_FOR_GRANTS, argv, &errand->typed, &errand->error) < 0)
        return -EINVAL;
    for (size_t i = 0; i < errand->typed.count; i++)
        if (choice_can_be_kept(&errand->typed.choices[i]))
            strlist_take(&errand->given, kept_word(errand->config, &errand->typed.choices[i]));
    if (!operands->count && !errand->given.count)
        return list(errand);
    if (str_eq(verb, "add") && errand->given.count)
        return change(errand, add);
    if (str_eq(verb, "remove"))
        return change(errand, drop);
    return error_set(&errand->error, -EINVAL, "usage: " USAGE ", as in: pegg-run grants add --allow-read data");
}

int command_grants(char *const argv[])
{
    AUTO(config_free) struct config config = { 0 };
    AUTO(errand_free) struct errand errand = { .config = &config };
    int status;

    if (!start_load(CONFIG_FOR_GRANTS, argv, usage, &config, &status))
        return status;
    /* The sandbox keeps a run from the file in any case. This says why, also where it has set another PEGG_HOME. */
    if (confine_is_nested()) {
        notice("a run cannot see or change the kept grants: type this outside the sandbox");
        return EXIT_DENIED;
    }
    int result = carry_out(&errand, argv);

    if (result == 0)
        return output_print(&errand.out);
    status = output_fail(&errand.error);
    return result == -ESRCH ? EXIT_FAILURE : status;
}
