#include "shell/read_only.h"

#include "common/path.h"
#include "shell/walk.h"

/* Whatever their arguments, these write no file and start no other program than the one that the walk visits next. */
static const char *const plain_commands[] = {
    ":",        "[",      "b2sum",   "base32",   "base64",    "basename",  "cat",       "cd",        "cksum",
    "cmp",      "column", "comm",    "cut",      "df",        "diff",      "dirname",   "du",        "echo",
    "egrep",    "expand", "expr",    "false",    "fgrep",     "fmt",       "fold",      "free",      "grep",
    "groups",   "head",   "hexdump", "id",       "join",      "jq",        "ls",        "md5sum",    "more",
    "nice",     "nl",     "nproc",   "od",       "paste",     "printenv",  "ps",        "pwd",       "readlink",
    "realpath", "rev",    "seq",     "sha1sum",  "sha224sum", "sha256sum", "sha384sum", "sha512sum", "sleep",
    "stat",     "stdbuf", "strings", "tac",      "tail",      "test",      "timeout",   "tr",        "true",
    "tty",      "type",   "uname",   "unexpand", "uptime",    "wc",        "whereis",   "which",     "whoami",
    "xargs",    "yes",    "command", "busybox",
};

/* These change how text looks, and not what runs. */
static const char *const harmless_variables[] = {
    "LC_", "LANG=", "LANGUAGE=", "TZ=", "NO_COLOR=", "COLUMNS=", "TERM=", "PAGER=cat", "GIT_PAGER=cat",
};

static const char *const find_actions[] = {
    "-delete", "-exec", "-execdir", "-ok", "-okdir", "-fprint", "-fprint0", "-fprintf", "-fls",
};

/* A command that inspects, unless it is given certain options. */
struct guarded {
    const char *name;
    const char *letters;         /* Short options that write or run something. */
    const char *long_options[4]; /* Long ones. */
    const char *valued;          /* Short options whose value follows, and so is neither options nor an operand. */
    bool (*accepts)(const struct guarded *row, const char *const *words); /* A further test, or NULL. */
};

static const struct guarded *find_row(const struct guarded *rows, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (str_eq(rows[i].name, name))
            return &rows[i];
    return NULL;
}

static bool is_refused_option(const struct guarded *row, const char *word)
{
    const char *letter = row->letters && option_has_letter(word, row->letters) ? strpbrk(word + 1, row->letters) : NULL;

    if (letter)
        return !row->valued || strcspn(word, row->valued) >= (size_t)(letter - word);
    for (size_t i = 0; i < ARRAY_LEN(row->long_options) && row->long_options[i]; i++)
        if (option_is_long(word, row->long_options[i]))
            return true;
    return false;
}

static bool row_accepts(const struct guarded *row, const char *const *words)
{
    /* An expansion could be any option. */
    for (const char *const *word = words; *word; word++)
        if (is_refused_option(row, *word) || str_starts(*word, SHELL_UNKNOWN) || str_starts(*word, "-" SHELL_UNKNOWN))
            return false;
    return !row->accepts || row->accepts(row, words);
}

/* The first word from `words` on that is neither an option nor an option's value; it may be the final NULL. */
static const char *const *next_operand(const struct guarded *row, const char *const *words)
{
    for (; *words && (*words)[0] == '-' && (*words)[1]; words++) {
        const char *valued = option_has_letter(*words, row->valued) ? strpbrk(*words, row->valued) : NULL;

        words += valued && !valued[1] && words[1];
    }
    return words;
}

static bool has_no_operand(const struct guarded *row, const char *const *words)
{
    return !*next_operand(row, words);
}

/* A second operand is an output file. */
static bool has_one_operand_at_most(const struct guarded *row, const char *const *words)
{
    words = next_operand(row, words);
    return !*words || has_no_operand(row, words + 1);
}

static bool date_only_shows(const struct guarded *row, const char *const *words)
{
    words = next_operand(row, words);
    return !*words || (*words)[0] == '+';
}

static bool find_only_looks(const struct guarded *row, const char *const *words)
{
    (void)row;
    for (; *words; words++)
        if (STR_IN(*words, find_actions))
            return false;
    return true;
}

static bool is_harmless_assignment(const char *word)
{
    for (size_t i = 0; i < ARRAY_LEN(harmless_variables); i++) {
        const char *known = harmless_variables[i];

        if (str_ends(known, "cat") ? str_eq(word, known) : str_starts(word, known))
            return true;
    }
    return false;
}

