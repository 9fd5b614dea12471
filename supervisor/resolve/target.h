/* A path, resolved: what is decided on and then acted on. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

enum target_owner {
    TARGET_FILESYSTEM, /* An ordinary path. */
    TARGET_RUN,        /* The /proc entry of a sandboxed process, or one of the run's ptys. */
    TARGET_FOREIGN,    /* The /proc entry or the terminal of anything else. */
};

struct target {
    int fd;         /* O_PATH descriptor of the object; -1 if the name does not exist. */
    int parent;     /* O_PATH descriptor of its folder. Set if it does not exist or its name is to change; else -1. */
    struct stat st; /* Of `fd`. For a name about to be made, st_mode and st_nlink are what it will have. */
    mode_t masked;  /* For such a name: the permissions that were asked for and that the umask takes away. */
    enum target_owner owner;
    char path[PATH_MAX]; /* Absolute, with no symbolic link, "." or ".." on the way. */
};

static inline bool target_exists(const struct target *target)
{
    return target->fd >= 0;
}
