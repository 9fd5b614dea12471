/* Config files: mistakes, precedence, profiles and trust. */
#include <sys/stat.h>

#include "config/document.h"
#include "tests/unit/config/site.h"

#define LOAD(world, ...) site_load(world, CONFIG_FOR_RUN, ARGS(__VA_ARGS__))
#define TRY(world, ...) site_try(world, CONFIG_FOR_RUN, ARGS(__VA_ARGS__))

Test(files, a_mistake_is_placed_and_explained_in_any_file)
{
    static const struct {
        const char *json, *message;
    } rows[] = {
        { " \n", ": is empty" },
        { "[]", ":1: expected an object" },
        { "{\n'policy': {},,\n}", ":2:14: bad JSON: expected a key" },
        { "{,}", ":1:2: bad JSON" },
        { "{}\n/* open", ":2: bad JSON: a comment is never closed" },
        { "/* a\nb */ {'policy': // c\n{'mod': 'ci',},}", ":3: policy.mod: unknown key" },
        { "{'policy': {'rules': {'deny': [{'toolName': 'a[b'}]}}}", "deny[0].toolName: a [ is never closed" },
        { "{'policy': {'rules': {'deny': [{'toolName': 'mcp__files__.*'}]}}}", "expected a name or a glob" },
        { "{'policy': {'rules': {'deny': [{'toolName': 'mcp__files'}]}}}", "write mcp__files__*" },
        { "{'policy': {'rules': {'deny': [{'kind': 'shell', 'pathPattern': 'a'}]}}}", "can never match" },
        { "{'policy': {'rules': {'ask': [{'host': 'a', 'pathPattern': 'a'}]}}}", "can never match" },
        { "{'policy': {},\n 'policy': {}}", ":2:2: bad JSON: duplicate key \"policy\"" },
        { "{'sandbox': {'read': ['a\\u0000b']}}", "\\u0000 is not allowed" },
        { "{'policy':\n{'mode': 'plna'}}",
          ":2: policy.mode: unknown name \"plna\"; expected default, plan, acceptEdits, "
          "ci, dontAsk or bypassPermissions (did you mean \"plan\"?)" },
        { "{'policy': {'Rules': {}}}",
          ":1: policy.Rules: unknown key; expected mode or rules (did you mean \"rules\"?)" },
        { "{'policy': {'rules': {'deny': [{},\n\n{'kind': 'shel'}]}}}", ":3: policy.rules.deny[1].kind: unknown name" },
        { "{'policy': {'rules': {'allow': [{'kind': null}]}}}", "allow[0].kind: expected a string" },
        { "{'policy': {'rules': {'allow': [{\n'commandPattern': '('}]}}}",
          ":2: policy.rules.allow[0].commandPattern: " },
        { "{'policy': {'rules': {'ask': [{'port': 80.5}]}}}", "ask[0].port: expected a whole number from 1 to 65535" },
        { "{'sandbox': {'read': '/x'}}", "sandbox.read: expected an array of strings" },
        { "{'sandbox': {'host': []}}", "(did you mean \"hosts\"?)" },
        { "{'permission': {'defualt': 'ask'}}", "(did you mean \"default\"?)" },
        { "{'permission': {'judge_threshold': 80}}", "expected a number above 0, up to 1" },
    };
    static const char *const files[][2] = { { USER_FILE, "~/.pegg/pegg.json:" }, { PROJECT_FILE, PROJECT_FILE ":" } };
    struct world *world = site_new();

    for (size_t file = 0; file < ARRAY_LEN(files); file++) {
        for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
            site_write(world, files[file][0], rows[i].json);

            const char *text = TRY(world, "ls")->error.text;
            cr_expect(str_starts(text, files[file][1]), "%s", text);
            expect_holds(world, text, rows[i].message);
        }
        site_write(world, files[file][0], "{}");
    }
}

