#include "config/options.h"

#include "common/nearest.h"
#include "common/path.h"
#include "config/bounds.h"
#include "config/roots.h"
#include "config/session.h"
#include "config/shape.h"

enum uses {
    RUN = 1 << CONFIG_FOR_RUN,
    MCP = 1 << CONFIG_FOR_MCP,
    CHECK = 1 << CONFIG_FOR_CHECK,
    TRUST = 1 << CONFIG_FOR_TRUST,
    GRANTS = 1 << CONFIG_FOR_GRANTS, /* With SANDBOX: `pegg-run grants add` can keep it. */
    TRACE = 1 << CONFIG_FOR_TRACE,
    CHANGES = 1 << CONFIG_FOR_CHANGES,
    UNDO = 1 << CONFIG_FOR_UNDO,
    /* `check` takes all that a run does, so that the same options can be given to both. */
    SANDBOX = RUN | MCP | CHECK,
    EVERY = SANDBOX | TRUST | GRANTS | TRACE | CHANGES | UNDO,
};

enum traits {
    TYPED_ONLY = 1, /* Not for profiles. */
    MAY_BE_EMPTY = 2,
};

struct option {
    const char *name;
    const char *value; /* Its name in the help; NULL for a switch. */
    enum uses uses;
    enum traits traits;
    const char *help;
    size_t field; /* Of a bool, or with a value of a string, in struct config. 0: none. */
    int (*apply)(struct loader *loader, const struct given *given);
};

static int set_mode(struct loader *loader, const struct given *given)
{
    int mode = shape_choose(given->text, policy_mode_names, MODE_COUNT, loader->error);

    if (mode < 0)
        return mode;
    loader_set_mode(loader, (enum policy_mode)mode, given->typed ? NULL : xstrdup(given->origin));
    return 0;
}

static int set_agent(struct loader *loader, const struct given *given)
{
    int agent = shape_choose(given->text, agent_names + AGENT_EXPLORER, AGENT_COUNT - AGENT_EXPLORER, loader->error);

    if (agent < 0)
        return agent;
    loader->config->policy.agent = (enum agent)(AGENT_EXPLORER + agent);
    return 0;
}

static int set_timeout(struct loader *loader, const struct given *given)
{
    char *end;
    double seconds = strtod(given->text, &end);

    if (*end || given->text[strspn(given->text, "0123456789.")] || seconds > 1e9)
        return error_set(loader->error, -EINVAL, "expected a number of seconds, such as 30 or 0.5, not \"%s\"",
                         given->text);
    loader->config->timeout_seconds = seconds;
    return 0;
}

static int set_log_file(struct loader *loader, const struct given *given)
{
    struct config *config = loader->config;

    config->log = true;
    replace_string(&config->log_file, NULL);
    return loader_resolve(loader, given->base, given->text, &config->log_file);
}

static int set_history(struct loader *loader, const struct given *given)
{
    struct config *config = loader->config;

    /* What /dev/fd/63 points at has no name to resolve to. */
    if (str_starts(given->text, "/dev/")) {
        replace_string(&config->history_file, xstrdup(given->text));
        return 0;
    }
    replace_string(&config->history_file, NULL);
    return loader_resolve(loader, given->base, given->text, &config->history_file);
}

/* The name itself may be a link that is to be put back. */
static int add_undo_path(struct loader *loader, const struct given *given)
{
    AUTO_FREE char *path = path_clean(given->base, given->text);
    AUTO_FREE char *folder = path_parent(path);
    AUTO_FREE char *resolved = roots_resolve(loader->config, "/", folder);

    strlist_take(&loader->config->undo_paths, path_join(resolved, path_base(path)));
    return 0;
}

#define FIELD(name) .field = offsetof(struct config, name)

