#include "shell/launch.h"

#include <limits.h>

#include "shell/line.h"

/* The strings of letters are short options. */
struct launcher {
    const char *name;
    const char *valued;      /* These take a value. */
    const char *long_valued; /* The same as long options, each followed by a space. */
    const char *harmless;    /* With one of these it starts nothing. */
    const char *line;        /* The value of this is a command line. */
    const char *long_line;   /* The same as a long option. */
    const char *folder;      /* The value of this is the folder to run in. */
    unsigned operands;       /* How many come before the command. */
    bool splits;             /* Its `line` is more of its own arguments. */
    bool joins;              /* A command that is more than a name is a shell line. */
    bool shell;              /* With no command it may start a shell, which reads standard input. */
    bool moves;              /* The command runs in some other folder. */
    bool transparent;        /* It starts the command once and does nothing else, so the command is the tool. */
};

/* Its operands, however many, are no command. */
#define NO_COMMAND .operands = UINT_MAX

/* Where a name has two rows, the second is tried if the first finds nothing. */
static const struct launcher launchers[] = {
    { "env", "uCa", "--unset --chdir --argv0 ", .line = "S", .long_line = "--split-string", .splits = true,
      .folder = "C", .transparent = true },
    { "nice", "n", "--adjustment ", .transparent = true },
    { "nohup", .transparent = true },
    { "setsid", .transparent = true },
    { "timeout", "sk", "--signal --kill-after ", .operands = 1, .transparent = true },
    { "stdbuf", "ioe", "--input --output --error ", .transparent = true },
    { "ionice", "cn", "--class --classdata ", .harmless = "pPu", .transparent = true },
    { "chrt", "TPD", .harmless = "pm", .operands = 1, .transparent = true },
    { "taskset", .harmless = "p", .operands = 1, .transparent = true },
    { "time", "fo", "--format --output ", .transparent = true },
    { "sudo", "ughpCDRTUrt",
      "--user --group --host --prompt --chdir --chroot --close-from --role --type --command-timeout ",
      .harmless = "elvV", .folder = "DR", .joins = true, .shell = true },
    { "sudo-rs", "ugpD", "--user --group --prompt --chdir ", .harmless = "elvV", .folder = "D", .shell = true },
    { "doas", "uCa", .harmless = "L", .shell = true },
    { "run0", "ugD",
      "--user --group --chdir --unit --property --description --slice --nice --setenv --background --machine "
      "--shell-prompt-prefix --area --lightweight ",
      .folder = "D", .shell = true },
    { "pkexec", "u", "--user ", .shell = true },
    { "su", "sgGw", "--shell --group ", .line = "c", .long_line = "--command", NO_COMMAND, .shell = true },
    { "runuser", "usgGw", .line = "c", .long_line = "--command", NO_COMMAND },
    { "runuser", "usgGw", "--user --shell --group --supp-group --whitelist-environment ", .shell = true },
    { "sg", .line = "c", .operands = 1, .joins = true, .shell = true },
    { "gosu", .operands = 1 },
    { "su-exec", .operands = 1 },
    { "setpriv", NULL,
      "--reuid --regid --ruid --rgid --euid --egid --groups --inh-caps --ambient-caps --bounding-set --securebits "
      "--pdeathsig ",
      .harmless = "d" },
    { "systemd-run", "upEHMC",
      "--unit --property --setenv --host --machine --description --slice --uid --gid --nice --working-directory "
      "--service-type --on-active --on-boot --on-calendar --timer-property ",
      .shell = true, .moves = true },
    { "systemd-inhibit", NULL, "--what --who --why --mode ", .transparent = false },
    { "systemd-cat", "tp", "--identifier --priority ", .transparent = false },
    { "chroot", NULL, "--userspec --groups ", .operands = 1, .shell = true, .moves = true },
    { "unshare", "RwSG", "--root --wd --setuid --setgid --map-user --map-group --propagation --setgroups ",
      .folder = "Rw", .shell = true },
    { "nsenter", "tSGW", "--target --setuid --setgid ", .shell = true, .moves = true },
    { "fakeroot", "lisb", "--lib --faked ", .shell = true },
    { "firejail", .shell = true },
    { "proot", "rbmqwkiRS", .folder = "w", .shell = true },
    { "prlimit", "o", "--output ", .harmless = "p" },
    { "numactl", "imNCp", .transparent = false },
    { "setarch", .operands = 1, .shell = true },
    { "script", "IOBTmEo", .line = "c", .long_line = "--command", NO_COMMAND },
    { "xargs", "adEILnPs", "--arg-file --delimiter --max-args --max-procs --max-chars --process-slot-var ",
      .transparent = false },
    { "parallel", "aIjnNPS", "--jobs --max-args ", .joins = true, .shell = true },
    { "flock", "wE", "--timeout --wait --conflict-exit-code ", .line = "c", .long_line = "--command", .operands = 1 },
    { "strace", "abeEIoOpPsSuUX", .transparent = false },
    { "ltrace", "aAeFlnopsux", .transparent = false },
    { "valgrind", .transparent = false },
    { "watch", "nq", "--interval --equexit ", .joins = true },
    { "unbuffer", .transparent = false },
    { "chronic", .transparent = false },
    { "eatmydata", .transparent = false },
    { "xvfb-run", "efnpsw", "--server-args --server-num ", .transparent = false },
    { "dbus-run-session", .transparent = false },
    { "at", "qft", NO_COMMAND, .harmless = "lrdc", .shell = true },
    { "batch", NO_COMMAND, .shell = true },
    { "trap", .harmless = "lp", .joins = true, .moves = true },
    { "busybox", .transparent = false },
    { "toybox", .transparent = false },
    { "command", .harmless = "vV" },
    { "builtin", .transparent = false },
    { "exec", "a", .transparent = false },
};

