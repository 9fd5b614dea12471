#include "config/settings.h"

#include "common/nearest.h"
#include "common/text.h"
#include "config/bounds.h"
#include "config/expand.h"
#include "config/roots.h"
#include "config/shape.h"
#include "policy/name_pattern.h"

#define MAX_WARNINGS 10
#define MAX_PERMISSIONS 100000

/* One of the three lists under policy.rules, and where it goes. */
struct rule_list {
    const struct document *document;
    const cJSON *rules;
    enum decision decision;
    const char *root; /* What its relative paths start from, if not the workspace. */
    struct policy *into;
    bool untrusted;
};

/* Each mode, and as bits the modes that allow nothing more than it does. `plan` allows the network; `ci` allows edits.
 */
static const unsigned no_looser_than[MODE_COUNT] = {
    [MODE_BYPASS_PERMISSIONS] = ~0U,
    [MODE_DEFAULT] = ~(1U << MODE_BYPASS_PERMISSIONS),
    [MODE_ACCEPT_EDITS] = 1 << MODE_ACCEPT_EDITS | 1 << MODE_CI | 1 << MODE_DONT_ASK,
    [MODE_CI] = 1 << MODE_CI | 1 << MODE_DONT_ASK,
    [MODE_DONT_ASK] = 1 << MODE_CI | 1 << MODE_DONT_ASK,
    [MODE_PLAN] = 1 << MODE_PLAN,
};

/* The place among `names` of a string that shape_check() has found there. */
static int checked_choice(const char *word, const char *const names[], size_t count)
{
    struct error unused;

    return shape_choose(word, names, count, &unused);
}

/* Placing a warning walks the file, so only the first few are kept. */
static void warn(struct loader *loader, const struct document *document, const cJSON *node, struct error *what)
{
    if (loader->warnings.count >= MAX_WARNINGS)
        return;
    document_blame(document, node, what);
    strlist_add(&loader->warnings, what->text);
}

/* Spellings that look right and mean something else. Each could be meant, so it is no error. */
static const struct {
    const char *field, *glob, *warning;
} slips[] = {
    { "commandPrefix", "*\xc2\xa0*", "commandPrefix has a no-break space, which matches no space" },
    { "commandPrefix", "*[!/.]\\*",
      "commandPrefix is plain text, where * matches only itself: leave it out, or use commandPattern" },
    { "commandPattern", "*\b*", "commandPattern has a backspace: in JSON, a word boundary is written \\\\b" },
    { "pathPattern", "*${*", "pathPattern has a variable, which is not expanded in rules: write the path, or ~/" },
    { "pathPattern", "$[A-Z]*", "pathPattern has a variable, which is not expanded in rules: write the path, or ~/" },
    { "pathPattern", "*\\\\[[:alnum:]]*", "pathPattern has a backslash, which only escapes: folders are parted by /" },
    { "pathPattern", "* ", "pathPattern ends with a space, which is part of the name that it matches" },
};

static bool names_only_a_server(const char *tool)
{
    return tool && str_starts(tool, MCP_TOOL_PREFIX) && !tool[name_pattern_fixed_length(tool)] &&
           !strstr(tool + strlen(MCP_TOOL_PREFIX), "__");
}

static int refuse_server_name(struct loader *loader, const struct document *document, const cJSON *node,
                              const char *name)
{
    return document_fail(document, node, loader->error, "no tool has that name: for all of a server's, write %.64s__*",
                         name);
}

/* A rule that can never match would leave its author believing that it holds. */
static int check_rule(struct loader *loader, const struct rule_list *list, const cJSON *node,
                      const struct rule_text *rule)
{
    struct error what;

    for (size_t i = 0; i < ARRAY_LEN(slips); i++) {
        const char *text = node_text(node, slips[i].field);

        if (text && name_glob_matches(slips[i].glob, text)) {
            error_set(&what, -EINVAL, "%s", slips[i].warning);
            warn(loader, list->document, node, &what);
        }
    }
    if (rule->foreign_kind && loader->use == CONFIG_FOR_CHECK && list->decision != DECISION_ALLOW)
        warn(loader, list->document, node,
             &(struct error){ "only tsforge's own tools have that kind, so the rule matches nothing here" });
    if (names_only_a_server(rule->tool_name))
        return refuse_server_name(loader, list->document, node, rule->tool_name);
    if (!rule->foreign_kind && !policy_rule_can_match(rule))
        return document_fail(list->document, node, loader->error,
                             "no action has all of these fields, so the rule can never match: make it several rules");
    return 0;
}

