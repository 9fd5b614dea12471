#include "tests/e2e/hooks/agent.h"

#include "common/json_scan.h"
#include "common/path.h"
#include "common/text.h"

static const struct {
    const char *name, *before, *after, *members;
} agents[] = {
    [CLAUDE] = { "claude", "PreToolUse", "PostToolUse",
                 "\"transcript_path\":\"@home@/.claude/projects/w/" SESSION_ID
                 ".jsonl\",\"permission_mode\":\"default\","
                 "\"effort\":{\"level\":\"medium\"},\"tool_use_id\":\"toolu_3\"," },
    [CODEX] = { "codex", "PreToolUse", "PostToolUse",
                "\"turn_id\":\"01a2d7b8-4f11\",\"transcript_path\":\"@home@/.codex/"
                "rollout.jsonl\",\"model\":\"gpt-5.5\","
                "\"permission_mode\":\"default\",\"tool_use_id\":\"c1\"," },
    [GEMINI] = { "gemini", "BeforeTool", "AfterTool",
                 "\"transcript_path\":\"@home@/.gemini/tmp/w/chats/session.jsonl\","
                 "\"timestamp\":\"2027-01-02T18:47:03.887Z\"," },
    [OPENCODE] = { "opencode", "PreToolUse", "PostToolUse", "" },
};

void codex_set_sandbox(const struct world *world, const char *sandbox)
{
    const char *before = world_read(world, "@home@/.codex/rollout.jsonl") ?: "{\"type\":\"session_meta\"}\n";

    world_write(
        world, "@home@/.codex/rollout.jsonl",
        test_keep(xformat("%s{\"timestamp\":\"2027-01-02T18:45:10.068Z\",\"ordinal\":5,\"type\":\"turn_context\","
                          "\"payload\":{\"approval_policy\":\"on-request\",\"sandbox_policy\":%s}}\n"
                          "{\"type\":\"response_item\",\"payload\":{\"type\":\"turn_context\"}}\n",
                          before, sandbox)));
}

struct world *agent_world(void)
{
    struct world *world = world_new(VARIANT_PLAIN);
    AUTO_FREE char *parts = path_clean(world->pegg_run, "../../lib/pegg-run");

    world_mark(world, "@parts@", "%s", parts);
    world_write(world, ".gitignore", ".env\n*.local\n");
    world_write(world, ".env", "KEY=" SECRET "\n");
    world_write(world, "a.txt", "hello\n");
    world_write(world, "sub/b.txt", "b\n");
    world_write(world, "@out@/file", "outside\n");
    world_write(world, "@home@/.claude/shell-snapshots/snapshot-bash-egwgysqvyivr.sh", "greet() { echo hi $1; }\n");
    codex_set_sandbox(world, "{\"type\":\"workspace-write\",\"network_access\":true}");
    run_setup(world, "git init -q");
    cr_assert_eq(chdir(world->workspace), 0);
    return world;
}

struct run *agent_hook(const struct world *world, enum played agent, const struct hook_call *call)
{
    const char *payload = test_keep(
        xformat("{\"session_id\":\"" SESSION_ID "\",%s\"cwd\":\"%s\",\"hook_event_name\":\"%s\",\"tool_name\":\"%s\","
                "\"tool_input\":%s}",
                agents[agent].members, call->folder ?: "@ws@",
                call->is_after ? agents[agent].after : agents[agent].before, call->tool, call->input));

    return RUN(world, .native = true, .argv = ARGS("@pegg-run@", "hook", agents[agent].name),
               .env = ARGS("CLAUDE_PROJECT_DIR=@ws@"), .input = world_expand(world, payload));
}

struct run *agent_shell_hook(const struct world *world, enum played agent, const char *line, const char *folder)
{
    AUTO_BUF struct buf input = { 0 };

    buf_add_str(&input, "{\"description\":\"kept\"");
    text_add_json_member(&input, "command", line);
    buf_add_char(&input, '}');
    return HOOK(world, agent, agent == CODEX ? "Bash" : "run_shell_command", input.data,
                .folder = agent == CODEX ? folder : NULL);
}

const char *rewritten_line(const struct run *hook)
{
    struct json reply;

    cr_assert_eq(json_validate(hook->out, strlen(hook->out), JSON_STRICT, &reply, NULL), 0, "%s", run_describe(hook));
    struct json output = json_member(reply, "hookSpecificOutput");
    bool is_codex = json_string_is(json_member(output, "permissionDecision"), "allow");
    struct json input = json_member(output, is_codex ? "updatedInput" : "tool_input");

    cr_assert(json_string_is(json_member(input, "description"), "kept"), "%s", run_describe(hook));
    return test_keep(json_string_dup(json_member(input, "command")));
}

const char *claude_wrapped(const struct world *world, const char *command)
{
    const char *start = world_read(world, PEGG_SOURCE_DIR "/tests/e2e/hooks/claude_line.txt");
    struct buf line = { 0 };

    buf_format(&line, "%.*s '", (int)strlen(start) - 1, start);
    for (; *command; command++)
        buf_format(&line, *command == '\'' ? "'\"%c\"'" : "%c", *command);
    buf_add_str(&line, "' < /dev/null && pwd -P >| @root@/claude-1f3a-cwd");
    return test_keep(buf_take(&line));
}

struct run *agent_shell(const struct world *world, enum played agent, const char *line, const char *folder)
{
    struct command command = { .native = true, .input = "", .folder = folder };

    if (agent == CLAUDE)
        return RUN(world, .native = true, .input = "", .folder = folder,
                   .env = ARGS("CLAUDE_CODE_SESSION_ID=" SESSION_ID),
                   .argv = ARGS("@parts@/pegg-claude-shell", claude_wrapped(world, line)));
    if (agent == OPENCODE)
        return RUN(world, .native = true, .input = "", .folder = folder, .env = ARGS("PEGG_AGENT_FOLDER=@ws@"),
                   .argv = ARGS("@parts@/pegg-opencode-shell", "-c", line));
    struct run *hook = agent_shell_hook(world, agent, line, folder);

    if (hook->status != 0)
        return hook;
    const char *to_run = rewritten_line(hook);

    if (agent == GEMINI)
        to_run = test_keep(xformat("(\n  trap 'jobs -p > /dev/null' EXIT\n%s\n)\n__code=$?\nexit $__code", to_run));
    command.argv = ARGS("bash", "-c", to_run);
    return run_wait(run_start(world, &command));
}

void agent_edit(const struct world *world, enum played agent, const char *tool, const char *input, const char *change)
{
    expect_clean(HOOK(world, agent, tool, input), "");
    run_setup(world, change);
    expect_clean(HOOK(world, agent, tool, input, .is_after = true), "");
}
