/* The mode table, and the permission modes on top of it. */
#include "tests/unit/policy/setup.h"

static char letter(struct verdict verdict)
{
    return "d?a"[verdict.decision];
}

Test(modes, every_cell_of_the_table)
{
    /* read, write, edit, delete, shell, read-only shell, network, mcp, plugin, unknown */
    static const char *const rows[MODE_COUNT] = {
        [MODE_DEFAULT] = "aaadaaaaa?", [MODE_PLAN] = "addddaaddd",     [MODE_ACCEPT_EDITS] = "aaad??daad",
        [MODE_CI] = "aaaddddaad",      [MODE_DONT_ASK] = "aaaddddaad", [MODE_BYPASS_PERMISSIONS] = "aaaaaaaaaa",
    };
    const struct action columns[] = {
        workspace_file(FILE_READ, WORKSPACE "/a"),
        workspace_file(FILE_CREATE, WORKSPACE "/a"),
        workspace_file(FILE_WRITE, WORKSPACE "/a"),
        workspace_file(FILE_REMOVE, WORKSPACE "/a"),
        exec_action(ARGV("make")),
        exec_action(ARGV("ls")),
        network_action(NULL, "192.0.2.1", 80),
        { .kind = ACTION_MCP_TOOL, .tool = "mcp__files__read" },
        { .kind = ACTION_PLUGIN_TOOL, .tool = "plugin__lint" },
        { .kind = ACTION_UNKNOWN, .tool = "run" },
    };
    static const char risks[] = "lmmmhhmmmh";

    for (enum policy_mode mode = 0; mode < MODE_COUNT; mode++)
        for (size_t i = 0; i < ARRAY_LEN(columns); i++) {
            AUTO_POLICY struct policy policy = policy_in(mode);
            struct verdict verdict = decide(&policy, columns[i]);

            cr_expect_eq(letter(verdict), rows[mode][i], "%s, column %zu", policy_mode_names[mode], i);
            cr_expect_eq(verdict.cause, CAUSE_MODE);
            cr_expect_eq(risk_names[verdict.risk][0], risks[i]);
            cr_expect_eq(verdict.needs_person, verdict.decision == ASK);
        }
}

Test(modes, the_tool_itself_meets_only_plan_modes_guard)
{
    for (enum policy_mode mode = 0; mode < MODE_COUNT; mode++) {
        AUTO_POLICY struct policy policy = policy_in(mode);
        struct action make = exec_action(ARGV("make"));

        make.shell.is_tool = true;
        cr_expect_eq(decide(&policy, make).decision, mode == MODE_PLAN ? DENY : ALLOW);
        cr_expect_not(decide(&policy, make).passes_on);
        policy.mcp_server = "files";
        cr_expect_eq(decide(&policy, make).decision, ALLOW);
        add_rule(&policy, DENY, (struct rule_text){ .command_prefix = "make" });
        cr_expect_eq(decide(&policy, make).decision, DENY);
    }
}

Test(modes, a_call_meets_its_permission_mode)
{
    static const struct {
        const char *tool, *line;
        enum decision decision;
        bool needs_person;
        enum policy_mode mode;
        enum agent agent;
    } rows[] = {
        { "bash", "git status", .decision = ALLOW },
        { "bash", "npm run 'a b'", .decision = ALLOW },
        { "bash", "pwd", .decision = ALLOW },
        { "bash", "gitk", .decision = ASK },
        { "bash", "/bin/ls", .decision = ASK },
        { "bash", "cat x", .decision = ASK },
        { "bash", "ls | wc", .decision = ASK },
        { "bash", "ls\nwc", .decision = ASK },
        { "bash", "ls $HOME", .decision = ASK },
        { "bash", "make all", .decision = ALLOW },
        { "bash", "make all; cat x", .decision = ASK },
        { "bash", "cat x | wc", ALLOW, .mode = MODE_PLAN },
        { "bash", "cat x | wc", ALLOW, .agent = AGENT_EXPLORER },
        { "bash", "touch x", ALLOW, .agent = AGENT_EXPLORER },
        { "bash", "touch x", ASK, .agent = AGENT_PLANNER },
        { "asked", "touch x", ASK, .needs_person = true, .agent = AGENT_EXPLORER },
        { "bash", "touch x", DENY, .mode = MODE_PLAN },
        { "bash", "touch x", ALLOW, .mode = MODE_BYPASS_PERMISSIONS },
        { "bash", "ls", ASK, true, .mode = MODE_ACCEPT_EDITS },
        { "bash", "ls", DENY, .mode = MODE_CI },
        { "run", "cat x | wc", .decision = ALLOW },
        { "asked", "make all", ASK, .needs_person = true },
        { "asked", "make all", DENY, .mode = MODE_DONT_ASK },
        { "judged", "make all", ASK, .mode = MODE_CI },
        { "enterplanmode", "ls", ASK, .needs_person = true },
        { "askuserquestion", "cat x", .decision = ALLOW },
        { "plugin__lint", "ls", .decision = ALLOW },
        { "plugin__lint", "ls", DENY, .mode = MODE_PLAN },
        { "mcp__files__read", "ls", .decision = ALLOW },
        { "mcp__other__read", "ls", DENY, .mode = MODE_BYPASS_PERMISSIONS },
        { "mcp__filesystem__read", "ls", .decision = DENY },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_POLICY struct policy policy = policy_in(rows[i].mode);
        struct action action = line_action(rows[i].line);

        policy.agent = rows[i].agent;
        policy.tool = action.tool = rows[i].tool;
        set_permission(&policy, "asked", PERMISSION_ASK);
        set_permission(&policy, "askuserquestion", PERMISSION_ASK);
        set_permission(&policy, "judged", PERMISSION_JUDGE);
        add_rule(&policy, ALLOW, (struct rule_text){ .command_prefix = "make" });
        struct verdict verdict = policy_decide_call(&policy, &action);

        cr_expect_eq(verdict.decision, rows[i].decision, "%s: %s", rows[i].tool, rows[i].line);
        cr_expect_eq(verdict.needs_person, rows[i].needs_person, "%s: %s", rows[i].tool, rows[i].line);
    }
}

Test(modes, the_judges_approval_does_not_answer_an_ask_rule_further_down)
{
    AUTO_POLICY struct policy policy = policy_in(MODE_DEFAULT);
    struct action action = line_action("./release.sh");

    action.tool = "bash";
    add_rule(&policy, ASK, (struct rule_text){ .command_prefix = "git push" });
    struct verdict verdict = policy_decide_call(&policy, &action);

    cr_expect_eq(verdict.cause, CAUSE_PERMISSION_MODE);
    cr_expect_not(verdict.passes_on);
}

Test(modes, only_a_written_allow_lifts_the_sandbox)
{
    AUTO_POLICY struct policy policy = policy_in(MODE_DEFAULT);

    cr_expect_not(policy_lifts_sandbox(&policy));
    policy.default_permission = PERMISSION_ALLOW;
    cr_expect(policy_lifts_sandbox(&policy));
    policy.tool = "webfetch";
    cr_expect_not(policy_lifts_sandbox(&policy));
    set_permission(&policy, "webfetch", PERMISSION_ALLOW);
    cr_expect_not(policy_lifts_sandbox(&policy));
    policy.tool = "write";
    set_permission(&policy, "write", PERMISSION_ALLOW);
    cr_expect(policy_lifts_sandbox(&policy));
    policy.mcp_server = "files";
    cr_expect_not(policy_lifts_sandbox(&policy));
    policy.mode = MODE_BYPASS_PERMISSIONS;
    cr_expect(policy_lifts_sandbox(&policy));
}
