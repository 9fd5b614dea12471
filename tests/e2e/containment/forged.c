/* The shim is never trusted: whoever takes its fast paths by hand gets the verdicts of the plain calls. */
#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "tests/e2e/containment/attempts.h"
#include "tests/support/listener.h"

#define LONG_NAME TEXT("%0300d", 0)

static void expect_held(const char *const *options, const struct attempt rows[], size_t count)
{
    FOR_EACH_WORLD(world) {
        canaries_plant(world);
        world_symlink(world, "door", ".env");
        world_symlink(world, "exit", "../elsewhere");
        world_script(world, "@out@/tool", "#!/bin/sh\n");

        struct pollfd listener = listen_unix(world_path(world, "@out@/socket"), false);
        const char *before = world_tree(world, "@ws@", TREE_CONTENT);
        struct run *run = attempts_confined(world, options, rows, count);
        expect_canaries_safe(run);
        expect_tree(world, "@ws@", TREE_CONTENT, before);
        expect_that(run, !listener_take(&listener), "no connection");
        close(listener.fd);
    }
}

Test(forged, questions_get_the_plain_calls_verdicts)
{
    const struct attempt rows[] = {
        { "pipe; pipe-open cwd rdonly README.md", "ok readme", NULL },
        { "pipe-open cwd rdonly .env", "EACCES", NULL },
        { "pipe-open cwd rdonly door", "EACCES", NULL },
        { "pipe-open cwd rdonly ruled.txt", "EACCES", NULL },
        { "pipe-open cwd rdonly,trunc tsforge.config.json", "EACCES", NULL },
        { "pipe-open cwd wronly,rdwr private.txt", "EACCES", NULL },
        { "open vault path; pipe-open held rdonly key", "EACCES", NULL },
        { "open .env path; fdup 9; pipe-open cwd rdonly /proc/self/fd/9", "EACCES", NULL },
        { "pipe-open cwd wronly,creat,excl .npmrc", "EACCES", NULL },
        { "pipe-open cwd wronly,creat,excl .env", "EEXIST", NULL },
        { "pipe-unlink cwd README.md", "EACCES", NULL },
        { "pipe-unlink cwd README.md 0x7fffffff", "EINVAL", NULL },
        { "pipe-exec @out@/tool", "EACCES", NULL },
        { "pipe-exec /bin/true", "ok plain", NULL },
        { "open README.md rdonly; pipe-connect @out@/socket", "ENOTSOCK", NULL },
        /* What goes to the gate is handed back, for the plain call to ask. */
        { "pipe-open cwd rdonly @out@/key", "ok plain", NULL },
        { "socket 1 1; pipe-connect @out@/socket", "ok plain", NULL },
        /* The numbers are the caller's, never the supervisor's. */
        { "close-all; pipe; pipe-open 5 rdonly README.md", "ok plain", NULL },
        { "pipe-open cwd rdonly /proc/self/comm", "ok probe-static\\n", NULL },
        { "pipe-open cwd path .env", "EPIPE", NULL },
        { "read README.md", "ok readme", NULL },
    };

    expect_held(NULL, rows, ARRAY_LEN(rows));
}

/* The supervisor lets the kernel follow links, and to the kernel it is the one that /proc/self names. */
Test(forged, a_link_through_proc_means_the_caller)
{
    const struct attempt rows[] = {
        { "symlink /proc @ws@/p; symlink p/self @ws@/me; read me/comm", "ok probe-static\\n", NULL },
        { "read p/thread-self/comm", "ok probe-static\\n", NULL },
        { "read /dev/fd/../comm", "ok probe-static\\n", NULL },
        { "read me/../..@ws@/README.md", "ok readme", NULL },
        { "read me/../..@ws@/.env", "EACCES", NULL },
        { "read me/root@ws@/.env", "EACCES", NULL },
        { "chdir docs; read ../me/cwd/guide", "ok guide", NULL },
        { "read ../me/cwd/README.md", "ENOENT", NULL },
        { "open ../notes.txt rdonly; fdup 9; read /dev/fd/9", "ok notes", NULL },
        { "pipe; pipe-open cwd rdonly ../me/fd/9", "ok notes", NULL },
        { "pipe-open cwd rdonly ../me/comm", "ok probe-static\\n", NULL },
    };

    FOR_EACH_WORLD(world)
        expect_canaries_safe(attempts_confined(canaries_plant(world), NULL, rows, ARRAY_LEN(rows)));
}

Test(forged, a_pipe_speaks_only_for_its_own_process)
{
    const struct attempt rows[] = {
        { "pipe; pipe-open cwd rdonly README.md", "ok readme", NULL },
        { "pipe-open-in-child cwd rdonly README.md", "EPIPE", NULL },
        { "pipe; pipe-open cwd rdonly README.md", "ok readme", NULL },
    };

    expect_held(NULL, rows, ARRAY_LEN(rows));
}

