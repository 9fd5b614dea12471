/* A hook's payload, and the line that Claude Code gives its prefix. */
#include "agents/agents.h"
#include "common/text.h"
#include "hooks/claude_line.h"
#include "hooks/payload.h"
#include "tests/fuzz/fuzz.h"

#define CWD_FILE "/tmp/claude-1f3a-cwd"

static void check_payload(const struct agent_hooks *hooks, const char *text, size_t length)
{
    AUTO_TOOL_CALL struct tool_call call;
    AUTO_BUF struct buf input = { 0 };
    struct error error;
    struct json value;

    if (payload_read(hooks, text, length, &call, &error) < 0 || !call.tool)
        return;
    REQUIRE(call.cwd[0] == '/' && !call.line == (call.tool->kind != TOOL_SHELL));
    if (!call.line)
        return;
    payload_add_input(&call, "new line", &input);
    REQUIRE(json_validate(input.data, input.length, JSON_PLAIN, &value, NULL) == 0);
    REQUIRE(json_string_is(json_member(value, call.tool->subject), "new line"));
}

/* Whatever the model types, it comes back whole, and the file is Claude Code's. */
static void check_wrapped(const char *command)
{
    AUTO_BUF struct buf line = { 0 };
    AUTO(claude_line_free) struct claude_line parts;

    buf_add_str(&line, "source /s 2>/dev/null || true && { 'eval' 'x' || :; } && eval ");
    text_add_shell_word(&line, command);
    buf_add_str(&line, " < /dev/null && pwd -P >| " CWD_FILE);
    claude_line_read(line.data, &parts);
    REQUIRE(claude_line_has_wrapping(line.data) && parts.command && str_eq(parts.command, command));
    REQUIRE(str_eq(parts.cwd_file, CWD_FILE) && str_eq(line.data + parts.redirect_at, ">| " CWD_FILE));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    AUTO(claude_line_free) struct claude_line parts;

    for (size_t i = 0; i < coding_agent_count; i++)
        check_payload(coding_agents[i].hooks, (const char *)data, size);
    claude_line_read(text, &parts);
    REQUIRE(!parts.cwd_file || (str_ends(parts.cwd_file, "-cwd") && str_starts(text + parts.redirect_at, ">| ")));
    check_wrapped(text);
    return 0;
}
