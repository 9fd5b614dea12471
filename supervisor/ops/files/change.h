/* What the operations that make or change a file have in common. */
#pragma once

#include "changes/record.h"
#include "ops/verdicts.h"

/* How a new name is to be made. The kernel applies our umask, where the caller's is meant. */
struct new_file {
    mode_t mode;    /* To make it with. */
    mode_t restore; /* Bits that our umask takes away and the caller's would not. */
    enum route route;
    struct path_facts facts;
};

/* Sets the new name's mode in `target`, decides on making it, and announces the change. */
int change_begin_new(struct request *request, struct target *target, mode_t mode, struct new_file *ret);

/* After the call that made it returned `result`, which is passed on. */
int change_end_new(struct request *request, const struct resolved *name, const struct new_file *planned, int result);

/* Works out `ret` for a file of type and permissions `mode` in the folder `parent`. */
int change_plan_mode(const struct request *request, int parent, mode_t mode, struct new_file *ret);
void change_finish_mode(int fd, const struct new_file *planned);

/* Brackets an allowed change: keeps what it could lose, and records it. The second returns `result`. */
int change_begin(struct request *request, struct change *change);
int change_end(struct request *request, const struct change *change, int result);

/* In place of change_end(), for a caller that has recorded the change itself. */
void change_release(struct request *request);

/* Whether going from `old` to `mode` makes a program that would run as this user for anybody. */
bool change_lends_identity(mode_t old, mode_t mode);
