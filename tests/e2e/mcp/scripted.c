/* The test plays both sides: its server copies what it receives to stderr, and says what is written to a FIFO. */
#include <fcntl.h>
#include <pty.h>
#include <signal.h>
#include <sys/stat.h>

#include "common/file.h"
#include "mcp/framing.h"
#include "tests/support/canaries.h"
#include "tests/support/run.h"

#define PUPPET "cat <mouth & cat >&2"
#define CALL(id, name)                                                                                                 \
    "{\"jsonrpc\":\"2.0\",\"id\":" id ",\"method\":\"tools/call\",\"params\":{\"name\":\"" name "\",\"arguments\":{}}" \
    "}"
#define RESULT(id, body) "{\"jsonrpc\":\"2.0\",\"id\":" id ",\"result\":{" body "}}"
#define PING "{\"jsonrpc\":\"2.0\",\"id\":\"p\",\"method\":\"ping\"}"
#define SERVE(world, script, ...) START(world, .options = ARGS("mcp", ##__VA_ARGS__, "s", "--", "sh", "-c", script))

TestSuite(scripted, .timeout = 120);

static int mouth = -1;

static struct world *stage(void)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@home@/.pegg/pegg.json",
                "{\"permission\": {\"rules\": {\"mcp__s__gated\": \"ask\", \"mcp__s__free\": \"allow\"}},"
                " \"policy\": {\"rules\": {\"deny\": [{\"toolName\": \"mcp__s__bad\"}]}}}");
    cr_assert_eq(mkfifo(world_path(world, "mouth"), 0666), 0);
    mouth = open(world_path(world, "mouth"), O_RDWR | O_CLOEXEC);
    return world;
}

/* The line must be the next thing that the other side gets, byte for byte. */
static void to_server(struct run *run, const char *text)
{
    AUTO_FREE char *line = xformat("%s\n", text);

    run_send(run, line);
    const char *got = run_await_err(run, "\n");
    while (str_starts(got, "pegg-run: "))
        got = run_await_err(run, "\n");
    cr_expect_str_eq(got, line);
}

static const char *through_to_client(struct run *run, const char *text)
{
    AUTO_FREE char *line = xformat("%s\n", text);

    cr_assert_eq(fd_write_all(mouth, line, strlen(line)), 0);
    return run_await(run, "\n");
}

static void to_client(struct run *run, const char *text)
{
    cr_expect_str_eq(through_to_client(run, text), test_keep(xformat("%s\n", text)));
}

static void expect_has(const char *text, const char *part)
{
    cr_expect(strstr(text, part), "expected %s in %.1000s", part, text);
}

Test(scripted, a_session_of_the_older_style)
{
    struct run *run = SERVE(stage(), PUPPET, "--log-file", "@root@/ledger");

    to_server(run, "{\"jsonrpc\":\"2.0\",\"id\":0,\"method\":\"initialize\",\"params\":{}}");
    to_client(run, RESULT("0", "\"protocolVersion\": \"2025-03-26\""));
    to_server(run, "{ \"jsonrpc\": \"2.0\", \"method\": \"notifications/initialized\" }\r");
    to_server(run, CALL("9223372036854775807", "good"));
    to_server(run, CALL("\"second\"", "good"));
    to_client(run, "{\"jsonrpc\":\"2.0\",\"id\":\"second\",\"method\":\"roots/list\"}");
    to_server(run, RESULT("\"second\"", "\"roots\":[]"));
    to_client(run, "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/progress\",\"params\":{\"progress\":1.0}}");
    to_client(run, RESULT("\"second\"", ""));
    to_client(run, RESULT("9223372036854775807", ""));
    to_server(run, "[" CALL("1", "good") ", " CALL("2", "good") "]");
    to_client(run, "[" RESULT("2", "") "," RESULT("1", "") "]");
    expect_has(run_ask(run, CALL("9223372036854775807", "bad")), "\"id\":9223372036854775807,\"result\":{\"content\"");
    to_server(run, PING);
    to_client(run, RESULT("\"p\"", ""));
    expect_status(run_wait(run), 0);
    expect_out_lacks(run, "\"error\"");

    const char *ledger = world_read(run->world, "@root@/ledger");
    expect_has(ledger, "mcp__s__bad");
    cr_expect_geq(count_occurrences(ledger, "tool_call_finished"), 4);
}