static bool env_sets_harmless(const struct guarded *row, const char *const *words)
{
    for (words = next_operand(row, words); *words && strchr(*words, '='); words = next_operand(row, words + 1))
        if (!is_harmless_assignment(*words))
            return false;
    return true;
}

/* Steps past the next `delimiter` that is not escaped. NULL if there is none. */
static const char *past_delimiter(const char *at, char delimiter)
{
    for (; at && *at; at += at[0] == '\\' && at[1] ? 2 : 1)
        if (*at == delimiter)
            return at + 1;
    return NULL;
}

/* Addresses, s and y, and the commands that print or drop lines; not w, e or anything that takes text. */
static bool sed_script_only_prints(const char *at)
{
    while (at && *at) {
        char c = *at++;

        if (c == '/') {
            at = past_delimiter(at, '/');
        } else if ((c == 's' || c == 'y') && *at) {
            at = past_delimiter(past_delimiter(at + 1, *at), *at);
            at = at ? at + strspn(at, "gpiImM0123456789") : NULL;
        } else if (!strchr("0123456789,$~+!;{} \t\npPdDqQnNgGhHxlI=", c)) {
            return false;
        }
    }
    return at != NULL;
}

static bool sed_only_prints(const struct guarded *row, const char *const *words)
{
    bool has_script = false;

    for (const char *const *word = words; *word; word++) {
        if (!option_has_letter(*word, "e"))
            continue;
        const char *attached = strchr(*word, 'e') + 1;

        if (!sed_script_only_prints(*attached ? attached : word[1]))
            return false;
        has_script = true;
    }
    return has_script || sed_script_only_prints(*next_operand(row, words));
}

/* A ">" before any print is a comparison; after one it may be a redirection. */
static bool awk_only_prints(const struct guarded *row, const char *const *words)
{
    const char *program = *next_operand(row, words), *print = program ? strstr(program, "print") : NULL;

    if (!program || strstr(program, "system") || strchr(program, '@') || (print && strpbrk(print, ">|")))
        return false;
    return !strstr(program, "getline") || !strchr(program, '|');
}

static bool has_any(const char *const *words, const char *const wanted[], size_t count)
{
    for (; *words; words++)
        if (str_in(*words, wanted, count))
            return true;
    return false;
}

/* With an operand, `git branch` and `git tag` make one, unless an option asks for a list. */
static bool git_only_lists(const struct guarded *row, const char *const *words)
{
    static const char *const listing[] = { "-l", "--list", "--contains", "--merged", "--no-merged", "--points-at" };

    return has_no_operand(row, words) || has_any(words, listing, ARRAY_LEN(listing));
}

static bool git_only_shows(const struct guarded *row, const char *const *words)
{
    static const char *const showing[] = { "list", "show", "get-url", "status" };

    words = next_operand(row, words);
    return *words ? STR_IN(*words, showing) : !str_eq(row->name, "stash");
}

static bool git_config_only_gets(const struct guarded *row, const char *const *words)
{
    static const char *const getting[] = { "--get", "--get-all", "--get-regexp", "--list", "-l" };
    const char *first = *next_operand(row, words);

    if (has_any(words, getting, ARRAY_LEN(getting)))
        return true;
    return first && (str_eq(first, "get") || str_eq(first, "list") ||
                     (strchr(first, '.') && has_one_operand_at_most(row, words)));
}

static const char *const git_plain_commands[] = {
    "status",       "log",          "diff",          "show",        "blame",     "annotate",   "shortlog",
    "describe",     "rev-parse",    "rev-list",      "ls-files",    "ls-tree",   "cat-file",   "show-ref",
    "show-branch",  "for-each-ref", "merge-base",    "name-rev",    "diff-tree", "diff-files", "diff-index",
    "check-ignore", "check-attr",   "count-objects", "whatchanged", "cherry",    "version",
};

static const struct guarded git_plain = { .long_options = { "--output", "--ext-diff" } };

static const struct guarded git_guarded_commands[] = {
    { "grep", "O", { "--open-files-in-pager" }, .valued = "e" },
    { "branch",
      "dDmMcCuf",
      { "--delete", "--set-upstream-to", "--unset-upstream", "--edit-description" },
      .accepts = git_only_lists },
    { "tag", "dasfmFu", { "--delete" }, .accepts = git_only_lists },
    { "config", "e", { "--edit", "--unset-all", "--remove-section", "--add" }, "f", git_config_only_gets },
    { "remote", .accepts = git_only_shows },
    { "stash", .long_options = { "--output", "--ext-diff" }, .accepts = git_only_shows },
    { "reflog", .long_options = { "--output", "--ext-diff" }, .valued = "n", .accepts = git_only_shows },
    { "worktree", .accepts = git_only_shows },
};

