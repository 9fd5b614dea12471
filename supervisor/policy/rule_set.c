#include "policy/rule_set.h"

#include "policy/name_pattern.h"

#define ALL_KINDS (KIND(ACTION_KIND_COUNT) - 1)
#define FILE_KINDS \
    (KIND(ACTION_READ_FILE) | KIND(ACTION_WRITE_FILE) | KIND(ACTION_EDIT_FILE) | KIND(ACTION_DELETE_FILE))

/* Braces let a small config ask for much memory, so what all patterns expand to is bounded too. */
enum {
    GLOB_MIB_LIMIT = 16,
    GLOB_OVERHEAD = 32
};

static char *copy_or_null(const char *text)
{
    return text ? xstrdup(text) : NULL;
}

static void rule_free(struct rule *rule)
{
    strlist_free(&rule->tools);
    strlist_free(&rule->servers);
    free(rule->origin);
    path_pattern_free(&rule->path);
    free(rule->path_root);
    free(rule->prefix);
    free(rule->command_file);
    regex_free(rule->regex);
    host_pattern_free(&rule->endpoint);
    http_pattern_free(&rule->http);
}

static bool has_endpoint(const struct rule_text *text)
{
    return text->host || text->port || text->method || text->url_path;
}

static int compile_endpoint(const struct rule_text *text, struct rule *rule, struct error *error)
{
    if (text->host && host_pattern_parse(text->host, &rule->endpoint, error) < 0)
        return -EINVAL;
    if (text->port && rule->endpoint.port)
        return error_set(error, -EINVAL, "it has a port, and so does the field \"port\"");
    if (text->port)
        rule->endpoint.port = text->port;
    return 0;
}

static unsigned kinds_of(const struct rule_text *text)
{
    if (text->foreign_kind)
        return 0;
    /* Connecting to a Unix socket is a network action that has a path. */
    return (text->has_kind ? KIND(text->kind) : ALL_KINDS) &
           (text->path_pattern ? FILE_KINDS | KIND(ACTION_NETWORK) : ALL_KINDS) &
           (text->command_prefix || text->command_pattern ? KIND(ACTION_SHELL) : ALL_KINDS) &
           (has_endpoint(text) ? KIND(ACTION_NETWORK) : ALL_KINDS);
}

bool policy_rule_can_match(const struct rule_text *text)
{
    return kinds_of(text) && !(text->path_pattern && has_endpoint(text));
}

static int compile_name(const char *text, struct strlist *globs, struct error *error)
{
    if (text && name_pattern_parse(text, globs, error) < 0)
        return -EINVAL;
    return text && !globs->count ? error_set(error, -EINVAL, "it is empty; expected a name or a glob") : 0;
}

static int compile(const struct rule_text *text, struct rule *rule, const char **ret_field, struct error *error)
{
    rule->origin = copy_or_null(text->origin);
    rule->path_root = copy_or_null(text->path_root);
    rule->command_file = copy_or_null(text->command_file);
    if (text->command_prefix)
        rule->prefix = xstrdup(text->command_prefix + strspn(text->command_prefix, " \t"));
    rule->has_path = text->path_pattern;
    rule->has_endpoint = has_endpoint(text);
    rule->is_http = text->method || text->url_path;
    rule->kinds = kinds_of(text);

    *ret_field = "toolName";
    if (compile_name(text->tool_name, &rule->tools, error) < 0)
        return -EINVAL;
    *ret_field = "mcpServer";
    if (compile_name(text->mcp_server, &rule->servers, error) < 0)
        return -EINVAL;
    *ret_field = "commandPrefix";
    if (rule->prefix && !rule->prefix[0])
        return error_set(error, -EINVAL, "it is empty; expected the start of a command, such as \"git push\"");
    *ret_field = "pathPattern";
    if (rule->has_path && path_pattern_parse(text->path_pattern, &rule->path, error) < 0)
        return -EINVAL;
    if (text->path_alias && path_pattern_extend(&rule->path, text->path_alias, error) < 0)
        return -EINVAL;
    *ret_field = "commandPattern";
    if (text->command_pattern && regex_compile(text->command_pattern, &rule->regex, error) < 0)
        return -EINVAL;
    *ret_field = "method";
    if (text->method && http_pattern_set_method(&rule->http, text->method, error) < 0)
        return -EINVAL;
    *ret_field = "urlPath";
    if (text->url_path && http_pattern_set_path(&rule->http, text->url_path, error) < 0)
        return -EINVAL;
    *ret_field = "host";
    return compile_endpoint(text, rule, error);
}

