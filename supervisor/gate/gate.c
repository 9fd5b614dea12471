#include "gate/gate.h"

#include <stdatomic.h>
#include <stdio.h>

#include "gate/remembered.h"
#include "gate/sources.h"
#include "proc/outside.h"
#include "terminal/prompt.h"

/* A judge costs money and a process, and a program can think up any number of questions. */
#define MAX_JUDGES_AT_ONCE 4
#define MAX_JUDGES_IN_A_RUN 500

static const char *const source_names[] = {
    [SOURCE_NOBODY] = "nobody", [SOURCE_REMEMBERED] = "remembered",
    [SOURCE_JUDGE] = "judge",   [SOURCE_APPROVER] = "approver",
    [SOURCE_USER] = "user",
};

static const char *const outcome_names[] = {
    [OUTCOME_NONE] = "reject", [OUTCOME_DISMISSED] = "dismissed", [OUTCOME_REJECT] = "reject",
    [OUTCOME_ALLOW] = "allow", [OUTCOME_ALLOW_ALL] = "allow_all",
};

/* What the run knows of one subject. */
struct record {
    bool pending;         /* A thread is getting the answer. */
    struct ruling ruling; /* OUTCOME_NONE until there is one. */
    char *judge_failure;  /* Set once the judge has failed on it. */
};

struct gate {
    const struct config *config;
    struct terminal *terminal;
    struct ledger *ledger;
    struct gate_client client;
    struct history history;
    struct remembered remembered;
    struct children children;

    pthread_mutex_t lock; /* For the rest; never held across I/O. */
    pthread_cond_t changed;
    struct map records;
    unsigned people_busy;
    unsigned judges_busy;
    atomic_uint judges_started;
    atomic_bool cancelled;
};

/* One question on its way to an answer. */
struct inquiry {
    struct gate *gate;
    const struct question *question;
    struct subject *subjects; /* The question's own, then its folder and each one above that. */
    size_t subject_count;
    struct record *record; /* Ours alone while it is pending, though others read `ruling` under the lock. */
    bool holds_people;
    struct ruling ruling;
};

struct gate *gate_new(const struct config *config, struct terminal *terminal, struct ledger *ledger)
{
    struct gate *gate = xcalloc(1, sizeof(*gate));

    *gate = (struct gate){
        .config = config,
        .terminal = terminal,
        .ledger = ledger,
        .remembered = { .config = config, .lock = PTHREAD_MUTEX_INITIALIZER },
        .children = CHILDREN_INIT,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    judge_keep_history(config, &gate->history);
    return gate;
}

void gate_free(struct gate *gate)
{
    if (!gate)
        return;
    children_cancel(&gate->children);
    for (struct map_cursor cursor = { 0 }; map_next(&gate->records, &cursor);)
        free(((struct record *)cursor.value)->judge_failure);
    map_free(&gate->records);
    remembered_free(&gate->remembered);
    buf_free(&gate->history.text);
    free(gate);
}

void gate_set_client(struct gate *gate, struct gate_client client)
{
    gate->client = client;
}

void gate_cancel(struct gate *gate)
{
    pthread_mutex_lock(&gate->lock);
    gate->cancelled = true;
    pthread_cond_broadcast(&gate->changed);
    pthread_mutex_unlock(&gate->lock);
    prompt_cancel(gate->terminal);
    if (gate->client.cancel)
        gate->client.cancel(gate->client.context);
    children_cancel(&gate->children);
}

static struct ruling cancellation(void)
{
    return ruling_make(SOURCE_NOBODY, OUTCOME_DISMISSED, "the run was cancelled");
}

static struct record *record_find(struct gate *gate, const struct subject *subject)
{
    return map_get(&gate->records, subject->key.data, subject->key.length);
}

static struct record *record_add(struct gate *gate, const struct subject *subject)
{
    return map_put(&gate->records, subject->key.data, subject->key.length, sizeof(struct record));
}

/* With the lock held. The judge's yes does not answer a question that is a person's to answer. */
static bool already_answered(struct gate *gate, const struct question *question, const struct record *record,
                             struct ruling *ret)
{
    if (gate->cancelled) {
        *ret = cancellation();
        return true;
    }
    if (!record || record->ruling.outcome == OUTCOME_NONE ||
        (question->verdict->needs_person && record->ruling.source == SOURCE_JUDGE && ruling_allows(&record->ruling)))
        return false;
    *ret = record->ruling;
    return true;
}

static struct answer answer_from(const struct ruling *ruling)
{
    struct answer answer = {
        .allowed = ruling_allows(ruling),
        .nobody = ruling->outcome == OUTCOME_NONE,
        .judge_failed = ruling->outcome == OUTCOME_NONE && ruling->source == SOURCE_JUDGE,
    };