Test(files, what_other_programs_write_is_left_alone)
{
    struct world *world = site_new();

    site_write(world, USER_FILE,
               "{'theme': 1, 'providers': null, 'permission': {'default': '', 'rules': null, 'remember': true},"
               " 'mcp_servers': {'odd': 7}}");
    cr_expect_str_empty(LOAD(world, "ls")->notices);
    site_write(world, USER_FILE, "{'polcy': {}, 'permission': {'rules': {'run': 'alow'}}}");

    const struct loaded *loaded = LOAD(world, "ls");
    cr_expect_eq(policy_permission(&loaded->config.policy, "run"), PERMISSION_ASK);
    expect_holds(world, loaded->notices, "polcy: unknown key, left alone (did you mean \"policy\"?)");
    expect_holds(world, loaded->notices, "(did you mean \"allow\"?); using \"ask\"");
    cr_expect_str_empty(LOAD(world, "--quiet", "ls")->notices);
    site_write(world, USER_FILE, "{'policy': {'rules': {'deny': [{'commandPrefix': 'git\\u00a0push'}]}}}");
    expect_holds(world, LOAD(world, "ls")->notices, "deny[0]: commandPrefix has a no-break space");
}

Test(files, only_a_regular_file_of_up_to_1_mib_is_read)
{
    struct world *world = site_new();
    AUTO_FREE char *largest = xformat("{}%*s", DOCUMENT_MAX_SIZE - 2, "");

    world_write(world, PROJECT_FILE, largest);
    LOAD(world, "ls");
    cr_assert_eq(truncate(PROJECT_FILE, DOCUMENT_MAX_SIZE + 1), 0);
    expect_holds(world, TRY(world, "ls")->error.text, "over the limit of 1 MiB");
    cr_assert(unlink(PROJECT_FILE) == 0 && mkfifo(PROJECT_FILE, 0600) == 0);
    expect_holds(world, TRY(world, "ls")->error.text, "not a regular file");
    expect_holds(world, TRY(world, "--config", PROJECT_FILE, "ls")->error.text, "is empty");
}

Test(files, flags_beat_profiles_beat_the_project_beats_the_user)
{
    struct world *world = site_new();

    site_write(world, USER_FILE,
               "{'policy': {'mode': 'ci', 'rules': {'deny': [{'pathPattern': 'u'}]}}, 'sandbox': {'env': ['U']},"
               " 'permission': {'rules': {'a': 'ask', 'b': 'ask'}},"
               " 'profiles': {'short': ['--policy-mode', 'dontAsk', '--env=S'],"
               "  'long': {'options': ['--log'], 'policy': {'rules': {'deny': [{'pathPattern': 'l'}]}}}}}");
    cr_expect_eq(LOAD(world, "ls")->config.policy.mode, MODE_CI);
    site_write(
        world, PROJECT_FILE,
        "{'policy': {'mode': 'acceptEdits'}, 'sandbox': {'env': ['P']}, 'permission': {'rules': {'b': 'judge'}}}");
    site_trust(world, PROJECT_FILE);
    cr_expect_eq(LOAD(world, "ls")->config.policy.mode, MODE_ACCEPT_EDITS);
    cr_expect_eq(LOAD(world, "--profile", "short", "ls")->config.policy.mode, MODE_DONT_ASK);

    const struct config *config =
        &LOAD(world, "--policy-mode", "default", "--env", "F", "--profile", "short", "--profile", "long", "ls")->config;
    cr_expect(config->policy.mode == MODE_DEFAULT && config->log);
    expect_list(world, &config->env, "U P S F");
    cr_expect_eq(policy_permission(&config->policy, "a"), PERMISSION_ASK);
    cr_expect_eq(policy_permission(&config->policy, "b"), PERMISSION_JUDGE);
    cr_expect_eq(decide_file(world, config, FILE_READ, "u"), DECISION_DENY);
    cr_expect_eq(decide_file(world, config, FILE_READ, "l"), DECISION_DENY);
    cr_expect_eq(decide_file(world, config, FILE_READ, "other"), DECISION_ALLOW);
    expect_holds(world, TRY(world, "--profile", "shrot", "ls")->error.text, "(did you mean \"short\"?)");
}

Test(files, host_lists_add_up_until_one_is_empty)
{
    struct world *world = site_new();

    site_write(world, USER_FILE, "{'sandbox': {'hosts': ['a.example']}}");
    site_write(world, "none.json", "{'sandbox': {'hosts': []}}");
    cr_expect_eq(decide_host(&LOAD(world, "--allow-host", "b.example", "ls")->config, "a.example"), DECISION_ALLOW);

    const struct config *config = &LOAD(world, "--config", "none.json", "--allow-host", "b.example", "ls")->config;
    cr_expect_eq(decide_host(config, "a.example"), DECISION_DENY);
    cr_expect_eq(decide_host(config, "b.example"), DECISION_ALLOW);
}

