#include "policy/launch.h"

#include "policy/policy.h"
#include "policy/shell_line.h"

/* The strings of letters are short options. */
struct launcher {
    const char *name;
    const char *valued;      /* These take a value. */
    const char *long_valued; /* The same as long options, each followed by a space. */
    const char *inert;       /* With one of these it starts nothing. */
    const char *line;        /* The value of this is a command line. */
    const char *folder;      /* The value of this is the folder to run in. */
    unsigned operands;       /* How many come before the command. */
    bool transparent;        /* It starts the command once and does nothing else, so the command is the tool. */
};

static const struct launcher launchers[] = {
    { "env", "uCa", "--unset --chdir --argv0 ", .line = "S", .folder = "C", .transparent = true },
    { "nice", "n", "--adjustment ", .transparent = true },
    { "nohup", .transparent = true },
    { "setsid", .transparent = true },
    { "timeout", "sk", "--signal --kill-after ", .operands = 1, .transparent = true },
    { "stdbuf", "ioe", "--input --output --error ", .transparent = true },
    { "ionice", "cn", "--class --classdata ", .inert = "pPu", .transparent = true },
    { "chrt", "TPD", .inert = "pm", .operands = 1, .transparent = true },
    { "taskset", .inert = "p", .operands = 1, .transparent = true },
    { "time", "fo", "--format --output ", .transparent = true },
    { "sudo", "ughpCDRTUrt", "--user --group --host --prompt --chdir --chroot ", .inert = "elvV", .folder = "DR" },
    { "doas", "uC", .inert = "L" },
    { "su", "sgG", "--shell --group ", .line = "c", .operands = 2 },
    { "xargs", "adEILnPs", "--arg-file --delimiter --max-args --max-procs --max-chars ", .transparent = false },
    { "flock", "wE", "--timeout --conflict-exit-code ", .line = "c", .operands = 1 },
    { "strace", "abeEIoOpPsSuUX", .transparent = false },
    { "watch", "n", "--interval ", .transparent = false },
    { "busybox", .transparent = false },
    { "toybox", .transparent = false },
    { "command", .inert = "vV" },
    { "builtin", .transparent = false },
    { "exec", "a", .transparent = false },
};

static const char *const shells[] = {
    "sh", "bash", "dash", "ash", "zsh", "ksh", "mksh", "fish", "csh", "tcsh", "rbash"
};
static const char *const standard_input[] = { "-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0" };

bool option_is_long(const char *word, const char *name)
{
    size_t length = strcspn(word, "=");

    return length > strlen("--") && strncmp(word, name, length) == 0;
}

bool option_has_letter(const char *word, const char *letters)
{
    return letters && word[0] == '-' && word[1] != '-' && strpbrk(word + 1, letters);
}

static const struct launcher *find_launcher(const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(launchers); i++)
        if (str_eq(launchers[i].name, name))
            return &launchers[i];
    return NULL;
}

bool policy_is_launcher(const char *name)
{
    const struct launcher *launcher = find_launcher(name);

    return launcher && launcher->transparent;
}

static bool is_among(char letter, const char *letters)
{
    return letters && strchr(letters, letter);
}

/* Whether the next word is the value of the option `word`. */
static bool takes_next_word(const struct launcher *launcher, const char *word)
{
    if (word[1] == '-') {
        const char *listed = launcher->long_valued && word[2] ? strstr(launcher->long_valued, word) : NULL;

        return listed && listed[strlen(word)] == ' ';
    }
    const char *valued = launcher->valued ? strpbrk(word, launcher->valued) : NULL;

    return valued && !valued[1];
}

static struct launch launched_by(const struct launcher *launcher, const char *const *words)
{
    struct launch launch = { 0 };

    for (unsigned operands = launcher->operands; *words; words++) {
        const char *word = *words;

        if (word[0] != '-' && !shell_is_assignment(word) && !operands--) {
            launch.form = LAUNCH_COMMAND;
            launch.rest = words;
            break;
        }
        if (word[0] != '-' || !word[1])
            continue;
        if (is_among(word[1], launcher->inert))
            break;
        launch.changes_folder |= is_among(word[1], launcher->folder) || option_is_long(word, "--chdir");
        if (word[1] != '-' && is_among(word[strlen(word) - 1], launcher->line) &&
            (!launcher->valued || !strpbrk(word, launcher->valued)) && words[1]) {
            launch.form = LAUNCH_WORDS;
            launch.rest = words + 1;
            break;
        }
        words += words[1] && takes_next_word(launcher, word);
    }
    return launch;
}

static struct launch run_script(const char *const *words)
{
    return (struct launch){ .form = STR_IN(*words, standard_input) ? LAUNCH_INPUT : LAUNCH_SCRIPT, .rest = words };
}

static struct launch launched_by_shell(const char *const *words)
{
    bool has_line = false, from_input = false;

    for (; *words && (**words == '-' || **words == '+'); words++) {
        const char *word = *words;
        bool valued = word[1] == '-' ? str_eq(word, "--rcfile") || str_eq(word, "--init-file") : !!strpbrk(word, "oO");

        if (str_eq(word, "--") || str_eq(word, "-")) {
            words++;
            break;
        }
        if (option_has_letter(word, "n") || str_eq(word, "--version") || str_eq(word, "--help"))
            return (struct launch){ 0 };
        has_line |= option_has_letter(word, "c");
        from_input |= option_has_letter(word, "s");
        words += valued && words[1];
    }
    if (has_line)
        return (struct launch){ .form = *words ? LAUNCH_LINE : LAUNCH_NOTHING, .rest = words };
    return from_input || !*words ? (struct launch){ .form = LAUNCH_INPUT } : run_script(words);
}

struct launch launch_find(const char *name, const char *const *arguments)
{
    const struct launcher *launcher = find_launcher(name);

    if (launcher)
        return launched_by(launcher, arguments);
    if (STR_IN(name, shells))
        return launched_by_shell(arguments);
    if (*arguments && str_eq(name, "eval"))
        return (struct launch){ .form = LAUNCH_WORDS, .rest = arguments };
    if (*arguments && (str_eq(name, "source") || str_eq(name, ".")))
        return run_script(arguments);
    return (struct launch){ 0 };
}