Test(scripted, the_newer_style_with_paged_lists)
{
    struct run *run = SERVE(stage(), PUPPET);

    to_server(run, "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}");
    cr_expect_str_eq(through_to_client(run, RESULT("1", "\"tools\":[{\"name\":\"bad\"}],\"nextCursor\":\"n\"")),
                     RESULT("1", "\"tools\":[],\"nextCursor\":\"n\"") "\n");
    to_server(run, "{\"jsonrpc\":\"2.0\",\"id\":2,\"method\":\"tools/list\",\"params\":{\"cursor\":\"n\"}}");
    to_client(run, RESULT("2", "\"tools\":[{\"name\":\"good\"}, {\"name\":\"gated\"}]"));

    const char *denied = run_ask(run, CALL("3", "bad"));
    expect_has(denied, "\"resultType\":\"complete\"");
    expect_has(denied, "\"text\":\"pegg-run: permission denied for tool \\\"mcp__s__bad\\\"");
    expect_has(run_ask(run, CALL("4", "gated")), "\"isError\":true");
    to_server(run, PING);
}

Test(scripted, no_spelling_carries_a_call_past_the_policy)
{
    static const char *const rows[] = {
        "{\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"good\",\"name\":\"bad\"}}",
        "{\"id\":1,\"method\":\"tools\\u002fcall\",\"params\":{\"name\":\"b\\u0061d\"}}",
        CALL("1", "bad\\u0000"),
        "[" CALL("1", "bad") "]",
    };
    struct run *run = SERVE(stage(), PUPPET);

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        expect_has(run_ask(run, rows[i]), "\"id\":1,");
        to_server(run, PING);
    }
}

Test(scripted, a_call_at_the_gate_holds_up_nothing)
{
    struct world *world = stage();

    world_script(world, "@root@/approver", "#!/bin/sh\ncat >/dev/null; cat @root@/verdict\n");
    cr_assert_eq(mkfifo(world_path(world, "@root@/verdict"), 0666), 0);
    struct run *run = SERVE(world, PUPPET, "--approver", "@root@/approver");

    run_send(run, CALL("1", "gated") "\n" CALL("2", "gated") "\n");
    to_server(run, "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":1}}");
    to_server(run, CALL("3", "good"));
    to_client(run, RESULT("3", ""));
    run_setup(world, "echo allow >@root@/verdict");
    cr_expect_str_eq(run_await_err(run, "\n"), CALL("2", "gated") "\n");
    to_client(run, RESULT("2", ""));
    expect_err_lacks(run_wait(run), CALL("1", "gated"));
}

Test(scripted, a_tool_in_allow_mode_does_not_lift_the_sandbox)
{
    struct world *world = stage();

    world_write(world, "@out@/file", "outside-text\n");
    world_write(world, "file", "inside-text\n");
    struct run *run = SERVE(world, "read _; cat @out@/file file");
    cr_expect_str_eq(run_ask(run, CALL("1", "free")), "inside-text");
    expect_denial(run_wait(run), "out of bounds");
}

Test(scripted, a_message_over_the_limit_fails_alone)
{
    const char *script = "read line; echo \"$line\" >&2; printf '{\"result\":\"'; head -c 67108864 /dev/zero;"
                         "echo '\",\"id\":\"p\"}'; " PUPPET;
    struct run *run = SERVE(stage(), script);

    buf_format(&run->streams[STDIN_FILENO].bytes, "{\"method\":\"m\",\"params\":{\"x\":\"%*s\"},\"id\":7}\n",
               (int)MCP_MESSAGE_LIMIT, "");
    expect_has(run_await(run, "\n"), "\"id\":7,\"error\"");
    expect_out_has(run, "64 MiB");
    to_server(run, PING);
    expect_has(run_await(run, "\n"), "\"id\":\"p\",\"error\"");
    to_client(run, RESULT("8", ""));
}

Test(scripted, a_server_that_does_not_read_is_still_heard_and_is_ended)
{
    struct run *run = SERVE(stage(), "echo $$ >self; exec cat mouth");

    buf_format(&run->streams[STDIN_FILENO].bytes, "{\"method\":\"m\",\"params\":{\"x\":\"%*s\"}}\n", 1 << 20, "");
    to_client(run, "{\"method\":\"one\"}");
    to_client(run, "{\"method\":\"two\"}");
    run_wait(run);
    cr_expect_lt(kill((pid_t)strtol(world_read(run->world, "self"), NULL, 10), 0), 0);
}

