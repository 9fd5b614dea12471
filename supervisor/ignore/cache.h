/* The compiled ignore files of folders, as they are on the disk at the moment of asking. Any thread may call these. */
#pragma once

#include <stdatomic.h>

#include "ignore/patterns.h"
#include "ignore/pins.h"
#include "ignore/watch.h"
#include "state/stamp.h"

struct ignore_file {
    struct stamp stamp;
    const char *label;            /* For messages. Both live as long as the cache. */
    const char *earlier_label;    /* For the pinned versions. */
    size_t count;                 /* 0 if there is no file and no pin. */
    struct ignore_list *versions; /* The file as it is now, then as it was before runs changed it. */
};

/* The files are never changed once made. */
struct folder_rules {
    bool has_globs_listed; /* For ignore/maybe_hidden.c, under its lock. */
    bool folds_case;       /* The folder takes a name in any case for the same name. */
    atomic_uint references;
    size_t bytes;
    struct ignore_file files[IGNORE_KINDS];
};

struct ignore_cache;

/* Does no I/O. Labels are relative to `workspace`. Both arguments must outlive the result. */
struct ignore_cache *ignore_cache_open(const char *workspace, struct pins *pins);
void ignore_cache_free(struct ignore_cache *cache);

struct ignore_watch *ignore_cache_watch(struct ignore_cache *cache);

/*
 * The rules of `folder`, which ends in a slash; NULL if it has none. A file that cannot be used hides everything.
 * `descent` is the watch's epoch plus the losses of each name on the way from the top. It becomes 0 at a folder that is
 * not watched.
 */
struct folder_rules *ignore_cache_get(struct ignore_cache *cache, const char *folder, size_t length, bool is_top,
                                      uint64_t *descent);
void folder_rules_release(struct folder_rules *rules);
