/* The other names of a file that has several. Folders are searched once, and only as needed. It has no lock. */
#pragma once

#include "common/map.h"
#include "facts/workspace.h"

/* The zero value knows nothing yet. */
struct links {
    struct map names; /* From an inode to a struct strlist. */
    size_t searched;  /* How many of the writable folders. */
};

/* The names in the workspace, and with `everywhere` in the git folder and the grants too; or NULL. */
const struct strlist *links_find(struct links *links, const struct workspace *workspace, const struct stat *st,
                                 bool everywhere);
void links_free(struct links *links);
