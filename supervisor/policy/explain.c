#include "policy/explain.h"

#include "common/path.h"
#include "common/text.h"
#include "policy/critical.h"
#include "policy/host_pattern.h"
#include "policy/stages.h"
#include "shell/walk.h"

/* What a cause's remedy has to change. */
enum remedy_kind {
    OFFER_NONE,
    OFFER_GRANT,
    OFFER_RULE,
    OFFER_HOST,
};

/* A NULL is text that depends on the action, and is worked out below. */
static const struct {
    const char *rule;
    const char *reason;
    enum remedy_kind remedy_kind;
} causes[CAUSE_COUNT] = {
    [CAUSE_ERROR] = { "sandbox:error", "it could not be checked", OFFER_NONE },
    [CAUSE_NOT_KEPT] = { "sandbox:not-kept", "undo cannot keep its content", OFFER_NONE },
    [CAUSE_MODE] = { NULL, NULL, OFFER_RULE },
    [CAUSE_DENY_RULE] = { NULL, "denied by", OFFER_NONE },
    [CAUSE_ALLOW_RULE] = { NULL, "allowed by", OFFER_NONE },
    [CAUSE_ASK_RULE] = { NULL, "needs approval under", OFFER_RULE },
    [CAUSE_MATCH_LIMIT] = { NULL, "commandPattern hit the match limit in", OFFER_NONE },
    [CAUSE_TOOL_ITSELF] = { "tool:itself", "it is the tool itself", OFFER_NONE },
    [CAUSE_INHERITED] = { "tool:inherited", "an approved command started it", OFFER_NONE },
    [CAUSE_PERMISSION_MODE] = { NULL, NULL, OFFER_RULE },
    [CAUSE_DESTRUCTIVE_SHELL] = { "critical:destructive-shell", NULL, OFFER_NONE },
    [CAUSE_PIPE_TO_SHELL] = { "critical:pipe-to-shell", "a download piped into a shell is never allowed", OFFER_NONE },
    [CAUSE_BLOCK_DEVICE] = { "critical:destructive-shell", "a block device never opens", OFFER_NONE },
    [CAUSE_PRIVATE_KEY] = { "critical:private-key-read", "it is a private key", OFFER_GRANT },
    [CAUSE_UNREGISTERED_MCP] = { "critical:unregistered-mcp", "its MCP server is not registered", OFFER_NONE },
    [CAUSE_OWN_STATE] = { "critical:own-state", "it is pegg-run's own state", OFFER_NONE },
    [CAUSE_TOO_DEEP] = { "critical:nesting-limit", NULL, OFFER_NONE },
    [CAUSE_BASELINE] = { "sandbox:baseline", "it is in the baseline", OFFER_NONE },
    [CAUSE_GRANT] = { "sandbox:grant", "a grant covers it", OFFER_NONE },
    [CAUSE_OUT_OF_BOUNDS] = { "sandbox:out-of-bounds", "out of bounds", OFFER_GRANT },
    [CAUSE_FOREIGN] = { "sandbox:foreign", "it belongs to a process outside the run", OFFER_NONE },
    [CAUSE_CREDENTIAL_STORE] = { "sandbox:credential-store", "it is a credential store", OFFER_GRANT },
    [CAUSE_HIDDEN] = { "sandbox:hidden", NULL, OFFER_GRANT },
    [CAUSE_PROTECTED] = { "sandbox:protected", "protected path: it could run code outside the sandbox", OFFER_GRANT },
    [CAUSE_RECLASSIFIES] = { "sandbox:reclassifies", "that would reveal a hidden file or change what is protected",
                             OFFER_NONE },
    [CAUSE_REDIRECTS] = { "sandbox:redirects", "a later run's grant or workspace would follow a link there",
                          OFFER_NONE },
    [CAUSE_PEGG_SCOPE] = { "sandbox:pegg-scope", "ignored: in .pegg/, only plans/ and rules/ are writable",
                           OFFER_NONE },
    [CAUSE_AGENT_SCOPE] = { "sandbox:agent-scope", NULL, OFFER_HOST },
    [CAUSE_NO_NETWORK] = { "sandbox:no-network", "the network is off (--no-network)", OFFER_NONE },
    [CAUSE_HOST_LIST] = { "sandbox:host-list", NULL, OFFER_HOST },
    [CAUSE_LINK_LOCAL] = { "sandbox:link-local", "a link-local address needs a rule that names it", OFFER_HOST },
};

