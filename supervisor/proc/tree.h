/* The run's processes: everything below the keeper. */
#pragma once

#include <sys/types.h>

#include "common/util.h"

struct process {
    pid_t pid;
    pid_t parent;
    pid_t group;
    dev_t terminal;
    uint64_t started; /* With `pid`, tells a process from a later one of the same number. */
    bool is_zombie;
    char name[16];
};

struct pids {
    pid_t *items;
    size_t count;
};

void pids_free(struct pids *pids);

/* `pid` may be a thread's id. */
int process_describe(pid_t pid, struct process *ret);

void tree_set_keeper(pid_t keeper);
bool tree_is_keeper(pid_t pid);

/* Calls `visit` for `pid` and each process above it in the run, until it returns true. Returns whether it did. */
bool tree_any_ancestor(pid_t pid, bool (*visit)(const struct process *process, void *context), void *context);

/* Whether the process or thread `pid` is sandboxed by this run. */
bool tree_contains(pid_t pid);

/* Calls `visit` for each process below `root`, or below the keeper if that is 0; parents come first. */
void tree_walk(pid_t root, void (*visit)(const struct process *process, void *context), void *context);

/* The run's processes, zombies too, each once. It may stop once it has `enough`. Quicker than tree_walk(). */
void tree_list(size_t enough, struct pids *ret);

/* Kills and reaps everything below the calling process, which must be a subreaper. */
void tree_kill_all(void);

/* Whether the kernel lists a process's children, which all of the above need. */
bool tree_is_supported(void);
