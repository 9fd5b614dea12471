/* Verdicts in words. */
#include "tests/unit/policy/setup.h"

static void expect_words(const struct policy *policy, struct action action, const char *expected)
{
    struct verdict verdict = policy_decide_call(policy, &action);
    AUTO(explanation_free) struct explanation words;
    AUTO_BUF struct buf text = { 0 };

    policy_explain(policy, &action, &verdict, &words);
    buf_format(&text, "%s|%s %s: %s", buf_str(&words.rule), words.verb, buf_str(&words.target), buf_str(&words.reason));
    buf_add_str(&text, words.fix.count ? "|" : "");
    fix_add_flags(&words.fix, &text);
    buf_add_str(&text, words.guards_secret ? "|secret" : "");
    cr_expect_str_eq(text.data, expected);
}

Test(explain, a_denial_gives_its_rule_reason_and_remedy)
{
    const struct path_facts ignored = { .zone = ZONE_WORKSPACE,
                                        .hiding = { HIDDEN_BY_GITIGNORE, .file = ".gitignore", .line = 7 } };
    const struct path_facts secret = { .zone = ZONE_WORKSPACE, .hiding.by = HIDDEN_BY_SECRETS_LIST };
    const struct {
        struct action action;
        const char *words;
    } rows[] = {
        { file_action(FILE_READ, "/srv/data/x.csv", (struct path_facts){ 0 }),
          "sandbox:out-of-bounds|read /srv/data/x.csv: out of bounds|--allow-read /srv/data/x.csv" },
        { file_action(FILE_READ, WORKSPACE "/config/local.yml", ignored),
          "sandbox:hidden|read config/local.yml: ignored by .gitignore:7|--allow-read config/local.yml" },
        { file_action(FILE_WRITE, WORKSPACE "/.env", secret),
          "sandbox:hidden|edit .env: ignored by the built-in list of secrets|--allow-write .env|secret" },
        { file_action(FILE_READ, "/a/id_rsa", (struct path_facts){ .key = KEY_PRIVATE }),
          "critical:private-key-read|read /a/id_rsa: it is a private key|secret" },
        { file_action(FILE_CONNECT, "@bus", (struct path_facts){ 0 }),
          "sandbox:out-of-bounds|connect @bus: out of bounds|--allow-socket @bus" },
        { workspace_file(FILE_REMOVE, WORKSPACE "/-a"),
          "mode:ci|delete ./-a: delete_file is denied in ci mode|--allow-delete ./-a" },
        { exec_action(ARGV("/usr/bin/npm", "test", "-s")),
          "mode:ci|run npm test -s: shell is denied in ci mode|--allow-command 'npm test'" },
        { exec_action(ARGV("git", "push")),
          "config:deny[0]|run git push: denied by rule config:deny[0] from tsforge.config.json" },
        { line_action("mkfs a"),
          "critical:destructive-shell|run mkfs a: making or wiping a filesystem is never allowed" },
        { network_action(NULL, "2001:db8::1", 443),
          "mode:ci|connect [2001:db8::1]:443: network is denied in ci mode|--allow-host '[2001:db8::1]:443'" },
        { network_action("example.com", NULL, 0),
          "mode:ci|look up example.com: network is denied in ci mode|--allow-host example.com" },
        { network_action("example.com", "169.254.1.1", 80),
          "sandbox:link-local|connect example.com:80: a link-local address needs a rule that names it|"
          "--allow-host 169.254.1.1:80|secret" },
        { { .kind = ACTION_MCP_TOOL, .tool = "mcp__a__b" },
          "critical:unregistered-mcp|call mcp__a__b: its MCP server is not registered" },
    };
    AUTO_POLICY struct policy policy = policy_in(MODE_CI);

    add_rule(&policy, DENY,
             (struct rule_text){ .command_prefix = "git push", .origin = WORKSPACE "/tsforge.config.json" });
    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        expect_words(&policy, rows[i].action, rows[i].words);
}

Test(explain, every_cause_has_words)
{
    AUTO_POLICY struct policy policy = policy_in(MODE_DEFAULT);
    struct action action = workspace_file(FILE_READ, WORKSPACE);

    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        AUTO(explanation_free) struct explanation words;

        policy_explain(&policy, &action, &(struct verdict){ .cause = cause }, &words);
        cr_expect(strchr(buf_str(&words.rule), ':') && words.reason.length, "cause %d", cause);
    }
}