/* The options with neither a field nor a function are looked up by config.c, which needs them at set moments. */
static const struct option options[] = {
    { "-c", "LINE", RUN, .help = "run a shell line", FIELD(line), .traits = TYPED_ONLY | MAY_BE_EMPTY },
    { "--workspace", "DIR", SANDBOX | TRUST | GRANTS | CHANGES | UNDO,
      .help = "the root (default: nearest .git or .pegg)" },
    { "--policy-mode", "MODE", SANDBOX, .help = "default, plan, acceptEdits, ci, dontAsk or\nbypassPermissions",
      .apply = set_mode },
    { "--plan", NULL, SANDBOX, .help = "plan mode, whatever else is set" },
    { "--agent", "AGENT", SANDBOX, .help = "explorer (read-only) or planner (writes plans)", .apply = set_agent },
    { "--tool", "NAME", RUN | CHECK, .help = "the tool name for permission modes and rules", FIELD(tool) },
    { "--allow-read", "PATH", SANDBOX | GRANTS, .help = "let it read a file or a folder", .apply = loader_grant_read },
    { "--allow-write", "PATH", SANDBOX | GRANTS, .help = "let it read and write a file or a folder",
      .apply = loader_grant_write },
    { "--allow-socket", "PATH", SANDBOX | GRANTS, .help = "let it connect to a Unix socket, or to @NAME",
      .apply = loader_grant_socket },
    { "--allow-command", "PREFIX", SANDBOX | GRANTS, .help = "allow commands that start with PREFIX",
      .apply = loader_allow_command },
    { "--allow-delete", "PATH", SANDBOX | GRANTS, .help = "allow deleting PATH and what is in it",
      .apply = loader_allow_delete },
    { "--allow-host", "HOST[:PORT]", SANDBOX | GRANTS, .help = "allow the listed hosts and deny the rest",
      .apply = loader_allow_host },
    { "--allow-http", "REQUEST", SANDBOX | GRANTS, .help = "the same, for 'METHOD HOST[:PORT]/PATH' only",
      .apply = loader_allow_http },
    { "--no-network", NULL, SANDBOX, .help = "deny all network access", FIELD(policy.no_network) },
    { "--profile", "NAME", SANDBOX, .help = "a named set of options from the user's config", .traits = TYPED_ONLY },
    { "--env", "NAME[=VALUE]", SANDBOX | GRANTS, .help = "pass or set a variable", .apply = loader_pass_variable },
    { "--credential", "NAME@HOST", SANDBOX | GRANTS,
      .help = "lend a secret for HTTPS requests to HOST,\nwithout showing it", .apply = loader_lend_credential },
    { "--config", "FILE", SANDBOX, .help = "use FILE in place of the project's config" },
    { "--approver", "COMMAND", SANDBOX, .help = "put questions to COMMAND, not the terminal", FIELD(approver) },
    { "--non-interactive", NULL, SANDBOX, .help = "never prompt", FIELD(non_interactive) },
    { "--history", "FILE", SANDBOX, .help = "the agent's conversation, for the judge", .apply = set_history },
    { "--reason", "TEXT", SANDBOX, .help = "the agent's reasoning, for judge and ledger", FIELD(reason),
      .traits = MAY_BE_EMPTY },
    { "--model", "PROVIDER/MODEL", SANDBOX, .help = "the agent's model, for judge and ledger", FIELD(model) },
    { "--log", NULL, SANDBOX, .help = "write a ledger to ~/.pegg/logs", FIELD(log) },
    { "--log-file", "FILE", SANDBOX, .help = "append the ledger to FILE", .apply = set_log_file },
    { "--timeout", "SECONDS", SANDBOX, .help = "end the run after this long, with status 124", .apply = set_timeout },
    { "--session", "NAME", RUN | CHECK,
      .help = "share temp files and background processes\nwith the calls that give NAME", FIELD(session) },
    { "--session-owner", "PID", RUN | CHECK, .help = "end the session when that process ends",
      .apply = loader_set_session_owner, .traits = TYPED_ONLY },
    { "--max-memory", "SIZE", SANDBOX, .help = "kill the run past this, as 4G, with status 137",
      .apply = bounds_set_memory },
    { "--max-processes", "COUNT", SANDBOX, .help = "the same, past this many processes",
      .apply = bounds_set_processes },
    { "--report", "FILE", SANDBOX, .help = "write how the call ended to FILE, as JSON", FIELD(report_file),
      .traits = TYPED_ONLY },
    { "--no-shim", NULL, SANDBOX, .help = "do not preload the shim: slower, same verdicts", FIELD(no_shim) },
    { "--show-refused", NULL, SANDBOX, .help = "name the system calls that are refused in silence",
      FIELD(show_refused) },
    { "--no-undo", NULL, SANDBOX, .help = "keep nothing, so that changes are final" },
    { "--quiet", NULL, SANDBOX, .help = "print no denial lines or warnings", FIELD(quiet) },
    { "--json", NULL, CHECK | TRACE | CHANGES, .help = "print JSON", FIELD(json), .traits = TYPED_ONLY },
    { "--suggest", NULL, TRACE, .help = "print a config that allows what was denied", FIELD(suggest) },
    { "--since", "TIME", CHANGES | UNDO, .help = "all from 10m, 2h or 1d ago, or from 14:30", FIELD(since) },
    { "--diff", NULL, CHANGES, .help = "print a patch, which `patch -R -p1` takes back", FIELD(diff) },
    { "--path", "PATH", UNDO, .help = "put back only PATH and what is in it", .apply = add_undo_path },
    { "--force", NULL, UNDO, .help = "go on though a file has changed since", FIELD(force) },
    { "--yes", NULL, TRUST, .help = "accept without asking", FIELD(yes) },
    { "--revoke", NULL, TRUST, .help = "withdraw the trust", FIELD(revoke) },
    { "--help", NULL, EVERY, .help = "print this help", FIELD(help), .traits = TYPED_ONLY },
    { "--version", NULL, EVERY, .help = "print the version", FIELD(version), .traits = TYPED_ONLY },
};