Test(scripted, open_requests_fail_when_the_server_goes)
{
    static const struct {
        const char *script, *why;
    } rows[] = {
        { "sleep 100 & read _; exit 3", "status 3" },
        { "read _; kill -9 $$", "signal 9" },
        { "read _; exec sleep 100 >&-", "the server" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct run *run = SERVE(stage(), rows[i].script);
        const char *reply = run_ask(run, CALL("\"x\"", "good"));

        expect_has(reply, "\"id\":\"x\",\"error\"");
        expect_has(reply, rows[i].why);
        run_wait(run);
    }
}

Test(scripted, a_client_that_closes_its_end_still_gets_its_responses)
{
    struct run *run = SERVE(stage(), "cat >/dev/null; echo '" RESULT("1", "") "'");

    run_send(run, CALL("1", "good"));
    expect_clean(run_wait(run), RESULT("1", "") "\n");
}

Test(scripted, only_registered_local_servers_start)
{
    struct world *world = stage();

    world_write(
        world, "@home@/.pegg/pegg.json",
        "{\"mcpServers\": {\"far\": {\"url\": \"https://example.invalid/mcp\"},"
        " \"near\": {\"command\": \"sh\", \"args\": [\"-c\", \"echo $GIVEN-$OTHER\"], \"env\": {\"GIVEN\": \"x\"}}}}");
    expect_out(RUN(world, .options = ARGS("mcp", "near"), .env = ARGS("OTHER=y")), "x-y\n");

    struct run *run = RUN(world, .options = ARGS("mcp", "unknown"));
    expect_status(run, EXIT_DENIED);
    expect_denial(run, "not registered");
    run = RUN(world, .options = ARGS("mcp", "far"));
    expect_status(run, EXIT_CANNOT_START);
    expect_err_has(run, "remote");
}

Test(scripted, each_mode_decides_on_mcp_and_plugin_calls)
{
    static const struct {
        const char *mode;
        bool allowed;
    } rows[] = {
        { "default", true }, { "plan", false },   { "acceptEdits", true },
        { "ci", true },      { "dontAsk", true }, { "bypassPermissions", true },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct world *world = world_new(VARIANT_PLAIN);
        struct run *run = RUN(world, .options = ARGS("mcp", "--policy-mode", rows[i].mode, "s", "--", "cat"),
                              .input = CALL("1", "good") "\n");

        /* This server says back what it gets. */
        expect_out_has(run, rows[i].allowed ? CALL("1", "good") : "mcp_tool is denied in plan mode");
        expect_out_lacks(run, rows[i].allowed ? "isError" : CALL("1", "good"));
        run = RUN(world, .options = ARGS("--policy-mode", rows[i].mode, "--tool", "plugin__p"),
                  .argv = ARGS("echo", "ran"));
        expect_out(run, rows[i].allowed ? "ran\n" : "");
        expect_status(run, rows[i].allowed ? 0 : EXIT_DENIED);
    }
}

#define GATED(arguments) \
    "{\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"gated\",\"arguments\":" arguments "}}"

Test(scripted, the_gate_sees_a_calls_arguments_and_remembers_it_by_them)
{
    static const struct {
        const char *call, *answer;
        const char *question; /* NULL: none is put. */
        const char *denial;   /* NULL: the server gets the call. */
    } rows[] = {
        { GATED("{\"b\":1, \"a\":\"x\"}"), "allow_all", "\"arguments\":{\"a\":\"x\",\"b\":1}", NULL },
        { GATED("{\"a\":\"x\",\"b\":1.0}"), "reject", NULL, NULL },
        { GATED("{\"a\":\"y\"}"), "reject", "\"tool\":\"mcp__s__gated\"", "approver rejected" },
        { GATED("{\"a\":\"y\"}"), "allow", NULL, "previously rejected" },
        { GATED("{\"a\":\"shown\",\"b\":\"\\ud800\"}"), "allow", "\"a\":\"shown\"", NULL },
    };
    struct world *world = stage();

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_FREE char *approver = xformat("cat >@root@/question; echo %s", rows[i].answer);

        world_write(world, "@root@/question", "");
        struct run *run = START(world, .options = ARGS("mcp", "--approver", approver, "s", "--", "cat"));
        expect_has(run_ask(run, rows[i].call), rows[i].denial ? rows[i].denial : rows[i].call);
        run_wait(run);

        const char *question = world_read(world, "@root@/question");
        cr_expect(rows[i].question ? !!strstr(question, rows[i].question) : !question[0], "row %zu: %s", i, question);
    }
}

