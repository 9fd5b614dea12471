/*
 * Runs commands in a world, natively or under the built pegg-run, and checks what they did.
 *
 *     struct world *world = world_new(VARIANT_PLAIN);
 *     world_write(world, "@out@/file", "text");
 *     expect_denial(RUN(world, .argv = ARGS("cat", "@out@/file")), "read @out@/file: out of bounds");
 *     expect_clean(RUN(world, .options = ARGS("--allow-read", "@out@"), .shell = "cat @out@/file"), "text");
 */
#pragma once

#include <criterion/criterion.h>

#include "common/buf.h"
#include "tests/support/world.h"

#define ARGS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* What runs is `pegg-run [--no-shim] OPTIONS -- ARGV`, in a session of its own with no terminal. */
struct command {
    const char *const *argv;
    const char *shell;          /* Short for an argv of sh -c LINE. */
    const char *const *options; /* With no argv or shell, all of pegg-run's arguments: a subcommand, or -c LINE. */
    bool native;                /* Runs argv without pegg-run. */
    const char *const *env;     /* NAME=VALUE adds to, or NAME removes from, HOME, LANG and PATH (system folders). */
    const char *input;          /* All of stdin; with none, run_start() leaves stdin open. */
    const char *folder;         /* In place of the workspace. */
    int seconds;                /* The deadline, in place of 60: past it the run is killed and the test fails. */
    void (*prepare)(void *);    /* Called in the child, before it changes user: for a pty, a limit or a filter. */
    void *context;              /* The argument of prepare(). */
};

struct run {
    const struct world *world;
    const char *line; /* The command line, for messages. */
    pid_t pid;
    int status;      /* Once it has ended: the exit status, or -1 after a signal. */
    int signal;      /* The signal that ended it, or 0. */
    const char *out; /* All of stdout so far. */
    const char *err; /* All of stderr so far. */

    /* The harness's own. */
    struct run_stream {
        int fd;
        struct buf bytes;
        size_t done; /* How much has been sent, or passed by run_await(). */
    } streams[3];
    bool input_ends;
    int pidfd;
    int64_t deadline;
};

#define RUN(world, ...) run_wait(run_start(world, &(struct command){ __VA_ARGS__ }))
#define START(world, ...) run_start(world, &(struct command){ __VA_ARGS__ })

struct run *run_start(const struct world *world, const struct command *command);

/* Writes to stdin. What the pipe cannot take at once is sent during later waits. */
void run_send(struct run *run, const char *text);

/* Wait for `text` on stdout or stderr, and return what came since the last wait, up to the end of `text`. */
const char *run_await(struct run *run, const char *text);
const char *run_await_err(struct run *run, const char *text);

/* Sends `line` and a newline, and returns the next line of stdout without its newline. */
const char *run_ask(struct run *run, const char *line);

/* Closes stdin and waits until the command has ended and no process holds its stdout or stderr. Returns `run`. */
struct run *run_wait(struct run *run);

/* Runs a shell line natively to prepare a test, which stops if it fails. Returns its stdout. */
const char *run_setup(const struct world *world, const char *line);

/* The command line, how it ended and what it printed. */
const char *run_describe(const struct run *run);

/* Each expectation that fails shows the whole run and fails the test, which goes on. */
#define expect_that(run, condition, format, ...) \
    cr_expect(condition, "expected " format "\n%s", ##__VA_ARGS__, run_describe(run))

#define expect_status(run, status) EXPECT(run, run_lacks_status, status)
#define expect_signal(run, signal) EXPECT(run, run_lacks_signal, signal)
#define expect_out(run, text) EXPECT(run, run_lacks_text, RUN_OUT, MATCH_ALL, text)
#define expect_out_has(run, text) EXPECT(run, run_lacks_text, RUN_OUT, MATCH_PART, text)
#define expect_out_lacks(run, text) EXPECT(run, run_lacks_text, RUN_OUT, MATCH_NONE, text)
#define expect_err(run, text) EXPECT(run, run_lacks_text, RUN_ERR, MATCH_ALL, text)
#define expect_err_has(run, text) EXPECT(run, run_lacks_text, RUN_ERR, MATCH_PART, text)
#define expect_err_lacks(run, text) EXPECT(run, run_lacks_text, RUN_ERR, MATCH_NONE, text)
/* Status 0, no line from pegg-run, and, unless `out` is NULL, exactly that on stdout. */
#define expect_clean(run, out) EXPECT(run, run_lacks_clean_end, out)
/* A denial line that holds `text`. */
#define expect_denial(run, text) EXPECT(run, run_lacks_denial, text)
/* After the run the file `name` holds exactly `text`; with NULL, the name does not exist. */
#define expect_file(run, name, text) EXPECT(run, run_lacks_file, name, text)

/* The folder `name` gives `tree` from world_tree(). */
#define expect_tree(world, name, detail, tree)                                            \
    do {                                                                                  \
        const char *difference_ = tree_difference(tree, world_tree(world, name, detail)); \
        cr_expect_null(difference_, "expected %s", difference_);                          \
    } while (0)

/* How often `part` occurs in `text`. */
size_t count_occurrences(const char *text, const char *part);

/* What the macros above are made of: each function returns what was expected and is missing, or NULL. */
enum run_output {
    RUN_OUT,
    RUN_ERR
};
enum run_match {
    MATCH_ALL,
    MATCH_PART,
    MATCH_NONE
};

const char *run_lacks_status(const struct run *run, int status);
const char *run_lacks_signal(const struct run *run, int signal);
const char *run_lacks_text(const struct run *run, enum run_output output, enum run_match match, const char *text);
const char *run_lacks_clean_end(const struct run *run, const char *out);
const char *run_lacks_denial(const struct run *run, const char *text);
const char *run_lacks_file(const struct run *run, const char *name, const char *text);

#define EXPECT(subject, lacks, ...)                          \
    do {                                                     \
        const struct run *checked_ = (subject);              \
        const char *missing_ = lacks(checked_, __VA_ARGS__); \
        expect_that(checked_, !missing_, "%s", missing_);    \
    } while (0)
