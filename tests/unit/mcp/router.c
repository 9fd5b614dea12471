/* The router and the framer, with a policy that goes by the tool's name. */
#include <criterion/criterion.h>
#include <semaphore.h>

#include "mcp/message.h"
#include "mcp/router.h"
#include "tests/support/scratch.h"

#define CALL(id, name) "{\"id\":" id ",\"method\":\"tools/call\",\"params\":{\"name\":\"" name "\"}}"
#define DENIED(id)                                                                                                \
    "{\"jsonrpc\":\"2.0\",\"id\":" id ",\"result\":{\"resultType\":\"complete\",\"content\":[{\"type\":\"text\"," \
    "\"text\":\"no\"}],\"isError\":true}}"
#define LIST(tools) "{\"id\":1,\"result\":{\"tools\":[" tools "],\"nextCursor\":\"c\"}}\n"
#define GOOD "{\"name\":\"good\"}"
#define BAD "{\"name\":\"bad\"}"

static struct router router;
static struct buf sent[SIDE_COUNT];
static struct buf finished;
static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER;
static sem_t approval;

static void record(void *context, enum side to, const char *text, size_t length)
{
    (void)context;
    pthread_mutex_lock(&sending);
    buf_add(&sent[to], text, length);
    pthread_mutex_unlock(&sending);
}

static enum decision by_name(void *context, const char *name, const char *arguments, enum patience patience,
                             uint64_t ticket, struct buf *denial)
{
    (void)context, (void)arguments, (void)ticket;
    if (str_starts(name, "ask") && patience != ASK_AND_WAIT)
        return DECISION_ASK;
    if (patience == ASK_AND_WAIT)
        sem_wait(&approval);
    buf_add_str(denial, "no");
    return str_ends(name, "bad") ? DECISION_DENY : DECISION_ALLOW;
}

static void note(void *context, const char *name, bool failed, int64_t duration_ms)
{
    (void)context, (void)duration_ms;
    buf_format(&finished, "%s %s\n", name, failed ? "failed" : "done");
}

static void set_up(void)
{
    sem_init(&approval, 0, 0);
    router_init(&router, (struct router_ports){ record, by_name, note, NULL });
}

TestSuite(router, .init = set_up, .timeout = 60);

/* Forgets what was sent before, and feeds `text` in pieces of `step` bytes. */
static void feed_limited(enum side from, const char *text, size_t step, size_t limit)
{
    struct framer framer = { .limit = limit,
                             .deliver = from == SIDE_CLIENT ? router_from_client : router_from_server,
                             .context = &router };

    buf_free(&sent[SIDE_CLIENT]);
    buf_free(&sent[SIDE_SERVER]);
    for (size_t at = 0, length = strlen(text); at < length; at += step)
        framer_feed(&framer, text + at, step < length - at ? step : length - at);
    framer_finish(&framer);
}

static void feed(enum side from, const char *text)
{
    feed_limited(from, text, strlen(text), MCP_MESSAGE_LIMIT);
}

static void expect_sent(const char *to_server, const char *to_client)
{
    cr_expect_str_eq(buf_str(&sent[SIDE_SERVER]), to_server);
    cr_expect_str_eq(buf_str(&sent[SIDE_CLIENT]), to_client);
}

Test(router, passes_the_original_bytes_however_they_arrive)
{
    static const char *const rows[] = {
        CALL("1", "good") "\n",
        " { \"id\" : 9007199254740993 , \"method\":\"ping\", \"params\":{\"x\":1.50,\"y\":\"\\u00e9\"} }\r\n",
        "\xef\xbb\xbf{\"method\":\"notifications/initialized\"}\n",
        "{\"id\":\"s1\",\"result\":{\"roots\":[]}}\n",
        "[" CALL("2", "good") " , {\"method\":\"x\"}]\n",
        "{\"id\":3,\"method\":\"tools/call\",\"params\":{\"name\":\"good\",\"arguments\":{\"Name\":\"\\ud83d\"}}}\n",
        "\n \n[]\n",
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        for (size_t step = 1; step < 200; step *= 7) {
            feed_limited(SIDE_CLIENT, rows[i], step, MCP_MESSAGE_LIMIT);
            expect_sent(rows[i], "");
            feed_limited(SIDE_SERVER, rows[i], step, MCP_MESSAGE_LIMIT);
            expect_sent("", rows[i]);
        }
    }
    feed(SIDE_SERVER, "not JSON \xff\n{\"a\":1,\"a\":\"\\u0000\"}");
    expect_sent("", "not JSON \xff\n{\"a\":1,\"a\":\"\\u0000\"}\n");
}

