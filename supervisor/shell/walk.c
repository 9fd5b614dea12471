#include "shell/walk.h"

#include <limits.h>

#include "common/buf.h"
#include "common/path.h"

/* Takes the values for a format's conversions from `values`, if that is given. Returns those that are left. */
static const char *const *add_unescaped(struct buf *output, const char *text, const char *const *values)
{
    for (; *text; text++) {
        if (text[0] == '\\' && (text[1] == 'n' || text[1] == 't')) {
            buf_add_char(output, *++text == 'n' ? '\n' : '\t');
        } else if (values && *values && text[0] == '%' && (text[1] == 's' || text[1] == 'b')) {
            add_unescaped(output, *values++, NULL);
            text++;
        } else {
            buf_add_char(output, *text);
        }
    }
    return values;
}

static void add_words(struct buf *output, const char *const *words, char separator)
{
    for (; *words; words++) {
        add_unescaped(output, *words, NULL);
        buf_add_char(output, separator);
    }
}

/*
 * Appends what a command prints, as far as its words tell: enough to see the script in `echo LINE | sh`. A command that
 * copies its input, as cat does, takes all of `input`.
 */
static void printed_add(struct buf *output, const char *name, const char *const *arguments, struct buf *input)
{
    while (*arguments && (*arguments)[0] == '-')
        arguments++;
    if (str_eq(name, "echo") || str_eq(name, "yes")) {
        add_words(output, arguments, ' ');
        buf_add_char(output, '\n');
    } else if (str_eq(name, "printf") && *arguments) {
        add_words(output, add_unescaped(output, arguments[0], arguments + 1), '\n');
    } else if (str_eq(name, "tee") || (str_eq(name, "cat") && !*arguments)) {
        buf_add(output, buf_str(input), input->length);
        buf_free(input);
    }
}

static const char *const downloaders[] = {
    "curl", "wget", "wget2", "fetch", "aria2c", "http", "https", "xh", "curlie"
};
static const char *const no_words[] = { NULL };

struct walk {
    const char *home;
    command_visitor *visit;
    void *context;
    unsigned depth;
    int result;
};

/* Where downloaded text enters a command. */
struct downloads {
    bool input;
    bool *words; /* For each word of the command's syntax; NULL if none. */
};

/* The text that is known to pass through a command. Whoever reads a text empties it, so none is walked twice. */
struct texts {
    struct buf *input;
    struct buf *output; /* NULL where nothing could run it. */
    struct buf *words;  /* What the substitutions in each word of the command's syntax print; NULL if none. */
};

static bool walk_list(struct walk *walk, const struct shell_command *commands, const char *cwd, bool fed,
                      struct texts texts);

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

char *invocation_path(const struct invocation *invocation, const char *word)
{
    if (!word[0] || strstr(word, SHELL_UNKNOWN) || (word[0] != '/' && !invocation->cwd))
        return NULL;
    return path_clean(invocation->cwd, word);
}

static bool walk_line(struct walk *walk, const char *line, const char *cwd, bool fed, struct texts texts)
{
    AUTO(shell_commands_free) struct shell_command *commands = NULL;

    if (shell_parse(line, walk->home, &commands) < 0)
        walk->result = -E2BIG;
    return walk_list(walk, commands, cwd, fed, texts);
}

/* The place of the word that a command runs as shell commands, if a substitution starts that word; else -1. */
static ptrdiff_t substituted_script(const struct invocation *invocation)
{
    const struct launch *launch = &invocation->launch;

    /* As in sh -c "$(curl ...)" and bash <(curl ...), but not sh -c "echo $(curl ...)". */
    if (!invocation->syntax || launch->form == LAUNCH_NOTHING || launch->form == LAUNCH_COMMAND ||
        launch->form == LAUNCH_INPUT || !str_starts(launch->rest[0] + launch->skip, SHELL_UNKNOWN))
        return -1;
    return launch->rest - (const char *const *)invocation->syntax->words.items;
}

/* Walks the text that a command is fed as its script. */
static bool walk_fed_script(struct walk *walk, const struct invocation *invocation, struct texts texts)
{
    ptrdiff_t word = texts.words ? substituted_script(invocation) : -1;
    struct buf *script = invocation->launch.form == LAUNCH_INPUT ? texts.input : word < 0 ? NULL : &texts.words[word];

    if (!script || !script->length)
        return false;
    AUTO_FREE char *line = buf_take(script);

    return walk_line(walk, line, invocation->cwd, false, (struct texts){ .input = &(struct buf){ 0 } });
}

static bool runs_download(const struct invocation *invocation, const struct downloads *downloads)
{
    ptrdiff_t word = downloads->words ? substituted_script(invocation) : -1;

    return invocation->launch.form == LAUNCH_INPUT ? downloads->input : word >= 0 && downloads->words[word];
}

/* Visits one command and what it starts. Like the others here, it returns whether the output holds a download. */
static bool walk_command(struct walk *walk, struct invocation invocation, const struct downloads *downloads,
                         struct texts texts)
{
    invocation.launch = launch_find(invocation.name, invocation.arguments);
    invocation.runs_download = runs_download(&invocation, downloads);
    if (!walk->result)
        walk->result = walk->depth > SHELL_NESTING_LIMIT ? -E2BIG : walk->visit(&invocation, walk->context);
    if (walk->result)
        return false;
    const char *const *rest = invocation.launch.rest;
    bool carries = downloads->input || STR_IN(invocation.name, downloaders);

