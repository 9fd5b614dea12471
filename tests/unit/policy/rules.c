/* Each field of a rule, and their order. */
#include "tests/unit/policy/setup.h"

static bool matches(enum decision list, struct rule_text text, struct action action)
{
    AUTO_POLICY struct policy policy = policy_in(MODE_BYPASS_PERMISSIONS);

    add_rule(&policy, list, text);
    enum cause cause = decide(&policy, action).cause;

    return cause == CAUSE_DENY_RULE || cause == CAUSE_ALLOW_RULE || cause == CAUSE_ASK_RULE;
}

Test(rules, path_patterns)
{
    static const struct {
        const char *pattern, *path;
        bool hit;
    } rows[] = {
        { "src/*", WORKSPACE "/src/.a", true },
        { "src/*", WORKSPACE "/src/a/b", false },
        { "src/**", WORKSPACE "/src/a/b", true },
        { "src/**", WORKSPACE "/src", false },
        { "src/", WORKSPACE "/src", true },
        { "./src//", WORKSPACE "/src/a/b", true },
        { "a/**/b", WORKSPACE "/a/b", true },
        { "**/key", WORKSPACE "/key", true },
        { "*.c", WORKSPACE "/src/a.c", false },
        { "*", WORKSPACE, false },
        { "**", WORKSPACE, true },
        { "**", WORKSPACE "2/a", false },
        { "[a-c]x[!a]", WORKSPACE "/bxb", true },
        { "[{]x,y}", WORKSPACE "/{x,y}", true },
        { "[[:digit:]]abc", WORKSPACE "/1abc", true },
        { "*.{js,t{s,sx}}", WORKSPACE "/a.tsx", true },
        { "*.{js,t{s,sx}}", WORKSPACE "/a.t", false },
        { "a{,.bak}", WORKSPACE "/a", true },
        { "{id}.txt", WORKSPACE "/{id}.txt", true },
        { "\\{a,b\\}", WORKSPACE "/{a,b}", true },
        { "a\\*b", WORKSPACE "/axb", false },
        { "!src/**", WORKSPACE "/docs/a", true },
        { "!{src,docs}/**", WORKSPACE "/docs/a", false },
        { "\\!a", WORKSPACE "/!a", true },
        { "~/notes/*", HOME "/notes/a", true },
        { "{~/notes,/srv}/*", "/srv/a", true },
        { "/srv/**", WORKSPACE "/srv/a", false },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        cr_expect_eq(matches(DENY, (struct rule_text){ .path_pattern = rows[i].pattern },
                             workspace_file(FILE_READ, rows[i].path)),
                     rows[i].hit, "%s on %s", rows[i].pattern, rows[i].path);
}

Test(rules, a_relative_pattern_can_start_from_an_enclosing_repository)
{
    struct rule_text text = { .path_pattern = "app/keys/*", .path_root = HOME "/src" };

    cr_expect(matches(DENY, text, workspace_file(FILE_READ, WORKSPACE "/keys/a")));
    cr_expect_not(matches(DENY, text, workspace_file(FILE_READ, WORKSPACE "/app/keys/a")));
}

Test(rules, only_absolute_patterns_reach_the_baseline)
{
    struct action action = file_action(FILE_READ, "/etc/passwd", (struct path_facts){ .zone = ZONE_BASELINE });

    cr_expect_not(matches(DENY, (struct rule_text){ 0 }, action));
    cr_expect_not(matches(DENY, (struct rule_text){ .path_pattern = "!src/**" }, action));
    cr_expect(matches(DENY, (struct rule_text){ .path_pattern = "/etc/*" }, action));
}

Test(rules, a_new_name_does_not_escape_a_rule)
{
    static const struct {
        const char *pattern, *moved;
        bool is_folder, denied;
    } rows[] = {
        { "data/keys/*", WORKSPACE "/data/keys/a", false, true }, { "data/keys/*", WORKSPACE "/data/keys", true, true },
        { "data/keys/*", WORKSPACE "/data", true, true },         { "data/keys/*", WORKSPACE "/data/old", true, false },
        { "**/keys/*", WORKSPACE "/a/keys", true, true },         { "**/keys/*", WORKSPACE "/a", true, false },
        { "a/**/*.key", WORKSPACE "/a/b", true, true },           { "a/**/*.key", WORKSPACE "/a/b", false, false },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct action move = workspace_file(FILE_MOVE_AWAY, rows[i].moved);

        move.file.facts.moves_folder = rows[i].is_folder;
        cr_expect_eq(matches(DENY, (struct rule_text){ KIND(READ_FILE), .path_pattern = rows[i].pattern }, move),
                     rows[i].denied, "row %zu", i);
    }
}

Test(rules, a_folder_is_not_moved_in_past_a_rule_on_writing)
{
    struct rule_text text = { KIND(WRITE_FILE), .path_pattern = "vendor/**" };
    struct action arrival = workspace_file(FILE_CREATE, WORKSPACE "/vendor");

    cr_expect_not(matches(DENY, text, arrival));
    arrival.file.facts.moves_folder = true;
    cr_expect(matches(DENY, text, arrival));
}

Test(rules, commands)
{
    struct action own_git = exec_action(ARGV(WORKSPACE "/git", "status"));

    own_git.shell.program_writable = true;
    const struct {
        struct rule_text text;
        struct action action;
        bool denies, allows;
    } rows[] = {
        { { .command_prefix = "git push" }, exec_action(ARGV("/usr/bin/git", "push", "-f")), true, true },
        { { .command_prefix = "git push" }, exec_action(ARGV("git", "pull")), false, false },
        { { .command_prefix = "rm " }, exec_action(ARGV("rmdir", "a")), false, false },
        { { .command_prefix = "ls" }, exec_action(ARGV("lsof")), true, false },
        { { .command_prefix = "git" }, own_git, true, false },
        { { .command_prefix = "./git st", .command_file = WORKSPACE "/git" }, own_git, true, true },
        { { .command_prefix = "./git log", .command_file = WORKSPACE "/git" }, own_git, false, false },
        { { .command_prefix = "./git", .command_file = WORKSPACE "/git" }, exec_action(ARGV("git")), false, false },
        { { .command_prefix = "./git", .command_file = WORKSPACE "/git" }, line_action("a/../git x"), true, true },
        { { .command_prefix = "git" }, line_action("  git status"), true, true },
        { { .command_prefix = "git" }, line_action("./git status"), true, false },
        { { .command_prefix = "git" }, line_action("git status; touch x"), true, false },
        { { .command_prefix = "git" }, line_action("git log $(touch x)"), true, false },
        { { .command_prefix = "git" }, exec_action(ARGV("git", "commit", "-m", "a; b")), true, true },
        { { .command_prefix = "sh -c make" }, exec_action(ARGV("sh", "-c", "make; touch x")), true, false },
        { { .command_prefix = "sh -c" }, exec_action(ARGV("sh", "-c", "make; touch x")), true, true },
        { { .command_prefix = "git push" }, line_action("cd a && env A=1 'git'  push"), true, false },
        { { .command_prefix = "git push" }, line_action("echo git push"), false, false },
        { { .command_pattern = "--force\\b" }, exec_action(ARGV("git", "push", "--force")), true, true },
        { { .command_pattern = "^push" }, exec_action(ARGV("git", "push")), false, false },
        { { .command_pattern = "(?i)PUSH|fetch" }, exec_action(ARGV("git", "\xff", "push")), true, true },
        { { .command_pattern = "^make$" }, line_action("make\n"), true, false },
        { { .command_pattern = "git" }, own_git, true, false },
        { { .command_pattern = "status" }, own_git, true, true },
        { { .command_prefix = "git", .command_pattern = "-f" }, exec_action(ARGV("git", "push")), false, false },
        { { .command_prefix = "git", KIND(READ_FILE) }, exec_action(ARGV("git")), false, false },
        { { .path_pattern = "/**" }, exec_action(ARGV("/usr/bin/git")), false, false },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        cr_expect_eq(matches(DENY, rows[i].text, rows[i].action), rows[i].denies, "row %zu as a deny rule", i);
        cr_expect_eq(matches(ALLOW, rows[i].text, rows[i].action), rows[i].allows, "row %zu as an allow rule", i);
    }
}

Test(rules, tool_and_server_names_are_exact)
{
    struct action call = { .kind = ACTION_MCP_TOOL, .tool = "mcp__files__read" };

    cr_expect(matches(DENY, (struct rule_text){ .tool_name = "mcp__files__read" }, call));
    cr_expect_not(matches(DENY, (struct rule_text){ .tool_name = "mcp__files" }, call));
    cr_expect(matches(DENY, (struct rule_text){ .mcp_server = "files" }, call));
    cr_expect_not(matches(DENY, (struct rule_text){ .mcp_server = "file" }, call));
    cr_expect_not(matches(DENY, (struct rule_text){ .mcp_server = "files" }, line_action("ls")));
}

Test(rules, deny_beats_allow_beats_ask_and_the_first_in_a_list_is_named)
{
    AUTO_POLICY struct policy policy = policy_in(MODE_DEFAULT);
    struct action action = exec_action(ARGV("git", "push"));
    static const enum decision lists[] = { ASK, ALLOW, DENY };

    for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
        add_rule(&policy, lists[i], (struct rule_text){ .command_prefix = "npm" });
        add_rule(&policy, lists[i], (struct rule_text){ .command_prefix = "git" });
        add_rule(&policy, lists[i], (struct rule_text){ 0 });
        cr_expect_eq(decide(&policy, action).decision, lists[i]);
        cr_expect_eq(decide(&policy, action).rule_index, 1);
    }
}