/* Paths are matched once resolved. For a pattern that starts at / or ~/ and leads through a link: where that goes. */
static char *resolve_pattern(const struct loader *loader, const char *pattern)
{
    if (!pattern || (pattern[0] != '/' && !str_starts(pattern, "~/")))
        return NULL;
    size_t length = name_pattern_fixed_length(pattern);

    while (pattern[length] && pattern[length] != '/')
        length--;
    length -= !pattern[length] && pattern[length - 1] == '/';
    AUTO_FREE char *start = xstrndup(pattern, length);
    AUTO_STRLIST struct strlist links = { 0 };
    AUTO_FREE char *resolved = length ? roots_trace(loader->config, "/", start, &links) : NULL;
    struct buf alias = { 0 };

    if (!links.count)
        return NULL;
    text_add_glob_literal(&alias, resolved);
    buf_add_str(&alias, pattern + length);
    return buf_take(&alias);
}

static int add_rule(struct loader *loader, const struct rule_list *list, const cJSON *node)
{
    const char *kind = node_text(node, "kind"), *field = NULL;
    const cJSON *port = node_get(node, "port");
    struct given prefix = { node_text(node, "commandPrefix"), .base = list->root ? list->root : loader_base(loader) };
    AUTO_FREE char *file = prefix.text ? loader_command_file(loader, &prefix) : NULL;
    /* An earlier run may have planted the link, so it never widens what is allowed. */
    AUTO_FREE char *alias =
        list->decision == DECISION_ALLOW ? NULL : resolve_pattern(loader, node_text(node, "pathPattern"));
    bool foreign = kind && shape_is_foreign_kind(kind);
    struct rule_text rule = {
        .has_kind = kind != NULL,
        .foreign_kind = foreign,
        .kind = (enum action_kind)(kind && !foreign ? checked_choice(kind, action_kind_names, ACTION_KIND_COUNT) : 0),
        .tool_name = node_text(node, "toolName"),
        .mcp_server = node_text(node, "mcpServer"),
        .path_pattern = node_text(node, "pathPattern"),
        .path_alias = alias,
        .path_root = list->root,
        .command_prefix = prefix.text,
        .command_file = file,
        .command_pattern = node_text(node, "commandPattern"),
        .host = node_text(node, "host"),
        .port = (uint16_t)(port ? port->valueint : 0),
        .method = node_text(node, "method"),
        .url_path = node_text(node, "urlPath"),
        .origin = list->document->name,
        .untrusted_ask = list->untrusted && list->decision == DECISION_ASK,
    };

    if (policy_add_rule(list->into, list->decision, &rule, &field, loader->error) == 0)
        return check_rule(loader, list, node, &rule);
    const cJSON *culprit = field ? node_get(node, field) : NULL;
    return document_blame(list->document, culprit ? culprit : node, loader->error);
}

static int add_rules(struct loader *loader, const struct rule_list *list)
{
    static const char *const keys[] = { [DECISION_DENY] = "deny", [DECISION_ASK] = "ask", [DECISION_ALLOW] = "allow" };

    NODE_FOR_EACH(node, node_get(list->rules, keys[list->decision]))
        if (add_rule(loader, list, node) < 0)
            return -EINVAL;
    return 0;
}

/* The rules go to the run's policy. For an untrusted file `discarded` is set, and takes the allow rules. */
static int add_all_rules(struct loader *loader, const struct document *document, const cJSON *rules,
                         struct policy *discarded)
{
    for (enum decision decision = DECISION_DENY; decision <= DECISION_ALLOW; decision++) {
        struct policy *into = decision == DECISION_ALLOW && discarded ? discarded : &loader->config->policy;

        if (add_rules(loader, &(struct rule_list){ document, rules, decision, .into = into, .untrusted = discarded }) <
            0)
            return -EINVAL;
    }
    return 0;
}

