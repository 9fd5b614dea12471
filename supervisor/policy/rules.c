#include "policy/rules.h"

#include "policy/name_pattern.h"
#include "policy/reach.h"
#include "policy/rule_set.h"

static const enum cause cause_of[] = {
    [DECISION_DENY] = CAUSE_DENY_RULE,
    [DECISION_ALLOW] = CAUSE_ALLOW_RULE,
    [DECISION_ASK] = CAUSE_ASK_RULE,
};

static const struct rule *rule_by_id(const struct rule_set *rules, uint32_t id)
{
    return &rules->lists[id >> RANK_SHIFT][id & PLACE_MASK];
}

/* One query's way through the rules. */
struct matching {
    const struct policy *policy;
    const struct rule_query *query;
    const char *server;
    uint32_t best; /* UINT32_MAX until a rule matches. */
    bool gave_up;  /* On the best rule's regex. */
    bool for_any_request;
};

static bool prefix_matches(const struct rule *rule, const struct command_text *command)
{
    size_t name_length = strcspn(rule->prefix, " ");
    const char *rest = rule->prefix + name_length;
    bool same_file = rule->command_file && command->file && str_eq(rule->command_file, command->file);

    if (same_file ? !str_starts(command->text + command->name_length, rest) : !str_starts(command->text, rule->prefix))
        return false;
    if (rule->decision != DECISION_ALLOW)
        return true;
    /* Allowing `ls` allows neither `lsof` nor an `ls` of the sandbox's own making. */
    return (same_file || (name_length == command->name_length && !command->name_untrusted)) &&
           command->name_length + strlen(rest) <= command->plain_length;
}

static bool path_matches(const struct rule *rule, const struct matching *matching)
{
    const struct rule_query *query = matching->query;
    struct path_roots roots = { rule->path_root ? rule->path_root : matching->policy->workspace,
                                matching->policy->home };

    if (!rule->has_path)
        return !query->baseline && !query->folder_contents;
    if (query->folder_contents)
        return path_pattern_depends_on(&rule->path, roots, query->path);
    return query->path && path_pattern_matches(&rule->path, roots, query->path, query->baseline);
}

static bool name_matches(const struct strlist *globs, const char *name)
{
    for (size_t i = 0; name && i < globs->count; i++)
        if (name_glob_matches(globs->items[i], name))
            return true;
    return !globs->count;
}

/* Beside an mcpServer, a toolName may leave out the mcp__SERVER__ in front. */
static bool tool_matches(const struct rule *rule, const struct policy *policy, const char *tool)
{
    if (name_matches(&rule->tools, tool))
        return true;
    const char *server = rule->servers.count ? rules_server_of(policy, tool) : NULL;

    return server && name_matches(&rule->tools, tool + strlen(MCP_TOOL_PREFIX) + strlen(server) + strlen("__"));
}

static enum match rule_matches(const struct rule *rule, const struct matching *matching)
{
    const struct rule_query *query = matching->query;
    const struct command_text *command = query->command;
    bool allows = rule->decision == DECISION_ALLOW;

    if (!(rule->kinds & KIND(query->kind)) || (allows && query->folder_contents) ||
        (rule->untrusted_ask && !matching->policy->heeds_untrusted_asks))
        return MATCH_NO;
    if (query->network ? !host_pattern_matches(&rule->endpoint, rule->decision, query->network) : rule->has_endpoint)
        return MATCH_NO;
    if (rule->is_http && !matching->for_any_request &&
        (!query->network || query->network->op != NETWORK_REQUEST ||
         !http_pattern_matches(&rule->http, rule->decision, &query->network->request)))
        return MATCH_NO;
    if (!tool_matches(rule, matching->policy, query->tool) || !name_matches(&rule->servers, matching->server) ||
        !path_matches(rule, matching))
        return MATCH_NO;
    if (!rule->prefix && !rule->regex)
        return MATCH_YES;
    if (!command || (rule->prefix && !prefix_matches(rule, command)))
        return MATCH_NO;
    bool skip_name = allows && command->name_untrusted && !rule->prefix;

    return rule->regex ? regex_search(rule->regex, command->text, skip_name ? command->name_length : 0) : MATCH_YES;
}

