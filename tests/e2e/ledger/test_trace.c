/* `pegg-run trace` on the ledgers of real runs. */
#include <pty.h>
#include <signal.h>

#include "common/file.h"
#include "tests/support/listener.h"
#include "tests/support/run.h"

#define TRACE(world, ...) RUN(world, .options = ARGS("trace", ##__VA_ARGS__))
#define CONNECT "python3 -c 'import socket; socket.create_connection((\"127.0.0.1\", @port@))'"

Test(trace, says_what_ran_changed_connected_and_was_denied)
{
    static const char *const parts[] = {
        "\nexit 3 after ",
        "  read      @out@/data\n            out of bounds",
        "allow with --allow-read @out@/data\n",
        "  delete    old\n",
        "allow with --allow-delete old\n",
        "  created   new\n",
        "  edited    old\n",
        "  connect   127.0.0.1:@port@\n",
        "  2 x       cat old  (the first)\n",
    };

    FOR_EACH_WORLD(world) {
        struct pollfd listener = listen_loopback(world, SOCK_STREAM, "@port@");

        world_write(world, "old", "");
        world_write(world, "@out@/data", "");
        RUN(world, .options = ARGS("--log"), .argv = ARGS("true"));
        RUN(world, .options = ARGS("--log"),
            .shell = "cat old; cat @out@/data; echo >new; echo >>old; rm -f old; " CONNECT "; exit 3");

        const struct run *run = TRACE(world);
        expect_clean(run, TRACE(world)->out);
        expect_out_lacks(run, "\033");
        for (size_t i = 0; i < ARRAY_LEN(parts); i++)
            expect_out_has(run, parts[i]);
        cr_expect(listener_take(&listener));
        close(listener.fd);
    }
}

static void use_as_stdout(void *fd)
{
    dup2(*(int *)fd, STDOUT_FILENO);
}

static const char *trace_on_terminal(const struct world *world, const char *variable)
{
    AUTO_CLOSE int master = -1;
    AUTO_CLOSE int slave = -1;
    struct buf screen = { 0 };

    cr_assert_eq(openpty(&master, &slave, NULL, NULL, &(struct winsize){ .ws_row = 24, .ws_col = 80 }), 0);
    expect_status(
        RUN(world, .options = ARGS("trace"), .env = ARGS(variable), .prepare = use_as_stdout, .context = &slave), 0);
    fd_close(&slave);
    cr_assert_eq(fd_read_all(master, 1 << 16, &screen), -EIO);
    return test_keep(buf_take(&screen));
}

Test(trace, fits_a_terminal_and_is_in_colour_unless_told_not_to_be)
{
    struct world *world = world_new(VARIANT_PLAIN);

    RUN(world, .options = ARGS("--log"),
        .shell = "for i in $(seq 40); do touch .env.$i; echo >$(printf %0200d $i); done");
    cr_expect(strstr(trace_on_terminal(world, "NO_COLOR="), "\033[1mChanged\033[0m"));

    AUTO_FREE char *plain = xstrdup(trace_on_terminal(world, "NO_COLOR=1"));
    cr_expect(!strchr(plain, '\033') && count_occurrences(plain, "\n") <= 22, "%s", plain);
    for (char *rest = plain, *line; (line = strsep(&rest, "\r\n"));)
        cr_expect_lt(strlen(line), 80, "%s", line);
}

Test(trace, hostile_names_stay_text)
{
    static const char name[] = "a\033[2J\n\xff\xe2\x80\xae\"b";
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, test_keep(xformat("@out@/%s", name)), "");
    RUN(world, .options = ARGS("--log"), .argv = ARGS("sh", "-c", "touch \"$0\"; cat \"@out@/$0\"", name));

    const struct run *run = TRACE(world);
    expect_out_has(run, "  created   a\\x1b[2J\\n\\xff\\u202e\"b\n");
    expect_that(run, !strpbrk(run->out, "\033\xff\xe2"), "no raw byte of the name");
    run = RUN(world, .native = true, .input = TRACE(world, "--json")->out,
              .argv =
                  ARGS("python3", "-c", "import json, sys; print(ascii(json.load(sys.stdin)['changed'][0]['path']))"));
    expect_clean(run, "'a\\x1b[2J\\n\\\\xff\\u202e\"b'\n");
}

