/*
 * Keeps a path meaning the same from a request's verdict to its act. A rename changes what paths mean, so it holds the
 * locks alone, and all other requests share them. A change also takes a lock that other runs take.
 */
#pragma once

#include "config/config.h"
#include "resolve/target.h"

enum lock_mode {
    UNLOCKED,
    LOCKED_SHARED,
    LOCKED_ALONE,
};

enum lock_scope {
    AMONG_THREADS,
    AMONG_PROJECT_RUNS,
    AMONG_ALL_RUNS, /* For a change beyond the project, where any run may be at work. */
};

struct lock_need {
    enum lock_mode mode;
    enum lock_scope scope;
};

struct path_locks;

/* No I/O. `project` may be NULL. */
struct path_locks *path_locks_new(const struct config *config, const char *project);

/* `ret` is what is held, which may be more than was needed. Release it whatever the result. -EBUSY if it gives up. */
int path_locks_take(struct path_locks *locks, struct lock_need need, struct lock_need *ret);
void path_locks_release(struct path_locks *locks, struct lock_need *held);

/* The widest that has been taken so far. */
enum lock_scope path_locks_widest_scope(const struct path_locks *locks);

/*
 * A folder is looked through before it is renamed. Between these two, the holder lets on those requests that leave both
 * ends alone. Any other, for which the third is true, must start over and ask for the locks alone.
 */
void path_locks_begin_walk(struct path_locks *locks, struct lock_need held, const char *from, const char *to);
void path_locks_end_walk(struct path_locks *locks);
bool path_locks_change_disturbs_walk(const struct path_locks *locks, const struct target *target);

/*
 * A caller has a descriptor a moment before the supervisor has closed its own copy, and may write the file, close it
 * and run it in that moment. So the first two bracket the sending and closing of a descriptor that is open for writing,
 * and whatever depends on a file having no writer calls the third before it looks.
 */
void path_locks_begin_handover(struct path_locks *locks);
void path_locks_end_handover(struct path_locks *locks);
void path_locks_await_handovers(struct path_locks *locks);

/* Keeps new requests waiting, so that those under way come to an end. Always call it on the same thread. */
void path_locks_hold_back(struct path_locks *locks, bool is_wanted);

/* Does not wait. True if no request is under way, and then none begins until the second is called. */
bool path_locks_pause(struct path_locks *locks);
void path_locks_resume(struct path_locks *locks);