void config_describe_options(enum config_use use, struct buf *out)
{
    for (const struct option *option = options; option < options + ARRAY_LEN(options); option++) {
        if (!(option->uses & 1U << use))
            continue;
        AUTO_FREE char *usage = xformat("%s %s", option->name, option->value ? option->value : "");
        AUTO_FREE char *help = xstrdup(option->help);

        for (char *rest = help, *line; (line = strsep(&rest, "\n"));)
            buf_format(out, "  %-26s%s\n", line == help ? usage : "", line);
    }
}

void command_line_free(struct command_line *line)
{
    free(line->choices);
    strlist_free(&line->operands);
    strlist_free(&line->command);
    *line = (struct command_line){ 0 };
}

void command_line_add(struct command_line *line, struct choice choice)
{
    line->choices = array_grow(line->choices, line->count, sizeof(choice));
    line->choices[line->count++] = choice;
}

static const struct option *find_option(enum config_use use, const char *name, struct error *error)
{
    static const char *const commands[] = {
        [CONFIG_FOR_RUN] = "a run",     [CONFIG_FOR_MCP] = "`mcp`",       [CONFIG_FOR_CHECK] = "`check`",
        [CONFIG_FOR_TRUST] = "`trust`", [CONFIG_FOR_TRACE] = "`trace`",   [CONFIG_FOR_CHANGES] = "`changes`",
        [CONFIG_FOR_UNDO] = "`undo`",   [CONFIG_FOR_GRANTS] = "`grants`",
    };
    const char *valid[ARRAY_LEN(options)];

    for (size_t i = 0; i < ARRAY_LEN(options); i++) {
        valid[i] = options[i].uses & 1U << use ? options[i].name : NULL;
        if (!str_eq(str_eq(name, "-h") ? "--help" : name, options[i].name))
            continue;
        if (valid[i])
            return &options[i];
        error_set(error, -EINVAL, "%s is not an option of %s", name, commands[use]);
        return NULL;
    }

    const char *nearest = strlen(name) > 2 ? nearest_name(name, valid, ARRAY_LEN(valid)) : NULL;
    if (nearest)
        error_set(error, -EINVAL, "unknown option %s (did you mean %s?)", name, nearest);
    else
        error_set(error, -EINVAL, "unknown option %.64s (see --help)", name);
    return NULL;
}

