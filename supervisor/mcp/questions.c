#include "mcp/questions.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <time.h>

#define INPUT_KEY "pegg-run"

enum {
    REPEATS_LIMIT = 512,
    NAME_SIZE = 80,
};

struct question_wait {
    struct question_wait *next;
    char name[NAME_SIZE]; /* Our request's id, or the `requestState`. */
    bool is_answered;
    struct reply reply;
};

/* A call that the client has had an `input_required` for. */
struct repeated_call {
    struct repeated_call *next;
    char name[NAME_SIZE];     /* Of its last question. */
    struct buf first_id;      /* These two are spelled by message_add_key(). */
    struct buf new_id;        /* Empty while the question is with the client. */
    struct buf before, after; /* A response that came meanwhile, around its id. */
};

void questions_init(struct questions *questions)
{
    uint64_t secret[2] = { 0 };

    pthread_mutex_init(&questions->lock, NULL);
    pthread_cond_init(&questions->changed, NULL);
    questions->closed = TEMP_FAILURE_RETRY(getrandom(secret, sizeof(secret), 0)) != sizeof(secret);
    snprintf(questions->prefix, sizeof(questions->prefix), "pegg-run-%016" PRIx64 "%016" PRIx64 "-", secret[0],
             secret[1]);
}

void questions_review(struct questions *questions)
{
    LOCK_SCOPE(&questions->lock);
    pthread_cond_broadcast(&questions->changed);
}

void questions_close(struct questions *questions)
{
    LOCK_SCOPE(&questions->lock);
    questions->closed = true;
    pthread_cond_broadcast(&questions->changed);
}

static void send_line(struct questions *questions, const struct buf *line)
{
    if (line->length)
        questions->send(questions->context, line->data, line->length);
}

/* The link that leads to the call, or the one at the end of the list. */
static struct repeated_call **find_repeat(struct questions *questions, struct json id, bool by_new_id)
{
    struct repeated_call **link = &questions->repeats;
    AUTO_BUF struct buf key = { 0 };

    if (*link)
        message_add_key(&key, id);
    while (*link && !(key.length && str_eq(buf_str(by_new_id ? &(*link)->new_id : &(*link)->first_id), key.data)))
        link = &(*link)->next;
    return link;
}

static void drop_repeat(struct repeated_call **link)
{
    struct repeated_call *repeat = *link;

    *link = repeat->next;
    buf_free(&repeat->first_id);
    buf_free(&repeat->new_id);
    buf_free(&repeat->before);
    buf_free(&repeat->after);
    free(repeat);
}

/* A client need not repeat a call, so the oldest that have ended give way. */
static bool make_room(struct questions *questions)
{
    struct repeated_call **ended = NULL;
    size_t count = 0;

    for (struct repeated_call **link = &questions->repeats; *link; link = &(*link)->next, count++)
        if (!ended && (*link)->before.length)
            ended = link;
    if (count >= REPEATS_LIMIT && ended)
        drop_repeat(ended);
    return count < REPEATS_LIMIT || ended;
}

/* The search for the calls that a question belongs to. */
struct occasion {
    struct questions *questions;
    uint64_t ticket;
    bool is_open;
    enum asking way; /* Of one that can carry the question. */
    struct buf id;
};

static bool consider_call(void *context, struct json id, const struct request_note *note)
{
    struct occasion *occasion = context;

    if (occasion->ticket ? note->ticket != occasion->ticket : !note->at_server)
        return false;
    const struct repeated_call *repeat = *find_repeat(occasion->questions, id, false);
    occasion->is_open = true;
    if (note->asking == ASKING_NOT || (repeat && !repeat->new_id.length))
        return false;
    occasion->way = note->asking;
    buf_add(&occasion->id, id.text, id.length);
    return true;
}

static bool is_wanted(struct questions *questions, uint64_t ticket)
{
    struct occasion occasion = { .questions = questions, .ticket = ticket };

    pending_visit(questions->pending, consider_call, &occasion);
    buf_free(&occasion.id);
    return occasion.is_open && !questions->closed;
}

static bool word_as_result(struct questions *questions, const struct buf *id, const char *name, const char *params,
                           struct buf *line)
{
    struct json first = { id->data, id->length };

    if (!*find_repeat(questions, first, false) && !make_room(questions))
        return false;
    struct repeated_call **link = find_repeat(questions, first, false);
    if (!*link) {
        *link = xcalloc(1, sizeof(**link));
        buf_add(&(*link)->first_id, id->data, id->length);
        buf_add(&(*link)->new_id, id->data, id->length);
    }
    snprintf((*link)->name, sizeof((*link)->name), "%s", name);
    buf_format(line,
               "{\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":{\"resultType\":\"input_required\",\"inputRequests\":{"
               "\"" INPUT_KEY "\":{\"method\":\"elicitation/create\",\"params\":%s}},\"requestState\":\"%s\"}}\n",
               (*link)->new_id.data, params, name);
    buf_free(&(*link)->new_id);
    return true;
}

/* The lock keeps the call's own response from going out between the choice of that call and our result for it. */
static enum asking begin(struct questions *questions, uint64_t ticket, const char *params, struct question_wait *wait,
                         struct buf *line)
{
    struct occasion occasion = { .questions = questions, .ticket = ticket };