static const char *const route_words[] = {
    [ROUTE_DIRECT] = "",
    [ROUTE_COPY] = ", through a copy without its logins",
    [ROUTE_DRAFT] = ", if what is written proves harmless",
    [ROUTE_CHECKED] = ", since the content is harmless",
    [ROUTE_ADOPTION] = ", since the config beside it is harmless",
    [ROUTE_LFS_HOOK] = ", with a fixed text",
    [ROUTE_OWN_STORE] = ", through a copy that names the run's store",
};

static const char *const file_verbs[] = {
    [FILE_READ] = "read",       [FILE_LIST] = "list",      [FILE_EXECUTE] = "execute", [FILE_CREATE] = "write",
    [FILE_WRITE] = "edit",      [FILE_METADATA] = "edit",  [FILE_REMOVE] = "delete",   [FILE_MOVE_AWAY] = "move",
    [FILE_REPLACE] = "replace", [FILE_LINK_FROM] = "link", [FILE_CONNECT] = "connect",
};

static const char *const network_verbs[] = {
    [NETWORK_CONNECT] = "connect",
    [NETWORK_LISTEN] = "listen",
    [NETWORK_LOOKUP] = "look up",
};

/* One verdict being put into words. */
struct wording {
    const struct policy *policy;
    const struct action *action;
    const struct verdict *verdict;
    struct explanation *out;
};

void explain_path(const struct policy *policy, const char *path, struct buf *out)
{
    const char *below = policy->workspace ? path_below(path, policy->workspace) : NULL;

    /* A name that starts with one of these would be read as an option, a home folder or an abstract socket. */
    if (below && below[0] && strchr("-~@", below[0]))
        buf_add_str(out, "./");
    buf_add_str(out, !below ? path : below[0] ? below : ".");
}

static void explain_action(const struct wording *wording)
{
    const struct action *action = wording->action;
    struct explanation *out = wording->out;

    if (action_is_file(action)) {
        out->verb = file_verbs[action->file.op];
        explain_path(wording->policy, action->file.path, &out->target);
    } else if (action->kind == ACTION_NETWORK && network_asks_by_name(wording->policy, action, wording->verdict)) {
        out->verb = network_verbs[NETWORK_CONNECT];
        buf_add_str(&out->target, action->network.host);
    } else if (action->kind == ACTION_NETWORK) {
        out->verb = network_verbs[action->network.op];
        network_add_endpoint(&out->target, action->network.host, &action->network);
    } else if (action->shell.line || action->shell.argv) {
        AUTO_FREE char *words = words_join(exec_name(&action->shell), exec_arguments(&action->shell));

        out->verb = "run";
        buf_add_str(&out->target, action->shell.line ? action->shell.line : words);
    } else if (action->kind == ACTION_UNKNOWN) {
        out->verb = "use";
        buf_add_str(&out->target, action->detail ? action->detail : "something unknown");
    } else {
        out->verb = "call";
        buf_add_str(&out->target, action->tool);
    }
}

static void explain_mode(const struct wording *wording)
{
    const struct verdict *verdict = wording->verdict;
    const char *mode = policy_mode_names[wording->policy->mode];
    struct buf *reason = &wording->out->reason;

    buf_format(&wording->out->rule, "mode:%s", mode);
    if (wording->policy->mode == MODE_PLAN && verdict->kind == ACTION_SHELL)
        buf_add_str(reason, verdict->decision == DECISION_ALLOW ? "it is a read-only command"
                                                                : "plan mode runs only read-only commands");
    else if (verdict->decision == DECISION_ASK)
        buf_format(reason, "%s needs approval in %s mode", action_kind_names[verdict->kind], mode);
    else
        buf_format(reason, "%s is %s in %s mode", action_kind_names[verdict->kind],
                   verdict->decision == DECISION_ALLOW ? "allowed" : "denied", mode);
}

static void explain_rule(const struct wording *wording)
{
    const struct verdict *verdict = wording->verdict;
    const char *origin = rules_origin(wording->policy, verdict);
    struct explanation *out = wording->out;

    buf_format(&out->rule, "config:%s[%u]", decision_names[verdict->rule_list], verdict->rule_index);
    buf_format(&out->reason, " rule %s", buf_str(&out->rule));
    if (origin) {
        buf_add_str(&out->reason, " from ");
        explain_path(wording->policy, origin, &out->reason);
    }
}