Test(rules, approval_passes_on_but_not_past_a_denial)
{
    AUTO_POLICY struct policy policy = policy_in(MODE_CI);
    struct action child = exec_action(ARGV("cc1"));

    add_rule(&policy, ALLOW, (struct rule_text){ .command_prefix = "make" });
    add_rule(&policy, ASK, (struct rule_text){ .command_prefix = "cc1" });
    cr_expect(decide(&policy, exec_action(ARGV("make"))).passes_on);
    cr_expect_not(decide(&policy, line_action("make")).passes_on, "the exec shows which make it is");
    cr_expect_eq(decide(&policy, child).decision, DENY);
    child.shell.inherits_approval = true;
    cr_expect(decide(&policy, child).decision == ALLOW && decide(&policy, child).passes_on);
    add_rule(&policy, DENY, (struct rule_text){ .command_prefix = "cc1" });
    cr_expect_eq(decide(&policy, child).decision, DENY);
}

Test(rules, a_regex_that_runs_away_denies_from_any_list)
{
    char line[64 * 1024] = "";
    static const char *const patterns[] = { "(a+)+$", "a*a*a*[bc]" };

    memset(line, 'a', sizeof(line) - 2);
    line[sizeof(line) - 2] = '!';
    for (size_t i = 0; i < ARRAY_LEN(patterns); i++)
        for (enum decision list = DENY; list <= ALLOW; list++) {
            AUTO_POLICY struct policy policy = policy_in(MODE_DEFAULT);

            add_rule(&policy, list, (struct rule_text){ .command_pattern = patterns[i] });
            struct verdict verdict = decide(&policy, line_action(line));

            cr_expect(verdict.decision == DENY && verdict.cause == CAUSE_MATCH_LIMIT, "%s", patterns[i]);
        }
    cr_expect_not(matches(DENY, (struct rule_text){ .command_pattern = ".*[bc]" }, line_action(line)));
}