Test(trace, a_killed_run_is_summarised_and_a_lost_line_is_noticed)
{
    struct world *world = world_new(VARIANT_PLAIN);
    struct run *run =
        START(world, .options = ARGS("--log-file", "@out@/log"), .shell = "echo >a; echo >b; echo ready; read line");

    run_await(run, "ready");
    kill(run->pid, SIGKILL);
    run_wait(run);
    run = TRACE(world, "@out@/log");
    expect_status(run, 0);
    expect_out_has(run, "did not finish");
    expect_out_has(run, "  created   b\n");

    run = RUN(world, .options = ARGS("trace", "-"), .input = run_setup(world, "grep -v '\"target\":\"a\"' @out@/log"));
    expect_status(run, 1);
    expect_out_has(run, "1 line missing");
}

Test(trace, says_why_it_has_nothing_to_show)
{
    struct world *world = world_new(VARIANT_PLAIN);

    expect_err_has(TRACE(world), "there is no ledger in @home@/.pegg/logs");
    expect_err_has(TRACE(world, "missing"), "cannot open missing");
    expect_err_has(TRACE(world, "."), "Is a directory");
    expect_status(TRACE(world, "--json", "--suggest"), 125);
}

Test(suggest, makes_a_denied_run_pass)
{
    static const struct {
        const char *options[5], *shell;
    } rows[] = {
        { { "--log" }, "cat @out@/data" },
        { { "--log" }, "cat '@out@/${HOME}'" },
        { { "--log" }, "echo >@out@/new" },
        { { "--log" }, "mkdir @out@/folder && echo >@out@/folder/new" },
        { { "--log" }, "cat ignored" },
        { { "--log" }, "rm 'odd[*]'" },
        { { "--log" }, "rm @out@/data" },
        { { "--log", "--plan", "--allow-command=sh" }, "echo >new" },
        { { "--log", "--policy-mode", "ci" }, "cat plain" },
        { { "--log", "--policy-mode", "ci", "--allow-command=python3" }, CONNECT },
        { { "--log", "--allow-host", "other.example" }, CONNECT },
        { { "--log", "-c", "cat plain | wc -c" }, NULL },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct world *world = world_new(VARIANT_PLAIN);
        const char *const *o = rows[i].options;

        struct pollfd listener = listen_loopback(world, SOCK_STREAM, "@port@");

        world_write(world, ".gitignore", "ignored\n");
        run_setup(world, "touch plain ignored 'odd[*]' @out@/data '@out@/${HOME}'");

        const struct run *run = RUN(world, .options = o, .shell = rows[i].shell);
        expect_denial(run, "");
        expect_that(run, run->status != 0 && !listener_take(&listener), "a failure, and no connection");
        world_write(world, "@root@/suggested.json", TRACE(world, "--suggest")->out);
        expect_clean(RUN(world, .options = ARGS("--config", "@root@/suggested.json", o[0], o[1], o[2], o[3]),
                         .shell = rows[i].shell),
                     NULL);
        close(listener.fd);
    }
}

Test(suggest, leaves_out_secrets_and_critical_denies)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, ".gitignore", ".env\n");
    world_write(world, ".env", "");
    world_write(world, "id_rsa", "");
    world_write(world, "@home@/.aws/credentials", "");
    RUN(world, .options = ARGS("--log"), .argv = ARGS("cat", ".env", "id_rsa", "@home@/.aws/credentials"));

    const struct run *run = TRACE(world, "--suggest");
    expect_out(run, "{}\n");
    expect_err_has(run, "leaves 3 of 3 denials");
}
