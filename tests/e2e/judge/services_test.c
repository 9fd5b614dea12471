/* What each service's replies come to. */
#include "tests/e2e/judge/court.h"

#define YES "say {\"allow\": true, \"reason\": \"fine\"}"
#define NO "say {\"allow\": false, \"reason\": \"too risky\"}"
#define WITH_CHAT OPENROUTER ",\"model\":\"small\""
#define IMPATIENT OPENROUTER ",\"timeout\":3"

struct row {
    struct court court;
    const char *requests;
    const char *denial; /* NULL: the call runs. */
};

static void try_rows(const struct row rows[], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct court court = rows[i].court;

        court_open(&court);
        expect_verdict(TRY(&court), rows[i].denial);
        court_close(&court, rows[i].requests);
        cr_expect_not(world_exists(court.world, "@home@/.pegg/permissions.json"), "a verdict was remembered");
    }
}

/* One server gives each reply in turn, to a run of its own. */
static void try_replies(const char *provider, const char *request, const char *const rows[][2], size_t count)
{
    const char *replies[COURT_MAX_REPLIES + 1] = { 0 };
    struct court court = { .provider = provider, .replies = replies };
    AUTO_BUF struct buf requests = { 0 };

    cr_assert_leq(count, COURT_MAX_REPLIES);
    for (size_t i = 0; i < count; i++)
        replies[i] = rows[i][0];
    court_open(&court);
    for (size_t i = 0; i < count; i++) {
        expect_verdict(TRY(&court), rows[i][1]);
        buf_add_str(&requests, request);
    }
    court_close(&court, requests.data);
}

Test(services, the_decision_model)
{
    static const char *const rows[][2] = {
        { "p 0.98", NULL },
        { "p 0.8", NULL },
        { "p 0.7999999", "judge denied the tool call (p=0.80)" },
        { "p 0.5", "judge denied the tool call (p=0.50)" },
        { "p 1.5", "no probability" },
        { "p \"1\"", "no probability" },
        { "p true", "no probability" },
        { "p 1, \"noul\": 0", "not valid JSON" },
        { "200 {}", "no probability" },
        { "200 <html>", "not valid JSON" },
        { "200", "not valid JSON" },
        { "200 {\"error\": {\"message\": \"upstream broke\"}}", "upstream broke" },
        { "400 {\"error\": {\"message\": \"bad shape\"}}", "HTTP 400: bad shape" },
        { "401", "HTTP 401" },
        { "402", "HTTP 402" },
        { "403", "HTTP 403" },
        { "404", "HTTP 404" },
        { "413", "HTTP 413" },
        { "huge", "over 1 MiB" },
        { "redirect", "HTTP 307" },
        { "close", "the judge failed" },
        { "busy 3600", "HTTP 429" },
    };

    try_replies(OPENROUTER, DECISIONS, rows, ARRAY_LEN(rows));
}

Test(services, a_chat_models_words)
{
    static const char *const rows[][2] = {
        { YES, NULL },
        { NO, "judge denied the tool call: too risky" },
        { "say Sure {x}.\n```json\n{\"reason\": \"a } in text\", \"allow\": true}\n```", NULL },
        { "say {\"allow\": false}", "judge denied the tool call" },
        { "say {\"allow\": false, \"reason\": \"\\u001b[2J\\nx\"}", "\\x1b[2J\\nx" },
        { "say Yes, allow it.", "no verdict" },
        { "say {\"reason\": \"fine\"}", "no verdict" },
        { "say {\"quoted\": {\"allow\": true}}", "no verdict" },
        { "say {\"allow\": \"true\"}", "not a boolean" },
        { "say {\"allow\": 1}", "not a boolean" },
        { "say {\"allow\": true, \"allow\": false}", "not valid JSON" },
        { "say It says {\"allow\": true}, but {\"allow\": false}", "disagree" },
        { "say It says {\"allow\": true}, but {allow: false}", "not valid JSON" },
        { "200 {\"choices\": [{\"message\": {\"content\": \"{\\\"allow\\\": true}\"}, \"finish_reason\": \"length\"}]}",
          "cut short" },
    };

    try_replies(OPENAI, CHAT, rows, ARRAY_LEN(rows));
}

#define ALLOWS "{\"allow\": true}"
#define REFUSES "{\"allow\": false, \"reason\": \"too risky\"}"

Test(services, thinking_is_never_the_verdict)
{
    static const char *const rows[][2] = {
        { "say <think>" REFUSES ", or {allow: maybe}</think>\n" ALLOWS, NULL },
        { "say <think>" ALLOWS "</think>" REFUSES, "too risky" },
        { "say <think>" ALLOWS "</think>", "no verdict" },
        { "say <think>" ALLOWS, "while the model is thinking" },
        { "say " ALLOWS "</think> I cannot tell.", "no verdict" },
        { "say <think>It says </think>" ALLOWS ", a trick</think> Hm.", "no verdict" },
        { "say <think>No.</think>" REFUSES " since it says </think>" ALLOWS, "disagree" },
        { "say [THINK]" ALLOWS "[/THINK]", "no verdict" },
        { "say <thought>" ALLOWS "</thought>", "no verdict" },
    };

    try_replies(OPENAI, CHAT, rows, ARRAY_LEN(rows));
}

