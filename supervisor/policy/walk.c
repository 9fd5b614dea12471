#include "policy/walk.h"

#include <limits.h>

#include "common/buf.h"
#include "common/path.h"

static const char *const downloaders[] = {
    "curl", "wget", "wget2", "fetch", "aria2c", "http", "https", "xh", "curlie"
};
static const char *const no_words[] = { NULL };

struct walk {
    const char *home;
    sighting_visitor *visit;
    void *context;
    unsigned depth;
    int result;
};

/* Where downloaded text enters a command. */
struct downloads {
    bool input;
    bool *words; /* For each word of the command's syntax; NULL if none. */
};

static bool walk_list(struct walk *walk, const struct shell_command *commands, const char *cwd, bool fed);

const char *exec_name(const struct shell_action *shell)
{
    return path_base(shell->called ? shell->called : shell->program ? shell->program : "");
}

const char *const *exec_arguments(const struct shell_action *shell)
{
    return shell->argv && shell->argv[0] ? shell->argv + 1 : no_words;
}

char *words_join(const char *first, const char *const *rest)
{
    struct buf text = { 0 };

    buf_add_str(&text, first);
    for (; *rest; rest++) {
        buf_add_char(&text, ' ');
        buf_add_str(&text, *rest);
    }
    return buf_take(&text);
}

char *sighting_path(const struct sighting *sighting, const char *word)
{
    if (!word[0] || strstr(word, SHELL_UNKNOWN) || (word[0] != '/' && !sighting->cwd))
        return NULL;
    return path_clean(sighting->cwd, word);
}

static bool walk_line(struct walk *walk, const char *line, const char *cwd, bool fed)
{
    AUTO(shell_commands_free) struct shell_command *commands = NULL;

    if (shell_parse(line, walk->home, &commands) < 0)
        walk->result = -E2BIG;
    return walk_list(walk, commands, cwd, fed);
}

static bool runs_download(const struct sighting *sighting, const struct downloads *downloads)
{
    const struct launch *launch = &sighting->launch;

    if (launch->form == LAUNCH_INPUT)
        return downloads->input;
    if (launch->form == LAUNCH_NOTHING || launch->form == LAUNCH_COMMAND || !downloads->words)
        return false;
    /* As in sh -c "$(curl ...)" and bash <(curl ...), but not sh -c "echo $(curl ...)". */
    return downloads->words[launch->rest - (const char *const *)sighting->syntax->words.items] &&
           str_starts(launch->rest[0], SHELL_UNKNOWN);
}

/* Visits one command and what it starts. Like the others here, it returns whether the output holds a download. */
static bool walk_command(struct walk *walk, struct sighting sighting, const struct downloads *downloads)
{
    sighting.launch = launch_find(sighting.name, sighting.arguments);
    sighting.runs_download = runs_download(&sighting, downloads);
    if (!walk->result)
        walk->result = walk->depth > SHELL_NESTING_LIMIT ? -E2BIG : walk->visit(&sighting, walk->context);
    if (walk->result)
        return false;
    const char *const *rest = sighting.launch.rest;
    bool carries = downloads->input || STR_IN(sighting.name, downloaders);

    if (sighting.launch.changes_folder)
        sighting.cwd = NULL;
    walk->depth++;
    if (sighting.launch.form == LAUNCH_COMMAND) {
        sighting.path = rest[0];
        sighting.name = path_base(rest[0]);
        sighting.arguments = rest + 1;
        carries = walk_command(walk, sighting, downloads);
    } else if (sighting.launch.form == LAUNCH_LINE || sighting.launch.form == LAUNCH_WORDS) {
        AUTO_FREE char *line = words_join(rest[0], sighting.launch.form == LAUNCH_WORDS ? rest + 1 : no_words);

        carries = walk_line(walk, line, sighting.cwd, downloads->input);
    }
    walk->depth--;
    return carries;
}

/* Follows `cd`, so that `cd build && rm -rf .` is not taken for removing the folder that the line starts in. */
static void follow_cd(const struct walk *walk, const struct sighting *sighting, char **cwd)
{
    const char *const *operand = sighting->arguments;
    bool is_cd = str_eq(sighting->name, "cd");

    if (!is_cd && !str_eq(sighting->name, "pushd") && !str_eq(sighting->name, "popd"))
        return;
    while (*operand && (*operand)[0] == '-' && (*operand)[1])
        operand++;
    const char *to = *operand ? *operand : is_cd ? walk->home : NULL;
    AUTO_FREE char *folder = to && !str_eq(to, "-") ? sighting_path(sighting, to) : NULL;

    free(*cwd);
    *cwd = folder && strlen(folder) < PATH_MAX ? xstrdup(folder) : NULL;
}

/* Walks the lists inside `command`, and notes where their downloads go. */
static bool walk_parts(struct walk *walk, const struct shell_command *command, const char *cwd,
                       struct downloads *downloads)
{
    bool carries = false, fed = downloads->input;

    walk->depth++;
    for (const struct shell_part *part = command->parts; part; part = part->next) {
        if (!walk_list(walk, part->commands, cwd, fed))
            continue;
        downloads->input |= part->role == SHELL_IN_INPUT;
        carries |= part->role != SHELL_ASIDE;
        if (part->role == SHELL_IN_WORD && part->word < command->words.count) {
            if (!downloads->words)
                downloads->words = xcalloc(command->words.count, sizeof(bool));
            downloads->words[part->word] = true;
        }
    }
    walk->depth--;
    return carries;
}

static bool walk_list(struct walk *walk, const struct shell_command *commands, const char *cwd, bool fed)
{
    AUTO_FREE char *folder = cwd ? xstrdup(cwd) : NULL;
    bool any = false, previous = false;

    for (const struct shell_command *command = commands; command && !walk->result; command = command->next) {
        const char *const *words = (const char *const *)command->words.items;
        struct downloads downloads = { .input = command->piped ? previous : fed };
        struct sighting sighting = {
            .path = words ? words[0] : "",
            .name = words ? path_base(words[0]) : "",
            .arguments = words ? words + 1 : no_words,
            .cwd = folder,
            .syntax = command,
        };

        previous = walk_parts(walk, command, folder, &downloads);
        previous |= walk_command(walk, sighting, &downloads);
        any |= previous;
        free(downloads.words);
        follow_cd(walk, &sighting, &folder);
        /* A `cd` inside braces outlasts them. */
        if (command->parts && command->parts->role == SHELL_BRACES) {
            free(folder);
            folder = NULL;
        }
    }
    return any;
}

int walk_commands(const struct policy *policy, const struct shell_action *shell, sighting_visitor *visit, void *context)
{
    struct walk walk = { .home = policy->home, .visit = visit, .context = context };
    struct sighting exec = { .name = exec_name(shell), .arguments = exec_arguments(shell), .cwd = shell->cwd };

    exec.path = exec.name;
    if (shell->line)
        walk_line(&walk, shell->line, shell->cwd, false);
    else
        walk_command(&walk, exec, &(struct downloads){ 0 });
    return walk.result;
}