static void use_as_stderr(void *fd)
{
    dup2(*(int *)fd, STDERR_FILENO);
}

Test(scripted, only_text_reaches_a_terminal_from_the_servers_stderr)
{
    static const char script[] = "test -t 2 && echo terminal; printf 'a\\033[2J\\r\\nlast' >&2";
    AUTO_CLOSE int master = -1;
    AUTO_CLOSE int slave = -1;
    AUTO_BUF struct buf shown = { 0 };

    cr_assert_eq(openpty(&master, &slave, NULL, NULL, NULL), 0);
    expect_out(RUN(stage(), .options = ARGS("mcp", "s", "--", "sh", "-c", script), .prepare = use_as_stderr,
                   .context = &slave),
               "");
    fd_close(&slave);
    fd_read_all(master, 4096, &shown);
    cr_expect_str_eq(buf_str(&shown), "a\\x1b[2J\r\nlast\r\n");
}

Test(scripted, the_ledger_has_a_calls_arguments_redacted_and_bounded)
{
    struct run *run = SERVE(stage(), "cat >/dev/null", "--log-file", "@root@/ledger");

    run_send(run, TEXT("{\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"gated\",\"arguments\":{"
                       "\"text\":\"a\\nghp_hushhushhush0123456789\",\"password\":[\"hush\"],\"long\":\"%0*d\","
                       "\"path\":\"notes.md\"}}}\n",
                       100000, 0));
    run_wait(run);
    const char *ledger = world_read(run->world, "@root@/ledger");
    expect_has(ledger, "\"arguments\":\"{\\\"text\\\":\\\"a\\\\n[redacted]");
    expect_has(ledger, "notes.md");
    cr_expect(!strstr(ledger, "hush") && strlen(ledger) < 10000, "%.10000s", ledger);
}

/* At each call the server reads a file outside. It repeats every line after "done". */
#define READER                                                                                                       \
    "cat <mouth & while read -r line; do case $line in *tools/call*) cat @out@/file; esac >&2; echo \"done $line\" " \
    ">&2; done"
#define INITIALIZE "{\"id\":0,\"method\":\"initialize\",\"params\":{\"capabilities\":{\"elicitation\":{}}}}"

static struct run *serve_reader(const char *first)
{
    struct world *world = stage();

    world_write(world, "@out@/file", "outside-text\n");
    struct run *run = SERVE(world, (READER));
    run_send(run, TEXT("%s\n", first));
    return run;
}

Test(scripted, a_denial_names_its_call_and_joins_its_error)
{
    struct run *run = serve_reader(CALL("1", "good"));

    expect_has(run_await_err(run, "done"), "/file) (during the call to mcp__s__good)\n");
    to_client(run, RESULT("1", "\"content\":[]"));
    run_send(run, CALL("2", "good") "\n");
    run_await_err(run, "done");
    expect_has(through_to_client(run, RESULT("2", "\"isError\":true,\"content\":[ ]")),
               "\"content\":[ {\"type\":\"text\",\"text\":\"pegg-run: permission denied");
    run_send(run, CALL("3", "good") "\n");
    run_await_err(run, "done");
    expect_has(through_to_client(run, "{\"id\":3,\"error\":{\"message\":\"failed\"}}"),
               "\"failed\\npegg-run: permission denied");
    run_send(run, PING "\n");
    run_await_err(run, "done");
    to_client(run, "{\"id\":\"p\",\"error\":{\"message\":\"no call\"}}");
    expect_status(run_wait(run), 0);
}

/* The name of the question in the client's next line. */
static const char *await_question(struct run *run)
{
    const char *line = run_await(run, "\n"), *name = strstr(line, "\"pegg-run-");

    cr_assert(name && strstr(line, "elicitation/create"), "expected a question in %s", line);
    return test_keep(xstrndup(name + 1, strcspn(name + 1, "\"")));
}

#define ACCEPTED "\"action\":\"accept\",\"content\":{\"answer\":\"allow\"}"