static enum policy_mode mode_named(const char *name)
{
    return (enum policy_mode)checked_choice(name, policy_mode_names, MODE_COUNT);
}

static void tighten_mode(struct policy *policy, enum policy_mode mode)
{
    policy->mode_is_untrusted = mode != policy->mode;
    policy->trusted_mode = policy->mode;
    policy->mode = mode;
}

static enum permission_mode read_permission(struct loader *loader, const struct document *document, const cJSON *node)
{
    struct error error = { "expected a string" };
    int mode = node_is(node, cJSON_String)
                   ? shape_choose(node->valuestring, permission_mode_names, PERMISSION_COUNT, &error)
                   : -EINVAL;

    if (mode >= 0)
        return (enum permission_mode)mode;

    struct error warning;
    error_set(&warning, -EINVAL, "%s; using \"ask\"", error.text);
    warn(loader, document, node, &warning);
    return PERMISSION_ASK;
}

static int apply_permission(struct loader *loader, const struct document *document, const cJSON *permission)
{
    const cJSON *fallback = node_get(permission, "default");

    if (fallback && !(node_is(fallback, cJSON_String) && !fallback->valuestring[0])) {
        loader->config->policy.default_permission = read_permission(loader, document, fallback);
        replace_string(&loader->default_permission_setting, xformat("permission.default in %s", document->name));
    }
    NODE_FOR_EACH(rule, node_get(permission, "rules")) {
        enum permission_mode mode = read_permission(loader, document, rule);
        AUTO_STRLIST struct strlist globs = { 0 };

        if (name_pattern_parse(rule->string, &globs, loader->error) < 0)
            return document_blame(document, rule, loader->error);
        if (names_only_a_server(rule->string))
            return refuse_server_name(loader, document, rule, rule->string);
        if (globs.count + loader->permissions.count > MAX_PERMISSIONS)
            return document_fail(document, rule, loader->error, "with this one, there are more than %d names",
                                 MAX_PERMISSIONS);
        for (size_t i = 0; i < globs.count; i++)
            loader_set_permission(loader, globs.items[i], mode, document->name);
    }
    return 0;
}

static void apply_undo(struct config *config, const cJSON *undo)
{
    const cJSON *days = node_get(undo, "days"), *megabytes = node_get(undo, "megabytes");

    if (undo)
        config->no_undo = node_is(undo, cJSON_False);
    if (days)
        config->undo_days = days->valuedouble;
    if (megabytes)
        config->undo_megabytes = megabytes->valuedouble;
}

int settings_apply_sandbox(struct loader *loader, const struct document *document, const cJSON *sandbox)
{
    static const struct {
        const char *key;
        int (*expand)(const char *text, char **ret, struct error *error);
        int (*add)(struct loader *loader, const struct given *given);
    } lists[] = {
        { "read", expand_path_variables, loader_grant_read },
        { "write", expand_path_variables, loader_grant_write },
        { "sockets", expand_path_variables, loader_grant_socket },
        { "hosts", expand_path_variables, loader_allow_host },
        { "env", expand_variables, loader_pass_variable },
        { "credentials", expand_path_variables, loader_lend_credential },
    };
    const char *outputs = node_text(sandbox, "buildOutputs"), *hide = node_text(sandbox, "hide");
    const cJSON *hosts = node_get(sandbox, "hosts");

    if (outputs)
        loader->config->build_outputs =
            (enum build_outputs)checked_choice(outputs, build_outputs_names, ARRAY_LEN(build_outputs_names));
    if (hide)
        loader->config->hide = (enum hide)checked_choice(hide, hide_names, ARRAY_LEN(hide_names));
    apply_undo(loader->config, node_get(sandbox, "undo"));
    NODE_FOR_EACH(setting, sandbox)
        if (bounds_has_key(setting->string) && bounds_apply(loader, document, setting, false) < 0)
            return -EINVAL;
    if (hosts && !hosts->child) {
        loader->has_hosts = true;
        strlist_free(&loader->hosts);
    }
    for (size_t i = 0; i < ARRAY_LEN(lists); i++)
        NODE_FOR_EACH(item, node_get(sandbox, lists[i].key)) {
            AUTO_FREE char *text = NULL;

            if (lists[i].expand(item->valuestring, &text, loader->error) < 0 ||
                lists[i].add(loader, &(struct given){ text, loader_base(loader), document->name, false }) < 0)
                return document_blame(document, item, loader->error);
        }
    return 0;
}

