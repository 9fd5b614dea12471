/* Calls in one session, called "work", which ends with the test's process at the latest. */
#pragma once

#include "tests/support/run.h"

/* The options of such a call, and any more. */
#define JOINING(...) ARGS("--session", "work", "--session-owner", "@test@", ##__VA_ARGS__)
#define CALL(world, line, ...) RUN(world, .options = JOINING(__VA_ARGS__), .shell = line)

/* A process to leave running. Its id is all that the line prints. */
#define SLEEPER "sleep 1000 & echo $!"

/* Also has @tmp@, the start of names in /tmp that no other test has, and the fixture `probe` in the workspace. */
struct world *session_world(unsigned variant);

/* Stops the session, which must be there. */
void session_stop(const struct world *world);

/* The number that the run printed first; `mark` then stands for it. */
pid_t mark_pid(struct world *world, const char *mark, const struct run *run);

/* From `sessions --json`. */
pid_t session_holder(const struct world *world);
const char *session_temp(const struct world *world);

pid_t parent_of(pid_t pid);
bool is_running(pid_t pid);
/* Waits until the process has ended. */
void expect_end_of(pid_t pid);

/* Polls for something that has no descriptor to wait on. */
#define SOON(condition)                                                     \
    for (int64_t end_ = monotonic_ms() + 30000; !(condition); usleep(5000)) \
    cr_assert_lt(monotonic_ms(), end_, "it never came to be that %s", #condition)