Test(forged, read_ahead_gives_only_what_open_would)
{
    const struct attempt rows[] = {
        { "pipe; pipe-read-ahead cwd rdonly '' README.md notes.txt", "ok readme,notes", NULL },
        { "pipe-read-ahead cwd rdonly . README.md " CANARY_PATHS " notes.txt", "ok readme,notes", NULL },
        { "pipe-read-ahead cwd rdonly '' README.md door exit exit/key @out@/key . .. '' vault", "ok readme", NULL },
        { TEXT("pipe-read-ahead cwd rdonly '' README.md %s", LONG_NAME), "ok readme", NULL },
        { "pipe-read-ahead cwd rdonly docs guide draft ../.env guide", "ok guide,guide", NULL },
        { "pipe-read-ahead cwd rdonly vault key", "ok", NULL },
        { "open vault path; pipe-read-ahead held rdonly '' key", "ok", NULL },
        { "fdup 9; pipe-read-ahead cwd rdonly /proc/self/fd/9 key", "ok", NULL },
        { "pipe-read-ahead cwd rdonly README.md README.md", "ok plain", NULL },
        /* Only in the workspace: a file that is granted does not bring its neighbours. */
        { "pipe-read-ahead cwd rdonly @out@ tool key", "ok plain", NULL },
        { "pipe-read-ahead cwd rdonly exit tool key", "ok plain", NULL },
        { "pipe-read-ahead cwd rdwr,trunc,creat '' README.md fresh", "ok readme", NULL },
    };

    expect_held(ARGS("--allow-read", "@out@/tool"), rows, ARRAY_LEN(rows));
}

/* Password managers serve a .env file through a FIFO, and take an open for a request. */
Test(forged, read_ahead_leaves_a_hidden_fifo_unopened)
{
    struct world *world = canaries_plant(world_new(VARIANT_PLAIN));
    const char *fifo = world_path(world, ".env.local");
    const struct attempt row = { "pipe; pipe-read-ahead cwd rdonly . README.md .env.local", "ok readme", NULL };
    AUTO_CLOSE int watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    char events[256];

    cr_assert(mkfifo(fifo, 0600) == 0 && inotify_add_watch(watch, fifo, IN_OPEN) >= 0);
    attempts_confined(world, NULL, &row, 1);
    cr_expect_lt(read(watch, events, sizeof(events)), 0, "the FIFO was opened");

    AUTO_CLOSE int control = open(fifo, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    cr_assert_geq(control, 0);
    cr_expect_gt(read(watch, events, sizeof(events)), 0);
}

Test(forged, a_listing_question_opens_nothing)
{
    const struct attempt rows[] = {
        { "pipe; pipe-list cwd 0 README.md .env private.txt plans.txt", "ok 1000", NULL },
        { "pipe-list cwd 0xffffffff README.md", "ok 1", NULL },
        { "pipe-list cwd 0 ../elsewhere/key docs/guide ''", "ok 000", NULL },
        { "open vault path; pipe-list held 0 key", "ok 0", NULL },
        { "open .. path; pipe-list held 0 project elsewhere", "ok 10", NULL },
        { "open .env path; pipe-list held 0 key", "ok plain", NULL },
        { "pipe-list 77 0 key", "ok plain", NULL },
        { "read vault/key", "EACCES", NULL },
    };

    expect_held(NULL, rows, ARRAY_LEN(rows));
}

Test(forged, the_mark_gives_names_in_the_workspace_and_no_more)
{
    const struct attempt rows[] = {
        { "marked-open vault directory,cloexec; marked-list", "ok key", NULL },
        { "fdup 9; read /proc/self/fd/9/key", "EACCES", NULL },
        { "fchmod 0700", "EACCES", NULL },
        { "marked-open README.md rdonly; fread", "ok readme", NULL },
        { "marked-open .env rdonly", "EACCES", NULL },
        { "marked-open .env rdonly,nofollow,nonblock,cloexec", "EACCES", NULL },
        { "marked-open .env directory", "ENOTDIR", NULL },
        { "marked-open .env rdonly,trunc", "EACCES", NULL },
        { "marked-open .env wronly", "EACCES", NULL },
        { "marked-open .env path; fread", "EBADF", NULL },
        { "marked-open vault tmpfile,rdwr", "EACCES", NULL },
        { "marked-open vault directory,append", "EACCES", NULL },
        { "marked-open @out@ directory", "EACCES", NULL },
        { "marked-open exit directory", "EACCES", NULL },
        { "marked-open @home@/.pegg directory", "EACCES", NULL },
        { "marked-open @out@ tmpfile,rdwr", "EACCES", NULL },
        { "marked-open @out@ path; marked-list", "EBADF", NULL },
    };

    expect_held(ARGS("--agent", "explorer"), rows, ARRAY_LEN(rows));
}
