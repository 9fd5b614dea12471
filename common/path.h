/* Paths as strings; nothing here touches the disk. Folders are given without a trailing slash, bar "/". */
#pragma once

#include "common/strlist.h"

/* What follows `folder` in `path`: "" for the folder itself, NULL if `path` is not in it. */
const char *path_below(const char *path, const char *folder);

static inline bool path_within(const char *path, const char *folder)
{
    return path_below(path, folder) != NULL;
}

bool path_within_any(const char *path, const struct strlist *folders);
/* The same for those of `folders` whose paths are at least `length` long. */
bool path_within_any_from(const char *path, const struct strlist *folders, size_t length);
/* Whether any of `paths` is `folder` or lies in it. */
bool path_holds_any(const char *folder, const struct strlist *paths);

/* The last component. */
const char *path_base(const char *path);

/* These return new strings. The parent of "/" is "/", and that of a bare name is ".". */
char *path_join(const char *folder, const char *name);
char *path_parent(const char *path);
/* `path` made absolute against `base`, with ".", ".." and repeated slashes folded by spelling alone. */
char *path_clean(const char *base, const char *path);
