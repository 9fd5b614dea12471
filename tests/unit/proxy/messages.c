/* Requests and replies as pegg-proxy writes them, however the reads fall. */
#include <criterion/criterion.h>

#include "proxy/websocket.h"
#include "tests/unit/proxy/passage.h"

#define POST "POST / HTTP/1.1\r\nHost: api.test\r\n"
#define CHUNKED POST "Transfer-Encoding: chunked\r\n\r\n"
#define RANGE "HTTP/1.1 206 Part\r\nContent-Length: 17\r\n\r\n"
#define OK "HTTP/1.1 200 OK\r\n"

static const size_t steps[] = { 1, 2, 7, SIZE_MAX };

Test(messages, a_request_that_could_be_read_in_two_ways_is_refused)
{
    static const char *const rows[] = {
        POST "Content-Length: 1\r\nContent-Length: 1\r\n\r\na",
        POST "Content-Length: 1, 1\r\n\r\na",
        POST "Content-Length: +1\r\n\r\na",
        POST "Content-Length: 1 1\r\n\r\na",
        POST "Content-Length:\r\n\r\n",
        POST "Content-Length: 99999999999999999999\r\n\r\na",
        POST "Content-Length : 1\r\n\r\na",
        POST "Content_Length: 1\r\n\r\n",
        POST "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        POST "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
        POST "Transfer-Encoding: identity\r\n\r\n",
        POST "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        POST "Transfer-Encoding:\r\n chunked\r\n\r\n0\r\n\r\n",
        POST "Transfer-Encoding: \vchunked\r\n\r\n0\r\n\r\n",
        POST "X: 1\nY: 2\r\n\r\n",
        POST "X: 1\rY: 2\r\n\r\n",
        POST "X: 1\r\n\n",
        POST "X: 1\r\n\rX",
        POST "X-HTTP-Method-Override: PUT\r\n\r\n",
        POST "Host: api.test\r\n\r\n",
        CHUNKED "1\na\r\n0\r\n\r\n",
        CHUNKED "1;x\ny\r\na\r\n0\r\n\r\n",
        CHUNKED "1\r\naXX0\r\n\r\n",
        CHUNKED "0x1\r\na\r\n0\r\n\r\n",
        CHUNKED "10000000000000001\r\na\r\n0\r\n\r\n",
        "POST / HTTP/1.0\r\nHost: api.test\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        "GET / HTTP/1.1\r\n\r\n",
        "GET /\r\nHost: api.test\r\n\r\n",
        "GET / HTTP/1.1\r\nHost: twin.test\r\n\r\n",
        "GET / HTTP/1.1\r\nHost: twin.test@api.test\r\n\r\n",
        "GET /a#b HTTP/1.1\r\nHost: api.test\r\n\r\n",
        "GET https://twin.test/ HTTP/1.1\r\nHost: api.test\r\n\r\n",
        "GET http://api.test/ HTTP/1.1\r\nHost: api.test\r\n\r\n",
        "GET /?_method=DELETE HTTP/1.1\r\nHost: api.test\r\n\r\n",
        "GET /?a=1&%5fMethod=DELETE HTTP/1.1\r\nHost: api.test\r\n\r\n",
        "CONNECT api.test:443 HTTP/1.1\r\nHost: api.test\r\n\r\n",
    };

    for (size_t i = 0; i < ARRAY_LEN(rows) * ARRAY_LEN(steps); i++) {
        const char *row = rows[i / ARRAY_LEN(steps)];
        AUTO_PASSAGE struct passage passage;

        pass_request(row, strlen(row), steps[i % ARRAY_LEN(steps)], 1, &passage);
        cr_expect_not_null(passage.flaw, "%s", row);
    }
}

Test(messages, a_request_is_written_afresh)
{
    static const char *const rows[][2] = {
        { "\r\nGET  https://API.test./a?b HTTP/1.1\r\nx:  1 \r\nEmpty:\r\nhost: api.test:443\r\n\r\n",
          "GET /a?b HTTP/1.1\r\nHost: api.test:443\r\nx: 1\r\nEmpty: \r\n\r\n" },
        { POST "Connection: Upgrade, Host\r\nUpgrade: h2c\r\nContent-Length: 01\r\nProxy-Authorization: a\r\n\r\nb",
          POST "Connection: close\r\nContent-Length: 1\r\n\r\nb" },
        { CHUNKED "1;x=y\r\na\r\n0\r\nHost: twin.test\r\nAuthorization: " PLACEHOLDER "\r\n\r\n",
          POST "Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\nAuthorization: " PLACEHOLDER
               "\r\n\r\n" },
        { POST "PRIVATE-TOKEN: " PLACEHOLDER "\r\nReferer: " PLACEHOLDER "\r\nIdempotency-Token: " PLACEHOLDER
               "\r\n\r\n",
          POST "PRIVATE-TOKEN: " VALUE "\r\nReferer: " PLACEHOLDER "\r\nIdempotency-Token: " PLACEHOLDER "\r\n\r\n" },
        { POST "Authorization: basic cGVnZy1tYXNrZWQtMTo=\r\n\r\n",
          POST "Authorization: Basic Y2FuYXJ5LWNhbi1jYW5hcnk6\r\n\r\n" },
        { "GET /?pay_method=_method HTTP/1.1\r\nHost: api.test\r\nContent-Length: 1\r\n\r\na",
          "GET /?pay_method=_method HTTP/1.1\r\nHost: api.test\r\nConnection: close\r\nContent-Length: 1\r\n\r\na" },
        { POST "Accept-Encoding: br, gzip;q=0.8\r\n\r\n", POST "Accept-Encoding: identity\r\n\r\n" },
        { "GET / HTTP/1.0\r\nAccept-Encoding: br, gzip\r\n\r\n",
          "GET / HTTP/1.0\r\nHost: api.test:443\r\nAccept-Encoding: gzip\r\n\r\n" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows) * ARRAY_LEN(steps); i++) {
        const char *const *row = rows[i / ARRAY_LEN(steps)];
        AUTO_PASSAGE struct passage passage;

        pass_request(row[0], strlen(row[0]), steps[i % ARRAY_LEN(steps)], 1, &passage);
        cr_expect(passage.is_done && passage.taken == strlen(row[0]), "%s: %s", row[0], passage.flaw);
        cr_expect_str_eq(buf_str(&passage.out), row[1]);
    }
}

