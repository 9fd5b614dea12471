/* File actions: from the facts about a path to a verdict. Nothing here allocates. */
#include "policy/stages.h"

static enum action_kind classify(const struct file_action *file)
{
    const struct path_facts *facts = &file->facts;
    bool users_own = facts->removal == REMOVAL_DELETES && facts->zone != ZONE_SCRATCH;

    switch (file->op) {
    case FILE_READ:
    case FILE_LIST:
    case FILE_EXECUTE:
        return ACTION_READ_FILE;
    case FILE_CREATE:
        return ACTION_WRITE_FILE;
    case FILE_REMOVE:
        return users_own ? ACTION_DELETE_FILE : ACTION_EDIT_FILE;
    case FILE_MOVE_AWAY:
        return users_own && facts->move != MOVE_STAYS_KEPT ? ACTION_DELETE_FILE : ACTION_EDIT_FILE;
    case FILE_WRITE:
    case FILE_METADATA:
    case FILE_REPLACE:
    case FILE_LINK_FROM:
        return ACTION_EDIT_FILE;
    case FILE_CONNECT:
        return ACTION_NETWORK;
    }
    return ACTION_UNKNOWN;
}

static enum grant grant_needed(enum file_op op)
{
    return file_op_changes(op) || op == FILE_CONNECT ? GRANT_WRITE : GRANT_READ;
}

static bool is_baseline(const struct file_action *file)
{
    switch (file->facts.zone) {
    case ZONE_SCRATCH:
        return file->op != FILE_CONNECT;
    case ZONE_BASELINE:
        return grant_needed(file->op) == GRANT_READ;
    case ZONE_ABOVE:
        return file->op == FILE_LIST;
    default:
        return false;
    }
}

/* Moving or linking a key would let it be read under another name, and a descriptor for writing may also read. */
static bool endangers_key(const struct file_action *file)
{
    const struct path_facts *facts = &file->facts;

    if (facts->key == KEY_NOT || file->op == FILE_LIST || file->op == FILE_CREATE || file->op == FILE_CONNECT)
        return false;
    if (facts->removal != REMOVAL_DELETES && (file->op == FILE_REMOVE || file->op == FILE_REPLACE))
        return false;
    return facts->key == KEY_PRIVATE || facts->named < grant_needed(file->op);
}

static bool within_agent_scope(const struct policy *policy, const struct file_action *file)
{
    if (policy->agent == AGENT_NONE || !file_op_changes(file->op) || file->facts.zone == ZONE_SCRATCH)
        return true;
    return policy->agent == AGENT_PLANNER &&
           (file->facts.pegg == PEGG_SCOPE_PLANS || (file->facts.pegg == PEGG_SCOPE_FOLDER && file->op == FILE_CREATE));
}

/* What no mode, rule or approval lifts. */
static struct verdict by_fixed_limits(const struct policy *policy, const struct file_action *file)
{
    const struct path_facts *facts = &file->facts;

    if (facts->block_device)
        return verdict_of(DECISION_DENY, CAUSE_BLOCK_DEVICE);
    if (facts->own_state == OWN_STATE_SECRET || (facts->own_state == OWN_STATE_READABLE && file_op_changes(file->op)))
        return verdict_of(DECISION_DENY, CAUSE_OWN_STATE);
    if (endangers_key(file) && facts->route != ROUTE_MASKED)
        return verdict_of(DECISION_DENY, CAUSE_PRIVATE_KEY);
    if (facts->zone == ZONE_FOREIGN)
        return verdict_of(DECISION_DENY, CAUSE_FOREIGN);
    if (!within_agent_scope(policy, file))
        return verdict_of(DECISION_DENY, CAUSE_AGENT_SCOPE);
    return verdict_of(DECISION_ALLOW, CAUSE_BASELINE);
}

