#include "decide/decide.h"

#include <sys/eventfd.h>

#include "common/path.h"
#include "common/text.h"
#include "decide/denials.h"

enum {
    SHOWN_TARGET_LIMIT = 1024,
};

/* One action on its way through the sequence. */
struct matter {
    const struct action *action;
    struct verdict verdict;
    bool was_gated;
    struct answer answer; /* Set if `was_gated`. */
};

static bool is_routine(const struct action *action)
{
    return action_is_file(action) ? action->file.facts.routine_probe : action->network.routine_probe;
}

static int stop_if_failed(struct session *session, int result)
{
    if (result < 0)
        eventfd_write(session->stop_fd, 1);
    return result;
}

static const char *program_of(const struct asker *asker, char room[PATH_MAX])
{
    if (asker->program)
        return asker->program;
    return caller_program(&asker->caller, room) == 0 ? room : NULL;
}

static int log_matter(struct session *session, const struct asker *asker, const struct matter *matter,
                      const struct explanation *explanation)
{
    char program[PATH_MAX];

    if (!session->ledger)
        return 0;
    pid_t pid = asker->caller.tid ? caller_pid(&asker->caller) : 0;
    struct ledger_decision decision = {
        .tool = matter->action->tool,
        .pid = pid < 0 ? asker->caller.tid : pid,
        .program = program_of(asker, program),
        .via = asker->via,
        .verdict = &matter->verdict,
        .explanation = explanation,
        .routine_probe = is_routine(matter->action),
    };
    return stop_if_failed(session, ledger_decision(session->ledger, &decision));
}

static void add_way_on(struct buf *line, const struct matter *matter, const struct explanation *explanation)
{
    if (matter->verdict.cause == CAUSE_PERMISSION_MODE && matter->was_gated && matter->answer.nobody) {
        buf_add_str(line, " (the call needs approval: answer in a terminal or through --approver, or set up a judge");
        if (explanation->remedy == REMEDY_ALLOW_COMMAND && explanation->remedy_value.length) {
            buf_add_str(line, "; or allow it with --allow-command ");
            text_add_shell_word(line, buf_str(&explanation->remedy_value));
        }
        if (matter->action->shell.line && !str_eq(matter->action->tool, "run"))
            buf_add_str(line, "; or rely on the sandbox with --tool run -c LINE");
        buf_add_char(line, ')');
    } else {
        explanation_add_remedy(line, explanation);
    }
}

static void say_denied(struct session *session, const struct asker *asker, const struct matter *matter,
                       const struct explanation *explanation)
{
    AUTO_BUF struct buf own = { 0 };
    struct buf *line = asker->denial ? asker->denial : &own;
    const struct answer *answer = matter->was_gated ? &matter->answer : NULL;
    bool is_call = matter->verdict.cause == CAUSE_PERMISSION_MODE;

    buf_set_length(line, 0);
    buf_format(line, "permission denied for tool \"%s\": ", matter->action->tool);
    if (answer && (is_call || (!answer->nobody && !asker->caller.tid))) {
        buf_add_str(line, answer->reason);
    } else {
        buf_format(line, "%s %.*s%s: %s", explanation->verb, SHOWN_TARGET_LIMIT, buf_str(&explanation->target),
                   explanation->target.length > SHOWN_TARGET_LIMIT ? "..." : "", buf_str(&explanation->reason));
        if (answer && (!answer->nobody || answer->judge_failed))
            buf_format(line, ": %s", answer->reason);
    }
    add_way_on(line, matter, explanation);
    if (!asker->denial)
        denials_print(session->denials, line->data);
}

static struct verdict conclude_denied(struct session *session, const struct asker *asker, struct matter *matter,
                                      const char *detail)
{
    AUTO(explanation_free) struct explanation explanation = { 0 };

    /* Explained while it is still an ask, so that the words say why it went to the gate. */
    policy_explain(&session->config->policy, matter->action, &matter->verdict, &explanation);
    if (detail)
        buf_format(&explanation.reason, ": %s", detail);
    matter->verdict.decision = DECISION_DENY;
    (void)log_matter(session, asker, matter, &explanation);
    if (!is_routine(matter->action))
        say_denied(session, asker, matter, &explanation);
    return matter->verdict;
}

static int conclude_allowed(struct session *session, const struct asker *asker, struct matter *matter)
{
    AUTO(explanation_free) struct explanation explanation = { 0 };
    const struct action *action = matter->action;
    bool is_minor = matter->verdict.cause == CAUSE_BASELINE ||
                    (action_is_file(action) && (action->file.op == FILE_LIST || action->file.op == FILE_EXECUTE));

    if (!session->ledger || asker->tentative || (is_minor && !matter->was_gated))
        return 0;
    policy_explain(&session->config->policy, action, &matter->verdict, &explanation);
    return log_matter(session, asker, matter, &explanation);
}