Test(scripted, the_server_neither_sees_nor_answers_a_question)
{
    struct run *run = serve_reader(INITIALIZE "\n" CALL("1", "good"));
    const char *name = await_question(run);

    /* Even if it knew the id, its own elicitation and its response would only pass through. */
    to_client(run, TEXT(RESULT("\"%s\"", ACCEPTED), name));
    to_client(run, "{\"id\":\"pegg-run-1\",\"method\":\"elicitation/create\"}");
    run_send(run, RESULT("\"pegg-run-1\"", ACCEPTED) "\n");
    run_send(run, TEXT(RESULT("\"%s\"", "\"action\":\"decline\"") "\n", name));
    run_send(run, TEXT(RESULT("\"%s\"", ACCEPTED) "\n{\"id\":\"%s\",\"id\":1}\n" PING "\n", name, name));
    run_await_err(run, "done " PING);
    expect_err_has(run, "done " RESULT("\"pegg-run-1\"", ACCEPTED));
    expect_err_lacks(run, name);
    expect_err_lacks(run, "outside-text");
    expect_denial(run, "user rejected");
    to_client(run, RESULT("1", ""));
}

Test(scripted, only_a_chosen_approval_lets_a_call_through)
{
    static const char *const others[] = {
        "\"result\":{\"action\":\"accept\"}",
        "\"result\":{\"action\":\"accept\",\"content\":{\"answer\":\"allow the folder\"}}",
        "\"result\":{\"action\":\"cancel\",\"content\":{\"answer\":\"allow\"}}",
        "\"error\":{\"code\":1},\"result\":{" ACCEPTED "}",
        "\"result\":{" ACCEPTED "},\"result\":{" ACCEPTED "}",
    };
    struct run *run = SERVE(stage(), PUPPET);

    to_server(run, INITIALIZE);
    to_client(run, RESULT("0", ""));
    for (size_t i = 0; i < ARRAY_LEN(others); i++) {
        run_send(run, CALL("1", "gated") "\n");
        expect_has(run_ask(run, TEXT("{\"id\":\"%s\",%s}", await_question(run), others[i])), "\"isError\":true");
    }
    run_send(run, CALL("2", "gated") "\n");
    const char *name = await_question(run);
    to_server(run, PING);
    to_client(run, RESULT("\"p\"", ""));
    to_server(run, "{\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":2}}");
    expect_has(run_await(run, "\n"), TEXT("cancelled\",\"params\":{\"requestId\":\"%s\"", name));

    run_send(run, CALL("3", "gated") "\n");
    run_send(run, TEXT(RESULT("\"%s\"", ACCEPTED) "\n", await_question(run)));
    cr_expect_str_eq(run_await_err(run, "\n"), CALL("3", "gated") "\n");
    to_client(run, RESULT("3", ""));

    run_send(run,
             "{\"id\":4,\"method\":\"tools/call\",\"params\":{\"name\":\"gated\",\"arguments\":[\"`\\u202e\"]}}\n");
    expect_has(run_await(run, "\n"), "Arguments: `[\\\"\\\\x60\\\\u202e\\\"]`");
    expect_status(run_wait(run), 0);
    expect_out_has(run, "\"id\":4,\"result\":{\"content\"");
    expect_err_lacks(run, "\"id\":4");
}

#define CALL_OF_2026(id, more)                                                                   \
    "{\"id\":" id ",\"method\":\"tools/call\",\"params\":{\"name\":\"good\"," more "\"_meta\":{" \
    "\"io.modelcontextprotocol/clientCapabilities\":{\"elicitation\":{\"form\":{}}}}}}"
#define REPEAT(id) CALL_OF_2026(id, "\"requestState\":\"%s\",\"inputResponses\":{\"pegg-run\":{" ACCEPTED "}},")

Test(scripted, a_repeated_call_gets_the_first_ones_response)
{
    struct run *run = serve_reader(CALL_OF_2026("1", ""));
    const char *name = await_question(run);

    expect_has(run_ask(run, CALL("1", "good")), "\"id\":1,\"error\"");
    expect_has(through_to_client(run, RESULT("1", "\"early\":true") "\n" PING), "ping");
    run_await_err(run, "done");
    cr_expect_str_eq(run_ask(run, TEXT(REPEAT("2"), name)), RESULT("2", "\"early\":true"));
    expect_has(run_ask(run, TEXT(REPEAT("3"), name)), "\"id\":3,\"error\"");

    run_send(run, CALL_OF_2026("4", "") "\n");
    run_send(run, TEXT(REPEAT("5") "\n", await_question(run)));
    run_await_err(run, "outside-text");
    run_send(run, "{\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":5}}\n");
    run_await_err(run, "\"requestId\":4");
    expect_status(run_wait(run), 0);
    expect_err_lacks(run, "requestState");
}