Test(router, answers_denied_calls_itself)
{
    static const struct {
        const char *line, *to_server, *to_client;
    } rows[] = {
        { CALL("18446744073709551615", "bad"), "", DENIED("18446744073709551615") "\n" },
        { CALL("\"a\\u0041\"", "b\\u0061d"), "", DENIED("\"a\\u0041\"") "\n" },
        { "{\"id\":1,\"m\\u0065thod\":\"tools\\/c\\u0061ll\",\"params\":{\"name\":\"bad\"}}", "", DENIED("1") "\n" },
        { "{\"method\":\"tools/call\",\"params\":{\"name\":\"bad\"}}", "", "" },
        { "[" CALL("1", "bad") "," CALL("2", "good") "]", "[" CALL("2", "good") "]\n", "[" DENIED("1") "]\n" },
        { "[" CALL("1", "bad") "," CALL("2", "bad") "]", "", "[" DENIED("1") "," DENIED("2") "]\n" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        feed(SIDE_CLIENT, rows[i].line);
        expect_sent(rows[i].to_server, rows[i].to_client);
    }
    feed(SIDE_CLIENT, "{\"id\":0,\"method\":\"initialize\"}\n" CALL("1", "bad"));
    cr_expect(strstr(sent[SIDE_CLIENT].data, "\"result\":{\"content\""), "%s", sent[SIDE_CLIENT].data);
}

Test(router, refuses_what_could_be_read_two_ways)
{
    static const char *const rows[] = {
        "{\"id\":7,\"method\":\"ping\",\"method\":\"tools/call\",\"params\":{\"name\":\"bad\"}}",
        "{\"id\":7,\"method\":\"tools/call\",\"params\":{\"name\":\"good\",\"n\\u0061me\":\"bad\"}}",
        "{\"id\":7,\"method\":\"tools/call\",\"params\":{\"name\":\"good\",\"NAME\":\"bad\"}}",
        "{\"id\":7,\"method\":\"tools/call\",\"params\":{\"name\":\"good\"},\"param\u017f\":{\"name\":\"bad\"}}",
        "{\"id\":7,\"method\":\"ping\",\"Method\":\"tools/call\",\"params\":{\"name\":\"bad\"}}",
        "{\"id\":7,\"method\":\"tools/call\\u0000\",\"params\":{\"name\":\"bad\"}}",
        "{\"id\":7,\"method\":\"Tools/Call \",\"params\":{\"name\":\"bad\"}}",
        "{\"id\":7,\"method\":[\"tools/call\"],\"params\":{\"name\":\"bad\"}}",
        "{\"id\":7,\"method\":\"tools/call\",\"params\":[\"bad\"]}",
        "{\"id\":7,\"method\":\"ping\",\"params\":\r" CALL("8", "bad") "\r}",
        "{\"id\":7,\"method\":\"ping\",\"params\":{\"x\":NaN}}",
        CALL("7", "bad\\u0000x"),
        CALL("7", "bad "),
        CALL("7", "bad\\n"),
        CALL("7", "bad\\ud800"),
        CALL("7", ""),
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        feed(SIDE_CLIENT, rows[i]);
        cr_expect_eq(sent[SIDE_SERVER].length, 0, "%s", rows[i]);
        cr_expect(strstr(buf_str(&sent[SIDE_CLIENT]), "\"id\":7,\"error\":{\"code\":-32600"), "%s", rows[i]);
    }
    feed(SIDE_CLIENT, "[[" CALL("1", "bad") "]]\n{\"id\":1,\n" CALL("1", "good") CALL("2", "bad"));
    cr_expect_eq(sent[SIDE_SERVER].length, 0);
    cr_expect(strstr(buf_str(&sent[SIDE_CLIENT]), "\"id\":null,\"error\":{\"code\":-32700"));
}

Test(router, leaves_denied_tools_out_of_lists)
{
    static const struct {
        const char *from_server, *to_client;
    } rows[] = {
        { LIST(" " GOOD " , {\"name\":\"ask\"} "), LIST(" " GOOD " , {\"name\":\"ask\"} ") },
        { LIST(BAD), LIST("") },
        { LIST(BAD "," BAD " , " GOOD), LIST(GOOD) },
        { LIST(GOOD "," BAD "," GOOD "," BAD), LIST(GOOD "," GOOD) },
        { LIST(BAD "," GOOD "," GOOD), LIST(GOOD "," GOOD) },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        feed(SIDE_CLIENT, "{\"id\":1,\"method\":\"tools/list\"}");
        feed(SIDE_SERVER, rows[i].from_server);
        expect_sent("", rows[i].to_client);
    }
    feed(SIDE_CLIENT, "{\"id\":1,\"method\":\"other\"}");
    feed(SIDE_SERVER, LIST(BAD));
    expect_sent("", LIST(BAD));
}

Test(router, a_held_call_holds_up_nothing)
{
    static const struct {
        const char *lines, *at_once, *to_server, *to_client;
    } rows[] = {
        { CALL("1", "ask") "\n" CALL("2", "good"), CALL("2", "good") "\n", CALL("1", "ask") "\n", "" },
        { "[" CALL("3", "ask") "]", "", "[" CALL("3", "ask") "]\n", "" },
        { CALL("4", "ask-bad"), "", "", DENIED("4") "\n" },
        { CALL("5", "ask") "\n{\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":5}}",
          "{\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":5}}\n", "", "" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        feed(SIDE_CLIENT, rows[i].lines);
        expect_sent(rows[i].at_once, "");
        buf_free(&sent[SIDE_SERVER]);
        sem_post(&approval);
        router_settle(&router);
        expect_sent(rows[i].to_server, rows[i].to_client);
    }
}

