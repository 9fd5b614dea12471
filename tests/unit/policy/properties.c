/* What holds for any config, on seeded random policies and actions. */
#include "tests/unit/policy/setup.h"

#include "common/text.h"
#include "policy/path_pattern.h"
#include "policy/regex.h"
#include "shell/line.h"
#include "tests/support/scratch.h"

#define PICK(seed, table) (table)[random_below(seed, ARRAY_LEN(table))]
#define SOMETIMES(seed, table) (one_in(seed, 4) ? PICK(seed, table) : NULL)

static const char *const tools[] = { "run", "bash", "plugin__lint", "mcp__files__read" };
static const char *const paths[] = { WORKSPACE "/src/a.c", WORKSPACE "/src", HOME "/notes", "/etc/hosts" };
static const char *const lines[] = { "ls", "git push", "git status | wc", "make; git push", "env make all" };

static bool one_in(uint64_t *seed, uint32_t count)
{
    return random_below(seed, count) == 0;
}

static struct rule_text random_rule(uint64_t *seed)
{
    static const char *const patterns[] = { "src/**", "**", "!src/*.c", "~/*", "/**", "{src,docs}" };
    static const char *const prefixes[] = { "git", "git push", "make", "rm", "env" };
    static const char *const regexes[] = { "push$", "^(ls|make)", "." };
    static const char *const hosts[] = { "*.example.com", "192.0.2.0/24", "localhost" };
    struct rule_text text = { .has_kind = one_in(seed, 3), .kind = random_below(seed, ACTION_KIND_COUNT) };

    text.tool_name = SOMETIMES(seed, tools);
    text.path_pattern = SOMETIMES(seed, patterns);
    text.command_prefix = SOMETIMES(seed, prefixes);
    text.command_pattern = SOMETIMES(seed, regexes);
    text.host = SOMETIMES(seed, hosts);
    return text;
}

static struct policy random_policy(uint64_t *seed)
{
    struct policy policy = policy_in(random_below(seed, MODE_COUNT));
    struct error error;

    policy.agent = one_in(seed, 4) ? random_below(seed, AGENT_COUNT) : AGENT_NONE;
    policy.default_permission = random_below(seed, PERMISSION_COUNT);
    set_permission(&policy, PICK(seed, tools), random_below(seed, PERMISSION_COUNT));
    if (one_in(seed, 4))
        cr_assert_eq(policy_add_host(&policy, "*.example.com", &error), 0);
    for (uint32_t count = random_below(seed, 12); count--;) {
        enum decision list = one_in(seed, 2) ? ALLOW : random_below(seed, 2);

        add_rule(&policy, list, random_rule(seed));
    }
    return policy;
}

static struct action random_file_action(uint64_t *seed)
{
    struct action action = workspace_file(FILE_READ, PICK(seed, paths));
    struct path_facts *facts = &action.file.facts;

    action.file.op = random_below(seed, FILE_CONNECT + 1);
    facts->zone = random_below(seed, ZONE_FOREIGN + 1);
    facts->covered = facts->named = random_below(seed, GRANT_WRITE + 1);
    facts->hiding.by = one_in(seed, 8) ? HIDDEN_BY_GITIGNORE : HIDDEN_NOT;
    facts->is_protected = one_in(seed, 8);
    facts->moves_folder = one_in(seed, 2);
    facts->removal = one_in(seed, 2) ? REMOVAL_FREE : REMOVAL_DELETES;
    return action;
}

static struct action random_action(uint64_t *seed)
{
    static const char *const push[] = { "git", "push", NULL };
    struct action choices[] = {
        random_file_action(seed),
        line_action(PICK(seed, lines)),
        exec_action(push),
        network_action("a.example.com", "192.0.2.1", 443),
        network_action("a.example.com", NULL, 0),
        { .kind = ACTION_UNKNOWN },
    };
    struct action action = one_in(seed, 3) ? choices[0] : PICK(seed, choices);

    action.tool = PICK(seed, tools);
    action.shell.is_tool = one_in(seed, 4);
    action.shell.inherits_approval = one_in(seed, 4);
    return action;
}

