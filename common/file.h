/* Whole-file reads and writes. Everything returns 0 or a value, or a negative errno. */
#pragma once

#include <sys/types.h>

#include "common/buf.h"

/* Appends the rest of `fd` to `into`; -EFBIG as soon as it is known to be over `limit` bytes. */
int fd_read_all(int fd, size_t limit, struct buf *into);
int fd_write_all(int fd, const void *bytes, size_t length);
/* The same for a descriptor from another process, which may have set it not to block. */
int fd_write_waiting(int fd, const void *bytes, size_t length);

/* Appends `length` bytes of `in`, from `offset`, to `out`. -EIO if there are fewer. */
int fd_copy_span(int out, int in, off_t offset, uint64_t length);

/* Like fd_read_all() for a regular file, with `flags` (O_NOFOLLOW, say) added. Never waits on a FIFO: -EINVAL. */
int file_read_at(int dir, const char *path, int flags, size_t limit, struct buf *into);

/* How the name starts that a replacement has while it is being written. */
#define FILE_NEW_PREFIX ".pegg-new-"

/* Puts a new file in the place of `name` in `dir`, all at once. With `durable` it is on disk before it is in place. */
int file_replace_at(int dir, const char *name, mode_t mode, const void *bytes, size_t length, bool durable);

/*
 * What root makes with the next two, or with file_replace_at(), goes to the owner of the folder that it is made in. So
 * a run as root with a user's HOME leaves nothing there that the user cannot open.
 */
int folder_make_all(const char *path, mode_t mode);
/* Opens a private file of pegg-run's, making it if need be. Never follows a link in the last place. */
int file_open_own(const char *path, int flags);

/* Opens the object behind a descriptor of ours, O_PATH or not, anew. Close-on-exec is added to `flags`. */
int fd_reopen(int fd, int flags);

/* Where a descriptor of ours leads. Returns the length. */
int fd_target(int fd, char *into, size_t size);

/* Makes the two above quicker, for a process that will fork no child that uses them. */
void fd_keep_folder(void);

/* A path by which calls that take no descriptor reach the object behind one of ours. */
struct fd_path {
    char text[32];
};
struct fd_path fd_path(int fd);

/*
 * The owner of a file that nobody may read can still write or remove it. The first lets the owner read, and says
 * whether it changed the mode; the second changes it back. `fd` may be O_PATH, and `mode` is what the file has.
 */
bool fd_make_readable(int fd, mode_t mode);
void fd_restore_mode(int fd, mode_t mode);
