#include "config/shape.h"

#include "common/nearest.h"
#include "config/config.h"

#define MAX_FIELDS 12

/* What to do with a key that an object's shape does not list. */
enum unknown_keys {
    UNKNOWN_KEYS_REFUSED,
    UNKNOWN_KEYS_REFUSED_IF_TYPOS, /* Other programs have keys here, but a slip in one of ours would fail open. */
    UNKNOWN_KEYS_IGNORED,
};

struct field {
    const char *key;
    const struct shape *shape;
};

struct shape {
    int types; /* cJSON's type bits. */
    const char *expected;
    const char *const *names; /* A string must be one of these. */
    size_t name_count;
    bool (*also_named)(const char *name); /* Or one that this accepts. */
    bool (*accepts)(const cJSON *node);
    const struct shape *each; /* Of every element or member. */
    struct field fields[MAX_FIELDS];
    enum unknown_keys unknown_keys;
};

const char *const build_outputs_names[3] = {
    [BUILD_OUTPUTS_AUTO] = "auto",
    [BUILD_OUTPUTS_VISIBLE] = "visible",
    [BUILD_OUTPUTS_HIDDEN] = "hidden",
};

const char *const hide_names[2] = {
    [HIDE_IGNORED] = "ignored",
    [HIDE_SECRETS] = "secrets",
};

static const char *const foreign_kinds[] = {
    "vcs_read", "vcs_write", "integration_read", "integration_write", "spawn_agent",
};

bool shape_is_foreign_kind(const char *name)
{
    return STR_IN(name, foreign_kinds);
}

static bool is_not_empty(const cJSON *node)
{
    return node->valuestring[0] != '\0';
}

static bool is_port(const cJSON *node)
{
    return node->valuedouble >= 1 && node->valuedouble <= UINT16_MAX && node->valuedouble == node->valueint;
}

static bool is_threshold(const cJSON *node)
{
    return node->valuedouble > 0 && node->valuedouble <= 1;
}

static bool is_amount(const cJSON *node)
{
    return node->valuedouble > 0 && node->valuedouble <= 1e9;
}

static bool is_duration(const cJSON *node)
{
    return node->valuedouble >= 0 && node->valuedouble <= 86400;
}

#define OBJECT .types = cJSON_Object, .expected = "an object"
#define ONE_OF(table) .types = cJSON_String, .expected = "a string", .names = (table), .name_count = ARRAY_LEN(table)

static const struct shape anything = { .types = ~0 };
static const struct shape object = { OBJECT, .unknown_keys = UNKNOWN_KEYS_IGNORED };
static const struct shape boolean = { .types = cJSON_True | cJSON_False, .expected = "true or false" };
static const struct shape text = { .types = cJSON_String, .expected = "a string" };
static const struct shape word = { cJSON_String, "a string that is not empty", .accepts = is_not_empty };
static const struct shape port = { cJSON_Number, "a whole number from 1 to 65535", .accepts = is_port };
static const struct shape threshold = { cJSON_Number, "a number above 0, up to 1", .accepts = is_threshold };
static const struct shape duration = { cJSON_Number, "a number of seconds, up to 86400", .accepts = is_duration };
static const struct shape list = { cJSON_Array, "an array of strings", .each = &word };
static const struct shape text_map = { cJSON_Object, "an object of strings", .each = &text };
static const struct shape kind = { ONE_OF(action_kind_names), .also_named = shape_is_foreign_kind };
static const struct shape mode = { ONE_OF(policy_mode_names) };
static const struct shape build_outputs = { ONE_OF(build_outputs_names) };
static const struct shape hide = { ONE_OF(hide_names) };

const struct shape shape_words = { cJSON_Array, "an array of strings", .each = &text };

static const struct shape rule = {
    OBJECT,
    .fields = {
        { "kind", &kind },
        { "toolName", &word },
        { "mcpServer", &word },
        { "pathPattern", &word },
        { "commandPrefix", &word },
        { "commandPattern", &word },
        { "host", &word },
        { "port", &port },
        { "method", &word },
        { "urlPath", &word },
    },
};

static const struct shape rule_list = { cJSON_Array, "an array of rules", .each = &rule };

static const struct shape rules = {
    OBJECT,
    .fields = { { "deny", &rule_list }, { "allow", &rule_list }, { "ask", &rule_list } },
};

static const struct shape policy = { OBJECT, .fields = { { "mode", &mode }, { "rules", &rules } } };

static const struct shape amount = { cJSON_Number, "a number above 0, up to 1000000000", .accepts = is_amount };

static const struct shape undo = {
    cJSON_Object | cJSON_True | cJSON_False,
    "false, true, or an object with days and megabytes",
    .fields = { { "days", &amount }, { "megabytes", &amount } },
};

static const struct shape size = { .types = cJSON_String | cJSON_Number, .expected = "a size, such as \"4G\"" };
static const struct shape whole_number = { .types = cJSON_Number, .expected = "a whole number" };