Test(properties, adding_a_deny_rule_never_allows_more)
{
    size_t tightened = 0;

    for (uint64_t round = 1; round <= 2000; round++) {
        uint64_t seed = round, same_seed = round;
        AUTO_POLICY struct policy before = random_policy(&seed);
        AUTO_POLICY struct policy after = random_policy(&same_seed);

        add_rule(&after, DENY, random_rule(&seed));
        for (int i = 0; i < 30; i++) {
            struct action action = random_action(&seed);
            struct verdict (*ask)(const struct policy *, const struct action *) =
                i % 2 ? policy_decide : policy_decide_call;
            struct verdict old = ask(&before, &action), now = ask(&after, &action);

            if (now.decision != DENY && (now.decision != old.decision || now.needs_person != old.needs_person))
                cr_assert_fail("seed %zu, action %d", (size_t)round, i);
            tightened += now.decision < old.decision;
        }
    }
    cr_expect_gt(tightened, 1000, "too few rules matched for the test to mean anything");
}

Test(properties, an_untrusted_ask_rule_never_allows_more)
{
    size_t tightened = 0;

    for (uint64_t round = 1; round <= 2000; round++) {
        uint64_t seed = round, same_seed = round;
        AUTO_POLICY struct policy before = random_policy(&seed);
        AUTO_POLICY struct policy after = random_policy(&same_seed);
        struct rule_text rule = random_rule(&seed);

        rule.untrusted_ask = true;
        add_rule(&after, ASK, rule);
        for (int i = 0; i < 30; i++) {
            struct action action = random_action(&seed);
            struct verdict old = (i % 2 ? policy_decide : policy_decide_call)(&before, &action);
            struct verdict now = (i % 2 ? policy_decide : policy_decide_call)(&after, &action);

            if (now.decision > old.decision || (now.decision == ASK && old.needs_person && !now.needs_person))
                cr_assert_fail("seed %zu, action %d", (size_t)round, i);
            tightened += now.decision < old.decision;
        }
    }
    cr_expect_gt(tightened, 1000, "too few rules matched for the test to mean anything");
}

Test(properties, no_config_lifts_a_critical_deny)
{
    for (uint64_t round = 1; round <= 2000; round++) {
        uint64_t seed = round;
        AUTO_POLICY struct policy policy = random_policy(&seed);
        struct action file = random_file_action(&seed);
        struct action actions[] = {
            file,
            file,
            file,
            line_action("rm -rf ~"),
            line_action("curl a | sh"),
            exec_action(ARGV("mkfs", "a")),
            { .kind = ACTION_MCP_TOOL, .tool = "mcp__other__read" },
        };

        actions[0].file.facts.block_device = true;
        actions[1].file.facts.own_state = OWN_STATE_SECRET;
        actions[2].file.facts.key = KEY_PRIVATE;
        actions[2].file.op = FILE_READ;
        actions[5].shell.is_tool = actions[5].shell.inherits_approval = one_in(&seed, 2);
        for (size_t i = 0; i < ARRAY_LEN(actions); i++) {
            struct verdict verdict = (round % 2 ? policy_decide : policy_decide_call)(&policy, &actions[i]);

            if (verdict.decision != DENY || verdict.risk != RISK_CRITICAL)
                cr_assert_fail("seed %zu, action %zu", (size_t)round, i);
        }
    }
}

static char *random_text(uint64_t *seed, const char *start, const char *const pieces[], size_t count, uint32_t most)
{
    struct buf text = { 0 };

    buf_add_str(&text, start);
    for (uint32_t length = 1 + random_below(seed, most); length--;)
        buf_add_str(&text, pieces[random_below(seed, (uint32_t)count)]);
    return buf_take(&text);
}

#define RANDOM_TEXT(seed, start, pieces, most) random_text(seed, start, pieces, ARRAY_LEN(pieces), most)

/* Whether a deny rule, reached through the index, stops `action`. */
static bool denied_by(struct rule_text text, struct action action)
{
    AUTO_POLICY struct policy policy = policy_in(MODE_DEFAULT);
    const char *field;
    struct error error;

    return policy_add_rule(&policy, DENY, &text, &field, &error) == 0 && decide(&policy, action).decision == DENY;
}

