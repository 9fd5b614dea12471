#include "tests/support/run.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "common/text.h"
#include "tests/sanitize/sanitize.h"
#include "tests/support/outer.h"

enum {
    DEFAULT_SECONDS = 60,
    READ_SIZE = 65536,
    CANNOT_EXEC = 99
};

static void add_words(struct strlist *list, const struct world *world, const char *const *words)
{
    for (; words && *words; words++)
        strlist_add(list, world_expand(world, *words));
}

static struct strlist full_argv(const struct world *world, const struct command *command)
{
    const char *const *argv = command->shell ? ARGS("sh", "-c", command->shell) : command->argv;
    const char *const *options = command->options;
    struct strlist words = { 0 };

    if (!command->native) {
        /* Of the subcommands, only mcp runs anything. */
        bool subcommand = !argv && options && options[0] && options[0][0] != '-';

        strlist_add(&words, world->pegg_run);
        if (subcommand)
            strlist_add(&words, *options++);
        if ((world->variant & VARIANT_NO_SHIM) && (!subcommand || str_eq(words.items[1], "mcp")))
            strlist_add(&words, "--no-shim");
        add_words(&words, world, options);
        if (argv)
            strlist_add(&words, "--");
    }
    add_words(&words, world, argv);
    cr_assert_gt(words.count, 0, "a native command needs an argv");
    return words;
}

static const char *show_line(const struct world *world, const struct strlist *argv)
{
    struct buf line = { 0 };

    buf_format(&line, "[uid %u%s%s]", world->uid, world->variant & VARIANT_OUTER_FILTER ? ", outer filter" : "",
               world->variant & VARIANT_ABI_2 ? ", ABI 2" : "");
    for (size_t i = 0; i < argv->count; i++) {
        buf_add_char(&line, ' ');
        text_add_shell_word(&line, argv->items[i]);
    }
    return test_keep(buf_take(&line));
}

static void child_check(bool ok, const char *step)
{
    if (ok)
        return;
    dprintf(STDERR_FILENO, "test harness: %s: %s\n", step, strerror(errno));
    _exit(CANNOT_EXEC);
}

static void child_set_environment(const struct world *world, const char *const *additions)
{
    AUTO_STRLIST struct strlist entries = { 0 };

    add_words(&entries, world, ARGS("HOME=@home@", "LANG=C.UTF-8", "PATH=/usr/local/bin:/usr/bin:/bin"));
    if (world->variant & VARIANT_ABI_2)
        strlist_add(&entries, "PEGG_LANDLOCK_ABI=2");
    add_words(&entries, world, additions);
    clearenv();
    /* glibc's putenv() removes a name that comes without a value. */
    for (size_t i = 0; i < entries.count; i++)
        child_check(putenv(xstrdup(entries.items[i])) == 0, "putenv");
}