static void try_rule(struct matching *matching, uint32_t id)
{
    enum match match = id < matching->best ? rule_matches(rule_by_id(matching->policy->rules, id), matching) : MATCH_NO;

    if (match != MATCH_NO) {
        matching->best = id;
        matching->gave_up = match == MATCH_LIMIT;
    }
}

static void try_list(struct matching *matching, const struct id_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        try_rule(matching, list->items[i]);
}

static void try_candidates(struct matching *matching)
{
    const struct rule_set *rules = matching->policy->rules;
    const struct rule_query *query = matching->query;
    const char *texts[] = { query->path, query->command ? query->command->text : NULL,
                            query->network ? query->network->host : NULL, query->tool, matching->server };
    struct text_search search = { 0 };

    try_list(matching, &rules->unindexed[query->kind]);
    for (size_t i = 0; i < ARRAY_LEN(texts); i++) {
        search.at = texts[i];
        for (const struct id_list *list; (list = text_index_next(&rules->index, &search));)
            try_list(matching, list);
    }
}

static void try_all(struct matching *matching)
{
    for (uint32_t rank = 0; rank < RANK_COUNT; rank++)
        for (uint32_t i = 0; i < matching->policy->rules->counts[rank]; i++)
            try_rule(matching, rank << RANK_SHIFT | i);
}

const char *rules_server_of(const struct policy *policy, const char *tool)
{
    const char *found = NULL;

    if (!tool || !str_starts(tool, MCP_TOOL_PREFIX))
        return NULL;
    tool += strlen(MCP_TOOL_PREFIX);
    /* A server's own name may hold "__", so the longest name that fits is the one. */
    for (size_t i = 0; i < policy->registered_servers.count; i++) {
        const char *name = policy->registered_servers.items[i];

        if (str_starts(tool, name) && str_starts(tool + strlen(name), "__") && (!found || strlen(name) > strlen(found)))
            found = name;
    }
    return found;
}

static struct matching matching_start(const struct policy *policy, const struct rule_query *query)
{
    return (struct matching){
        .policy = policy,
        .query = query,
        .server = policy->mcp_server ? policy->mcp_server : rules_server_of(policy, query->tool),
        .best = UINT32_MAX,
    };
}

static bool matching_finish(const struct matching *matching, struct verdict *ret)
{
    if (matching->best == UINT32_MAX)
        return false;
    enum decision list = rule_by_id(matching->policy->rules, matching->best)->decision;

    *ret = (struct verdict){
        .decision = matching->gave_up ? DECISION_DENY : list,
        .cause = matching->gave_up ? CAUSE_MATCH_LIMIT : cause_of[list],
        .rule_list = list,
        .rule_index = matching->best & PLACE_MASK,
        .needs_person = list == DECISION_ASK,
    };
    return true;
}

bool rules_match(const struct policy *policy, const struct rule_query *query, struct verdict *ret)
{
    if (!policy->rules)
        return false;
    struct matching matching = matching_start(policy, query);

    if (query->folder_contents)
        try_all(&matching);
    else
        try_candidates(&matching);
    return matching_finish(&matching, ret);
}

bool rules_find_http(const struct policy *policy, enum decision decision, const struct action *action,
                     struct verdict *ret)
{
    const struct rule_set *rules = policy->rules;

    if (!rules || !rules->http.count)
        return false;
    struct rule_query query = { .kind = ACTION_NETWORK,
                                .tool = action ? action->tool : policy->tool,
                                .network = action ? &action->network : NULL };
    struct matching matching = matching_start(policy, &query);

    matching.for_any_request = true;
    for (size_t i = 0; i < rules->http.count; i++) {
        uint32_t id = rules->http.items[i];
        const struct rule *rule = rule_by_id(rules, id);

        if (rule->decision == decision && action)
            try_rule(&matching, id);
        else if (rule->decision == decision && tool_matches(rule, policy, query.tool))
            matching.best = id;
    }
    return matching_finish(&matching, ret);
}