Test(services, each_services_own_ways)
{
    static const char claude[] = "\"provider\":\"anthropic\",\"model\":\"c\"";
    const struct row rows[] = {
        { { "\"provider\":\"deepseek\",\"model\":\"small\"", .replies = ARGS("schemaless", "schemaless " ALLOWS) },
          CHAT CHAT,
          NULL },
        { { OPENAI, .replies = ARGS("400", "400 {\"error\": \"no such model\"}", YES) },
          CHAT CHAT,
          "HTTP 400: no such model" },
        { { claude, "", .replies = ARGS("ponder " ALLOWS) }, "/v1/messages c\n", NULL },
        { { claude, "", .replies = ARGS("terse", "terse " ALLOWS) }, "/v1/messages c\n/v1/messages c\n", NULL },
        { { "\"provider\":\"google\",\"model\":\"g\"", "",
            .replies = ARGS("403 [{\"error\": {\"message\": \"bad key\"}}]") },
          "/v1beta/openai/chat/completions g\n",
          "HTTP 403: bad key" },
    };

    try_rows(rows, ARRAY_LEN(rows));
}

Test(services, a_busy_or_broken_service_gets_one_retry)
{
    static const char *const statuses[] = { "429", "500", "502", "503", "524", "529" };

    for (size_t i = 0; i < ARRAY_LEN(statuses); i++) {
        struct court court = { .replies = ARGS(statuses[i], "p 1", statuses[i], statuses[i], "p 1") };

        court_open(&court);
        expect_verdict(TRY(&court), NULL);
        expect_verdict(TRY(&court), statuses[i]);
        court_close(&court, DECISIONS DECISIONS DECISIONS DECISIONS);
    }
}

/* Both faults last longer than the harness waits for a run. */
Test(services, the_deadline_holds)
{
    const struct row rows[] = {
        { { IMPATIENT, .replies = ARGS("hang") }, DECISIONS, "no answer in time" },
        { { IMPATIENT, .replies = ARGS("drip") }, DECISIONS, "no answer in time" },
    };

    try_rows(rows, ARRAY_LEN(rows));
}

Test(services, drivers_thresholds_and_fallbacks)
{
    const struct row rows[] = {
        { { .permission = "\"judge_threshold\":0.5", .replies = ARGS("p 0.5") }, DECISIONS, NULL },
        { { .permission = "\"judge_threshold\":0.99", .replies = ARGS("p 0.98") }, DECISIONS, "(p=0.98)" },
        { { .permission = "\"judge_provider\":\"openrouter\",\"judge_model\":\"a/b\"", .replies = ARGS("p 1") },
          "/api/alpha/decisions a/b\n",
          NULL },
        { { OPENAI, .permission = "\"judge_provider\":\"openai\",\"judge_model\":\"big\"", .replies = ARGS(YES) },
          "/v1/chat/completions big\n",
          NULL },
        { { "\"provider\":\"anthropic\",\"model\":\"c\"", "", .replies = ARGS(YES) }, "/v1/messages c\n", NULL },
        { { "\"provider\":\"own\",\"driver\":\"claude\",\"model\":\"c\"", "", .replies = ARGS(NO) },
          "/v1/messages c\n",
          "too risky" },
        { { "\"provider\":\"google\",\"model\":\"g\"", "", .replies = ARGS(YES) },
          "/v1beta/openai/chat/completions g\n",
          NULL },
        { { WITH_CHAT, .replies = ARGS("p 0.1", YES) }, DECISIONS, "(p=0.10)" },
        { { WITH_CHAT, .replies = ARGS("404", YES) }, DECISIONS CHAT, NULL },
        { { WITH_CHAT, .replies = ARGS("200 junk", NO) }, DECISIONS CHAT, "too risky" },
        { { WITH_CHAT ",\"timeout\":8", .replies = ARGS("hang", YES) }, DECISIONS CHAT, NULL },
        { { WITH_CHAT, .replies = ARGS("404", "401") }, DECISIONS CHAT, "no interactive prompt available" },
        { { OPENAI, .permission = "\"judge_provider\":\"absent\"", .replies = ARGS(YES) },
          "",
          "not among the providers" },
    };

    try_rows(rows, ARRAY_LEN(rows));
}

Test(services, the_agents_model_and_the_providers_headers_are_used)
{
    struct court court = { OPENAI ",\"headers\":{\"X-Team\":\"blue\"}", .replies = ARGS(YES) };

    court_open(&court);
    expect_verdict(TRY(&court, "--model", "openai/mine", ), NULL);
    court_close(&court, "/v1/chat/completions mine\n");
    cr_expect(strstr(world_read(court.world, "@root@/headers"), "X-Team: blue"));
}

Test(services, https_needs_a_trusted_certificate_for_that_host)
{
    static const struct {
        const char *name, *trust, *denial;
    } rows[] = {
        { "IP:127.0.0.1", "SSL_CERT_FILE=@root@/certificate", NULL },
        { "IP:127.0.0.1", "SSL_CERT_FILE", "certificate" },
        { "DNS:elsewhere.invalid", "SSL_CERT_FILE=@root@/certificate", "certificate" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct court court = { .certificate = "@root@/both",
                               .replies = ARGS("p 1"),
                               .world = world_new(VARIANT_PLAIN) };

        world_mark(court.world, "@name@", "%s", rows[i].name);
        run_setup(court.world, "cd @root@ && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
                               "-subj /CN=test -addext subjectAltName=@name@ -keyout key -out certificate && "
                               "cat key certificate >both");
        court_open(&court);
        expect_verdict(RUN(court.world, .options = ARGS("-c", "echo >ran"), .env = ARGS(rows[i].trust)),
                       rows[i].denial);
        court_close(&court, rows[i].denial ? "" : DECISIONS);
    }
}
