/* docs/pegg.schema.json and the parser must agree on every one-step change to a config that uses every key. */
#include <cJSON.h>

#include "config/shape.h"
#include "tests/unit/config/site.h"

static const char whole[] =
    "{'permission': {'default': 'ask', 'rules': {'bash': 'judge'}, 'judge_provider': 'p', 'judge_model': 'm',"
    "  'judge_threshold': 0.5},"
    " 'policy': {'mode': 'ci', 'rules': {'deny': [{'kind': 'shell', 'toolName': 't', 'mcpServer': 's'},"
    "  {'pathPattern': 'a'}, {'commandPrefix': 'b', 'commandPattern': 'c'}, {'host': 'd', 'port': 1}], 'allow': [], "
    "'ask': "
    "[]}},"
    " 'sandbox': {'read': ['a'], 'write': ['b'], 'sockets': ['c'], 'hosts': ['d'], 'env': ['E'], 'buildOutputs': "
    "'auto', 'hide': 'secrets', 'undo': {'days': 1, 'megabytes': 1}},"
    " 'providers': [{'provider': 'p', 'driver': 'openai', 'api_key': 'k', 'base_url': 'u', 'model': 'm', 'timeout': 1,"
    "  'headers': {'A': 'b'}}],"
    " 'notification': {'enabled': true},"
    " 'profiles': {'p': {'options': [], 'permission': {}, 'policy': {}, 'sandbox': {}}},"
    " 'mcpServers': {'s': {'command': 'x', 'args': ['y'], 'env': {'A': 'b'}, 'url': '', 'sandbox': {}}},"
    " 'mcp_servers': {}}";

static const char schema[] = PEGG_SOURCE_DIR "/docs/pegg.schema.json";
static const char validate[] = "import json, sys, jsonschema\n"
                               "schema = json.load(open(sys.argv[1]))\n"
                               "jsonschema.Draft202012Validator.check_schema(schema)\n"
                               "validator = jsonschema.Draft202012Validator(schema)\n"
                               "for line in sys.stdin: print(int(validator.is_valid(json.loads(line))), end='')\n";

static void add_sample(struct strlist *samples, const cJSON *root)
{
    strlist_take(samples, cJSON_PrintUnformatted(root));
}

/* The root with `child` replaced by each of `values` in turn. */
static void add_replacements(struct strlist *samples, const cJSON *root, cJSON *child, const cJSON *values)
{
    const cJSON original = *child;

    NODE_FOR_EACH(value, values) {
        *child = *value;
        child->next = original.next;
        child->string = original.string;
        add_sample(samples, root);
    }
    *child = original;
}

static void add_changes(struct strlist *samples, const cJSON *root, cJSON *parent, const cJSON *values)
{
    if (cJSON_IsObject(parent)) {
        cJSON_AddArrayToObject(parent, "stranger");
        /* The parser reads only the server that is started. */
        if (!parent->string || !str_starts(parent->string, "mcp"))
            add_sample(samples, root);
        cJSON_DeleteItemFromObjectCaseSensitive(parent, "stranger");
    }
    for (cJSON *child = parent->child; child; child = child->next) {
        /* Taking away the profile or the server that the test asks for is no mistake in the file. */
        if (!child->string ||
            (!str_eq(child->string, "profiles") && !(parent->string && str_eq(parent->string, "mcpServers"))))
            add_replacements(samples, root, child, values);
        add_changes(samples, root, child, values);
    }
}

static void add_names(cJSON *values, const char *const names[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(values, cJSON_CreateString(names[i]));
}

Test(schema, agrees_with_the_parser)
{
    struct world *world = site_new();
    AUTO_STRLIST struct strlist samples = { 0 };

    site_write(world, "whole.json", whole);
    cJSON *root = cJSON_Parse(world_read(world, "whole.json"));
    cJSON *values = cJSON_Parse("[null, true, -1, 0.5, 1, 65535, 65536, 90000, \"word\", [], [1], {}]");
    add_changes(&samples, root, root, values);
    add_names(values, action_kind_names, ACTION_KIND_COUNT);
    add_names(values, ARGS("vcs_read", "vcs_write", "integration_read", "integration_write", "spawn_agent"), 5);
    add_names(values, policy_mode_names, MODE_COUNT);
    add_names(values, permission_mode_names, PERMISSION_COUNT);
    add_names(values, build_outputs_names, ARRAY_LEN(build_outputs_names));

    cJSON *policy = cJSON_GetObjectItem(root, "policy");
    cJSON *named[] = { policy->child, policy->child->next->child->child->child, root->child->child,
                       cJSON_GetObjectItem(cJSON_GetObjectItem(root, "sandbox"), "buildOutputs") };
    for (size_t i = 0; i < ARRAY_LEN(named); i++)
        add_replacements(&samples, root, named[i], values);
    cJSON_Delete(root);
    cJSON_Delete(values);

    const struct run *run = RUN(world, .native = true, .input = test_keep(strlist_join(&samples, "\n")),
                                .argv = ARGS("/usr/bin/python3", "-c", validate, schema));
    cr_assert_eq(strlen(run->out), samples.count, "%s", run->err);
    cr_expect(count_occurrences(run->out, "0") > 100 && count_occurrences(run->out, "1") > 100);
    for (size_t i = 0; i < samples.count; i++) {
        world_write(world, USER_FILE, samples.items[i]);

        const struct loaded *loaded = site_try(world, CONFIG_FOR_MCP, ARGS("--profile", "p", "s", "--", "x"));
        bool accepted = loaded->result == 0 && !strstr(loaded->notices, "using \"ask\"");
        cr_expect_eq(accepted, run->out[i] == '1', "%s\n%s%s", samples.items[i], loaded->error.text, loaded->notices);
    }
}