static bool git_only_inspects(const struct guarded *row, const char *const *words)
{
    const char *const *command = next_operand(row, words);

    /* Settings given before the command can name programs to run. */
    for (; words < command; words++)
        if (str_starts(*words, "-c") || str_starts(*words, "--config-env") || str_starts(*words, "--exec-path="))
            return false;
    if (!*command)
        return true;
    row = STR_IN(*command, git_plain_commands)
              ? &git_plain
              : find_row(git_guarded_commands, ARRAY_LEN(git_guarded_commands), *command);
    return row && row_accepts(row, command + 1);
}

static const struct guarded guarded_commands[] = {
    { "awk", "fEilopdDeW", { "--file", "--exec", "--include", "--source" }, "Fv", awk_only_prints },
    { "date", "s", { "--set" }, "dfrI", date_only_shows },
    { "env", "S", { "--split-string" }, "uC", env_sets_harmless },
    { "fd", "xX", { "--exec", "--exec-batch" }, .valued = "etdE" },
    { "fdfind", "xX", { "--exec", "--exec-batch" }, .valued = "etdE" },
    { "file", "C", { "--compile" }, .valued = "mfF" },
    { "find", .accepts = find_only_looks },
    { "git", .valued = "C", .accepts = git_only_inspects },
    { "hostname", "Fb", { "--file", "--boot" }, .accepts = has_no_operand },
    { "less", "oO", { "--log-file", "--LOG-FILE" }, .valued = "pP" },
    { "pager", "oO", { "--log-file", "--LOG-FILE" }, .valued = "pP" },
    { "printf", .letters = "v" },
    { "rg", .long_options = { "--pre", "--hostname-bin" } },
    { "sed", "if", { "--in-place", "--file", "--expression" }, "el", sed_only_prints },
    { "sort", "o", { "--output", "--compress-program" }, .valued = "ktST" },
    { "time", "o", { "--output" }, .valued = "f" },
    { "tree", "oR", .valued = "LPI" },
    { "uniq", .valued = "fsw", .accepts = has_one_operand_at_most },
    { "xxd", "r", .valued = "cglos", .accepts = has_one_operand_at_most },
};

static bool is_system_program(const char *path)
{
    const char *name = path_below(path, "/usr/bin");

    name = name ? name : path_below(path, "/bin");
    return name && !strchr(name, '/');
}

static bool program_only_inspects(const char *name, const char *const *arguments)
{
    const struct guarded *row = find_row(guarded_commands, ARRAY_LEN(guarded_commands), name);

    return row ? row_accepts(row, arguments) : STR_IN(name, plain_commands);
}

static bool syntax_only_reads(const struct shell_command *syntax)
{
    for (size_t i = 0; i < syntax->assignments.count; i++)
        if (!is_harmless_assignment(syntax->assignments.items[i]))
            return false;
    for (size_t i = 0; i < syntax->outputs.count; i++)
        if (!str_eq(syntax->outputs.items[i], "/dev/null"))
            return false;
    return !syntax->intricate && !syntax->parts;
}

static bool only_inspects(const struct invocation *invocation)
{
    const char *const *rest = invocation->launch.rest;

    if ((invocation->syntax && !syntax_only_reads(invocation->syntax)) ||
        (strchr(invocation->path, '/') && !is_system_program(invocation->path)))
        return false;
    if (invocation->launch.form == LAUNCH_LINE)
        return true;
    /* Some of the listed programs, such as egrep and which, are shell scripts. */
    if (invocation->launch.form == LAUNCH_SCRIPT)
        return is_system_program(rest[0]) && program_only_inspects(path_base(rest[0]), rest + 1);
    return program_only_inspects(invocation->name, invocation->arguments);
}

static int visit(const struct invocation *invocation, void *context)
{
    (void)context;
    return !only_inspects(invocation);
}

bool is_read_only(const struct shell_action *shell, const char *home)
{
    return (shell->line || !shell->program_writable) && walk_commands(shell, home, visit, NULL) == 0;
}

bool is_read_only_name(const char *name)
{
    return STR_IN(name, plain_commands) || find_row(guarded_commands, ARRAY_LEN(guarded_commands), name);
}