    snprintf(answer.reason, sizeof(answer.reason), "%s", ruling->reason);
    return answer;
}

bool gate_recall(struct gate *gate, const struct question *question, struct answer *ret)
{
    AUTO(subject_free) struct subject subject;
    struct ruling ruling = { 0 };

    subject_of(gate->config, question, &subject);
    pthread_mutex_lock(&gate->lock);
    bool known = already_answered(gate, question, record_find(gate, &subject), &ruling);
    pthread_mutex_unlock(&gate->lock);
    *ret = known ? answer_from(&ruling) : (struct answer){ 0 };
    return known;
}

/* Makes the question ours to settle. False if the run has its answer, or got it while we waited. */
static bool claim(struct inquiry *inquiry)
{
    struct gate *gate = inquiry->gate;

    LOCK_SCOPE(&gate->lock);
    for (;;) {
        const struct record *record = record_find(gate, &inquiry->subjects[0]);

        if (already_answered(gate, inquiry->question, record, &inquiry->ruling))
            break;
        if (!record || !record->pending) {
            inquiry->record = record_add(gate, &inquiry->subjects[0]);
            inquiry->record->pending = true;
            break;
        }
        pthread_cond_wait(&gate->changed, &gate->lock);
    }
    return inquiry->record != NULL;
}

/* Waits until fewer than `most` are `busy`, and joins them. False if the run was cancelled. */
static bool acquire_slot(struct gate *gate, unsigned *busy, unsigned most)
{
    LOCK_SCOPE(&gate->lock);
    while (*busy >= most && !gate->cancelled)
        pthread_cond_wait(&gate->changed, &gate->lock);
    bool taken = !gate->cancelled;
    *busy += taken;
    return taken;
}

static void release_slot(struct gate *gate, unsigned *busy)
{
    LOCK_SCOPE(&gate->lock);
    --*busy;
    pthread_cond_broadcast(&gate->changed);
}

/* Remembered decisions, and this run's answers for the folders above. Any rejection beats any approval. */
static int consult_earlier_answers(struct inquiry *inquiry)
{
    struct gate *gate = inquiry->gate;
    struct ruling *ruling = &inquiry->ruling;
    int result = remembered_find(&gate->remembered, inquiry->subjects, inquiry->subject_count, ruling);

    LOCK_SCOPE(&gate->lock);
    for (size_t i = 1; i < inquiry->subject_count && ruling->outcome != OUTCOME_REJECT; i++) {
        const struct record *record = record_find(gate, &inquiry->subjects[i]);

        if (record && !(inquiry->subjects[i].only_rejects && ruling_allows(&record->ruling)))
            *ruling = ruling_make(SOURCE_REMEMBERED, ruling_allows(&record->ruling) ? OUTCOME_ALLOW : OUTCOME_REJECT,
                                  "%s (%s)", record->ruling.reason, inquiry->subjects[i].description.data);
    }
    return result;
}

static void consult_judge(struct inquiry *inquiry)
{
    struct gate *gate = inquiry->gate;
    enum permission_mode mode = policy_permission(&gate->config->policy, inquiry->subjects[0].tool);

    if ((mode != PERMISSION_JUDGE && mode != PERMISSION_SEMI_JUDGE) || inquiry->question->verdict->needs_person ||
        inquiry->record->judge_failure || !judge_is_set_up(gate->config) ||
        !acquire_slot(gate, &gate->judges_busy, MAX_JUDGES_AT_ONCE))
        return;
    if (atomic_fetch_add(&gate->judges_started, 1) < MAX_JUDGES_IN_A_RUN)
        inquiry->ruling =
            judge_ask(gate->config, &gate->children, &gate->history, inquiry->question, &inquiry->subjects[0]);
    else
        inquiry->ruling = ruling_make(SOURCE_JUDGE, OUTCOME_NONE, "the judge has had its %d questions for this run",
                                      MAX_JUDGES_IN_A_RUN);
    release_slot(gate, &gate->judges_busy);
    if (inquiry->ruling.outcome == OUTCOME_NONE)
        inquiry->record->judge_failure = xstrdup(inquiry->ruling.reason);
}

static bool can_prompt(const struct gate *gate)
{
    return !gate->config->non_interactive &&
           (gate->config->policy.mcp_server ? gate->client.ask != NULL : prompt_available(gate->terminal));
}

static void consult_people(struct inquiry *inquiry)
{
    struct gate *gate = inquiry->gate;
    const struct config *config = gate->config;
    struct ruling *ruling = &inquiry->ruling;

    if (!policy_asks_people(&config->policy) || !(config->approver || can_prompt(gate)))
        return;
    /* A client shows each call's question beside that call, so those need not take turns. */
    if (config->approver || !inquiry->question->held_call) {
        inquiry->holds_people = acquire_slot(gate, &gate->people_busy, 1);
        if (!inquiry->holds_people)
            return;
    }

    /* An answer given while we waited may cover this question too. */
    consult_earlier_answers(inquiry);
    if (ruling->outcome != OUTCOME_NONE)
        return;
    if (config->approver)
        *ruling = approver_ask(config, &gate->children, inquiry->question, &inquiry->subjects[0]);
    else if (gate->client.ask)
        *ruling = gate->client.ask(gate->client.context, inquiry->question, &inquiry->subjects[0]);
    else
        *ruling = user_ask(config, gate->terminal, inquiry->question, &inquiry->subjects[0]);
}

static void find_answer(struct inquiry *inquiry)
{
    struct ruling *ruling = &inquiry->ruling;

    /* The judge must not overrule a rejection that we could not read. */
    if (consult_earlier_answers(inquiry) == 0 && ruling->outcome == OUTCOME_NONE)
        consult_judge(inquiry);
    if (ruling->outcome == OUTCOME_NONE)
        consult_people(inquiry);
    if (ruling->outcome == OUTCOME_NONE)
        *ruling = ruling_make(SOURCE_NOBODY, OUTCOME_NONE, "no interactive prompt available");
    if (inquiry->gate->cancelled)
        *ruling = cancellation();
}

/* The subject that the ruling is about. */
static const struct subject *ruled_subject(const struct inquiry *inquiry)
{
    return &inquiry->subjects[inquiry->ruling.widened ? 1 : 0];
}

static int write_down(struct inquiry *inquiry)
{
    struct ruling *ruling = &inquiry->ruling;
    const struct subject *subject = ruled_subject(inquiry);

    if (ruling->source >= SOURCE_APPROVER &&
        (ruling->outcome == OUTCOME_ALLOW_ALL || ruling->outcome == OUTCOME_REJECT))
        remembered_add(&inquiry->gate->remembered, subject, ruling);

    AUTO_FREE char *reason = inquiry->record->judge_failure && !inquiry->gate->cancelled
                                 ? xformat("%s; %s", ruling->reason, inquiry->record->judge_failure)
                                 : xstrdup(ruling->reason);
    struct ledger_gate line = {
        .tool = subject->tool,
        .question = buf_str(&subject->description),
        .allowed = ruling_allows(ruling),
        .by = source_names[ruling->source],
        .answer = outcome_names[ruling->outcome],
        .reason = reason,
    };
    int result = ledger_gate(inquiry->gate->ledger, &line);
    if (result < 0)
        *ruling = ruling_make(SOURCE_NOBODY, OUTCOME_DISMISSED, "the ledger cannot be written");
    else if (ruling->outcome == OUTCOME_NONE && inquiry->record->judge_failure)
        *ruling = ruling_make(SOURCE_JUDGE, OUTCOME_NONE, "%s", reason);
    return result;
}

/* The next question goes on screen only once this answer can be seen. */
static void publish(struct inquiry *inquiry)
{
    struct gate *gate = inquiry->gate;
    struct record *record = inquiry->record;

    LOCK_SCOPE(&gate->lock);
    record->pending = false;
    if (inquiry->ruling.outcome != OUTCOME_NONE && !inquiry->ruling.only_once) {
        record->ruling = inquiry->ruling;
        record_add(gate, ruled_subject(inquiry))->ruling = inquiry->ruling;
    } else if (record->ruling.outcome == OUTCOME_NONE && !record->judge_failure) {
        map_remove(&gate->records, inquiry->subjects[0].key.data, inquiry->subjects[0].key.length);
    }
    gate->people_busy -= inquiry->holds_people;
    pthread_cond_broadcast(&gate->changed);
}

static int settle(void *context)
{
    struct inquiry *inquiry = context;

    if (!claim(inquiry))
        return 0;
    find_answer(inquiry);
    int result = write_down(inquiry);
    publish(inquiry);
    return result;
}

int gate_ask(struct gate *gate, const struct question *question, struct answer *ret)
{
    struct inquiry inquiry = {
        .gate = gate,
        .question = question,
        .ruling = ruling_make(SOURCE_NOBODY, OUTCOME_DISMISSED, "the gate could not start a thread"),
    };

    inquiry.subjects = subject_list(gate->config, question, &inquiry.subject_count);
    int result = outside_call(settle, &inquiry);
    subject_list_free(inquiry.subjects, inquiry.subject_count);
    *ret = answer_from(&inquiry.ruling);

    /* With no record, the failure is not the ledger's, and this one denial is all that comes of it. */
    return inquiry.record ? result : 0;
}
