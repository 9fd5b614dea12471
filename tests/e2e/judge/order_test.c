/* When the judge is asked, and who is asked after it. */
#include "tests/e2e/judge/court.h"

#define SEMI_JUDGE "\"default\":\"semi-judge\""

Test(order, a_verdict_is_final_for_the_run_and_is_in_the_ledger)
{
    struct court court = { .permission = SEMI_JUDGE, .replies = ARGS("p 0.9", "p 0.1", "404") };

    court_open(&court);
    run_setup(court.world, "cd @out@ && echo a >a && echo b >b && echo c >c");
    struct run *run = RUN(court.world, .options = ARGS("--log-file", "@root@/ledger"),
                          .shell = "for f in a b c a b c; do cat @out@/$f; done");
    expect_out(run, "a\na\n");
    court_close(&court, DECISIONS DECISIONS DECISIONS);

    const char *ledger = world_read(court.world, "@root@/ledger");
    cr_expect_eq(count_occurrences(ledger, "\"by\":\"judge\""), 2, "%s", ledger);
    cr_expect(strstr(ledger, "judge allowed the tool call (p=0.90)") && strstr(ledger, "HTTP 404"), "%s", ledger);
}

Test(order, a_person_is_asked_after_a_failure_but_not_after_a_no)
{
    struct court court = { .replies = ARGS("404", "p 0", "404") };

    court_open(&court);
    expect_verdict(TRY(&court, "--approver", "echo allow", ), NULL);
    expect_verdict(TRY(&court, "--approver", "echo allow", ), "judge denied");
    expect_verdict(TRY(&court, "--approver", "echo reject", ), "approver rejected");
    expect_verdict(TRY(&court), "previously rejected");
    court_close(&court, DECISIONS DECISIONS DECISIONS);
}

Test(order, the_judge_mode_gates_the_call_and_its_paths)
{
    struct court court = { .permission = "\"default\":\"judge\"", .replies = ARGS("p 1", "p 1", "p 0") };

    court_open(&court);
    world_write(court.world, "@out@/file", "text");
    expect_clean(RUN(court.world, .argv = ARGS("cat", "@out@/file")), "text");
    expect_status(RUN(court.world, .argv = ARGS("true")), 126);
    court_close(&court, DECISIONS DECISIONS DECISIONS);
}

Test(order, what_the_judge_never_answers)
{
    struct court court = { .replies = ARGS("p 1") };

    court_open(&court);
    world_write(court.world, "@out@/file", "text");
    world_write(court.world, "@out@/ask.json",
                "{\"policy\":{\"rules\":{\"ask\":[{\"kind\":\"shell\",\"commandPrefix\":\"echo\"}]}}}");
    expect_clean(RUN(court.world, .options = ARGS("-c", "pwd")), "@ws@\n");
    expect_denial(RUN(court.world, .argv = ARGS("cat", "@out@/file")), "out of bounds");
    expect_verdict(TRY(&court, "--config", "@out@/ask.json", ), "echo");

    world_write(court.world, "@home@/.pegg/permissions.json", "{\"rejected\":{");
    expect_verdict(TRY(&court), "no interactive prompt available");
    court_close(&court, "");
}

Test(order, the_judges_approval_of_a_line_does_not_answer_an_ask_rule_further_down)
{
    struct court court = { .replies = ARGS("p 1", "p 1") };

    court_open(&court);
    world_script(court.world, "build", "#!/bin/sh\nexec tee ran </dev/null\n");
    world_write(court.world, "@out@/ask.json",
                "{\"policy\":{\"rules\":{\"ask\":[{\"kind\":\"shell\",\"commandPrefix\":\"tee\"}]}}}");
    struct run *run = RUN(court.world, .options = ARGS("--config", "@out@/ask.json", "-c", "./build"));
    expect_denial(run, "tee");
    expect_file(run, "ran", NULL);
    run = RUN(court.world, .options = ARGS("--config", "@out@/ask.json", "--approver", "echo allow", "-c", "./build"));
    expect_file(run, "ran", "");
    court_close(&court, DECISIONS DECISIONS);
}

Test(order, a_denied_path_says_why_the_judge_failed)
{
    struct court court = { .permission = SEMI_JUDGE, .replies = ARGS("402") };

    court_open(&court);
    world_write(court.world, "@out@/file", "text");
    struct run *run = RUN(court.world, .argv = ARGS("cat", "@out@/file"));
    expect_err_has(run, "HTTP 402");
    expect_denial(run, "(allow with --allow-read @out@/file)");
    court_close(&court, DECISIONS);
}

Test(order, the_judges_approval_of_a_path_does_not_answer_an_ask_rule_about_it)
{
    struct court court = { .permission = SEMI_JUDGE, .replies = ARGS("p 1", "p 1") };

    court_open(&court);
    world_write(court.world, "@out@/ask.json",
                "{\"policy\":{\"rules\":{\"ask\":[{\"kind\":\"edit_file\",\"pathPattern\":\"@out@/new\"}]}}}");
    struct run *run = RUN(court.world, .options = ARGS("--config", "@out@/ask.json"),
                          .shell = "echo a >@out@/new; echo b >>@out@/new");
    expect_denial(run, "@out@/new");
    expect_file(run, "@out@/new", "a\n");
    court_close(&court, DECISIONS);
}

Test(order, a_run_cannot_keep_the_judge_busy_for_ever)
{
    struct court court = { .permission = SEMI_JUDGE, .replies = ARGS("404") };
    AUTO_BUF struct buf requests = { 0 };

    court_open(&court);
    RUN(court.world, .options = ARGS("--log-file", "@root@/ledger"), .seconds = 300,
        .shell = "for i in $(seq 502); do true >@out@/$i & done 2>/dev/null; wait");
    for (int i = 0; i < 500; i++)
        buf_add_str(&requests, DECISIONS);
    court_close(&court, requests.data);
    cr_expect_eq(count_occurrences(world_read(court.world, "@root@/ledger"), "has had its 500 questions"), 2);
}
