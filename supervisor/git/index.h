/*
 * Git's index, versions 2 to 4, split and sparse ones included, read as hostile input. It is streamed, and only 16
 * bytes are kept for each file and folder: a keyed hash of its name and the start of its object's id.
 */
#pragma once

#include <stdio.h>

#include "common/util.h"

#define GIT_INDEX_MAX_NAMES (4U << 20)
#define GIT_INDEX_MAX_BYTES (1L << 30)

struct git_index_entry;

struct git_index {
    struct git_index_entry *entries;
    size_t count; /* Once read, `entries` is a hash table, with free places. */
};

struct git_index_source {
    FILE *file;
    size_t id_size; /* 20 for SHA-1, 32 for SHA-256. */
    /* Opens the file that a split index builds on, by its name in the git folder. NULL if there is none. */
    FILE *(*open_shared)(const char *name, void *context);
    void *context;
    /* If set, it is told each entry's name. */
    void (*visit)(const char *name, bool is_submodule, void *visit_context);
    void *visit_context;
};

/* -EINVAL if it is malformed or needs an extension that is not known here, -EFBIG past the limits. */
int git_index_read(const struct git_index_source *source, struct git_index *ret);
void git_index_free(struct git_index *index);

/* Stands for what is staged, and not for the times that git refreshes. It is stored. 0 if the index is unreadable. */
uint64_t git_index_digest(const struct git_index_source *source);

/*
 * Whether `path` is a tracked file or symbolic link; one that was only announced, by `git add -N`, is not. `ret_id` is
 * the start of its object's id, as git_id_prefix() gives it.
 */
bool git_index_has_file(const struct git_index *index, const char *path, uint64_t *ret_id);

/* Whether `path` is a submodule or a folder with something tracked in it. */
bool git_index_has_folder(const struct git_index *index, const char *path);

static inline uint64_t git_id_prefix(const uint8_t *id)
{
    uint64_t prefix;

    memcpy(&prefix, id, sizeof(prefix));
    return prefix;
}
