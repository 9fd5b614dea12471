/*
 * The questions that the proxy puts to the client, as elicitations. Before the revision of 2026 one is a request of our
 * own. Since then it is an `input_required` result for an open call, which the client repeats under a new id with the
 * answer. The server knows nothing of that, so the call goes on there under its first id. Any thread may call these.
 */
#pragma once

#include "mcp/pending.h"

#define MCP_QUESTION_MS (10 * 60 * 1000)

enum reply_kind {
    REPLY_UNASKED, /* No open call is from a client that takes elicitations. */
    REPLY_NONE,    /* Cancelled, failed, withdrawn or too late. */
    REPLY_DECLINED,
    REPLY_ACCEPTED,
};

struct reply {
    enum reply_kind kind;
    char answer[32]; /* REPLY_ACCEPTED: the form's field `answer`. */
};

struct question_wait;
struct repeated_call;

struct questions {
    struct pending *pending;
    void (*send)(void *context, const char *text, size_t length); /* Whole lines, to the client. */
    void *context;
    char prefix[48]; /* Of our ids. It is random and never reaches the server, so no id of the server's starts so. */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t count;
    bool closed;
    struct question_wait *waits;
    struct repeated_call *repeats;
};

/* Set the first three members before. */
void questions_init(struct questions *questions);

/*
 * Asks with `params`, those of an `elicitation/create`, and waits. The question belongs to the held call with that
 * `ticket` or, with 0, to the calls that the server is working on. It is withdrawn when none of them is left.
 */
struct reply questions_ask(struct questions *questions, uint64_t ticket, const char *params);

/* Call when a request has left `pending`. */
void questions_review(struct questions *questions);

/* No answer will come any more. */
void questions_close(struct questions *questions);

enum taken {
    TAKEN_NOT,
    TAKEN,
    TAKEN_STALE, /* A call that repeats none that is open, or that has the id by which the server knows another. */
};

/* Takes a client's message if it is about one of our questions. The server must not get such a one. */
enum taken questions_take(struct questions *questions, const struct message *message);

/* If the client knows a repeated call as `id`, forgets that and appends the server's id for it. */
bool questions_cancel_repeated(struct questions *questions, struct json id, struct buf *ret_first);

/*
 * Takes a response for the client if it is to a repeated call, and sends it under the new id once there is one. `id`
 * must lie in `response`.
 */
bool questions_take_response(struct questions *questions, struct json response, struct json id);
