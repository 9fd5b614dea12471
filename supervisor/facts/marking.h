/* What a new marker or build file would do to the user's files, by making a dependency or an output of their folder. */
#pragma once

#include "facts/workspace.h"

/* Protects the new name `target` if a run may not put a file there. */
void marking_describe(struct workspace *workspace, const struct target *target, struct path_facts *facts);

/* Whether a new file at `path` would make a dependency or an output of any file of the user's. In doubt, yes. */
bool marking_takes_in_users_files(struct workspace *workspace, const char *path);

/* Whether nothing is revealed or put at risk when `file` comes to be part of an output. */
bool marking_spares(struct workspace *workspace, const struct target *file);