Test(rules, a_mistake_names_its_field)
{
    static const struct {
        struct rule_text text;
        const char *field, *words;
    } rows[] = {
        { { .path_pattern = "" }, "pathPattern", "empty" },
        { { .path_pattern = "src/{a,b" }, "pathPattern", "{ is never closed" },
        { { .path_pattern = "src/[a" }, "pathPattern", "[ is never closed" },
        { { .path_pattern = "a\\" }, "pathPattern", "backslash" },
        { { .path_pattern = "../a" }, "pathPattern", "\"..\"" },
        { { .path_pattern = "{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b}" }, "pathPattern", "1024" },
        { { .path_pattern = "{{{{{{{{{{{{{{{{{a}}}}}}}}}}}}}}}}}" }, "pathPattern", "nested" },
        { { .command_prefix = " " }, "commandPrefix", "empty" },
        { { .command_pattern = "a(b" }, "commandPattern", "offset 3" },
        { { .host = "https://example.com" }, "host", "URL" },
        { { .host = "example.com:0" }, "host", "port" },
        { { .host = "example.com:80", .port = 80 }, "host", "port" },
        { { .host = "10.0.0.0/33" }, "host", "not a host" },
        { { .host = "10.0.0.256" }, "host", "not a host" },
        { { .host = "a.*.com" }, "host", "not a host" },
        { { .host = "" }, "host", "not a host" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_POLICY struct policy policy = policy_in(MODE_DEFAULT);
        const char *field;
        struct error error;

        cr_assert_eq(policy_add_rule(&policy, DENY, &rows[i].text, &field, &error), -EINVAL, "row %zu", i);
        cr_expect_str_eq(field, rows[i].field);
        cr_expect(strstr(error.text, rows[i].words), "row %zu: %s", i, error.text);
    }
}

Test(rules, braces_cannot_fill_the_memory)
{
    AUTO_POLICY struct policy policy = policy_in(MODE_DEFAULT);
    struct rule_text text = { .path_pattern = "{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}" };
    const char *field;
    struct error error;
    int added = 0;

    while (added < 1000 && policy_add_rule(&policy, DENY, &text, &field, &error) == 0)
        added++;
    cr_assert(added > 100 && added < 1000);
    cr_expect(strstr(error.text, "16 MiB"));
}
