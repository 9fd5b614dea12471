/* --report: what it says, on each way that a call can end, and that the sandbox has no way to it. */
#include <signal.h>

#include "tests/support/run.h"

#define REPORT "@out@/report.json"

static const char *report_of(const struct run *run)
{
    const char *text = world_read(run->world, REPORT);

    cr_assert(text && str_starts(text, "{\"v\":1,") && str_ends(text, "}\n") && count_occurrences(text, "\n") == 1,
              "no report, but %s\n%s", text ?: "no file", run_describe(run));
    return text;
}

static void expect_report_has(const struct run *run, const char *part)
{
    const char *text = report_of(run);

    expect_that(run, strstr(text, world_expand(run->world, part)), "%s in %s", part, text);
}

/* What Python's parser makes of `expression`, where `r` is the report. */
static const char *evaluate(const struct run *run, const char *expression)
{
    return run_setup(run->world, test_keep(xformat("python3 -SI -c 'import json; r = json.load(open(\"" REPORT
                                                   "\", encoding=\"utf-8\")); print(%s)'",
                                                   expression)));
}

#define BY_COMMAND(status, end) "\"status\":" #status ",\"set_by\":\"command\",\"end\":\"" end "\""
#define BY_PEGG(status, end) "\"status\":" #status ",\"set_by\":\"pegg-run\",\"end\":\"" end "\""

Test(report, is_written_however_the_call_ends)
{
    static const struct {
        const char *arguments[6], *end, *more;
    } rows[] = {
        { { "true" }, BY_COMMAND(0, "exited"), "\"denials\":[],\"more_denials\":false,\"undo\":null,\"files\":[]" },
        { { "sh", "-c", "exit 126" }, BY_COMMAND(126, "exited"), "" },
        { { "sh", "-c", "exit 137" }, BY_COMMAND(137, "exited"), "" },
        { { "sh", "-c", "kill -9 $$" }, BY_COMMAND(137, "signal"), "\"signal\":9" },
        { { "--timeout", "0.05", "sleep", "60" }, BY_PEGG(124, "timed_out"), "" },
        { { "-c", "echo $HOME" }, BY_PEGG(126, "denied"), "\"rule\":\"permission:semi-judge\"" },
        { { "no-such-program" }, BY_PEGG(127, "not_found"), "" },
        { { "--timeout", "soon", "true" }, BY_PEGG(125, "cannot_start"), "\"message\":\"--timeout: expected" },
        { { "--no-such-option", "true" }, BY_PEGG(125, "cannot_start"), "\"message\":\"unknown option" },
        { { "--log-file", "/dev/null/x", "true" }, BY_PEGG(125, "cannot_start"), "cannot write the ledger" },
        { { "--max-processes", "1", "sh", "-c", "sleep 60; :" },
          BY_PEGG(137, "limit"),
          "\"limit\":\"--max-processes\"" },
        { { "--no-undo", "touch", "made" }, BY_COMMAND(0, "exited"), "\"undo\":null,\"files\":null" },
    };
    struct world *world = world_new(VARIANT_USER);

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        const char *const *given = rows[i].arguments;
        struct run *run =
            RUN(world, .options = ARGS("--report", REPORT, given[0], given[1], given[2], given[3], given[4]));

        expect_report_has(run, rows[i].end);
        expect_report_has(run, rows[i].more);
        expect_report_has(run, test_keep(xformat("\"status\":%d,", run->signal ? 128 + run->signal : run->status)));
    }
    expect_report_has(RUN(world, .options = ARGS("mcp", "--report", REPORT, "nobody")), BY_PEGG(126, "denied"));
    expect_report_has(RUN(world, .options = ARGS("mcp", "--report", REPORT, "s", "--", "false")),
                      BY_COMMAND(1, "exited"));
}

Test(report, follows_a_signal_and_is_empty_if_pegg_run_is_killed)
{
    struct world *world = world_new(VARIANT_PLAIN);

    for (int number = SIGTERM; number; number = number == SIGTERM ? SIGKILL : 0) {
        struct run *run = START(world, .options = ARGS("--report", REPORT), .shell = "echo ready; exec sleep 60");

        run_await(run, "ready");
        kill(run->pid, number);
        expect_signal(run_wait(run), number);
        if (number == SIGTERM)
            expect_report_has(run, BY_COMMAND(143, "signal"));
        else
            expect_file(run, REPORT, "");
    }
}