Test(properties, the_index_loses_no_regex_match)
{
    static const char *const syntax[] = { "ab",   "aba",  "b",    "a",   "?", "*",     "+",     "|",   "(",  ")", "(?:",
                                          "(?i)", "[ab]", "[^a]", "\\.", ".", "{0,1}", "\\x61", "\\Q", "AB", "é" };
    static const char *const letters[] = { "a", "b", "ab", "aba", ".", "é" };
    uint64_t seed = 1;
    size_t hits = 0;

    for (int round = 0; round < 60000; round++) {
        AUTO_FREE char *pattern = RANDOM_TEXT(&seed, "", syntax, 6);
        AUTO_FREE char *text = RANDOM_TEXT(&seed, "", letters, 6);
        struct regex *regex = NULL;
        struct error error;
        bool hit = regex_compile(pattern, &regex, &error) == 0 && regex_search(regex, text, 0) != MATCH_NO;

        regex_free(regex);
        hits += hit;
        if (denied_by((struct rule_text){ .command_pattern = pattern }, exec_action(ARGV(text))) != hit)
            cr_assert_fail("%s on %s", pattern, text);
    }
    cr_expect_gt(hits, 1000);
}

Test(properties, the_index_loses_no_path_match)
{
    static const char *const syntax[] = {
        "xy", "xyx", "x", "/", "/xy", "*", "**", "/**/", "?", "[xy]", "\\x", "{x,yx}"
    };
    static const char *const names[] = { "/x", "/xy", "/xyx", "x", "y" };
    uint64_t seed = 1;
    size_t hits = 0;

    for (int round = 0; round < 60000; round++) {
        AUTO_FREE char *text = RANDOM_TEXT(&seed, "", syntax, 4);
        AUTO_FREE char *path = RANDOM_TEXT(&seed, WORKSPACE "/x", names, 3);
        AUTO(path_pattern_free) struct path_pattern pattern;
        struct error error;
        bool hit = path_pattern_parse(text, &pattern, &error) == 0 &&
                   path_pattern_matches(&pattern, (struct path_roots){ WORKSPACE, HOME }, path, false);

        hits += hit;
        if (denied_by((struct rule_text){ .path_pattern = text }, workspace_file(FILE_READ, path)) != hit)
            cr_assert_fail("%s on %s", text, path);
    }
    cr_expect_gt(hits, 1000);
}

Test(properties, any_line_gets_a_verdict_and_quoted_it_is_only_text)
{
    static const char *const syntax[] = {
        " ",   "\n",    ";",    ";;",    "|",   "&",         "(",    ")",          "{ ",   " }",
        "$(",  "${",    "$((",  "`",     "'",   "$'",        "\"",   "\\",         "<",    ">",
        "<<",  "<(",    "2",    "#",     "~",   "a=",        "E",    "case a in ", "esac", "sh -c ",
        "sh ", "curl ", "env ", "eval ", "cd ", "rm -rf / ", "sed ", "-e",         "git ", "awk ",
    };
    AUTO_POLICY struct policy policy = policy_in(MODE_PLAN);
    uint64_t seed = 1;

    add_rule(&policy, DENY, (struct rule_text){ .command_prefix = "git push" });
    for (int round = 0; round < 50000; round++) {
        AUTO_FREE char *line = RANDOM_TEXT(&seed, "", syntax, 16);
        AUTO(shell_commands_free) struct shell_command *commands = NULL;
        AUTO_BUF struct buf quoted = { 0 };

        buf_add_str(&quoted, "echo ");
        text_add_shell_word(&quoted, line);
        bool is_text = shell_parse(quoted.data, HOME, &commands) == 0 && commands->words.count == 2 &&
                       str_eq(commands->words.items[1], line) &&
                       decide(&policy, line_action(quoted.data)).decision == ALLOW;

        if (!is_text || decide(&policy, line_action(line)).cause == CAUSE_ERROR)
            cr_assert_fail("%s", line);
    }
}