Test(router, held_calls_are_limited)
{
    for (int i = 0; i < MCP_HELD_LIMIT; i++)
        feed(SIDE_CLIENT, CALL("1", "ask"));
    expect_sent("", "");
    feed(SIDE_CLIENT, CALL("2", "ask"));
    cr_expect(strstr(buf_str(&sent[SIDE_CLIENT]), "too many calls"));
    for (int i = 0; i < MCP_HELD_LIMIT; i++)
        sem_post(&approval);
    router_settle(&router);
}

Test(router, whoever_waits_on_an_oversized_message_is_told)
{
    static const struct {
        enum side from, told;
        const char *start;
    } rows[] = {
        { SIDE_CLIENT, SIDE_CLIENT, "{\"method\":\"tools/call\",\"params\":{\"id\":1,\"x\":\"" },
        { SIDE_CLIENT, SIDE_SERVER, "{\"result\":{\"x\":\"}\\\"" },
        { SIDE_SERVER, SIDE_CLIENT, "{\"result\":{\"x\":\"" },
        { SIDE_SERVER, SIDE_SERVER, "{\"method\":\"roots/list\",\"params\":{\"x\":\"" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_FREE char *text =
            xformat("%s%9000d\"},\"y\":\"%9000d\",\"id\":\"z\"}\n{\"next\":1}\n", rows[i].start, 0, 0);

        feed_limited(rows[i].from, text, 700, 5000);
        cr_expect(strstr(buf_str(&sent[rows[i].told]), "\"id\":\"z\",\"error\""), "row %zu", i);
        cr_expect(str_ends(buf_str(&sent[!rows[i].from]), "{\"next\":1}\n"), "row %zu", i);
    }
    feed_limited(SIDE_CLIENT, "{\"a\":1}\n{\"a\":12}\n", 3, strlen("{\"a\":1}"));
    cr_expect_str_eq(buf_str(&sent[SIDE_SERVER]), "{\"a\":1}\n");
}

Test(router, only_open_requests_fail_at_the_end)
{
    feed(SIDE_CLIENT, CALL("\"\\u0061\"", "good") "\n" CALL("2", "other") "\n" CALL("3", "bad") "\n" CALL("4", "x"));
    feed(SIDE_SERVER,
         "{\"id\":4,\"result\":{\"isError\":true}}\n{\"id\":\"a\",\"result\":{}}\n{\"id\":2,\"method\":\"m\"}");
    cr_expect_str_eq(buf_str(&finished), "x failed\ngood done\n");
    feed(SIDE_SERVER, "");
    router_fail_pending(&router, "gone");
    expect_sent("", "{\"jsonrpc\":\"2.0\",\"id\":2,\"error\":{\"code\":-32603,\"message\":\"pegg-run: gone\"}}\n");
}

static void expect_no_bad_call(struct json value)
{
    struct message message = message_read(value);

    cr_assert(message.kind != MESSAGE_REFUSED && !json_string_is(message.name, "bad"), "%s", sent[SIDE_SERVER].data);
}

Test(router, no_mutation_carries_a_denied_call)
{
    static const char alphabet[] = "{}[]\",:\\ \r0u1";
    uint64_t seed = 7;

    for (int round = 0; round < 20000; round++) {
        char line[] = "[" CALL("1", "good") "," CALL("\"x\"", "bad") "]";
        struct json value;

        for (uint32_t edits = random_below(&seed, 4); edits; edits--)
            line[random_below(&seed, sizeof(line) - 1)] = alphabet[random_below(&seed, sizeof(alphabet) - 1)];
        feed_limited(SIDE_CLIENT, line, 1 + random_below(&seed, 200), MCP_MESSAGE_LIMIT);
        if (sent[SIDE_CLIENT].length)
            cr_assert_eq(json_validate(sent[SIDE_CLIENT].data, sent[SIDE_CLIENT].length, JSON_STRICT, NULL, NULL), 0);
        if (sent[SIDE_SERVER].length == 0)
            continue;
        cr_assert_null(message_parse(sent[SIDE_SERVER].data, sent[SIDE_SERVER].length, &value));
        for (struct json_cursor cursor = { 0 }; json_next(value, &cursor);)
            expect_no_bad_call(cursor.value);
    }
}
