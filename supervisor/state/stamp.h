/* What shows, without reading it, that a file or folder has not changed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The zero value stands for one that is not there. */
struct stamp {
    uint64_t inode;
    int64_t changed;
    int64_t size;
    bool racy; /* It is so recent that another change could leave it the same. */
};

/* A link in the last place is not followed, unless a slash comes after it. */
struct stamp stamp_of(const char *path);

static inline bool stamp_is_unchanged(struct stamp old, struct stamp now)
{
    return !old.racy && !now.racy && old.inode == now.inode && old.changed == now.changed && old.size == now.size;
}

static inline bool stamp_is_absent(struct stamp stamp)
{
    return !stamp.inode && !stamp.racy;
}
