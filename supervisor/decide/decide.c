#include "decide/decide.h"

#include <sys/eventfd.h>

#include "common/path.h"
#include "decide/denials.h"
#include "decide/stand_in.h"
#include "protect/harmless.h"
#include "report/report.h"

enum {
    SHOWN_TARGET_LIMIT = 1024,
};

/* One action on its way through the sequence. */
struct pending_decision {
    const struct action *action;
    struct verdict verdict;
    bool was_gated;
    struct answer answer;                /* Set if `was_gated`. */
    const struct pending_decision *call; /* All the actions of its call, or none. */
    size_t call_count;
};

static bool is_routine(const struct action *action)
{
    return action_is_file(action) ? action->file.facts.routine_probe : action->network.routine_probe;
}

static int stop_if_failed(struct decider *decider, int result)
{
    if (result < 0)
        eventfd_write(decider->stop_fd, 1);
    return result;
}

static const char *program_of(const struct asker *asker, char room[PATH_MAX])
{
    return caller_program(&asker->caller, room) == 0 ? room : NULL;
}

static int log_decision(struct decider *decider, const struct asker *asker, const struct pending_decision *pending,
                        const struct explanation *explanation)
{
    char program[PATH_MAX];

    if (!decider->ledger)
        return 0;
    pid_t pid = asker->caller.tid ? caller_pid(&asker->caller) : 0;
    struct ledger_decision decision = {
        .tool = pending->action->tool,
        .pid = pid < 0 ? asker->caller.tid : pid,
        .program = program_of(asker, program),
        .via = asker->via,
        .verdict = &pending->verdict,
        .explanation = explanation,
        .routine_probe = is_routine(pending->action),
        .arguments = pending->action->kind == ACTION_MCP_TOOL ? pending->action->detail : NULL,
        .request = pending->action->network.op == NETWORK_REQUEST ? &pending->action->network : NULL,
    };
    return stop_if_failed(decider, ledger_decision(decider->ledger, &decision));
}

static void add_way_on(const struct config *config, struct buf *line, const struct pending_decision *pending,
                       const struct explanation *explanation)
{
    if (pending->verdict.cause == CAUSE_PERMISSION_MODE && pending->was_gated && pending->answer.nobody) {
        buf_add_str(line, " (the call needs approval: answer in a terminal or through --approver, or set up a judge");
        const struct fix *fix = &explanation->fix;

        if (fix->count && fix->parts[0].remedy == REMEDY_ALLOW_COMMAND && fix->parts[0].value[0]) {
            buf_add_str(line, "; or allow it with ");
            fix_add_flags(fix, line);
        }
        if (pending->action->shell.line && !str_eq(pending->action->tool, "run"))
            buf_add_str(line, "; or rely on the sandbox with --tool run -c LINE");
        buf_add_char(line, ')');
    } else if (pending->verdict.cause == CAUSE_NOT_KEPT) {
        buf_add_str(line, " (allow with --no-undo)");
    } else if (pending->verdict.cause == CAUSE_PROTECTED &&
               git_objection_is_to_hooks(pending->action->file.facts.why_protected)) {
        buf_add_str(line, " (the hooks were not installed: install them outside pegg-run)");
    } else if (config->coding_agent && !config->is_whole_agent && explanation->fix.count &&
               !fix_has_rule(&explanation->fix)) {
        buf_add_str(line, " (the user can allow it with: pegg-run grants add ");
        fix_add_flags(&explanation->fix, line);
        buf_add_char(line, ')');
    } else {
        fix_describe(&explanation->fix, line);
    }
}

static void say_denied(struct decider *decider, const struct asker *asker, const struct pending_decision *pending,
                       const struct explanation *explanation)
{
    AUTO_BUF struct buf own = { 0 };
    struct buf *line = asker->denial ? asker->denial : &own;
    const struct answer *answer = pending->was_gated ? &pending->answer : NULL;
    bool is_call = pending->verdict.cause == CAUSE_PERMISSION_MODE;

    buf_set_length(line, 0);
    buf_format(line, "permission denied for tool \"%s\": ", pending->action->tool);
    if (answer && (is_call || (!answer->nobody && !asker->caller.tid))) {
        buf_add_str(line, answer->reason);
    } else {
        buf_format(line, "%s %.*s%s: %s", explanation->verb, SHOWN_TARGET_LIMIT, buf_str(&explanation->target),
                   explanation->target.length > SHOWN_TARGET_LIMIT ? "..." : "", buf_str(&explanation->reason));
        if (answer && (!answer->nobody || answer->judge_failed))
            buf_format(line, ": %s", answer->reason);
    }
    add_way_on(decider->config, line, pending, explanation);
    report_denial(line->data, &pending->verdict, explanation);
    if (!asker->denial)
        denials_print(decider->denials, line->data);
}