static bool within_bounds(const struct file_action *file)
{
    const struct path_facts *facts = &file->facts;
    enum grant needed = grant_needed(file->op);

    if (facts->zone != ZONE_WORKSPACE && !is_baseline(file))
        return facts->covered >= needed || facts->named >= needed;
    return !facts->linked_outside || !file_op_changes(file->op) || facts->named == GRANT_WRITE;
}

static bool needs_approval(const struct file_action *file)
{
    return file_op_changes(file->op) && file->facts.is_protected && file->facts.named != GRANT_WRITE;
}

static struct verdict by_sandbox(const struct file_action *file)
{
    const struct path_facts *facts = &file->facts;
    bool changes = file_op_changes(file->op), named = facts->named >= grant_needed(file->op);

    if (facts->credential_store && !named)
        return verdict_of(DECISION_DENY, CAUSE_CREDENTIAL_STORE);
    if (changes && (facts->pegg == PEGG_SCOPE_OTHER || (facts->pegg == PEGG_SCOPE_FOLDER && file->op != FILE_CREATE)))
        return verdict_of(DECISION_DENY, CAUSE_PEGG_SCOPE);
    if (facts->hiding.by != HIDDEN_NOT && !named && facts->route != ROUTE_MASKED)
        return verdict_of(DECISION_DENY, CAUSE_HIDDEN);
    if (facts->move == MOVE_RECLASSIFIES)
        return verdict_of(DECISION_DENY, CAUSE_RECLASSIFIES);
    if (facts->redirects)
        return verdict_of(DECISION_DENY, CAUSE_REDIRECTS);
    if (needs_approval(file) && facts->route != ROUTE_DRAFT)
        return (struct verdict){ .decision = DECISION_ASK, .cause = CAUSE_PROTECTED, .needs_person = true };
    /* The kernel's rules for what may be run are fixed at the start, so no approval could help there. */
    if (!within_bounds(file))
        return verdict_of(file->op == FILE_EXECUTE ? DECISION_DENY : DECISION_ASK, CAUSE_OUT_OF_BOUNDS);
    return verdict_of(DECISION_ALLOW, CAUSE_BASELINE);
}

/* What listens outside the run can do anything for a caller, so neither a lifted sandbox nor the place counts. */
static struct verdict by_socket_grant(const struct policy *policy, const struct path_facts *facts)
{
    bool granted = facts->covered == GRANT_WRITE || facts->named == GRANT_WRITE;

    if (granted || (policy->mode == MODE_BYPASS_PERMISSIONS && policy->agent == AGENT_NONE))
        return verdict_of(DECISION_ALLOW, CAUSE_GRANT);
    return verdict_of(DECISION_ASK, CAUSE_OUT_OF_BOUNDS);
}

static struct verdict tightened(const struct policy *policy, struct rule_query query, enum action_kind kind,
                                struct verdict verdict)
{
    struct verdict by_rule;

    query.kind = kind;
    return rules_match(policy, &query, &by_rule) ? verdict_stricter(verdict, by_rule) : verdict;
}

/* A new name must not take a file out of the reach of a rule on reading, nor carry a folder's files past any rule. */
static struct verdict by_rules_on_renaming(const struct policy *policy, const struct file_action *file,
                                           struct rule_query query, struct verdict verdict)
{
    bool is_source = file->op == FILE_MOVE_AWAY || file->op == FILE_LINK_FROM;

    if (is_source)
        verdict = tightened(policy, query, ACTION_READ_FILE, verdict);
    if (!file->facts.moves_folder || query.baseline)
        return verdict;
    query.folder_contents = true;
    for (enum action_kind kind = ACTION_READ_FILE; kind <= ACTION_DELETE_FILE; kind++)
        if (is_source || kind == ACTION_WRITE_FILE)
            verdict = tightened(policy, query, kind, verdict);
    return verdict;
}

