/* Where pegg-run and the agent could take one call in two ways, or the agent does not see a call through. */
#include "tests/e2e/hooks/agent.h"

#define PATCH(lines) "{\"command\":\"*** Begin Patch\\n" lines "\\n+x\\n*** End Patch\"}"

Test(tricks, bash_does_not_go_on_after_a_syntax_error_in_geminis_line)
{
    struct world *world = agent_world();
    const struct run *run = agent_shell(world, GEMINI, "a=(;\necho >@out@/made", NULL);

    expect_err_has(run, "bash cannot parse it");
    expect_file(run, "@out@/made", NULL);
    expect_clean(agent_shell(world, GEMINI, "a=(1\n2)\necho ${a[1]}", NULL), "2\n");
    run = RUN(world, .native = true, .argv = ARGS("@pegg-run@", "hook", "gemini"), .env = ARGS("BASHOPTS=extglob"),
              .input = "{\"hook_event_name\":\"BeforeTool\",\"cwd\":\"/\",\"tool_name\":\"run_shell_command\","
                       "\"tool_input\":{\"command\":\"a=(+(x))\"}}");
    expect_err_has(run, "bash cannot parse it");
}

Test(tricks, a_patch_hides_no_file_behind_a_blank)
{
    static const char *const patches[] = {
        PATCH("\\u00a0*** Add File: .envrc"), PATCH("\\f*** Add File: .envrc"), PATCH("*** Add File: .envrc\\u3000"),
        PATCH("*** Add File:  link"),         PATCH("*** Add File: link "),
    };
    struct world *world = agent_world();

    for (size_t i = 0; i < ARRAY_LEN(patches); i++) {
        const struct run *run = HOOK(world, CODEX, "apply_patch", patches[i]);

        expect_status(run, 2);
        expect_err_has(run, "unusual blanks");
    }
    expect_clean(HOOK(world, CODEX, "apply_patch", PATCH("*** Add File: a b\\r\\n+\\t*** Add File: .envrc")), "");
}

Test(tricks, a_path_with_two_meanings_is_refused)
{
    struct world *world = agent_world();

    world_folder(world, "@out@/folder");
    world_symlink(world, "link", "@out@/folder");
    const struct run *const runs[] = {
        HOOK(world, GEMINI, "write_file", "{\"file_path\":\"%2eenvrc\"}"),
        HOOK(world, GEMINI, "write_file", "{\"file_path\":\"\\u0040.mcp.json\"}"),
        HOOK(world, GEMINI, "write_file", "{\"file_path\":\"file://@out@/new\"}"),
        HOOK(world, GEMINI, "write_file", "{\"file_path\":\"~/.gemini/GEMINI.md\"}"),
        HOOK(world, OPENCODE, "read", "{\"filePath\":\"@ws@/link/../file\"}"),
    };

    for (size_t i = 0; i < ARRAY_LEN(runs); i++) {
        expect_status(runs[i], 2);
        expect_err_has(runs[i], "more than one file");
    }
    expect_clean(HOOK(world, GEMINI, "write_file", "{\"file_path\":\"sub/../100%.txt\"}"), "");
    expect_clean(HOOK(world, OPENCODE, "write", "{\"filePath\":\"a%20b\"}"), "");
}

Test(tricks, only_a_command_changes_an_ignore_file)
{
    struct world *world = agent_world();
    const struct run *run = HOOK(world, CLAUDE, "Write", "{\"file_path\":\".gitignore\"}");

    expect_status(run, 2);
    expect_err_has(run, "only a shell command");
    expect_status(HOOK(world, CLAUDE, "Write", "{\"file_path\":\"sub/.gitignore\"}"), 2);
    expect_clean(HOOK(world, CLAUDE, "Read", "{\"file_path\":\".gitignore\"}"), "");
    expect_clean(agent_shell(world, CLAUDE, "echo out >>.gitignore", NULL), "");
}

Test(tricks, an_edit_with_no_hook_after_it_can_be_undone)
{
    struct world *world = agent_world();
    const char *input = "{\"file_path\":\"a.txt\"}";

    /* The user rejects the first. */
    expect_clean(HOOK(world, CLAUDE, "Write", input), "");
    expect_clean(HOOK(world, CLAUDE, "Edit", input), "");
    world_write(world, "a.txt", "edited\n");
    expect_clean(agent_shell(world, CLAUDE, "echo more >>a.txt", NULL), "");
    const struct run *run = RUN(world, .options = ARGS("changes"));

    expect_out_has(run, "Edit a.txt");
    expect_out_lacks(run, "Write a.txt");
    expect_file(RUN(world, .options = ARGS("undo")), "a.txt", "edited\n");
    expect_file(RUN(world, .options = ARGS("undo")), "a.txt", "hello\n");
}

Test(tricks, the_users_change_after_a_rejected_edit_is_a_conflict)
{
    struct world *world = agent_world();

    expect_clean(HOOK(world, CLAUDE, "Edit", "{\"file_path\":\"a.txt\"}"), "");
    run_setup(world, "find @home@/.pegg -name '??????.1' -exec touch -d '1 minute ago' {} +; echo mine >a.txt");
    expect_file(RUN(world, .options = ARGS("undo")), "a.txt", "mine\n");
    expect_file(RUN(world, .options = ARGS("undo", "--force")), "a.txt", "hello\n");
}