/* The fix is for the whole call: both ends of a move, say. */
static void complete_fix(const struct config *config, const struct pending_decision *pending,
                         const struct stand_in *stand_in, struct explanation *explanation)
{
    bool works = explanation->fix.count > 0, is_new = pending->action->file.op == FILE_CREATE;

    /* A rule matches the very path, so only a grant can be for a new name's stand-in. */
    if (works && stand_in->reason != STAND_IN_NONE && (!is_new || !fix_has_rule(&explanation->fix))) {
        fix_free(&explanation->fix);
        works = !stand_in->cannot_help && explanation_fix_file(&config->policy, &stand_in->action, explanation);
        explanation->guards_secret |= path_within(config->home, stand_in->path);
    } else if (stand_in->reason == STAND_IN_FOR_RANDOM) {
        works = false;
    }
    for (size_t i = 0; works && i < pending->call_count; i++)
        if (&pending->call[i] != pending && pending->call[i].verdict.decision != DECISION_ALLOW &&
            action_is_file(pending->call[i].action))
            works = explanation_fix_file(&config->policy, pending->call[i].action, explanation);
    if (!works)
        fix_free(&explanation->fix);
}

static void hide_random_name(const struct policy *policy, const struct stand_in *stand_in, struct buf *target)
{
    buf_set_length(target, 0);
    buf_add_str(target, stand_in->is_folder ? "a temp file in " : "a temp file for ");
    explain_path(policy, stand_in->path, target);
}

static struct verdict conclude_denied(struct decider *decider, const struct asker *asker,
                                      struct pending_decision *pending, const char *detail)
{
    AUTO(explanation_free) struct explanation explanation = { 0 };
    struct stand_in stand_in;

    /* Explained while it is still an ask, so that the words say why it went to the gate. */
    policy_explain(&decider->config->policy, pending->action, &pending->verdict, &explanation);
    stand_in_find(decider, asker, pending->action, &stand_in);
    complete_fix(decider->config, pending, &stand_in, &explanation);
    if (detail)
        buf_format(&explanation.reason, ": %s", detail);
    pending->verdict.decision = DECISION_DENY;
    (void)log_decision(decider, asker, pending, &explanation);
    if (stand_in.reason == STAND_IN_FOR_RANDOM)
        hide_random_name(&decider->config->policy, &stand_in, &explanation.target);
    if (!is_routine(pending->action))
        say_denied(decider, asker, pending, &explanation);
    return pending->verdict;
}

static int conclude_allowed(struct decider *decider, const struct asker *asker, struct pending_decision *pending)
{
    AUTO(explanation_free) struct explanation explanation = { 0 };
    const struct action *action = pending->action;
    bool is_minor = pending->verdict.cause == CAUSE_BASELINE ||
                    (action_is_file(action) && (action->file.op == FILE_LIST || action->file.op == FILE_EXECUTE));

    if (!decider->ledger || asker->tentative || (is_minor && !pending->was_gated))
        return 0;
    policy_explain(&decider->config->policy, action, &pending->verdict, &explanation);
    return log_decision(decider, asker, pending, &explanation);
}