/* Settles an ask from the run's earlier answers or, with `wait`, at the gate. Returns whether it is settled. */
static bool consult_gate(struct session *session, const struct asker *asker, struct matter *matter, bool wait)
{
    AUTO(explanation_free) struct explanation explanation = { 0 };
    char program[PATH_MAX];
    struct question question = {
        .action = matter->action,
        .verdict = &matter->verdict,
        .explanation = &explanation,
        .program = program_of(asker, program),
        .pid = asker->caller.tid ? caller_pid(&asker->caller) : 0,
    };

    policy_explain(&session->config->policy, matter->action, &matter->verdict, &explanation);
    matter->answer = (struct answer){ 0 };
    matter->was_gated = gate_recall(session->gate, &question, &matter->answer);
    if (!matter->was_gated && is_routine(matter->action)) {
        matter->answer.nobody = matter->was_gated = true;
    } else if (!matter->was_gated && wait) {
        matter->was_gated = true;
        if (log_matter(session, asker, matter, &explanation) < 0 ||
            stop_if_failed(session, gate_ask(session->gate, &question, &matter->answer)) < 0)
            matter->answer = (struct answer){ .reason = "the ledger cannot be written" };
    }
    if (matter->was_gated && matter->answer.allowed)
        matter->verdict.decision = DECISION_ALLOW;
    return matter->was_gated;
}

static struct matter *first_with(struct matter matters[], size_t count, enum decision decision)
{
    for (size_t i = 0; i < count; i++)
        if (matters[i].verdict.decision == decision)
            return &matters[i];
    return NULL;
}

static struct verdict settle(struct session *session, const struct asker *asker, struct matter matters[], size_t count)
{
    struct matter *denied = first_with(matters, count, DECISION_DENY), *open = first_with(matters, count, DECISION_ASK);

    if (asker->patience == ASK_NEVER)
        return (denied ? denied : open ? open : &matters[count - 1])->verdict;
    if (denied)
        return conclude_denied(session, asker, denied, NULL);

    struct verdict asked = open ? open->verdict : (struct verdict){ 0 };
    for (; open; open = first_with(matters, count, DECISION_ASK)) {
        if (!consult_gate(session, asker, open, asker->patience == ASK_AND_WAIT))
            return open->verdict;
        if (!open->answer.allowed)
            return conclude_denied(session, asker, open, NULL);
        if (asker->patience == ASK_ELSEWHERE)
            return asked;
    }
    for (size_t i = 0; i < count; i++)
        if (conclude_allowed(session, asker, &matters[i]) < 0)
            return (struct verdict){ 0 };
    return matters[count - 1].verdict;
}

struct verdict decide_actions(struct session *session, const struct asker *asker, const struct action actions[],
                              size_t count)
{
    struct matter matters[DECIDE_AT_ONCE];

    if (count == 0 || count > DECIDE_AT_ONCE)
        return (struct verdict){ 0 };
    for (size_t i = 0; i < count; i++) {
        matters[i].action = &actions[i];
        matters[i].verdict = policy_decide(&session->config->policy, &actions[i]);
        matters[i].was_gated = false;
    }
    return settle(session, asker, matters, count);
}

bool decide_await(struct session *session, const struct asker *asker, const struct action actions[], size_t count)
{
    struct asker waiting = *asker;

    waiting.patience = ASK_AND_WAIT;
    waiting.tentative = true;
    return decide_actions(session, &waiting, actions, count).decision == DECISION_ALLOW;
}

struct verdict decide_call(struct session *session, const struct asker *asker, const struct action *action)
{
    struct matter matter = { .action = action, .verdict = policy_decide_call(&session->config->policy, action) };

    return settle(session, asker, &matter, 1);
}

int decide_describe_file(struct session *session, const struct caller *caller, enum file_op op,
                         const struct target *target, struct action *ret)
{
    *ret = (struct action){
        .kind = ACTION_READ_FILE,
        .tool = session->config->policy.tool,
        .file = { .op = op, .path = target->path },
    };
    return workspace_facts(session->workspace, caller, op, target, &ret->file.facts);
}

void decide_failed(struct session *session, const struct asker *asker, const struct action *action, int code)
{
    struct matter matter = { .action = action, .verdict = policy_decide(&session->config->policy, action) };

    matter.verdict = (struct verdict){ .kind = matter.verdict.kind, .risk = matter.verdict.risk };
    if (asker->patience != ASK_NEVER)
        conclude_denied(session, asker, &matter, strerrordesc_np(-code));
}