static const char *const shells[] = {
    "sh", "bash", "dash", "ash", "zsh", "ksh", "mksh", "fish", "csh", "tcsh", "rbash", "ksh93", "yash", "posh", "hush",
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

/* The first row for `name` from the row `first` on. */
static const struct launcher *find_launcher(const char *name, const struct launcher *first)
{
    for (; first < launchers + ARRAY_LEN(launchers); first++)
        if (first->name[0] == name[0] && str_eq(first->name, name))
            return first;
    return NULL;
}

bool is_launcher(const char *name)
{
    const struct launcher *launcher = find_launcher(name, launchers);

    return launcher && launcher->transparent;
}

static bool is_among(char letter, const char *letters)
{
    return letters && strchr(letters, letter);
}

/* What one word of options comes to. */
struct option_word {
    bool harmless;
    bool changes_folder;
    bool is_line;       /* Its value is a command line. */
    bool takes_next;    /* Its value is the next word. */
    size_t value_start; /* Otherwise, where in the word the value is. */
};

static struct option_word read_long_option(const struct launcher *launcher, const char *word)
{
    const char *listed = launcher->long_valued && word[2] ? strstr(launcher->long_valued, word) : NULL;
    const char *equals = strchr(word, '=');
    bool is_line = launcher->long_line && option_is_long(word, launcher->long_line);

    return (struct option_word){
        .changes_folder = option_is_long(word, "--chdir"),
        .is_line = is_line,
        .takes_next = !equals && (is_line || (listed && listed[strlen(word)] == ' ')),
        .value_start = equals ? (size_t)(equals + 1 - word) : 0,
    };
}

static struct option_word read_short_options(const struct launcher *launcher, const char *word)
{
    struct option_word option = { .harmless = is_among(word[1], launcher->harmless) };

    for (size_t i = 1; word[i] && !option.value_start; i++) {
        option.changes_folder |= is_among(word[i], launcher->folder);
        option.is_line = is_among(word[i], launcher->line);
        if (option.is_line || is_among(word[i], launcher->valued)) {
            option.value_start = i + 1;
            option.takes_next = !word[i + 1];
        }
    }
    return option;
}

static struct launch launched_by(const struct launcher *launcher, const char *const *words)
{
    struct launch launch = { .form = launcher->shell ? LAUNCH_INPUT : LAUNCH_NOTHING,
                             .changes_folder = launcher->moves };

    for (unsigned operands = launcher->operands; *words; words++) {
        const char *word = *words;

        if (word[0] != '-' && !shell_is_assignment(word) && !operands--) {
            launch.form = launcher->joins && strpbrk(word, " \t\n;|&") ? LAUNCH_WORDS : LAUNCH_COMMAND;
            launch.rest = words;
            break;
        }
        if (word[0] != '-' || !word[1])
            continue;
        struct option_word option = (word[1] == '-' ? read_long_option : read_short_options)(launcher, word);

        if (option.harmless || (option.takes_next && !words[1]))
            return (struct launch){ 0 };
        launch.changes_folder |= option.changes_folder;
        words += option.takes_next;
        if (option.is_line) {
            launch.form = LAUNCH_WORDS;
            launch.rest = words;
            launch.skip = option.takes_next ? 0 : option.value_start;
            launch.own_arguments = launcher->splits;
            break;
        }
    }
    return launch;
}

static struct launch launched_by_find(const char *const *words)
{
    static const char *const actions[] = { "-exec", "-execdir", "-ok", "-okdir" };

    for (; *words; words++)
        if (STR_IN(*words, actions) && words[1])
            return (struct launch){ .form = LAUNCH_COMMAND, .rest = words + 1, .changes_folder = true };
    return (struct launch){ 0 };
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
    for (const struct launcher *row = launchers; (row = find_launcher(name, row)); row++) {
        struct launch launch = launched_by(row, arguments);

        if (launch.form != LAUNCH_NOTHING)
            return launch;
    }
    if (str_eq(name, "find"))
        return launched_by_find(arguments);
    if (STR_IN(name, shells))
        return launched_by_shell(arguments);
    if (*arguments && str_eq(name, "eval"))
        return (struct launch){ .form = LAUNCH_WORDS, .rest = arguments };
    if (*arguments && (str_eq(name, "source") || str_eq(name, ".")))
        return run_script(arguments);
    return (struct launch){ 0 };
}
