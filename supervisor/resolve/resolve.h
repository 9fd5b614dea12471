/*
 * A caller's path, resolved as the kernel would resolve it for that caller. Links are followed on the string; the
 * result is then opened with links forbidden, so the descriptors and the path agree whatever changed meanwhile.
 */
#pragma once

#include <fcntl.h>

#include "proc/caller.h"
#include "resolve/target.h"

enum lookup {
    LOOKUP_LINK = 0,       /* Stop at a symbolic link in the last place. */
    LOOKUP_FOLLOW = 1,     /* Follow it. */
    LOOKUP_MAY_BE_NEW = 2, /* The last name need not exist. */
    LOOKUP_NAME = 4,       /* The name itself is to change: a trailing slash follows nothing, and `parent` is set. */
    LOOKUP_FILE = 8, /* For O_CREAT: a trailing slash, in a link's text too, is -EISDIR before the name is looked at. */
};

struct resolved {
    struct target target;
    char name[NAME_MAX + 2]; /* The last name, with a slash if it had one, to be given to the kernel with `parent`. */
    bool wants_folder;       /* It ended in a slash. */
    bool is_dots;            /* It ended in ".", ".." or the root, which cannot be made, moved or removed. */
    bool is_pathless;        /* A pipe, a socket or a removed file, reached through a descriptor. */
    struct caller holder;    /* If reached through a descriptor, whose; else a tid of 0. */
    int held_fd;
    uint64_t recent_parent; /* The number of the note in state/recent_folders.h that `parent` goes back to, or 0. */
};

#define AUTO_RESOLVED AUTO(resolved_close)

/* Sets up a value that resolved_close() accepts. Assigning an initialiser would clear the whole path buffer. */
void resolved_init(struct resolved *resolved);
void resolved_close(struct resolved *resolved);

/* An O_PATH descriptor; -ELOOP if there is a symbolic link anywhere on the way. */
int resolve_exact(const char *path, int flags);

/* `dir` is a descriptor of the caller's, or AT_FDCWD. `ret` needs no set-up, and must be closed whatever the result. */
int resolve_path(const struct caller *caller, int dir, const char *path, unsigned lookup, struct resolved *ret);

/* The object behind the caller's descriptor `fd`, or its working folder. */
int resolve_fd(const struct caller *caller, int fd, struct resolved *ret);

/*
 * For a change of metadata by descriptor: the same, but -EBADF for O_PATH, and `ret` may share the caller's open file.
 * The path of a file that is open for writing is not tried, since without one it could be changed with no verdict.
 */
int resolve_open_file(const struct caller *caller, int fd, struct resolved *ret);

/* Whether `flags`, from F_GETFL, are those of a descriptor that can write. */
static inline bool flags_are_for_writing(int flags)
{
    return flags >= 0 && ((flags & O_ACCMODE) == O_WRONLY || (flags & O_ACCMODE) == O_RDWR);
}

/* Whatever is now at the path that the caller's `fd` was opened by: quicker, where a guess will do. */
int resolve_fd_path(const struct caller *caller, int fd, struct resolved *ret);

/* The same as resolve_fd() for an O_PATH or other descriptor of ours, which `ret` takes over. */
int resolve_own_fd(const struct caller *caller, int fd, struct resolved *ret);

/* A name that does not exist in `folder`, to ask whether files may be made there. */
int resolve_new_in(const struct resolved *folder, mode_t mode, struct resolved *ret);

/* The kernel checks the right to change a folder before what a name in it is: -EACCES without that right, or `code`. */
int resolved_refuse(const struct resolved *name, int code);

/* Describes the holder's descriptor `fd`, if it still leads to `target`; else -EBADF. */
int target_held_as(const struct target *target, const struct caller *holder, int fd, struct descriptor_info *ret);

/* The open flags of the descriptor that `resolved` was reached through, or a negative errno. */
int resolved_held_flags(const struct resolved *resolved);