int settings_apply(struct loader *loader, const struct document *document, const cJSON *object)
{
    const cJSON *policy = node_get(object, "policy");
    const cJSON *notify = node_get(node_get(object, "notification"), "enabled");
    const char *mode = node_text(policy, "mode");

    if (mode)
        loader_set_mode(loader, mode_named(mode), xformat("policy.mode in %s", document->name));
    if (notify)
        loader->config->notify = node_is(notify, cJSON_True);
    if (apply_permission(loader, document, node_get(object, "permission")) < 0 ||
        add_all_rules(loader, document, node_get(policy, "rules"), NULL) < 0)
        return -EINVAL;
    return settings_apply_sandbox(loader, document, node_get(object, "sandbox"));
}

/* Whether skipping `node` changes anything: an empty list does not, bar `hosts`. */
static bool says_something(const cJSON *node)
{
    return node && (node->child || !(node_is(node, cJSON_Array) || node_is(node, cJSON_Object)) ||
                    str_eq(node->string, "hosts"));
}

int settings_tighten(struct loader *loader, const struct document *document, struct strlist *skipped)
{
    static const char *const permission_keys[] = { "default", "rules" };
    const cJSON *policy = node_get(document->root, "policy"), *rules = node_get(policy, "rules");
    const char *mode = node_text(policy, "mode");
    AUTO(policy_free)
    struct policy discarded = { .workspace = loader->config->workspace, .home = loader->config->home };

    if (mode && !(no_looser_than[loader->config->policy.mode] & 1U << mode_named(mode)))
        strlist_add(skipped, "policy.mode");
    else if (mode)
        tighten_mode(&loader->config->policy, mode_named(mode));
    if (says_something(node_get(rules, "allow")))
        strlist_add(skipped, "policy.rules.allow");
    for (size_t i = 0; i < ARRAY_LEN(permission_keys); i++)
        if (says_something(node_get(node_get(document->root, "permission"), permission_keys[i])))
            strlist_take(skipped, xformat("permission.%s", permission_keys[i]));
    NODE_FOR_EACH(setting, node_get(document->root, "sandbox")) {
        /* `trust` has not read the user's limits, which this file's would replace. */
        bool may_tighten = bounds_has_key(setting->string) && loader->use != CONFIG_FOR_TRUST;
        int is_skipped = may_tighten ? bounds_apply(loader, document, setting, true) : says_something(setting);

        if (is_skipped < 0)
            return is_skipped;
        if (is_skipped)
            strlist_take(skipped, xformat("sandbox.%s", setting->string));
    }
    if (says_something(node_get(document->root, "notification")))
        strlist_add(skipped, "notification");
    return add_all_rules(loader, document, rules, &discarded);
}

int settings_apply_enclosing(struct loader *loader, const struct document *document, const char *root)
{
    const cJSON *rules = node_get(node_get(document->root, "policy"), "rules");

    return add_rules(loader,
                     &(struct rule_list){ document, rules, DECISION_DENY, root, .into = &loader->config->policy });
}

void settings_warn_of_typos(struct loader *loader, const struct document *document)
{
    static const char *const sections[] = { "permission", "policy", "sandbox" };

    NODE_FOR_EACH(node, document->root) {
        const char *meant = nearest_name(node->string, sections, ARRAY_LEN(sections));
        struct error error;

        if (!meant || str_eq(meant, node->string))
            continue;
        error_set(&error, -EINVAL, "unknown key, left alone (did you mean \"%s\"?)", meant);
        warn(loader, document, node, &error);
    }
}