static const struct shape sandbox = {
    OBJECT,
    .fields = {
        { "read", &list },
        { "write", &list },
        { "sockets", &list },
        { "hosts", &list },
        { "env", &list },
        { "credentials", &list },
        { "buildOutputs", &build_outputs },
        { "hide", &hide },
        { "undo", &undo },
        { "maxMemory", &size },
        { "maxProcesses", &whole_number },
    },
};

/* A permission mode may be anything, since Pegg reads an invalid one as `ask`. */
static const struct shape permission = {
    OBJECT,
    .unknown_keys = UNKNOWN_KEYS_REFUSED_IF_TYPOS,
    .fields = {
        { "default", &anything },
        { "rules", &object },
        { "judge_provider", &text },
        { "judge_model", &text },
        { "judge_threshold", &threshold },
    },
};

static const struct shape notification = {
    OBJECT,
    .unknown_keys = UNKNOWN_KEYS_IGNORED,
    .fields = { { "enabled", &boolean } },
};

const struct shape shape_settings = {
    OBJECT,
    .unknown_keys = UNKNOWN_KEYS_IGNORED,
    .fields = {
        { "permission", &permission },
        { "policy", &policy },
        { "sandbox", &sandbox },
        { "notification", &notification },
        { "profiles", &object },
        { "mcpServers", &object },
        { "mcp_servers", &object },
    },
};

const struct shape shape_enclosing = { OBJECT, .unknown_keys = UNKNOWN_KEYS_IGNORED,
                                       .fields = { { "policy", &policy } } };

const struct shape shape_server_file = {
    OBJECT,
    .unknown_keys = UNKNOWN_KEYS_IGNORED,
    .fields = { { "mcpServers", &object }, { "mcp_servers", &object } },
};

static const struct shape provider = {
    OBJECT,
    .unknown_keys = UNKNOWN_KEYS_IGNORED,
    .fields = {
        { "provider", &word },
        { "driver", &text },
        { "api_key", &text },
        { "base_url", &text },
        { "model", &text },
        { "timeout", &duration },
        { "headers", &text_map },
    },
};

const struct shape shape_providers = { cJSON_Array, "an array of providers", .each = &provider };

const struct shape shape_profile = {
    cJSON_Object,
    "an array of options, or an object",
    .fields = {
        { "options", &shape_words },
        { "permission", &permission },
        { "policy", &policy },
        { "sandbox", &sandbox },
    },
};

const struct shape shape_server = {
    OBJECT,
    .unknown_keys = UNKNOWN_KEYS_REFUSED_IF_TYPOS,
    .fields = {
        { "command", &text },
        { "args", &shape_words },
        { "env", &text_map },
        { "url", &text },
        { "sandbox", &sandbox },
    },
};

int shape_choose(const char *given, const char *const names[], size_t count, struct error *error)
{
    AUTO_BUF struct buf hint = { 0 };

    for (size_t i = 0; i < count; i++)
        if (names[i] && str_eq(given, names[i]))
            return (int)i;
    nearest_explain(&hint, given, names, count);
    return error_set(error, -EINVAL, "unknown name \"%.64s\"; %s", given, buf_str(&hint));
}

static int check_member(const struct document *document, const cJSON *member, const struct shape *shape,
                        struct error *error)
{
    const char *keys[MAX_FIELDS];
    size_t count = 0;

    for (; count < MAX_FIELDS && shape->fields[count].key; count++) {
        keys[count] = shape->fields[count].key;
        if (!str_eq(member->string, keys[count]))
            continue;
        /* In a rule, taking null for absent would widen what the rule matches. */
        if (node_is(member, cJSON_NULL) && shape->unknown_keys != UNKNOWN_KEYS_REFUSED)
            return 0;
        return shape_check(document, member, shape->fields[count].shape, error);
    }
    if (shape->unknown_keys == UNKNOWN_KEYS_IGNORED ||
        (shape->unknown_keys == UNKNOWN_KEYS_REFUSED_IF_TYPOS && !nearest_name(member->string, keys, count)))
        return 0;

    AUTO_BUF struct buf hint = { 0 };
    nearest_explain(&hint, member->string, keys, count);
    return document_fail(document, member, error, "unknown key; %s", buf_str(&hint));
}

int shape_check(const struct document *document, const cJSON *node, const struct shape *shape, struct error *error)
{
    if (!node || shape == &anything)
        return 0;
    if (!(node->type & shape->types) || (shape->accepts && !shape->accepts(node)))
        return document_fail(document, node, error, "expected %s", shape->expected);
    if (shape->also_named && shape->also_named(node->valuestring))
        return 0;
    if (shape->names && shape_choose(node->valuestring, shape->names, shape->name_count, error) < 0)
        return document_blame(document, node, error);
    NODE_FOR_EACH(child, node) {
        int result = shape->each ? shape_check(document, child, shape->each, error)
                                 : check_member(document, child, shape, error);
        if (result < 0)
            return result;
    }
    return 0;
}