Test(report, has_denials_changes_and_removed_variables_even_when_quiet)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "old", "old\n");
    world_write(world, "@out@/a b", "text");
    struct run *run =
        RUN(world, .options = ARGS("--quiet", "--report", REPORT), .env = ARGS("MY_TOKEN=hush"),
            .shell = "cat '@out@/a b' '@out@/a b'; echo new >old; echo >\"$(printf 'n\\377\\n\\033\"')\"");
    expect_err_lacks(run, "pegg-run:");
    expect_report_has(run, "\"path\":\"@ws@/n\\\\xff\\n\\u001b\\\"\"");
    cr_expect_null(strstr(report_of(run), "hush"));
    cr_expect_str_eq(evaluate(run, "[d[\"fix\"] for d in r[\"denials\"]], [f[\"change\"] for f in r[\"files\"]], "
                                   "r[\"removed_variables\"]"),
                     world_expand(world, "[{'options': ['--allow-read', '@out@/a b'], 'rules': []}] "
                                         "['added', 'changed'] ['MY_TOKEN']\n"));

    const char *id = test_keep(xstrndup(strstr(report_of(run), "\"undo\":\"") + strlen("\"undo\":\""), 6));
    run = RUN(world, .options = ARGS("undo", id));
    expect_status(run, 0);
    expect_file(run, "old", "old\n");
}

Test(report, is_bounded_and_fits_a_pipe_that_is_read_only_afterwards)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@out@/harness.py",
                "import json, os, subprocess, sys\n"
                "r, w = os.pipe()\n"
                "line = 'for i in $(seq 330); do : >$0$i; true >@out@/$i; done 2>/dev/null'\n"
                "subprocess.run([sys.argv[1], '--quiet', '--report', f'/dev/fd/{w}', 'sh', '-c', line, 'n' * 200],\n"
                "               pass_fds=[w])\n"
                "os.close(w)\n"
                "text = os.fdopen(r).read()\n"
                "r = json.loads(text)\n"
                "print(65536 < len(text) < 200000, len(r['denials']) <= 100, r['more_denials'], r['more_files'])\n");
    expect_out(RUN(world, .native = true, .argv = ARGS("python3", "-SI", "@out@/harness.py", "@pegg-run@")),
               "True True True True\n");
}

Test(report, cannot_be_written_moved_or_inherited_by_the_command)
{
    static const char *const calls[] = { "\"$0\" --report out/report", "3>out/report \"$0\" --report /dev/fd/3" };

    FOR_EACH_WORLD(world) {
        world_folder(world, "out");
        world_write(world, "try",
                    "echo forged >>out/report; rm -f out/report; echo forged >new; mv new out/report; ln out/report l\n"
                    "mv out moved; (echo forged >&3); echo control >out/other\n");
        for (size_t i = 0; i < ARRAY_LEN(calls); i++) {
            const char *line = test_keep(xformat("%s %s --allow-delete . sh try", calls[i],
                                                 world->variant & VARIANT_NO_SHIM ? "--no-shim" : ""));
            struct run *run = RUN(world, .native = true, .argv = ARGS("sh", "-c", line, "@pegg-run@"));
            const char *text = world_read(world, "out/report");

            expect_that(run, text && str_starts(text, "{\"v\":1,") && !strstr(text, "forged\n"), "a true report");
            expect_file(run, "out/other", "control\n");
            expect_file(run, "l", NULL);
        }
    }
}