Test(files, variables_are_expanded_and_never_to_nothing)
{
    struct world *world = site_new();

    setenv("DATA", world->outside, 1);
    setenv("EMPTY", "", 1);
    site_write(world, USER_FILE,
               "{'sandbox': {'read': ['${DATA}/a', '~/b', 'c', '${UNSET:-/d}', '/$${DATA}$x'], 'env': ['A=${EMPTY}']},"
               " 'providers': [{'provider': 'p', 'api_key': '${UNSET}'},"
               "  {'provider': 'q', 'api_key': '${DATA}', 'timeout': 2.5, 'headers': {'X-A': 'b'}}]}");

    const struct config *config = &LOAD(world, "ls")->config;
    expect_list(world, &config->read_grants, "@out@/a @home@/b @ws@/c /d /${DATA}$x");
    expect_list(world, &config->env, "A=");
    cr_assert_eq(config->judge.provider_count, 2);
    cr_expect(!config->judge.providers[0].api_key && config->judge.providers[1].timeout_seconds == 2.5);
    cr_expect_str_eq(config->judge.providers[1].api_key, world->outside);
    expect_list(world, &config->judge.providers[1].headers, "X-A: b");

    static const char *const rows[][2] = {
        { "{'sandbox': {'write': ['${EMPTY}/']}}", "sandbox.write[0]: the variable EMPTY is empty" },
        { "{'sandbox': {'write': ['${UNSET}/']}}", "the variable UNSET is not set" },
        { "{'sandbox': {'write': ['${DATA']}}", "expected ${NAME} or ${NAME:-DEFAULT}" },
        { "{'providers': [{'provider': 'p', 'base_url': '${UNSET}'}]}", "providers[0].base_url: the variable" },
        { "{'providers': [{'provider': 'p', 'headers': {'A': 'b\\r\\nC: d'}}]}", "headers.A: expected no line end" },
        { "{'providers': [{'api_key': 'k'}]}", "providers[0]: expected a \"provider\" key" },
    };
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        site_write(world, USER_FILE, rows[i][0]);
        expect_holds(world, TRY(world, "ls")->error.text, rows[i][1]);
    }
}

/* Whether some kind of action gets a more permissive answer in `mode` than in `than`. */
static bool is_looser(enum policy_mode mode, enum policy_mode than)
{
    static const char *const argv[] = { "make", NULL };
    static const struct action actions[] = {
        { ACTION_READ_FILE, "run", .file = { .op = FILE_WRITE, .path = "/w/a", .facts = { .zone = ZONE_WORKSPACE } } },
        { ACTION_READ_FILE, "run", .file = { .op = FILE_REMOVE, .path = "/w/a", .facts = { .zone = ZONE_WORKSPACE } } },
        { ACTION_SHELL, "run", .shell = { .argv = argv, .called = "/bin/make", .program = "/bin/make", .cwd = "/w" } },
        { ACTION_NETWORK, "run", .network = { .op = NETWORK_LOOKUP, .host = "a.example" } },
        { ACTION_UNKNOWN, "run", .detail = "a socket" },
    };
    struct policy a = { .mode = mode, .workspace = "/w", .home = "/h", .tool = "run" }, b = a;

    b.mode = than;
    for (size_t i = 0; i < ARRAY_LEN(actions); i++)
        if (policy_decide(&a, &actions[i]).decision > policy_decide(&b, &actions[i]).decision)
            return true;
    return false;
}

Test(trust, an_untrusted_mode_applies_exactly_when_it_loosens_nothing)
{
    struct world *world = site_new();

    for (enum policy_mode user = 0; user < MODE_COUNT; user++)
        for (enum policy_mode project = 0; project < MODE_COUNT; project++) {
            site_write(world, USER_FILE, test_keep(xformat("{'policy': {'mode': '%s'}}", policy_mode_names[user])));
            site_write(world, PROJECT_FILE,
                       test_keep(xformat("{'policy': {'mode': '%s'}}", policy_mode_names[project])));
            cr_expect_eq(LOAD(world, "ls")->config.policy.mode, is_looser(project, user) ? user : project, "%s over %s",
                         policy_mode_names[project], policy_mode_names[user]);
        }
}

