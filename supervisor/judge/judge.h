/* What the files of pegg-judge share. */
#pragma once

#include "common/buf.h"
#include "common/json_scan.h"
#include "common/strlist.h"
#include "judge/wire.h"

struct service {
    enum protocol protocol;
    char *url;
    char *model;
    char *key; /* May be NULL. */
    struct strlist headers;
};

/* What pegg-run asks of the judge, read from stdin. */
struct request {
    struct buf input;
    int64_t deadline_ms;
    double threshold;
    struct service services[JUDGE_MAX_ENGINES];
    size_t service_count;
    struct strlist secrets; /* Every configured provider's, to be redacted. */
    struct json call;
    const char *history; /* Not yet validated. */
    size_t history_length;
};

/* Free `ret` whatever the result. */
int request_read(int fd, struct request *ret, struct error *error);
void request_free(struct request *request);

/* history.c: the agent's conversation, cut down to what the judge may see. */

/*
 * Appends `,"omitted_messages":N,"history":[...]`: the newest messages that fit in `budget` bytes, each as its role,
 * its text and its tool calls. Tool outputs and attachments are left out, and secrets are redacted.
 */
int history_add(struct buf *out, const struct request *request, size_t budget, struct error *error);

/* state.c: all that the judge is shown, as one JSON text: whatever a command or a message says stays inside its string.
 */

/* Fails for a call that cannot be shown whole: a verdict on part of it would be no verdict. */
int state_build(const struct request *request, struct buf *ret, struct error *error);

/* service.c: putting the question to one service, in its own protocol. */

/* The zero value denies. */
struct opinion {
    bool allow;
    struct buf reason; /* May quote the service, so it is redacted before it goes anywhere. */
};

int service_ask(const struct request *request, const struct service *service, const struct buf *state,
                int64_t deadline_ms, struct opinion *ret, struct error *error);

/* verdict.c: finding the verdict in what a chat model wrote. */

/* Takes {"allow": BOOLEAN, "reason": TEXT} bare, in prose or in a code fence. Verdicts that disagree are none. */
int verdict_find(const struct buf *text, struct opinion *ret, struct error *error);

/* http.c: one POST of JSON, within a deadline. */

struct http_post {
    const char *url;
    const struct strlist *headers;
    const struct buf *body;
    int64_t deadline_ms;
};

/* Returns the HTTP status. Follows no redirect, and tries once more after a 429 or a 5xx if there is time. */
int http_post(const struct http_post *post, struct buf *ret_reply, struct error *error);