/* Reads the option at the head of `argv`, and returns how many words it took. */
static int parse_option(enum config_use use, char *const argv[], struct command_line *into, struct error *error)
{
    const char *equals = str_starts(argv[0], "--") ? strchr(argv[0], '=') : NULL;
    AUTO_FREE char *name = xstrndup(argv[0], equals ? (size_t)(equals - argv[0]) : SIZE_MAX);
    const struct option *option = find_option(use, name, error);

    if (!option)
        return -EINVAL;
    if (!option->value && equals)
        return error_set(error, -EINVAL, "%s takes no value", name);

    const char *value = !option->value ? NULL : equals ? equals + 1 : argv[1];
    if (option->value && (!value || (!(option->traits & MAY_BE_EMPTY) && (!value[0] || str_eq(value, "--")))))
        return error_set(error, -EINVAL, "%s needs a value: %s %s", name, name, option->value);
    command_line_add(into, (struct choice){ .option = option, .value = value });
    return value && !equals ? 2 : 1;
}

int options_parse(enum config_use use, char *const argv[], struct command_line *into, struct error *error)
{
    while (*argv && !str_eq(*argv, "--")) {
        if (argv[0][0] != '-' || !argv[0][1]) {
            if (use == CONFIG_FOR_RUN)
                break;
            strlist_add(&into->operands, *argv++);
            continue;
        }
        int taken = parse_option(use, argv, into, error);
        if (taken < 0)
            return taken;
        argv += taken;

        const struct choice *last = &into->choices[into->count - 1];
        if (choice_is(last, "--help") || choice_is(last, "--version"))
            return 0;
    }
    for (argv += *argv && str_eq(*argv, "--"); *argv; argv++)
        strlist_add(use == CONFIG_FOR_RUN || use == CONFIG_FOR_MCP ? &into->command : &into->operands, *argv);
    return 0;
}

int options_parse_profile(const char *profile, char *const argv[], struct command_line *into, struct error *error)
{
    while (argv && *argv) {
        if (argv[0][0] != '-')
            return error_set(error, -EINVAL, "expected an option, not \"%s\"", *argv);
        int taken = parse_option(CONFIG_FOR_RUN, argv, into, error);
        if (taken < 0)
            return taken;
        argv += taken;

        struct choice *last = &into->choices[into->count - 1];
        if (last->option->traits & TYPED_ONLY)
            return error_set(error, -EINVAL, "%s cannot be in a profile", last->option->name);
        last->profile = profile;
    }
    return 0;
}

bool choice_is(const struct choice *choice, const char *name)
{
    return str_eq(choice->option->name, name);
}

bool choice_can_be_kept(const struct choice *choice)
{
    return (choice->option->uses & GRANTS) && choice->option->apply;
}

bool choice_takes_path(const struct choice *choice)
{
    return choice->value && str_eq(choice->option->value, "PATH");
}

char *choice_word(const struct choice *choice)
{
    return choice->value ? xformat("%s=%s", choice->option->name, choice->value) : xstrdup(choice->option->name);
}

const struct choice *options_find(const struct command_line *line, const char *name)
{
    for (size_t i = line->count; i-- > 0;)
        if (choice_is(&line->choices[i], name))
            return &line->choices[i];
    return NULL;
}

void options_apply_plain(const struct command_line *line, struct config *config)
{
    for (size_t i = 0; i < line->count; i++) {
        const struct choice *choice = &line->choices[i];
        void *field = (char *)config + choice->option->field;

        if (choice->option->field && choice->value)
            replace_string(field, xstrdup(choice->value));
        else if (choice->option->field)
            *(bool *)field = true;
    }
}

int options_apply(const struct command_line *line, struct loader *loader)
{
    for (size_t i = 0; i < line->count; i++) {
        const struct choice *choice = &line->choices[i];
        const struct option *option = choice->option;

        if (!option->apply)
            continue;
        AUTO_FREE char *origin = choice->profile ? xformat("profile \"%s\", %s", choice->profile, option->name)
                                                 : xformat("%s%s", choice->is_kept ? "the kept " : "", option->name);
        bool typed = !choice->profile && !choice->is_kept;
        struct given given = { choice->value, typed ? loader->config->cwd : loader_base(loader), origin, typed };

        if (option->apply(loader, &given) < 0) {
            struct error cause = *loader->error;

            return error_set(loader->error, -EINVAL, "%s: %s", origin, cause.text);
        }
    }
    if (options_find(line, "--no-undo"))
        loader->config->no_undo = true;
    if (options_find(line, "--plan"))
        loader_set_mode(loader, MODE_PLAN, NULL);
    return 0;
}