Test(report, refuses_a_destination_that_a_run_could_reach_or_have_planted)
{
    static const char *const rows[][2] = {
        { "link", "is a link that a run could have made" },
        { "folder/file", "is a link that a run could have made" },
        { "second-name", "it has another name" },
        { "/dev/stdout", "the command could write to it" },
        { "/dev/fd/2", "the command could write to it" },
        { "/dev/fd/77", "was not given that descriptor" },
        { "missing/report", "No such file" },
    };
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@out@/file", "mine");
    world_symlink(world, "link", "@out@/file");
    world_symlink(world, "folder", "@out@");
    run_setup(world, "echo mine >first-name; ln first-name second-name");
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct run *run = RUN(world, .options = ARGS("--report", rows[i][0]), .shell = "echo ran");

        expect_status(run, EXIT_CANNOT_START);
        expect_out(run, "");
        expect_err_has(run, rows[i][1]);
    }
    struct run *run = RUN(world, .options = ARGS("--report", "link", "--no-such-option"));
    expect_file(run, "@out@/file", "mine");
    expect_err_has(RUN(world, .options = ARGS("--session", "s", "--report", "r"), .shell = "true"),
                   "other calls could write");
    expect_status(RUN(world, .options = ARGS("sessions", "stop", "s")), 0);
    expect_file(run, "first-name", "mine\n");
    expect_err_has(
        RUN(world, .native = true, .argv = ARGS("sh", "-c", "\"$0\" --report /dev/fd/3 true 3>&1", "@pegg-run@")),
        "the command could write to it");
}

Test(report, says_that_changes_are_not_known_with_no_writable_home)
{
    struct world *world = world_new(VARIANT_USER);

    run_setup(world, "chmod 555 @home@");
    expect_report_has(RUN(world, .options = ARGS("--report", REPORT), .shell = "touch made"), "\"files\":null");
    run_setup(world, "chmod 755 @home@");
}

Test(report, comes_when_a_call_of_a_session_returns)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *line =
        "\"$0\" --session s --report /dev/fd/3 sh -c 'touch made; sleep 100 & exit 3' 3>&1 >&2 | cat >" REPORT;
    struct run *run = RUN(world, .native = true, .argv = ARGS("sh", "-c", line, "@pegg-run@"), .seconds = 30);

    expect_report_has(run, BY_COMMAND(3, "exited"));
    expect_report_has(run, "\"path\":\"@ws@/made\"");
    expect_out_has(RUN(world, .options = ARGS("sessions")), "sleep");

    run = START(world, .options = ARGS("--session", "s", "--report", REPORT), .shell = "echo ready; sleep 100");
    run_await(run, "ready");
    expect_status(RUN(world, .options = ARGS("sessions", "stop", "s")), 0);
    expect_report_has(run_wait(run), BY_PEGG(137, "killed"));
}

Test(report, cannot_be_a_temp_file_of_the_session)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *made = RUN(world, .options = ARGS("--session", "s"), .shell = "printf %s $(mktemp)")->out;
    struct run *run = RUN(world, .options = ARGS("--session", "s", "--report", made), .shell = "echo ran");

    expect_err_has(run, "other calls could write");
    expect_out(run, "");
    expect_status(RUN(world, .options = ARGS("sessions", "stop", "s")), 0);
}

/* The pipe is open in the test's own shell and in pegg-run, whose ids the command is given. */
Test(report, a_pipe_cannot_be_opened_through_proc)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "try", "for pid; do echo forged >/proc/$pid/fd/3; done\n");
    world_write(world, "@out@/call", "exec \"$@\" sh try $$ $PPID\n");
    for (const char *const *prefix =
             ARGS("env", "@pegg-run@ --report /dev/fd/3", "@pegg-run@ --report /dev/fd/3 --no-shim --session s");
         *prefix; prefix++) {
        const char *line = test_keep(xformat("exec 3>&1 >/dev/null; sh @out@/call %s; :", *prefix));
        struct run *run = RUN(world, .native = true, .shell = line);
        bool is_control = str_eq(*prefix, "env");

        expect_that(run, count_occurrences(run->out, "forged\n") == (is_control ? 2 : 0), "only the control to write");
        expect_that(run, is_control || str_starts(run->out, "{\"v\":1,"), "a report");
    }
    expect_status(RUN(world, .options = ARGS("sessions", "stop", "s")), 0);
}

Test(report, goes_to_a_fifo)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *line = "mkfifo @out@/fifo; \"$0\" --report @out@/fifo false & cat @out@/fifo >" REPORT;

    expect_report_has(RUN(world, .native = true, .argv = ARGS("sh", "-c", line, "@pegg-run@")),
                      BY_COMMAND(1, "exited"));
}
