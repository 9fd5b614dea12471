/* `pegg-run hook AGENT`: what an agent that is set up calls before and after its tools. */
#include "cli/commands.h"
#include "cli/output.h"
#include "common/file.h"
#include "common/notice.h"
#include "hooks/files.h"
#include "hooks/tickets.h"
#include "run/confine.h"

enum {
    EXIT_BLOCKED = 2,      /* After any other failure, the agents make the call all the same. */
    PATIENCE_SECONDS = 50, /* So do they after a hook's time-out, which for Gemini CLI is a minute. */
};

static int answer(const struct coding_agent *agent, struct buf *reply, struct error *error)
{
    AUTO_BUF struct buf payload = { 0 };
    AUTO_TOOL_CALL struct tool_call call = { 0 };
    AUTO_OWNER struct owner owner = { 0 };
    int result = fd_read_all(STDIN_FILENO, PAYLOAD_MAX_BYTES, &payload);

    /* Under a profile, the sandbox holds the agent itself. */
    if (confine_is_nested())
        return 0;
    if (result < 0)
        return error_set(error, result, "cannot read the hook's payload, of up to 64 MiB: %s", strerror(-result));
    if ((result = payload_read(agent->hooks, buf_str(&payload), payload.length, &call, error)) < 0 || !call.tool)
        return result;
    /* The payload's folder is the model's choice. Where a hook starts is not, but for Claude Code. */
    AUTO_FREE char *here = getcwd(NULL, 0);
    const char *folder = agent->hooks->has_many_folders ? here : getenv(agent->hooks->folder_variable);

    if ((result = owner_find(agent, folder, &owner, error)) < 0 || call.tool->kind == TOOL_MOVES)
        return result;
    if (call.is_after)
        return files_after(&owner, &call, error);
    return call.line ? ticket_issue(&owner, &call, reply, error) : files_before(&owner, &call, reply, error);
}

int command_hook(char *const argv[])
{
    const struct coding_agent *agent = argv[0] ? coding_agent_named(argv[0]) : NULL;
    AUTO_BUF struct buf reply = { 0 };
    struct error error;

    if (!agent) {
        notice("usage: pegg-run hook claude|codex|gemini|opencode (an agent calls this, after `pegg-run setup`)");
        return EXIT_BLOCKED;
    }
    if (argv[1])
        return ticket_run(agent, argv[1]);
    alarm(PATIENCE_SECONDS);
    if (answer(agent, &reply, &error) == 0)
        return output_print(&reply) == 0 ? EXIT_SUCCESS : EXIT_BLOCKED;
    notice("%s", error.text);
    return EXIT_BLOCKED;
}
