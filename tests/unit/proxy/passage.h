/* One message through the proxy's pure parts, in reads of a given size. The fuzz target uses this too. */
#pragma once

#include "proxy/host.h"
#include "proxy/reply.h"
#include "proxy/request.h"

#define PLACEHOLDER "pegg-masked-1"
#define VALUE "canary-can-canary"

struct passage {
    const char *flaw; /* Or NULL. */
    bool is_done;
    size_t taken;
    struct buf out;
    struct buf body; /* Of a request. */
    struct http_reader reader;
    struct request_head head;
};

static const struct loan test_loans[] = { { "TOKEN", PLACEHOLDER, VALUE } };

static inline void passage_free(struct passage *passage)
{
    buf_free(&passage->out);
    buf_free(&passage->body);
    http_reader_free(&passage->reader);
}

#define AUTO_PASSAGE AUTO(passage_free)

static inline void passage_take_body(void *context, const char *bytes, size_t length)
{
    struct passage *passage = context;

    buf_add(&passage->body, bytes, length);
    framing_write_data(&passage->out, passage->reader.framing, bytes, length);
}

/* For https://api.test, with HTTP rules. Bit 0 of `lent` lends TOKEN. */
static inline void pass_request(const char *bytes, size_t length, size_t step, uint64_t lent, struct passage *ret)
{
    struct request_context context = { { "api.test", .port = 443 }, .has_tls = true, .has_rules = true };
    AUTO(loans_free) struct loans loans = { 0 };
    struct http_reader *reader = &ret->reader;

    *ret = (struct passage){ .reader = { .take_body = passage_take_body, .context = ret } };
    loans_start(&loans, test_loans, lent);
    http_reader_start(reader, HTTP_REQUEST);
    while (ret->taken < length && !ret->flaw && reader->stage != READER_DONE) {
        bool had_head = reader->stage == READER_IN_BODY;

        ret->taken +=
            http_reader_feed(reader, bytes + ret->taken, length - ret->taken < step ? length - ret->taken : step);
        ret->flaw = reader->flaw;
        if (had_head || (!ret->flaw && reader->stage < READER_IN_BODY))
            continue;
        request_check(reader, &context, &ret->head);
        ret->flaw = ret->head.flaw;
        if (!ret->flaw)
            request_write_head(reader, &context, &ret->head, &loans, &ret->out);
    }
    ret->is_done = !ret->flaw && reader->stage == READER_DONE;
    if (ret->is_done)
        request_write_end(reader, &ret->out);
}

/* The server closes the connection after it. */
static inline void pass_reply(const char *bytes, size_t length, size_t step, struct passage *ret)
{
    AUTO(loans_free) struct loans loans = { 0 };
    AUTO(reply_free) struct reply reply = { 0 };

    *ret = (struct passage){ 0 };
    loans_start(&loans, test_loans, 1);
    reply_start(&reply, &loans.incoming, false);
    while (ret->taken < length && !reply.flaw && !reply_is_done(&reply))
        ret->taken += reply_feed(&reply, bytes + ret->taken, length - ret->taken < step ? length - ret->taken : step);
    reply_end(&reply);
    ret->flaw = reply.flaw;
    ret->is_done = reply_is_done(&reply);
    buf_add(&ret->out, buf_str(&reply.out), reply.out.length);
}