static void child_reset_signals(void)
{
    sigset_t none;

    for (int number = 1; number < NSIG; number++)
        (void)signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static _Noreturn void child_exec(const struct world *world, const struct command *command, char **argv,
                                 const int stdio[3])
{
    bool other_user = world->uid != geteuid();

    for (int fd = 0; fd < 3; fd++) {
        child_check(dup2(stdio[fd], fd) == fd, "dup2");
        /* /dev/stdout opens the pipe anew, which takes its owner. */
        child_check(!other_user || fchown(fd, world->uid, world->uid) == 0, "fchown");
    }
    child_check(close_range(3, ~0U, CLOSE_RANGE_CLOEXEC) == 0, "close_range");
    child_check(setsid() > 0, "setsid");
    child_reset_signals();
    child_set_environment(world, command->env);
    child_check(chdir(world_path(world, command->folder ? command->folder : "@ws@")) == 0, "chdir");
    if (command->prepare)
        command->prepare(command->context);
    if (world->variant & VARIANT_OUTER_FILTER)
        child_check(outer_like_docker() == 0, "outer filter");
    if (other_user)
        child_check(setgroups(0, NULL) == 0 && setgid(world->uid) == 0 && setuid(world->uid) == 0, "setuid");
    /* A test that stops early leaves nothing running. A change of user clears this, so it comes last. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvp(argv[0], argv);
    child_check(false, argv[0]);
    abort();
}

static int64_t patience(void)
{
    const char *factor = getenv("PEGG_TEST_PATIENCE");

    return factor ? strtoll(factor, NULL, 10) : 1;
}

struct run *run_start(const struct world *world, const struct command *command)
{
    struct run *run = (struct run *)test_keep(xcalloc(1, sizeof(*run)));
    AUTO_STRLIST struct strlist argv = full_argv(world, command);
    int stdio[3];

    *run = (struct run){ .world = world, .line = show_line(world, &argv), .status = -1, .out = "", .err = "" };
    for (int fd = 0; fd < 3; fd++) {
        int ends[2];

        cr_assert_eq(pipe2(ends, O_CLOEXEC), 0);
        stdio[fd] = ends[fd != STDIN_FILENO];
        run->streams[fd].fd = ends[fd == STDIN_FILENO];
        cr_assert_eq(fcntl(run->streams[fd].fd, F_SETFL, O_NONBLOCK), 0);
    }
    (void)signal(SIGPIPE, SIG_IGN);
    world_hand_over(world);
    run->pid = fork();
    if (run->pid == 0)
        child_exec(world, command, argv.items, stdio);
    cr_assert_gt(run->pid, 0, "cannot fork");
    for (int fd = 0; fd < 3; fd++)
        close(stdio[fd]);
    run->pidfd = (int)syscall(SYS_pidfd_open, run->pid, 0);
    cr_assert_geq(run->pidfd, 0, "cannot watch the child");
    run->deadline = monotonic_ms() + 1000 * patience() * (command->seconds ? command->seconds : DEFAULT_SECONDS);
    run->input_ends = command->input != NULL;
    if (command->input)
        run_send(run, command->input);
    return run;
}

static void send_input(struct run *run)
{
    struct run_stream *input = &run->streams[STDIN_FILENO];

    if (input->fd >= 0 && input->done < input->bytes.length) {
        ssize_t sent = write(input->fd, input->bytes.data + input->done, input->bytes.length - input->done);

        if (sent >= 0)
            input->done += (size_t)sent;
        else if (errno == EPIPE)
            fd_close(&input->fd);
    }
    if (run->input_ends && input->done == input->bytes.length)
        fd_close(&input->fd);
}

void run_send(struct run *run, const char *text)
{
    buf_add_str(&run->streams[STDIN_FILENO].bytes, world_expand(run->world, text));
    send_input(run);
}

static const char *receive(struct run_stream *stream, short events)
{
    if (events) {
        ssize_t length = read(stream->fd, buf_reserve(&stream->bytes, READ_SIZE), READ_SIZE);

        buf_set_length(&stream->bytes, stream->bytes.length + (length > 0 ? (size_t)length : 0));
        if (length == 0)
            fd_close(&stream->fd);
    }
    return buf_str(&stream->bytes);
}

static void reap(struct run *run)
{
    int status;

    cr_assert_eq(waitpid(run->pid, &status, 0), run->pid);
    run->status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    run->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    fd_close(&run->pidfd);
}

/* Waits for the next thing to happen. `awaited` says what for, should the deadline pass first. */
static void pump(struct run *run, const char *awaited)
{
    const struct run_stream *input = &run->streams[STDIN_FILENO];
    struct pollfd fds[] = {
        { input->done < input->bytes.length ? input->fd : -1, POLLOUT, 0 },
        { run->streams[STDOUT_FILENO].fd, POLLIN, 0 },
        { run->streams[STDERR_FILENO].fd, POLLIN, 0 },
        { run->pidfd, POLLIN, 0 },
    };
    int64_t left = run->deadline - monotonic_ms();

    if (left <= 0 || poll(fds, ARRAY_LEN(fds), (int)left) == 0) {
        /* Once the child is reaped, its number may be another's. */
        if (run->pidfd >= 0)
            kill(-run->pid, SIGKILL);
        cr_assert_fail("the deadline passed while waiting for %s\n%s", awaited, run_describe(run));
    }
    send_input(run);
    run->out = receive(&run->streams[STDOUT_FILENO], fds[STDOUT_FILENO].revents);
    run->err = receive(&run->streams[STDERR_FILENO], fds[STDERR_FILENO].revents);
    if (fds[3].revents)
        reap(run);
}

static char *await_on(struct run *run, struct run_stream *stream, const char *text)
{
    const char *wanted = world_expand(run->world, text);

    for (;;) {
        const char *fresh = buf_str(&stream->bytes) + stream->done;
        const char *found = strstr(fresh, wanted);

        if (found) {
            size_t length = (size_t)(found - fresh) + strlen(wanted);

            stream->done += length;
            return xstrndup(fresh, length);
        }
        if (stream->fd < 0)
            cr_assert_fail("the output ended without \"%s\"\n%s", wanted, run_describe(run_wait(run)));
        pump(run, wanted);
    }
}

const char *run_await(struct run *run, const char *text)
{
    return test_keep(await_on(run, &run->streams[STDOUT_FILENO], text));
}

const char *run_await_err(struct run *run, const char *text)
{
    return test_keep(await_on(run, &run->streams[STDERR_FILENO], text));
}

const char *run_ask(struct run *run, const char *line)
{
    run_send(run, test_keep(xformat("%s\n", line)));

    char *answer = await_on(run, &run->streams[STDOUT_FILENO], "\n");
    answer[strlen(answer) - 1] = '\0';
    return test_keep(answer);
}

struct run *run_wait(struct run *run)
{
    run->input_ends = true;
    send_input(run);
    while (run->pidfd >= 0)
        pump(run, "the command to end");
    while (run->streams[STDOUT_FILENO].fd >= 0 || run->streams[STDERR_FILENO].fd >= 0)
        pump(run, "a process that outlived the command to close its output");
    fd_close(&run->streams[STDIN_FILENO].fd);
    cr_assert(run->status != SANITIZER_STATUS && !is_sanitizer_report(run->out) && !is_sanitizer_report(run->err),
              "a sanitizer has a report\n%s", run_describe(run));
    return run;
}

const char *run_setup(const struct world *world, const char *line)
{
    struct run *run = RUN(world, .native = true, .shell = line);

    cr_assert_eq(run->status, 0, "the test's set-up failed\n%s", run_describe(run));
    return run->out;
}