static void explain_permission_mode(const struct wording *wording)
{
    const char *mode = permission_mode_names[policy_permission(wording->policy, wording->action->tool)];

    buf_format(&wording->out->rule, "permission:%s", mode);
    buf_format(&wording->out->reason, "the call needs approval in permission mode %s", mode);
}

static void explain_hiding(const struct hiding *hiding, struct buf *reason)
{
    const char *usual = hiding->by == HIDDEN_BY_PEGGIGNORE ? ".peggignore" : ".gitignore";

    if (hiding->by == HIDDEN_BY_SECRETS_LIST)
        buf_add_str(reason, "ignored by the built-in list of secrets");
    else if (hiding->by == HIDDEN_FOR_LOGINS)
        buf_add_str(reason, "it may hold a login, and cannot be opened to read and write");
    else
        buf_format(reason, "ignored by %s:%u", hiding->file ? hiding->file : usual, hiding->line);
}

static const char *agent_scope_reason(const struct wording *wording)
{
    if (wording->policy->agent == AGENT_PLANNER)
        return wording->verdict->decision == DECISION_ALLOW ? "the planner writes to .pegg/plans/"
                                                            : "the planner writes only to .pegg/plans/";
    return wording->action->kind == ACTION_NETWORK ? "the explorer has no network" : "the explorer is read-only";
}

static const char *host_list_reason(const struct wording *wording)
{
    const struct network_action *network = &wording->action->network;

    if (wording->verdict->decision == DECISION_ALLOW)
        return "it is in the host list";
    return network->host && network_is_local(network) ? "not in the host list, where no wildcard opens this machine"
                                                      : "not in the host list";
}

static void explain_cause(const struct wording *wording)
{
    enum cause cause = wording->verdict->cause;
    struct buf *reason = &wording->out->reason;

    buf_add_str(&wording->out->rule, causes[cause].rule ? causes[cause].rule : "");
    buf_add_str(reason, causes[cause].reason ? causes[cause].reason : "");
    switch (cause) {
    case CAUSE_MODE:
        explain_mode(wording);
        break;
    case CAUSE_DENY_RULE:
    case CAUSE_ALLOW_RULE:
    case CAUSE_ASK_RULE:
    case CAUSE_MATCH_LIMIT:
        explain_rule(wording);
        break;
    case CAUSE_PERMISSION_MODE:
        explain_permission_mode(wording);
        break;
    case CAUSE_DESTRUCTIVE_SHELL:
        buf_add_str(reason, critical_find(wording->policy, &wording->action->shell) == DANGER_REMOVES_TREE
                                ? "removing a top-level folder, the home folder or the workspace is never allowed"
                                : "making or wiping a filesystem is never allowed");
        break;
    case CAUSE_PROTECTED:
        if (wording->action->file.facts.why_protected)
            buf_format(reason, ": it %.200s", wording->action->file.facts.why_protected);
        break;
    case CAUSE_TOO_DEEP:
        buf_format(reason, "its commands are nested more than %d deep, too deep to check", SHELL_NESTING_LIMIT);
        break;
    case CAUSE_HIDDEN:
        explain_hiding(&wording->action->file.facts.hiding, reason);
        break;
    case CAUSE_AGENT_SCOPE:
        buf_add_str(reason, agent_scope_reason(wording));
        break;
    case CAUSE_HOST_LIST:
        buf_add_str(reason, host_list_reason(wording));
        break;
    default:
        break;
    }
}

static void offer(struct explanation *out, enum remedy remedy, const char *value)
{
    out->remedy = remedy;
    buf_add_str(&out->remedy_value, value);
}

static void offer_grant(const struct wording *wording)
{
    const struct file_action *file = &wording->action->file;
    enum cause cause = wording->verdict->cause;
    enum remedy remedy = file_op_changes(file->op) ? REMEDY_ALLOW_WRITE : REMEDY_ALLOW_READ;

    if (cause == CAUSE_PRIVATE_KEY && file->facts.key != KEY_COMMITTED)
        return;
    offer(wording->out, file->op == FILE_CONNECT ? REMEDY_ALLOW_SOCKET : remedy, buf_str(&wording->out->target));
    wording->out->guards_secret =
        file->facts.key != KEY_NOT || file->facts.credential_store ||
        (cause == CAUSE_HIDDEN && (file->facts.hiding.by != HIDDEN_BY_GITIGNORE || file->facts.hiding.also_secret));
}

