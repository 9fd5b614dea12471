/* The user's files that this run has moved or linked, and which of them it has set aside to write anew. */
#pragma once

#include "facts/hidden.h"

/* Call before `from`, which is `file`, gets the name `to`. */
void users_moved_add(struct workspace *workspace, const struct identity *file, enum file_op op,
                     const struct target *from, const struct target *to);
bool users_moved_has(struct workspace *workspace, const struct identity *file);

/*
 * Whether `target` is a backup, as vim and `sed -i.bak` make: the run added a suffix to its name, and has made another
 * file under the old one. Removing it then comes to the same as replacing it.
 */
bool users_moved_find_successor(struct workspace *workspace, const struct target *backup, struct identity *ret);