Test(trust, is_needed_to_loosen_and_never_reaches_the_judge)
{
    struct world *world = site_new();

    site_write(world, PROJECT_FILE,
               "{'policy': {'rules': {'allow': [{}], 'deny': [{'pathPattern': 'd'}]}},"
               " 'permission': {'default': 'allow', 'judge_threshold': 0.1}, 'providers': [{'provider': 'p'}],"
               " 'sandbox': {'read': ['/srv'], 'write': [], 'env': ['TOKEN'], 'buildOutputs': 'visible'}}");
    for (int trusted = 0; trusted < 2; trusted++) {
        const struct loaded *loaded = LOAD(world, "ls");
        const struct config *config = &loaded->config;

        cr_expect_eq(decide_file(world, config, FILE_READ, "d"), DECISION_DENY);
        cr_expect_eq(decide_file(world, config, FILE_REMOVE, "x"), trusted ? DECISION_ALLOW : DECISION_DENY);
        cr_expect_eq(config->read_grants.count + config->env.count, trusted ? 2 : 0);
        cr_expect_eq(config->build_outputs, trusted ? BUILD_OUTPUTS_VISIBLE : BUILD_OUTPUTS_AUTO);
        cr_expect_eq(policy_lifts_sandbox(&config->policy), trusted);
        cr_expect(config->judge.provider_count == 0 && config->judge.threshold == 0.8);
        expect_holds(world, loaded->notices,
                     trusted ? "lifted: permission.default in tsforge.config.json is \"allow\"\n"
                             : "skipped policy.rules.allow, permission.default, sandbox.read, sandbox.env, "
                               "sandbox.buildOutputs, providers and judge_* (");
        site_trust(world, PROJECT_FILE);
    }
    world_copy(world, PROJECT_FILE, "@out@/" PROJECT_FILE);
    cr_expect_eq(LOAD(world, "--workspace", "@out@", "ls")->config.read_grants.count, 0);
    cr_expect_eq(LOAD(world, "--config", "@out@/" PROJECT_FILE, "ls")->config.judge.provider_count, 1);
    cr_expect_eq(LOAD(world, "--config", PROJECT_FILE, "ls")->config.judge.provider_count, 0);
}

Test(files, the_setting_that_lifts_the_sandbox_is_named)
{
    static const struct {
        const char *json, *argv[4], *line;
    } rows[] = {
        { "{'policy': {'mode': 'bypassPermissions'}}", { "--quiet", "ls" }, "policy.mode in ~/.pegg/pegg.json" },
        { "{'policy': {'mode': 'bypassPermissions'}}", { "--plan", "ls" }, NULL },
        { "{}", { "--policy-mode", "bypassPermissions", "ls" }, NULL },
        { "{'permission': {'rules': {'bash': 'allow'}}}", { "-c", "ls" }, "permission.rules.bash in" },
        { "{'permission': {'rules': {'bash': 'allow'}}}", { "ls" }, NULL },
        { "{'profiles': {'p': ['--policy-mode=bypassPermissions']}}", { "--profile", "p", "ls" }, "profile \"p\"" },
    };
    struct world *world = site_new();

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        site_write(world, USER_FILE, rows[i].json);

        const char *notices = site_load(world, CONFIG_FOR_RUN, rows[i].argv)->notices;
        cr_expect_eq(count_occurrences(notices, "\n"), rows[i].line != NULL, "row %zu: %s", i, notices);
        expect_holds(world, notices, rows[i].line ? rows[i].line : "");
    }
}

Test(files, an_enclosing_repository_lends_only_its_deny_rules)
{
    struct world *world = site_new();

    world_folder(world, ".git");
    world_folder(world, "sub/.git");
    site_write(world, PROJECT_FILE, "{'policy': {'rules': {'deny': [{'pathPattern': 'sub/a'}], 'allow': [{}]}}}");
    site_trust(world, PROJECT_FILE);
    cr_assert_eq(chdir("sub"), 0);

    const struct config *config = &LOAD(world, "ls")->config;
    cr_expect_eq(decide_file(world, config, FILE_READ, "sub/a"), DECISION_DENY);
    cr_expect_eq(decide_file(world, config, FILE_READ, "sub/sub/a"), DECISION_ALLOW);
    cr_expect_eq(decide_file(world, config, FILE_REMOVE, "sub/b"), DECISION_DENY);
    expect_list(world, &config->files, "@ws@/" PROJECT_FILE);
}