Test(messages, a_reply_keeps_its_framing_true)
{
    static const char *const rows[][2] = {
        { OK "Content-Length: 18\r\nX: " VALUE "\r\n\r\n" VALUE "c",
          OK "X: " PLACEHOLDER "\r\nContent-Length: 14\r\n\r\n" PLACEHOLDER "c" },
        { "HTTP/1.1 103 " VALUE "\r\n\r\nHTTP/1.1 304 Same\nContent-Length: 5\n\n",
          "HTTP/1.1 103 " PLACEHOLDER "\r\n\r\nHTTP/1.1 304 Same\r\nContent-Length: 5\r\n\r\n" },
        { RANGE "canary-can-canarx", RANGE "canary-can-canarx" },
        { OK "Transfer-Encoding: chunked\r\n\r\n3\r\ncan\r\ne\r\nary-can-canary\r\n0\r\nX: " VALUE "\r\n\r\n",
          OK "Transfer-Encoding: chunked\r\n\r\nd\r\n" PLACEHOLDER "\r\n0\r\nX: " PLACEHOLDER "\r\n\r\n" },
        { "HTTP/1.0 200 OK\r\n\r\ncanary-can-" VALUE, "HTTP/1.0 200 OK\r\n\r\n" PLACEHOLDER "-can-canary" },
        { OK "Content-Length: 5\r\n\r\nab", NULL },
        { OK "Content-Encoding: gzip\r\nContent-Length: 5\r\n\r\nplain", NULL },
        { OK "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n", NULL },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows) * ARRAY_LEN(steps); i++) {
        const char *const *row = rows[i / ARRAY_LEN(steps)];
        AUTO_PASSAGE struct passage passage;

        pass_reply(row[0], strlen(row[0]), steps[i % ARRAY_LEN(steps)], &passage);
        cr_expect_eq(passage.is_done, row[1] != NULL, "%s: %s", row[0], passage.flaw);
        cr_expect_str_eq(buf_str(&passage.out), row[1] ? row[1] : "");
    }
}

Test(messages, a_body_whose_length_cannot_change_stops_before_the_value)
{
    for (size_t i = 0; i < ARRAY_LEN(steps); i++) {
        AUTO_PASSAGE struct passage passage;

        pass_reply(RANGE VALUE, strlen(RANGE VALUE), steps[i], &passage);
        cr_expect_not_null(passage.flaw);
        cr_expect_str_eq(buf_str(&passage.out), RANGE);
    }
}

Test(messages, scrubbing_does_not_depend_on_where_reads_end)
{
    AUTO(swaps_free) struct swaps swaps = { 0 };
    unsigned seed = 1, hits = 0;

    swaps_add(&swaps, "abab", "1");
    swaps_add(&swaps, "ababba", "22");
    swaps_add(&swaps, "bbb", "3333");
    for (int round = 0; round < 3000; round++) {
        AUTO(scrubber_free) struct scrubber scrubber = { &swaps, .keeps_length = round % 2 };
        AUTO_BUF struct buf whole = { 0 }, pieces = { 0 };
        char text[24];

        for (size_t i = 0; i < sizeof(text); i++)
            text[i] = "aabb\n"[rand_r(&seed) % 5];
        hits += scrub_all(&swaps, scrubber.keeps_length, text, sizeof(text), &whole);
        for (size_t at = 0, step; at < sizeof(text); at += step) {
            step = 1 + (size_t)rand_r(&seed) % (sizeof(text) - at) % 5;
            scrubber_feed(&scrubber, text + at, step, &pieces);
            cr_assert(text[at + step - 1] != '\n' || !scrubber.held.length, "the end of an event was held back");
        }
        scrubber_finish(&scrubber, &pieces);
        cr_assert_str_eq(pieces.data, whole.data);
        cr_assert(!strstr(whole.data, "abab") && !strstr(whole.data, "bbb"));
        cr_assert(!scrubber.keeps_length || whole.length == sizeof(text));
    }
    cr_expect_gt(hits, 1000);
}

Test(messages, a_websocket_message_is_scrubbed_across_its_frames)
{
    static const char sent[] = "\x01\x04xcan\x89\x11" VALUE "\x80\x7e\x00\x0e"
                               "ary-can-canary\x81\x00";
    static const char passed[] = "\x01\x01x\x89\x11" PLACEHOLDER "****\x80\x0d" PLACEHOLDER "\x81\x00";
    AUTO(swaps_free) struct swaps swaps = { 0 };
    AUTO(websocket_free) struct websocket websocket = { .scrubber.swaps = &swaps };
    AUTO_BUF struct buf out = { 0 };

    swaps_add(&swaps, VALUE, PLACEHOLDER);
    for (size_t i = 0; i < sizeof(sent) - 1; i++)
        cr_assert(websocket_feed(&websocket, sent + i, 1, &out));
    cr_expect(out.length == sizeof(passed) - 1 && memcmp(out.data, passed, out.length) == 0);
    cr_expect(!websocket_feed(&websocket, "\xc1\x00", 2, &out), "a compressed frame cannot be scrubbed");
}