/* Files the rule under text that an action must hold to match it. `glob` is one of its path globs, or NULL. */
static bool index_by_text(struct rule_set *rules, const struct rule *rule, const struct rule_text *text,
                          const char *glob, uint32_t id)
{
    AUTO_STRLIST struct strlist literals = { 0 };

    if (glob)
        path_glob_literals(glob, &literals);
    if (rule->prefix)
        strlist_add(&literals, rule->prefix + (rule->command_file ? strcspn(rule->prefix, " ") : 0));
    if (text->command_pattern)
        regex_literals(text->command_pattern, &literals);
    /* "localhost" also matches an address with no name. */
    if (rule->endpoint.name && !str_eq(rule->endpoint.name, "localhost"))
        strlist_add(&literals, rule->endpoint.name);
    if (text_index_add(&rules->index, &literals, id))
        return true;
    /* These come second, since every action of a run has the same. */
    const char *const names[] = { text->tool_name, text->mcp_server };

    for (size_t i = 0; i < ARRAY_LEN(names); i++)
        if (names[i])
            strlist_take(&literals, xstrndup(names[i], name_pattern_fixed_length(names[i])));
    return text_index_add(&rules->index, &literals, id);
}

static void index_rule(struct rule_set *rules, const struct rule *rule, const struct rule_text *text, uint32_t id)
{
    size_t globs = rule->path.negated ? 0 : rule->path.globs.count;
    bool indexed = globs || index_by_text(rules, rule, text, NULL, id);

    for (size_t i = 0; indexed && i < globs; i++)
        indexed = index_by_text(rules, rule, text, rule->path.globs.items[i], id);
    for (unsigned kind = 0; !indexed && kind < ACTION_KIND_COUNT; kind++)
        if (rule->kinds & KIND(kind))
            id_list_add(&rules->unindexed[kind], id);
}

static int count_globs(struct rule_set *rules, const struct rule *rule, const char **ret_field, struct error *error)
{
    const struct strlist *const lists[] = { &rule->path.globs, &rule->tools, &rule->servers, &rule->http.paths };

    for (size_t list = 0; list < ARRAY_LEN(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            rules->glob_bytes += strlen(lists[list]->items[i]) + GLOB_OVERHEAD;
    if (rules->glob_bytes <= (size_t)GLOB_MIB_LIMIT << 20)
        return 0;
    *ret_field = "pathPattern";
    return error_set(error, -EINVAL, "with this one, the patterns expand to more than %d MiB", GLOB_MIB_LIMIT);
}

int policy_add_rule(struct policy *policy, enum decision decision, const struct rule_text *text, const char **ret_field,
                    struct error *error)
{
    struct rule rule = { .decision = decision, .untrusted_ask = text->untrusted_ask };
    uint32_t rank = rank_of[decision];

    if (!policy->rules)
        policy->rules = xcalloc(1, sizeof(*policy->rules));
    struct rule_set *rules = policy->rules;

    if (compile(text, &rule, ret_field, error) < 0 || count_globs(rules, &rule, ret_field, error) < 0) {
        rule_free(&rule);
        return -EINVAL;
    }
    size_t place = rules->counts[rank]++;

    rules->lists[rank] = array_grow(rules->lists[rank], place, sizeof(rule));
    rules->lists[rank][place] = rule;
    policy->heeds_untrusted_asks |= rule.untrusted_ask;
    index_rule(rules, &rule, text, rank << RANK_SHIFT | (uint32_t)place);
    if (rule.is_http && rule.kinds)
        id_list_add(&rules->http, rank << RANK_SHIFT | (uint32_t)place);
    return 0;
}

void rules_free(struct rule_set *rules)
{
    if (!rules)
        return;
    for (size_t rank = 0; rank < RANK_COUNT; rank++) {
        for (size_t i = 0; i < rules->counts[rank]; i++)
            rule_free(&rules->lists[rank][i]);
        free(rules->lists[rank]);
    }
    for (size_t kind = 0; kind < ACTION_KIND_COUNT; kind++)
        free(rules->unindexed[kind].items);
    free(rules->http.items);
    text_index_free(&rules->index);
    free(rules);
}