static void offer_host(const struct wording *wording)
{
    const struct network_action *network = &wording->action->network;
    bool link_local = network_is_link_local(network);

    wording->out->remedy = REMEDY_ALLOW_HOST;
    network_add_endpoint(&wording->out->remedy_value, link_local ? NULL : network->host, network);
    wording->out->guards_secret = link_local;
}

/* The program, and its first argument if that looks like a subcommand: allowing `git push` is less than `git`. */
static void offer_command(const struct shell_action *shell, struct explanation *out)
{
    const char *first = exec_arguments(shell)[0];

    if (shell->line) {
        offer(out, shell_has_metacharacters(shell->line) ? REMEDY_ALLOW_RULE : REMEDY_ALLOW_COMMAND, shell->line);
        return;
    }
    offer(out, REMEDY_ALLOW_COMMAND, shell->program_writable && shell->program ? shell->program : exec_name(shell));
    if (first && first[0] && first[0] != '-' && !first[strspn(first, "abcdefghijklmnopqrstuvwxyz-")])
        buf_format(&out->remedy_value, " %s", first);
}

static void offer_rule(const struct wording *wording)
{
    const struct verdict *verdict = wording->verdict;
    struct explanation *out = wording->out;

    /* Of the permission modes, an allow rule gets a call past only the two semi ones. */
    if (verdict->cause == CAUSE_PERMISSION_MODE && !str_starts(buf_str(&out->rule), "permission:semi-"))
        return;
    if (verdict->kind == ACTION_SHELL)
        offer_command(&wording->action->shell, out);
    else if (wording->action->kind == ACTION_NETWORK && verdict->cause == CAUSE_MODE)
        offer_host(wording);
    else
        offer(out, verdict->kind == ACTION_DELETE_FILE ? REMEDY_ALLOW_DELETE : REMEDY_ALLOW_RULE,
              buf_str(&out->target));
}

void policy_explain(const struct policy *policy, const struct action *action, const struct verdict *verdict,
                    struct explanation *ret)
{
    struct wording wording = { policy, action, verdict, ret };
    enum remedy_kind remedy_kind =
        verdict->decision == DECISION_ALLOW ? OFFER_NONE : causes[verdict->cause].remedy_kind;

    *ret = (struct explanation){ 0 };
    explain_action(&wording);
    explain_cause(&wording);
    if (verdict->decision == DECISION_ALLOW)
        buf_add_str(&ret->reason, route_words[verdict->route]);
    if (remedy_kind == OFFER_GRANT && action_is_file(action))
        offer_grant(&wording);
    else if (remedy_kind == OFFER_HOST && action->kind == ACTION_NETWORK)
        offer_host(&wording);
    else if (remedy_kind == OFFER_RULE)
        offer_rule(&wording);
    if (action_is_file(action) && policy->cwd && policy->workspace && !str_eq(policy->cwd, policy->workspace) &&
        path_within(action->file.path, policy->workspace))
        ret->remedy_base = policy->workspace;
}

char *explanation_flag_value(const struct explanation *explanation)
{
    const char *value = buf_str(&explanation->remedy_value);

    return explanation->remedy_base ? path_clean(explanation->remedy_base, value) : xstrdup(value);
}

void explanation_add_remedy(struct buf *out, const struct explanation *explanation)
{
    if (explanation->remedy == REMEDY_ALLOW_RULE)
        buf_add_str(out, " (allow with a rule under policy.rules.allow)");
    if (!remedy_flags[explanation->remedy])
        return;
    AUTO_FREE char *value = explanation_flag_value(explanation);

    buf_format(out, " (allow with %s ", remedy_flags[explanation->remedy]);
    text_add_shell_word(out, value);
    buf_add_char(out, ')');
}

void explanation_free(struct explanation *explanation)
{
    buf_free(&explanation->rule);
    buf_free(&explanation->target);
    buf_free(&explanation->reason);
    buf_free(&explanation->remedy_value);
}
