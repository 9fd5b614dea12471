/* The sandboxed thread behind a request: its identity, memory and descriptors. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "common/strlist.h"

struct caller {
    pid_t tid;  /* 0 where no process asks: `check`, or the call before it starts. */
    pid_t pid;  /* Its process, if already known; else 0. */
    int folder; /* A descriptor of its /proc entry, which outlasts reuse of the id; or 0. */
    /*
     * What it ran when its pipe was made, or NULL. Only code of its own choosing can keep a pipe across an exec, and
     * such code could as well be loaded into the new program.
     */
    const char *program;
};

struct caller_status {
    pid_t pid;
    mode_t umask;
    uint32_t threads;
    uint32_t filters;
    bool signal_for_thread; /* An unblocked signal waits for this thread. */
    bool signal_for_process;
};

/* What an open descriptor is, read in one piece. */
struct descriptor_info {
    int flags;
    int64_t position;
    uint64_t mount;
    uint64_t inode;
};

int caller_status(const struct caller *caller, struct caller_status *ret);

/* The caller's process id, or a negative errno. */
pid_t caller_pid(const struct caller *caller);

/* The resolved path of the program that the caller runs. */
int caller_program(const struct caller *caller, char ret[PATH_MAX]);

/* Where the caller's descriptor `fd` leads, or its working folder for AT_FDCWD. Returns the length. */
int caller_fd_target(const struct caller *caller, int fd, char ret[PATH_MAX]);

/* Whether `fd` is open for reading or writing, as one opened with O_PATH is not. */
bool caller_fd_is_open_file(const struct caller *caller, int fd);

/* An O_PATH descriptor of ours for the same object. */
int caller_fd_object(const struct caller *caller, int fd);

/* A duplicate that shares the caller's open file. Needs caller_can_copy_fds(). */
int caller_fd_copy(const struct caller *caller, int fd);
bool caller_can_copy_fds(void);
/* The same from the thread's own table, which need not be its process's: -EINVAL where the kernel cannot name it. */
int thread_fd_copy(pid_t tid, int fd);

int caller_fd_info(const struct caller *caller, int fd, struct descriptor_info *ret);

/* The bytes read are the caller's only if its request is still live afterwards. */
int caller_read(const struct caller *caller, uint64_t address, void *into, size_t length);
int caller_write(const struct caller *caller, uint64_t address, const void *bytes, size_t length);

/* -ENAMETOOLONG if no NUL comes within `size` bytes. */
int caller_read_string(const struct caller *caller, uint64_t address, char *into, size_t size);

/* Reads an array of strings that ends in NULL; -E2BIG past what exec takes. */
int caller_read_strings(const struct caller *caller, uint64_t address, struct strlist *ret);
