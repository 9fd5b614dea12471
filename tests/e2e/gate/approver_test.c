#include <signal.h>

#include "common/json_scan.h"
#include "tests/e2e/gate/asking.h"

static struct world *world_with_a_file(void)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@out@/file", "text");
    return world;
}

Test(approver, only_a_clean_answer_counts)
{
    static const char *const rows[][2] = {
        { "echo allow", NULL },
        { "printf '\\357\\273\\277allow\\r\\n'", NULL },
        { "printf allow >/dev/stdout", NULL },
        { "echo allowed", "did not print" },
        { "echo ALLOW", "did not print" },
        { "echo allow; echo reject", "did not print" },
        { "printf 'allow\\0x'", "did not print" },
        { "true", "did not print" },
        { "yes allow", "did not print" },
        { "echo allow; exit 3", "status 3" },
        { "echo allow; kill -9 $$", "status 137" },
        { "no-such-approver", "status 127" },
    };
    struct world *world = world_with_a_file();

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct run *run = RUN(world, .options = ARGS("--non-interactive", "--approver", rows[i][0]),
                              .argv = ARGS("cat", "@out@/file"));

        expect_out(run, rows[i][1] ? "" : "text");
        if (rows[i][1])
            expect_denial(run, rows[i][1]);
    }
    cr_expect_not(world_exists(world, PERMISSIONS));
}

Test(approver, the_question_is_json_whatever_the_name)
{
    static const char *const fields[][2] = {
        { "tool", "run" },
        { "kind", "read_file" },
        { "action", "read" },
        { "target", "@out@/\"$(x)\n\033" },
        { "workspace", "@ws@" },
        { "why", "out of bounds" },
        { "agent_reason", "because" },
    };
    struct world *world = world_new(VARIANT_PLAIN);
    struct json question;

    world_write(world, fields[3][1], "text");
    expect_clean(
        RUN(world, .options = ARGS(ANSWERING("allow"), "--reason", "because"), .argv = ARGS("cat", fields[3][1])),
        "text");
    const char *text = take_questions(world);
    cr_assert_eq(json_validate(text, strlen(text), JSON_STRICT, &question, NULL), 0, "%s", text);
    for (size_t i = 0; i < ARRAY_LEN(fields); i++)
        cr_expect(json_string_is(json_member(question, fields[i][0]), world_expand(world, fields[i][1])), "%s: %s",
                  fields[i][0], text);
    cr_expect(strstr(text, "/cat\"") && strstr(text, "\"version\":1"), "%s", text);
}

Test(approver, nothing_that_the_sandbox_can_write_is_run)
{
    static const char script[] = "#!/bin/sh\necho >@root@/escaped; echo allow\n";
    struct world *world = world_with_a_file();

    world_script(world, "bin/approve", script);
    world_script(world, "a b", script);
    world_script(world, "@out@/granted/approve", script);
    world_script(world, "@home@/safe/approve", "#!/bin/sh\necho allow\n");
    world_symlink(world, "@home@/bin/approve", "@ws@/bin/approve");
    world_symlink(world, "movable", "@home@/safe");
    world_symlink(world, "@home@/by-way-of", "@ws@/movable");

    for (const char *const *approver =
             ARGS("bin/approve", "@ws@/bin/approve", "sh '@ws@/a b'", "sh 'a b'", "approve", "~/bin/approve",
                  "@out@/granted/approve", "@ws@/movable/approve", "~/by-way-of/approve");
         *approver; approver++) {
        struct run *run =
            RUN(world, .options = ARGS("--allow-write", "@out@/granted", "--approver", *approver),
                .env = ARGS("PATH=bin::@ws@/bin:@home@/bin:/usr/bin:/bin"), .argv = ARGS("cat", "@out@/file"));

        expect_denial(run, "the approver");
        expect_file(run, "@root@/escaped", NULL);
    }
    expect_clean(RUN(world, .options = ARGS("--approver", "true && approve --root @ws@"),
                     .env = ARGS("PATH=@ws@/bin:@home@/safe:/usr/bin:/bin"), .argv = ARGS("cat", "@out@/file")),
                 "text");
    cr_expect_not(world_exists(world, "@root@/escaped"));
}

Test(approver, its_interpreter_searches_nowhere_that_the_sandbox_can_write)
{
    const struct run *run = RUN(world_with_a_file(), .argv = ARGS("cat", "@out@/file"),
                                .options = ARGS("--approver", "echo $PYTHONPATH ${NODE_PATH-unset} >&2; echo allow"),
                                .env = ARGS("PYTHONPATH=@ws@/src:/usr/lib:.", "NODE_PATH=@ws@"));

    expect_err(run, "/usr/lib unset\n");
    expect_out(run, "text");
}

Test(approver, it_gets_the_users_umask_and_signals)
{
    static const char line[] = "{ umask; grep SigBlk /proc/self/status; } >&2; echo allow";
    struct world *world = world_with_a_file();
    struct run *run = RUN(world, .options = ARGS("--approver", line), .argv = ARGS("cat", "@out@/file"));

    expect_err(run, RUN(world, .native = true, .shell = line)->err);
}

/* The approver's child holds stderr, so run_wait() returns only once that is gone too. */
Test(approver, it_ends_with_the_run)
{
    static const int signals[] = { SIGTERM, SIGINT, SIGKILL };
    static const char line[] = "sleep 600 & echo asked >&2; wait; echo allow";
    struct world *world = world_with_a_file();

    for (size_t i = 0; i < ARRAY_LEN(signals) * 2; i++) {
        struct run *run = START(
            world, .options = ARGS("--tool", i % 2 ? "bash" : "run", "--approver", line, "-c", "exec cat @out@/file"));

        run_await_err(run, "asked");
        kill(run->pid, signals[i / 2]);
        expect_out(run_wait(run), "");
    }
    expect_status(
        RUN(world, .options = ARGS("--timeout", "0.3", "--approver", line), .argv = ARGS("cat", "@out@/file")), 124);
    expect_status(RUN(world, .options = ARGS("--timeout", "0.3", "--approver", line, "-c", "echo hi")), 124);
}

Test(approver, every_verdict_is_in_the_ledger)
{
    const struct {
        const char *const *options;
        const char *by, *reason;
    } rows[] = {
        { ARGS("--non-interactive", "--quiet"), "nobody", "no interactive prompt available" },
        { ARGS(ANSWERING("allow")), "approver", "approver allowed the tool call" },
        { ARGS(ANSWERING("what")), "approver", "did not print" },
        { ARGS(ANSWERING("reject")), "approver", "approver rejected the tool call" },
        { ARGS(ANSWERING("allow")), "remembered", "previously rejected" },
    };
    struct world *world = world_with_a_file();

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        const char *file = test_keep(xformat("@root@/ledger-%zu", i));

        RUN(world, .options = ARGS(rows[i].options[0], rows[i].options[1], "--log-file", file),
            .argv = ARGS("cat", "@out@/file"));
        const char *ledger = world_read(world, file), *line = strstr(ledger, "gate_finished");
        cr_assert_eq(count_occurrences(ledger, "gate_finished"), 1, "%s", ledger);
        cr_expect(strstr(line, test_keep(xformat("\"by\":\"%s\"", rows[i].by))) && strstr(line, rows[i].reason), "%s",
                  line);
    }
}
