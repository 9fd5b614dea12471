/* The id that git would give a file's content. */
#pragma once

#include <sys/stat.h>

#include "common/util.h"

#define GIT_HASH_MAX_SIZE 32
#define GIT_BLOB_MAX_BYTES (512L << 20)

enum git_hash {
    GIT_HASH_SHA1,
    GIT_HASH_SHA256,
    GIT_HASH_COUNT,
};

extern const size_t git_hash_sizes[GIT_HASH_COUNT];

/* The ways in which git may store a file, from each of which its content follows. */
enum git_form {
    GIT_FORM_AS_IT_IS,
    GIT_FORM_LF,  /* With each CRLF as LF. */
    GIT_FORM_LFS, /* As a pointer that holds its SHA-256. */
    GIT_FORM_COUNT,
};

/* The one that a repository uses. */
enum git_hash git_hash_of(const char *git_folder);

/* Part of a file that is open for reading, or the text of a symbolic link. */
struct git_span {
    int fd;
    off_t offset, size;
    bool is_link;
};

int git_span_id(struct git_span span, enum git_hash hash, enum git_form form, uint8_t ret[GIT_HASH_MAX_SIZE]);

/* `fd` may be O_PATH, of a regular file or a symbolic link. */
int git_blob_id(int fd, const struct stat *st, enum git_hash hash, enum git_form form, uint8_t ret[GIT_HASH_MAX_SIZE]);