static const struct rule *rule_behind(const struct policy *policy, const struct verdict *verdict)
{
    static const struct rule none;
    uint32_t rank = rank_of[verdict->rule_list];

    if (!policy->rules || verdict->rule_index >= policy->rules->counts[rank])
        return &none;
    return &policy->rules->lists[rank][verdict->rule_index];
}

const char *rules_origin(const struct policy *policy, const struct verdict *verdict)
{
    return rule_behind(policy, verdict)->origin;
}

const char *rules_prefix(const struct policy *policy, const struct verdict *verdict)
{
    return rule_behind(policy, verdict)->prefix;
}

bool rules_is_http(const struct policy *policy, const struct verdict *verdict)
{
    return rule_behind(policy, verdict)->is_http;
}

bool rules_restrict(const struct policy *policy, enum action_kind kind)
{
    for (size_t rank = 0; policy->rules && rank < RANK_COUNT; rank++)
        for (size_t i = 0; i < policy->rules->counts[rank]; i++) {
            const struct rule *rule = &policy->rules->lists[rank][i];

            if (rule->decision != DECISION_ALLOW && rule->kinds & KIND(kind) &&
                !(kind == ACTION_NETWORK && rule->has_path) && tool_matches(rule, policy, policy->tool))
                return true;
        }
    return false;
}

void reach_add_rules(const struct policy *policy, struct reach *into)
{
    for (size_t rank = 0; policy->rules && rank < RANK_COUNT; rank++)
        for (size_t i = 0; i < policy->rules->counts[rank]; i++) {
            const struct rule *rule = &policy->rules->lists[rank][i];

            if (rule->kinds & KIND(ACTION_NETWORK) && !rule->has_path && tool_matches(rule, policy, policy->tool))
                reach_add(rule->decision == DECISION_ALLOW ? &into->more : &into->less, &rule->endpoint,
                          rule->is_http ? &rule->http : NULL);
        }
}

bool rules_ask_about_commands(const struct policy *policy)
{
    uint32_t rank = rank_of[DECISION_ASK];

    for (size_t i = 0; policy->rules && i < policy->rules->counts[rank]; i++)
        if (!policy->rules->lists[rank][i].untrusted_ask && policy->rules->lists[rank][i].kinds & KIND(ACTION_SHELL))
            return true;
    return false;
}

static void visit_server_of_tool(const char *tool, const char *origin, ruled_servers_visitor *visit, void *context)
{
    size_t fixed = name_pattern_fixed_length(tool), prefix = strlen(MCP_TOOL_PREFIX);

    if (str_starts(tool, MCP_TOOL_PREFIX)) {
        const char *server = tool + prefix, *end = strstr(server, "__");
        AUTO_FREE char *glob = xstrndup(server, end ? (size_t)(end - server) : SIZE_MAX);

        visit(context, glob, origin);
    } else if (tool[fixed] && strncmp(tool, MCP_TOOL_PREFIX, fixed) == 0) {
        visit(context, "*", origin);
    }
}

void policy_visit_ruled_servers(const struct policy *policy, ruled_servers_visitor *visit, void *context)
{
    for (size_t i = 0; i < policy->permission_count; i++)
        if (policy->permissions[i].mode != PERMISSION_ALLOW && str_starts(policy->permissions[i].tool, "mcp"))
            visit_server_of_tool(policy->permissions[i].tool, policy->permissions[i].origin, visit, context);
    for (size_t rank = 0; policy->rules && rank < RANK_COUNT; rank++) {
        for (size_t i = 0; rank != rank_of[DECISION_ALLOW] && i < policy->rules->counts[rank]; i++) {
            const struct rule *rule = &policy->rules->lists[rank][i];
            const char *origin = rule->origin ?: "";

            for (size_t each = 0; each < rule->servers.count; each++)
                visit(context, rule->servers.items[each], origin);
            for (size_t each = 0; !rule->servers.count && each < rule->tools.count; each++)
                if (str_starts(rule->tools.items[each], "mcp") || (rule->kinds & KIND(ACTION_MCP_TOOL)))
                    visit_server_of_tool(rule->tools.items[each], origin, visit, context);
            if (!rule->servers.count && !rule->tools.count && (rule->kinds & KIND(ACTION_MCP_TOOL)))
                visit(context, "*", origin);
        }
    }
}
