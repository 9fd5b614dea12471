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
    [CAUSE_ONLY_HTTP] = { "sandbox:only-http", "an address with HTTP rules takes only HTTP over TCP", OFFER_NONE },
    [CAUSE_AMBIGUOUS_REQUEST] = { "sandbox:ambiguous-request", NULL, OFFER_NONE },
};

static const char *const route_words[] = {
    [ROUTE_DIRECT] = "",
    [ROUTE_COPY] = ", through a copy without its logins",
    [ROUTE_MASKED] = ", through a masked copy, which git, cat and cp do not get",
    [ROUTE_AUTHORITY] = ", with the run's certificate authority added",
    [ROUTE_DRAFT] = ", if what is written proves harmless",
    [ROUTE_CHECKED] = ", since the content is harmless",
    [ROUTE_ADOPTION] = ", since the config beside it is harmless",
    [ROUTE_LFS_HOOK] = ", with a fixed text",
    [ROUTE_OWN_STORE] = ", through a copy that names the run's store",
    [ROUTE_LENDING] = ", through the proxy that lends credentials",
    [ROUTE_INSPECTED] = ", for the HTTP requests that are allowed",
};

static const char *const tmp_words[] = {
    [TMP_REFUSAL_NONE] = "",
    [TMP_NEEDS_SESSION] = ": use $TMPDIR, or give --session NAME for new files in /tmp",
    [TMP_NAME_TAKEN] = ": the session did not make that name in /tmp, so choose a new one or use $TMPDIR",
    [TMP_NAME_RESERVED] = ": programs outside could act on that name or link in /tmp, so use $TMPDIR",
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
    [NETWORK_REQUEST] = "connect", /* Unless is_about_request(). */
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

/* An ask rule with no method or path puts one question for a connection and for the requests on it. */
static bool is_about_request(const struct wording *wording)
{
    const struct verdict *verdict = wording->verdict;

    return wording->action->kind == ACTION_NETWORK && wording->action->network.op == NETWORK_REQUEST &&
           (verdict->decision != DECISION_ASK ||
            (verdict->cause == CAUSE_ASK_RULE && rules_is_http(wording->policy, verdict)));
}

static void add_method_and_host(struct buf *out, const struct network_action *network)
{
    buf_format(out, "%s%s", network->request.method, network->request.method[0] ? " " : "");
    network_add_endpoint(out, network->host, network);
}

static void explain_action(const struct wording *wording)
{
    const struct action *action = wording->action;
    struct explanation *out = wording->out;

    if (action_is_file(action)) {
        out->verb = file_verbs[action->file.op];
        explain_path(wording->policy, action->file.path, &out->target);
    } else if (is_about_request(wording)) {
        out->verb = "request";
        add_method_and_host(&out->target, &action->network);
        buf_add_str(&out->target, action->network.request.path);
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
    if (hiding->why_not_masked && hiding->mistake_line)
        buf_format(reason, ", and it cannot be masked: line %u %s", hiding->mistake_line, hiding->why_not_masked);
    else if (hiding->why_not_masked)
        buf_format(reason, ", and it cannot be masked: %s", hiding->why_not_masked);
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
    return network->host && network_is_local(network) && !is_about_request(wording)
               ? "not in the host list, where no wildcard opens this machine"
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
        if (wording->action->file.facts.marks_folder)
            buf_set_length(reason, strcspn(buf_str(reason), ":"));
        if (wording->action->file.facts.why_protected)
            buf_format(reason, ": it %.200s", wording->action->file.facts.why_protected);
        break;
    case CAUSE_OUT_OF_BOUNDS:
        buf_add_str(reason, tmp_words[wording->action->file.facts.tmp_refusal]);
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
    case CAUSE_AMBIGUOUS_REQUEST:
        buf_add_str(reason, is_about_request(wording) ? network_request_flaw(wording->policy, wording->action)
                                                      : "servers could read it in two ways");
        break;
    default:
        break;
    }
}

bool cause_has_fix(enum cause cause)
{
    return causes[cause].remedy_kind != OFFER_NONE;
}

static bool is_secret(const struct path_facts *facts)
{
    return facts->key != KEY_NOT || facts->credential_store ||
           (facts->hiding.by != HIDDEN_NOT && (facts->hiding.by != HIDDEN_BY_GITIGNORE || facts->hiding.also_secret));
}

/* Each option is tried on the facts, to see what would be in the way next. */
static bool offer_grant(const struct policy *policy, struct file_action file, const char *path, struct explanation *out)
{
    enum remedy grant = file.op == FILE_CONNECT    ? REMEDY_ALLOW_SOCKET
                        : file_op_changes(file.op) ? REMEDY_ALLOW_WRITE
                                                   : REMEDY_ALLOW_READ;
    struct verdict verdict = file_decide_by_place(policy, &file);

    out->guards_secret |= verdict.decision != DECISION_ALLOW && is_secret(&file.facts);
    if (verdict.cause == CAUSE_HIDDEN && file.op == FILE_REMOVE) {
        fix_add(&out->fix, REMEDY_ALLOW_DELETE, ACTION_DELETE_FILE, path);
        file.facts.hiding.by = HIDDEN_NOT;
        verdict = file_decide_by_place(policy, &file);
    }
    if (verdict.decision == DECISION_ALLOW || causes[verdict.cause].remedy_kind != OFFER_GRANT)
        return verdict.decision == DECISION_ALLOW;
    fix_add(&out->fix, grant, verdict.kind, path);
    file.facts.covered = file.facts.named = GRANT_WRITE;
    return file_decide_by_place(policy, &file).decision == DECISION_ALLOW;
}

bool explanation_fix_file(const struct policy *policy, const struct action *action, struct explanation *into)
{
    struct verdict ruled = file_decide_by_rules(policy, action);
    AUTO_BUF struct buf path = { 0 };

    explain_path(policy, action->file.path, &path);
    if (action->file.path[0] == '/' && policy->cwd && policy->workspace && !str_eq(policy->cwd, policy->workspace))
        into->fix.base = policy->workspace;
    if (!offer_grant(policy, action->file, path.data, into))
        return false;
    if (ruled.decision == DECISION_ALLOW || causes[ruled.cause].remedy_kind != OFFER_RULE)
        return ruled.decision == DECISION_ALLOW;
    fix_add(&into->fix, ruled.kind == ACTION_DELETE_FILE ? REMEDY_ALLOW_DELETE : REMEDY_ALLOW_RULE, ruled.kind,
            path.data);
    /* Making a file is followed by setting its mode or its times, and the next run finds it there. */
    if (ruled.kind == ACTION_WRITE_FILE)
        fix_add(&into->fix, REMEDY_ALLOW_RULE, ACTION_EDIT_FILE, path.data);
    return true;
}

static void offer_host(const struct wording *wording)
{
    const struct network_action *network = &wording->action->network;
    bool link_local = network_is_link_local(network);
    AUTO_BUF struct buf endpoint = { 0 };

    if (is_about_request(wording) && !link_local) {
        add_method_and_host(&endpoint, network);
        text_add_glob_literal(&endpoint, network->request.path);
        fix_add(&wording->out->fix, REMEDY_ALLOW_HTTP, ACTION_NETWORK, buf_str(&endpoint));
        return;
    }
    network_add_endpoint(&endpoint, link_local ? NULL : network->host, network);
    fix_add(&wording->out->fix, REMEDY_ALLOW_HOST, ACTION_NETWORK, buf_str(&endpoint));
    wording->out->guards_secret = link_local;
}

/* The program, and its first argument if that looks like a subcommand: allowing `git push` is less than `git`. */
static void offer_command(const struct shell_action *shell, struct explanation *out)
{
    const char *first = exec_arguments(shell)[0];
    bool has_subcommand = first && first[0] && first[0] != '-' && !first[strspn(first, "abcdefghijklmnopqrstuvwxyz-")];

    if (shell->line) {
        fix_add(&out->fix, shell_has_metacharacters(shell->line) ? REMEDY_ALLOW_RULE : REMEDY_ALLOW_COMMAND,
                ACTION_SHELL, shell->line);
        return;
    }
    AUTO_FREE char *prefix =
        xformat("%s%s%s", shell->program_writable && shell->program ? shell->program : exec_name(shell),
                has_subcommand ? " " : "", has_subcommand ? first : "");

    fix_add(&out->fix, REMEDY_ALLOW_COMMAND, ACTION_SHELL, prefix);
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
        fix_add(&out->fix, REMEDY_ALLOW_RULE, verdict->kind,
                verdict->kind == ACTION_NETWORK ? buf_str(&out->target) : wording->action->tool);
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
    if (action_is_file(action)) {
        if (remedy_kind != OFFER_NONE && !explanation_fix_file(policy, action, ret))
            fix_free(&ret->fix);
    } else if (remedy_kind == OFFER_HOST && action->kind == ACTION_NETWORK) {
        offer_host(&wording);
    } else if (remedy_kind == OFFER_RULE) {
        offer_rule(&wording);
    }
}

void explanation_free(struct explanation *explanation)
{
    buf_free(&explanation->rule);
    buf_free(&explanation->target);
    buf_free(&explanation->reason);
    fix_free(&explanation->fix);
}
