/* The policy: an action and its facts in, a verdict out, with no I/O. Any thread may call it. */
#pragma once

#include "common/strlist.h"
#include "policy/types.h"

#define MCP_TOOL_PREFIX "mcp__"
#define PLUGIN_TOOL_PREFIX "plugin__"

enum policy_mode {
    MODE_DEFAULT,
    MODE_PLAN,
    MODE_ACCEPT_EDITS,
    MODE_CI,
    MODE_DONT_ASK,
    MODE_BYPASS_PERMISSIONS,
    MODE_COUNT,
};

enum permission_mode {
    PERMISSION_ASK,
    PERMISSION_JUDGE,
    PERMISSION_SEMI_ASK,
    PERMISSION_SEMI_JUDGE,
    PERMISSION_ALLOW,
    PERMISSION_COUNT,
};

enum agent {
    AGENT_NONE,
    AGENT_EXPLORER,
    AGENT_PLANNER,
    AGENT_COUNT,
};

/* The names that users write, indexed by the enums. */
extern const char *const action_kind_names[ACTION_KIND_COUNT];
extern const char *const policy_mode_names[MODE_COUNT];
extern const char *const permission_mode_names[PERMISSION_COUNT];
extern const char *const agent_names[AGENT_COUNT];

/* A rule as the user wrote it. NULL, false or 0 is a field left out. */
struct rule_text {
    bool has_kind;
    enum action_kind kind;
    bool foreign_kind; /* A kind that only tsforge's own tools have: the rule keeps its place and matches nothing. */
    const char *tool_name;
    const char *mcp_server;
    const char *path_pattern;
    const char *path_alias; /* The same pattern with the links at its start resolved, if that differs. */
    const char *path_root;  /* What a relative path_pattern starts from, if not the workspace. */
    const char *command_prefix;
    const char *command_file; /* The resolved file, where the prefix's first word has a slash. */
    const char *command_pattern;
    const char *host;
    uint16_t port;
    const char *method;
    const char *url_path;
    const char *origin; /* For messages: a file's name, or a flag. */
    bool untrusted_ask; /* An ask rule from a config that may only tighten. */
};

struct rule_set;
struct host_list;
struct host_pattern;

struct tool_permission {
    char *tool; /* A name or a glob. */
    enum permission_mode mode;
    char *origin; /* For messages: a file's name. */
};

/* Built by config/, then never changed. */
struct policy {
    enum policy_mode mode;
    bool mode_is_untrusted; /* A config that may only tighten put it in the place of `trusted_mode`. */
    enum policy_mode trusted_mode;
    bool heeds_untrusted_asks; /* Set when the first such rule is added. */
    enum agent agent;
    const char *workspace; /* NULL for an MCP server that has none. */
    const char *home;
    const char *cwd;        /* Where pegg-run was started, which the paths in flags are relative to. May be NULL. */
    const char *tool;       /* The run's own tool name. */
    const char *mcp_server; /* The server's name, when the run is an MCP server. */
    struct strlist registered_servers;
    struct rule_set *rules;       /* NULL: none. */
    struct host_list *hosts;      /* NULL: no list. */
    struct host_list *lent_hosts; /* Those that credentials are lent to. NULL: none. */
    bool no_network;
    enum permission_mode default_permission;
    struct tool_permission *permissions;
    size_t permission_count;
};

/* Compiles a rule into the list for `decision`. On -EINVAL, `ret_field` names the field and `error` says what is wrong.
 */
int policy_add_rule(struct policy *policy, enum decision decision, const struct rule_text *text, const char **ret_field,
                    struct error *error);

/* Whether any action has all the fields that the rule gives. */
bool policy_rule_can_match(const struct rule_text *text);

/* Turns the host list on, and adds `entry`, HOST[:PORT] or METHOD HOST[:PORT]/PATH, unless it is NULL. */
int policy_add_host(struct policy *policy, const char *entry, struct error *error);

/* Routes the connections to a credential's host through pegg-proxy. It allows nothing. */
void policy_add_lent_host(struct policy *policy, const struct host_pattern *host);

/* Frees what the policy owns: rules, hosts, permissions and registered_servers. */
void policy_free(struct policy *policy);

/* Critical denies, rules, the mode and, for a file, the filesystem sandbox. The stricter answer wins. */
struct verdict policy_decide(const struct policy *policy, const struct action *action);

/*
 * The same for a whole tool call before it runs (the command after --, a -c line, an MCP or plugin call), with the
 * tool's permission mode on top: DECISION_ASK with CAUSE_PERMISSION_MODE sends it to the gate.
 */
struct verdict policy_decide_call(const struct policy *policy, const struct action *action);

/* The entry of permission.rules for `tool`, or NULL: its name, else the longest glob, else the strictest of those. */
const struct tool_permission *policy_permission_rule(const struct policy *policy, const char *tool);

enum permission_mode policy_permission(const struct policy *policy, const char *tool);

/* Calls `visit` with a glob for the names of the MCP servers that each rule or permission mode is about. */
typedef void ruled_servers_visitor(void *context, const char *glob, const char *origin);
void policy_visit_ruled_servers(const struct policy *policy, ruled_servers_visitor *visit, void *context);

/* Whether the run's filesystem sandbox is lifted. */
bool policy_lifts_sandbox(const struct policy *policy);

/* Whether the run is the explorer, the planner or in plan mode. */
static inline bool policy_is_read_only(const struct policy *policy)
{
    return policy->agent != AGENT_NONE || policy->mode == MODE_PLAN;
}

/* Whether the mode ever asks a person. */
bool policy_asks_people(const struct policy *policy);

/* Whether anything but a link-local address can be refused or asked about: a mode, an agent, a host list or a rule. */
bool policy_restricts_network(const struct policy *policy);

/* The strongest route that a connection can take. With any but ROUTE_DIRECT, the run needs pegg-proxy. */
enum route policy_network_route(const struct policy *policy);

/* Whether the supervisor must see look-ups, to know which names gave an address. */
static inline bool policy_needs_names(const struct policy *policy)
{
    return policy->lent_hosts || policy_restricts_network(policy);
}

/* Whether a rule can tell one folder listing from another, so that the supervisor must see each. */
bool policy_restricts_listing(const struct policy *policy);
