/* Work that a run has removed, emptied or reverted, and that git has no copy of. It has no lock. */
#pragma once

#include "undo/notes.h"

struct loss;

/* The zero value is empty. */
struct losses {
    struct loss *candidates;
    size_t count;
};

/* For a path that the step called `step` has changed, and left as `after`. No I/O. */
void losses_consider(struct losses *losses, const char *step, const char *name, const struct noted_path *path,
                     const struct file_state *after);

void losses_forget(struct losses *losses, uint32_t git);

/* Looks for each in git's objects, and says in one line which are not there. */
void losses_tell(const struct losses *losses, const struct config *config, const char *run);
void losses_free(struct losses *losses);