    LOCK_SCOPE(&questions->lock);
    if (!questions->closed)
        pending_visit(questions->pending, consider_call, &occasion);
    snprintf(wait->name, sizeof(wait->name), "%s%" PRIu64, questions->prefix, ++questions->count);
    if (occasion.way == ASKING_BY_REQUEST)
        buf_format(line, "{\"jsonrpc\":\"2.0\",\"id\":\"%s\",\"method\":\"elicitation/create\",\"params\":%s}\n",
                   wait->name, params);
    if (occasion.way == ASKING_BY_RESULT && !word_as_result(questions, &occasion.id, wait->name, params, line))
        occasion.way = ASKING_NOT;
    buf_free(&occasion.id);
    if (occasion.way != ASKING_NOT) {
        wait->next = questions->waits;
        questions->waits = wait;
    }
    return occasion.way;
}

static void await_answer(struct questions *questions, uint64_t ticket, struct question_wait *wait)
{
    int64_t end = monotonic_ms() + MCP_QUESTION_MS;
    const struct timespec deadline = { end / 1000, end % 1000 * 1000000 };
    struct question_wait **link = &questions->waits;

    LOCK_SCOPE(&questions->lock);
    while (!wait->is_answered && is_wanted(questions, ticket) &&
           pthread_cond_clockwait(&questions->changed, &questions->lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    while (*link != wait)
        link = &(*link)->next;
    *link = wait->next;
}

struct reply questions_ask(struct questions *questions, uint64_t ticket, const char *params)
{
    struct question_wait wait = { .reply.kind = REPLY_NONE };
    AUTO_BUF struct buf line = { 0 };
    AUTO_BUF struct buf withdrawal = { 0 };
    enum asking way = begin(questions, ticket, params, &wait, &line);

    if (way == ASKING_NOT)
        return (struct reply){ .kind = REPLY_UNASKED };
    send_line(questions, &line);
    await_answer(questions, ticket, &wait);
    if (!wait.is_answered && way == ASKING_BY_REQUEST)
        buf_format(&withdrawal,
                   "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":\"%s\"}}\n",
                   wait.name);
    send_line(questions, &withdrawal);
    return wait.reply;
}

static void deliver(struct questions *questions, const char *name, struct json result)
{
    struct question_wait *wait = questions->waits;
    AUTO_FREE char *answer = json_string_dup(json_member(json_member(result, "content"), "answer"));

    while (wait && !str_eq(wait->name, name))
        wait = wait->next;
    if (!wait || wait->is_answered)
        return;
    wait->is_answered = true;
    if (json_string_is(json_member(result, "action"), "decline"))
        wait->reply.kind = REPLY_DECLINED;
    if (json_string_is(json_member(result, "action"), "accept") && answer &&
        snprintf(wait->reply.answer, sizeof(wait->reply.answer), "%s", answer) < (int)sizeof(wait->reply.answer))
        wait->reply.kind = REPLY_ACCEPTED;
    pthread_cond_broadcast(&questions->changed);
}

/* Once the call has both its new id and its response, makes them one line and is done with it. */
static void finish_repeat(struct repeated_call **link, struct buf *line)
{
    const struct repeated_call *repeat = *link;

    if (!repeat->new_id.length || !repeat->before.length)
        return;
    buf_add(line, repeat->before.data, repeat->before.length);
    buf_add(line, repeat->new_id.data, repeat->new_id.length);
    buf_add(line, repeat->after.data, repeat->after.length);
    buf_add_char(line, '\n');
    drop_repeat(link);
}

static enum taken take_repeat(struct questions *questions, const struct message *call, const char *name,
                              struct buf *line)
{
    struct repeated_call **link = &questions->repeats;

    while (*link && ((*link)->new_id.length || !str_eq((*link)->name, name)))
        link = &(*link)->next;
    if (!*link || !call->id.text)
        return TAKEN_STALE;
    message_add_key(&(*link)->new_id, call->id);
    deliver(questions, name, json_member(json_member(call->params, "inputResponses"), INPUT_KEY));
    finish_repeat(link, line);
    return TAKEN;
}

static enum taken take_locked(struct questions *questions, const struct message *message, struct buf *line)
{
    bool is_request = message->kind != MESSAGE_RESPONSE && message->kind != MESSAGE_CANCEL;
    AUTO_FREE char *name = json_string_dup(is_request ? json_member(message->params, "requestState") : message->id);

    LOCK_SCOPE(&questions->lock);
    if (!name || !str_starts(name, questions->prefix))
        return is_request && *find_repeat(questions, message->id, false) ? TAKEN_STALE : TAKEN_NOT;
    if (is_request)
        return take_repeat(questions, message, name, line);
    deliver(questions, name, message->result);
    return TAKEN;
}

enum taken questions_take(struct questions *questions, const struct message *message)
{
    AUTO_BUF struct buf line = { 0 };
    enum taken taken = take_locked(questions, message, &line);

    send_line(questions, &line);
    return taken;
}

bool questions_cancel_repeated(struct questions *questions, struct json id, struct buf *ret_first)
{
    LOCK_SCOPE(&questions->lock);
    struct repeated_call **link = find_repeat(questions, id, true);

    /* The client may have given up before it saw our question. */
    if (!*link)
        link = find_repeat(questions, id, false);
    if (!*link)
        return false;
    buf_add(ret_first, (*link)->first_id.data, (*link)->first_id.length);
    drop_repeat(link);
    return true;
}

static bool keep_response(struct questions *questions, struct json response, struct json id, struct buf *line)
{
    LOCK_SCOPE(&questions->lock);
    struct repeated_call **link = find_repeat(questions, id, false);

    if (!*link)
        return false;
    if (!(*link)->before.length) {
        buf_add(&(*link)->before, response.text, (size_t)(id.text - response.text));
        buf_add(&(*link)->after, id.text + id.length, response.length - (*link)->before.length - id.length);
    }
    finish_repeat(link, line);
    return true;
}

bool questions_take_response(struct questions *questions, struct json response, struct json id)
{
    AUTO_BUF struct buf line = { 0 };
    bool is_taken = keep_response(questions, response, id, &line);

    send_line(questions, &line);
    return is_taken;
}
