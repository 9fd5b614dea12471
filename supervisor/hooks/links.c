#include "hooks/links.h"

#include <fcntl.h>

#include "common/file.h"
#include "common/notice.h"
#include "common/path.h"
#include "hooks/call.h"
#include "hooks/claude_line.h"
#include "hooks/settings.h"
#include "run/confine.h"

enum {
    CWD_FD = 61, /* Above those that scripts use. */
};

const struct coding_agent *link_agent(const char *called)
{
    for (size_t i = 0; i < coding_agent_count; i++) {
        const char *link = coding_agents[i].hooks->shell_link;

        if (link && str_eq(path_base(called), link))
            return &coding_agents[i];
    }
    return NULL;
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && value[0] ? value : NULL;
}

static int become(const struct strlist *command)
{
    execvp(command->items[0], command->items);
    notice("%s: %s", command->items[0], strerror(errno));
    return EXIT_NOT_FOUND;
}

static int run_sandboxed(const struct coding_agent *agent, struct shell_call *call)
{
    AUTO_OWNER struct owner owner = { 0 };
    struct error error;

    if (confine_is_nested())
        return become(&call->command);
    if (owner_find(agent, variable(agent->hooks->folder_variable), &owner, &error) == 0)
        return call_run(&owner, call);
    notice("%s", error.text);
    return EXIT_CANNOT_START;
}

/* Claude Code takes what follows the last " -" of a prefix for an option. */
static void add_own_prefix(struct strlist *command, const char *prefix, const char *line)
{
    const char *end = strchr(prefix, '\0');

    for (const char *at = prefix; (at = strstr(at, " -")); at++)
        end = at;
    AUTO_FREE char *options = xstrdup(end);

    strlist_take(command, xstrndup(prefix, (size_t)(end - prefix)));
    for (char *rest = options, *word; (word = strsep(&rest, " "));)
        if (word[0])
            strlist_add(command, word);
    strlist_add(command, line);
}

/* A hook or an MCP server gets this variable, and the model's commands do not. Both signs must agree. */
static bool is_users_line(const struct coding_agent *agent, const char *line)
{
    return variable(agent->hooks->folder_variable) && !claude_line_has_wrapping(line);
}

static int run_users_line(const struct coding_agent *agent, const char *line, const char *prefix)
{
    AUTO_STRLIST struct strlist command = { 0 };
    AUTO_FREE char *our_hook = hooks_command(agent);

    if (prefix && !str_eq(line, our_hook)) {
        add_own_prefix(&command, prefix, line);
    } else {
        strlist_add(&command, "/bin/sh");
        strlist_add(&command, "-c");
        strlist_add(&command, line);
    }
    return become(&command);
}

/* Claude Code reads this file after the command. The command gets a descriptor, so it cannot put a link there.
 * One that fails writes nothing, and stays where it was. */
static int open_cwd_file(const char *path)
{
    unlink(path);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (fd < 0)
        return -errno;
    AUTO_FREE char *here = getcwd(NULL, 0);
    int result = here ? fd_write_all(fd, here, strlen(here)) : -errno;

    return result < 0 ? result : or_errno(dup3(fd, CWD_FD, O_CLOEXEC));
}

static int run_as_claude_prefix(const struct coding_agent *agent, const char *line)
{
    const char *prefix = variable(OWN_PREFIX_VARIABLE);

    if (is_users_line(agent, line))
        return run_users_line(agent, line, prefix);
    AUTO(claude_line_free) struct claude_line parts;

    claude_line_read(line, &parts);
    int fd = parts.cwd_file && !confine_is_nested() ? open_cwd_file(parts.cwd_file) : 0;
    AUTO_FREE char *to_run = fd > 0 ? xformat("%.*s>| /dev/fd/%d", (int)parts.redirect_at, line, fd) : xstrdup(line);
    static struct shell_call call;

    if (fd < 0) {
        notice("cannot make %s: %s", parts.cwd_file, strerror(-fd));
        return EXIT_CANNOT_START;
    }
    call = (struct shell_call){ parts.command ?: line, .session_id = getenv("CLAUDE_CODE_SESSION_ID"), .kept_fd = fd };
    if (prefix && prefix[0] == '/' && access(prefix, F_OK) == 0)
        strlist_take(&call.options, xformat("--allow-read=%s", prefix));
    if (prefix)
        add_own_prefix(&call.command, prefix, to_run);
    else
        call_add_shell(&call.command, getenv("SHELL"), to_run);
    return run_sandboxed(agent, &call);
}

/* The model's commands come as `-c LINE`. With no line it is a terminal that the user has opened. */
static int run_as_shell(const struct coding_agent *agent, char *const argv[])
{
    const char *shell = variable(OWN_SHELL_VARIABLE) ?: variable("SHELL");
    static struct shell_call call;

    if (!argv[0] || (str_eq(argv[0], "-l") && !argv[1])) {
        strlist_add(&call.command, shell && !link_agent(shell) ? shell : "/bin/sh");
        return become(&call.command);
    }
    if (!str_eq(argv[0], "-c") || !argv[1] || argv[2]) {
        notice("usage: %s -c LINE", agent->hooks->shell_link);
        return EXIT_CANNOT_START;
    }
    call.line = argv[1];
    call_add_shell(&call.command, shell, call.line);
    return run_sandboxed(agent, &call);
}

int link_run(const struct coding_agent *agent, char *const argv[])
{
    if (agent->hooks->format != HOOK_FORMAT_CLAUDE)
        return run_as_shell(agent, argv);
    if (argv[0] && !argv[1])
        return run_as_claude_prefix(agent, argv[0]);
    notice("usage: %s LINE", agent->hooks->shell_link);
    return EXIT_CANNOT_START;
}