    if (texts.output)
        printed_add(texts.output, invocation.name, invocation.arguments, texts.input);
    if (invocation.launch.changes_folder)
        invocation.cwd = NULL;
    walk->depth++;
    if (invocation.launch.form == LAUNCH_COMMAND) {
        invocation.path = rest[0];
        invocation.name = path_base(rest[0]);
        invocation.arguments = rest + 1;
        carries = walk_command(walk, invocation, downloads, texts);
    } else if (invocation.launch.form == LAUNCH_LINE || invocation.launch.form == LAUNCH_WORDS) {
        AUTO_FREE char *line =
            words_join(rest[0] + invocation.launch.skip, invocation.launch.form == LAUNCH_WORDS ? rest + 1 : no_words);
        AUTO_FREE char *again = invocation.launch.own_arguments ? xformat("%s %s", invocation.name, line) : NULL;

        carries = walk_line(walk, again ? again : line, invocation.cwd, downloads->input, texts);
    }
    carries |= walk_fed_script(walk, &invocation, texts);
    walk->depth--;
    return carries;
}

/* Follows `cd`, so that `cd build && rm -rf .` is not taken for removing the folder that the line starts in. */
static void follow_cd(const struct walk *walk, const struct invocation *invocation, char **cwd)
{
    const char *const *operand = invocation->arguments;
    bool is_cd = str_eq(invocation->name, "cd");

    if (!is_cd && !str_eq(invocation->name, "pushd") && !str_eq(invocation->name, "popd"))
        return;
    while (*operand && (*operand)[0] == '-' && (*operand)[1])
        operand++;
    const char *to = *operand ? *operand : is_cd ? walk->home : NULL;
    AUTO_FREE char *folder = to && !str_eq(to, "-") ? invocation_path(invocation, to) : NULL;

    free(*cwd);
    *cwd = folder && strlen(folder) < PATH_MAX ? xstrdup(folder) : NULL;
}

/* Where the text that `part` prints goes. */
static struct buf *output_of(const struct shell_command *command, const struct shell_part *part, struct texts *texts)
{
    if (part->role != SHELL_IN_WORD)
        return part->role == SHELL_IN_INPUT ? texts->input : part->role == SHELL_ASIDE ? NULL : texts->output;
    if (part->word >= command->words.count)
        return NULL;
    if (!texts->words)
        texts->words = xcalloc(command->words.count, sizeof(struct buf));
    return &texts->words[part->word];
}

/* Walks the lists inside `command`, and notes where their downloads and their text go. */
static bool walk_parts(struct walk *walk, const struct shell_command *command, const char *cwd,
                       struct downloads *downloads, struct texts *texts)
{
    bool carries = false, fed = downloads->input;

    walk->depth++;
    for (const struct shell_part *part = command->parts; part; part = part->next) {
        AUTO_BUF struct buf nothing = { 0 };
        bool is_group = part->role == SHELL_SUBSHELL || part->role == SHELL_BRACES;
        struct texts inner = { .input = is_group ? texts->input : &nothing, .output = output_of(command, part, texts) };

        if (!walk_list(walk, part->commands, cwd, fed, inner))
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

static bool walk_list(struct walk *walk, const struct shell_command *commands, const char *cwd, bool fed,
                      struct texts outer)
{
    AUTO_FREE char *folder = cwd ? xstrdup(cwd) : NULL;
    AUTO_BUF struct buf piped = { 0 };
    bool any = false, previous = false;

    for (const struct shell_command *command = commands; command && !walk->result; command = command->next) {
        const char *const *words = (const char *const *)command->words.items;
        struct downloads downloads = { .input = command->piped ? previous : fed };
        struct invocation invocation = {
            .path = words ? words[0] : "",
            .name = words ? path_base(words[0]) : "",
            .arguments = words ? words + 1 : no_words,
            .cwd = folder,
            .syntax = command,
        };
        AUTO_BUF struct buf input = piped;
        struct texts texts = {
            .input = command->piped || command->input.length || !outer.input->length ? &input : outer.input,
            .output = command->next && command->next->piped ? &piped : outer.output,
        };

        piped = (struct buf){ 0 };
        if (command->input.length)
            buf_add(&input, command->input.data, command->input.length);
        previous = walk_parts(walk, command, folder, &downloads, &texts);
        previous |= walk_command(walk, invocation, &downloads, texts);
        for (size_t i = 0; texts.words && i < command->words.count; i++)
            buf_free(&texts.words[i]);
        free(texts.words);
        any |= previous;
        free(downloads.words);
        follow_cd(walk, &invocation, &folder);
        /* A `cd` inside braces outlasts them. */
        if (command->parts && command->parts->role == SHELL_BRACES) {
            free(folder);
            folder = NULL;
        }
    }
    return any;
}

int walk_commands(const struct shell_action *shell, const char *home, command_visitor *visit, void *context)
{
    struct walk walk = { .home = home, .visit = visit, .context = context };
    struct invocation exec = { .name = exec_name(shell), .arguments = exec_arguments(shell), .cwd = shell->cwd };
    struct texts texts = { .input = &(struct buf){ 0 } };

    exec.path = exec.name;
    if (shell->line)
        walk_line(&walk, shell->line, shell->cwd, false, texts);
    else
        walk_command(&walk, exec, &(struct downloads){ 0 }, texts);
    return walk.result;
}