/* Settles an ask from the run's earlier answers or, with `wait`, at the gate. Returns whether it is settled. */
static bool consult_gate(struct decider *decider, const struct asker *asker, struct pending_decision *pending,
                         bool wait)
{
    AUTO(explanation_free) struct explanation explanation = { 0 };
    char program[PATH_MAX];
    struct question question = {
        .action = pending->action,
        .verdict = &pending->verdict,
        .explanation = &explanation,
        .program = program_of(asker, program),
        .pid = asker->caller.tid ? caller_pid(&asker->caller) : 0,
        .held_call = asker->held_call,
    };

    policy_explain(&decider->config->policy, pending->action, &pending->verdict, &explanation);
    pending->answer = (struct answer){ 0 };
    pending->was_gated = gate_recall(decider->gate, &question, &pending->answer);
    if (!pending->was_gated && is_routine(pending->action)) {
        pending->answer.nobody = pending->was_gated = true;
    } else if (!pending->was_gated && wait) {
        pending->was_gated = true;
        if (log_decision(decider, asker, pending, &explanation) < 0 ||
            stop_if_failed(decider, gate_ask(decider->gate, &question, &pending->answer)) < 0)
            pending->answer = (struct answer){ .reason = "the ledger cannot be written" };
    }
    if (pending->was_gated && pending->answer.allowed)
        pending->verdict.decision = DECISION_ALLOW;
    return pending->was_gated;
}

static struct pending_decision *first_with(struct pending_decision all[], size_t count, enum decision decision)
{
    for (size_t i = 0; i < count; i++)
        if (all[i].verdict.decision == decision)
            return &all[i];
    return NULL;
}

static struct verdict settle(struct decider *decider, const struct asker *asker, struct pending_decision all[],
                             size_t count)
{
    struct pending_decision *denied = first_with(all, count, DECISION_DENY),
                            *open = first_with(all, count, DECISION_ASK);
    struct pending_decision *last = &all[count - 1];

    for (size_t i = 0; i < count; i++)
        if (all[i].verdict.route != ROUTE_DIRECT)
            last = &all[i];
    if (asker->patience == ASK_NEVER)
        return (denied ?: open ?: last)->verdict;
    if (denied)
        return conclude_denied(decider, asker, denied, NULL);

    struct verdict asked = open ? open->verdict : (struct verdict){ 0 };
    for (; open; open = first_with(all, count, DECISION_ASK)) {
        if (!consult_gate(decider, asker, open, asker->patience == ASK_AND_WAIT))
            return open->verdict;
        if (!open->answer.allowed)
            return conclude_denied(decider, asker, open, NULL);
        if (asker->patience == ASK_ELSEWHERE)
            return asked;
    }
    for (size_t i = 0; i < count; i++)
        if (conclude_allowed(decider, asker, &all[i]) < 0)
            return (struct verdict){ 0 };
    return last->verdict;
}

struct verdict decide_actions(struct decider *decider, const struct asker *asker, const struct action actions[],
                              size_t count)
{
    struct pending_decision all[DECIDE_AT_ONCE];

    if (count == 0 || count > DECIDE_AT_ONCE)
        return (struct verdict){ 0 };
    for (size_t i = 0; i < count; i++) {
        all[i].action = &actions[i];
        all[i].verdict = policy_decide(&decider->config->policy, &actions[i]);
        all[i].was_gated = false;
        all[i].call = all;
        all[i].call_count = count;
    }
    return settle(decider, asker, all, count);
}

bool decide_await(struct decider *decider, const struct asker *asker, const struct action actions[], size_t count)
{
    struct asker waiting = *asker;

    waiting.patience = ASK_AND_WAIT;
    waiting.tentative = true;
    return decide_actions(decider, &waiting, actions, count).decision == DECISION_ALLOW;
}

struct verdict decide_call(struct decider *decider, const struct asker *asker, const struct action *action)
{
    struct pending_decision pending = { .action = action,
                                        .verdict = policy_decide_call(&decider->config->policy, action) };

    return settle(decider, asker, &pending, 1);
}

int decide_describe_file(struct decider *decider, const struct file_call *call, struct action *ret)
{
    *ret = (struct action){
        .kind = ACTION_READ_FILE,
        .tool = decider->config->policy.tool,
        .file = { .op = call->op, .path = call->target->path },
    };
    return workspace_facts(decider->workspace, call, &ret->file.facts);
}

void decide_failed(struct decider *decider, const struct asker *asker, const struct action *action, enum cause cause,
                   int code)
{
    struct pending_decision pending = { .action = action, .verdict = policy_decide(&decider->config->policy, action) };

    pending.verdict = (struct verdict){ .kind = pending.verdict.kind, .risk = pending.verdict.risk, .cause = cause };
    if (asker->patience != ASK_NEVER)
        conclude_denied(decider, asker, &pending,
                        cause == CAUSE_NOT_KEPT && code == -EFBIG ? "one step may copy up to 1 GiB"
                                                                  : strerrordesc_np(-code));
}