static struct verdict by_mode(const struct policy *policy, const struct file_action *file, enum action_kind kind)
{
    if (is_baseline(file))
        return verdict_of(DECISION_ALLOW, CAUSE_BASELINE);
    if (file->op == FILE_CONNECT)
        return verdict_of(DECISION_ALLOW, policy->mode == MODE_BYPASS_PERMISSIONS ? CAUSE_MODE : CAUSE_GRANT);
    /* Its scope has been checked, and holds in plan mode too. */
    if (policy->agent == AGENT_PLANNER && file_op_changes(file->op) && kind != ACTION_DELETE_FILE)
        return verdict_of(DECISION_ALLOW, CAUSE_AGENT_SCOPE);
    /* Undo makes it as safe as an edit, so the mode takes it for one. */
    if (kind == ACTION_DELETE_FILE && file->facts.undo_excuses_delete && policy->agent == AGENT_NONE)
        return mode_decide(policy, ACTION_EDIT_FILE);
    return mode_decide(policy, kind);
}

static struct verdict by_rules_and_mode(const struct policy *policy, const struct action *action, enum action_kind kind)
{
    const struct file_action *file = &action->file;
    struct rule_query query = { .kind = kind, .tool = action->tool, .path = file->path, .baseline = is_baseline(file) };
    struct verdict verdict = by_mode(policy, file, kind), by_rule;

    if (file->op == FILE_EXECUTE)
        return verdict;
    if (rules_match(policy, &query, &by_rule) && !(query.baseline && by_rule.decision == DECISION_ALLOW))
        verdict = by_rule;
    return by_rules_on_renaming(policy, file, query, verdict);
}

static struct verdict by_bounds(const struct policy *policy, const struct file_action *file)
{
    if (file->op == FILE_CONNECT)
        return by_socket_grant(policy, &file->facts);
    struct verdict verdict = by_sandbox(file);

    return verdict.decision != DECISION_ALLOW && policy_lifts_sandbox(policy) ? verdict_of(DECISION_ALLOW, CAUSE_MODE)
                                                                              : verdict;
}

struct verdict file_decide_by_place(const struct policy *policy, const struct file_action *file)
{
    struct verdict fixed = by_fixed_limits(policy, file);

    return fixed.decision == DECISION_DENY ? fixed : by_bounds(policy, file);
}

struct verdict file_decide_by_rules(const struct policy *policy, const struct action *action)
{
    enum action_kind kind = classify(&action->file);
    struct verdict verdict = by_rules_and_mode(policy, action, kind);

    verdict.kind = kind;
    return verdict;
}

static struct verdict decide_as(const struct policy *policy, const struct action *action, enum action_kind kind)
{
    const struct file_action *file = &action->file;
    struct verdict fixed = by_fixed_limits(policy, file);

    if (fixed.decision == DECISION_DENY)
        return fixed;
    struct verdict ruled = by_rules_and_mode(policy, action, kind);
    struct verdict bounded = by_bounds(policy, file);

    if (bounded.decision == DECISION_ALLOW)
        return ruled;
    /* A deny rule is named first, since the sandbox's remedy would not get past it. */
    return ruled.cause == CAUSE_DENY_RULE ? ruled : verdict_stricter(bounded, ruled);
}

struct verdict file_decide(const struct policy *policy, const struct action *action)
{
    enum action_kind kind = classify(&action->file);
    struct verdict verdict = decide_as(policy, action, kind);

    verdict.kind = kind;
    /* A protected file's draft stands in for an approval, and is not needed where none is. */
    if (action->file.facts.route != ROUTE_DRAFT || !action->file.facts.is_protected ||
        (needs_approval(&action->file) && !policy_lifts_sandbox(policy)))
        verdict.route = action->file.facts.route;
    if (verdict.decision == DECISION_ASK && action->file.facts.routine_probe)
        verdict.decision = DECISION_DENY;
    return verdict;
}

bool policy_restricts_listing(const struct policy *policy)
{
    return rules_restrict(policy, ACTION_READ_FILE);
}
