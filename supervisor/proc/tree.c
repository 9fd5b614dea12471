#include "proc/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>

#include "common/util.h"

enum {
    DEPTH_LIMIT = 65536,
};

/* Fields of /proc/PID/stat, counted from the one after the state. */
enum stat_field {
    STAT_PARENT = 0,
    STAT_GROUP = 1,
    STAT_TERMINAL = 3,
    STAT_STARTED = 18,
};

static _Atomic pid_t the_keeper;

void tree_set_keeper(pid_t keeper)
{
    the_keeper = keeper;
}

bool tree_is_keeper(pid_t pid)
{
    return pid == the_keeper;
}

int process_describe(pid_t pid, struct process *ret)
{
    char text[1024];

    snprintf(text, sizeof(text), "/proc/%d/stat", pid);
    AUTO_CLOSE int fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof(text) - 1);
    if (length <= 0)
        return -ESRCH;
    text[length] = '\0';

    /* The name may hold anything, brackets included. */
    char *name = strchr(text, '('), *at = strrchr(text, ')');
    if (!name || !at || strlen(at) < 4)
        return -ESRCH;
    *ret = (struct process){ .pid = pid, .is_zombie = at[2] == 'Z' };
    snprintf(ret->name, sizeof(ret->name), "%.*s", (int)(at - name - 1), name + 1);

    uint64_t fields[STAT_STARTED + 1];
    at += 3;
    for (size_t i = 0; i < ARRAY_LEN(fields); i++)
        fields[i] = strtoull(at, &at, 10);
    ret->parent = (pid_t)fields[STAT_PARENT];
    ret->group = (pid_t)fields[STAT_GROUP];
    ret->terminal = (dev_t)(uint32_t)fields[STAT_TERMINAL];
    ret->started = fields[STAT_STARTED];
    return 0;
}

bool tree_any_ancestor(pid_t pid, bool (*visit)(const struct process *process, void *context), void *context)
{
    uint64_t child_started = UINT64_MAX;
    pid_t at = pid;

    for (unsigned steps = 0; steps < DEPTH_LIMIT && at > 1 && at != the_keeper; steps++) {
        struct process process;

        if (process_describe(at, &process) < 0 || process.started > child_started) {
            if (at == pid)
                return false;
            /* An ancestor ended on the way, and its children now have another parent. */
            at = pid;
            child_started = UINT64_MAX;
            continue;
        }
        if (visit(&process, context))
            return true;
        child_started = process.started;
        at = process.parent;
    }
    return false;
}

static bool is_keepers_child(const struct process *process, void *context)
{
    (void)context;
    return process->parent == the_keeper;
}

bool tree_contains(pid_t pid)
{
    return the_keeper && tree_any_ancestor(pid, is_keepers_child, NULL);
}

static void each_listed(int folder, const char *path, void (*visit)(pid_t child, void *context), void *context)
{
    AUTO_CLOSE int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);
    char text[4096];
    pid_t child = 0;

    /* Each number ends in a space. */
    for (ssize_t length; fd >= 0 && (length = read(fd, text, sizeof(text))) > 0;)
        for (const char *at = text; at < text + length; at++) {
            if (*at == ' ' && child > 0)
                visit(child, context);
            child = *at == ' ' ? 0 : child * 10 + (*at - '0');
        }
}

/* Allocates nothing: a run has to be ended even when memory has run out. */
static void each_child(pid_t parent, void (*visit)(pid_t child, void *context), void *context)
{
    _Alignas(struct dirent64) char batch[2048];
    char path[NAME_MAX + 16];

    snprintf(path, sizeof(path), "/proc/%d/task", parent);
    AUTO_CLOSE int threads = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (ssize_t length; threads >= 0 && (length = getdents64(threads, batch, sizeof(batch))) > 0;)
        for (const char *at = batch; at < batch + length;) {
            const struct dirent64 *thread = (const void *)at;

            at += thread->d_reclen;
            snprintf(path, sizeof(path), "%s/children", thread->d_name);
            if (thread->d_name[0] != '.')
                each_listed(threads, path, visit, context);
        }
}

static void add_pid(pid_t pid, void *context)
{
    struct pids *pids = context;

    pids->items = array_grow(pids->items, pids->count, sizeof(pid));
    pids->items[pids->count++] = pid;
}

void tree_walk(pid_t root, void (*visit)(const struct process *process, void *context), void *context)
{
    struct pids pids = { 0 };

    each_child(root ? root : the_keeper, add_pid, &pids);
    for (size_t i = 0; i < pids.count; i++) {
        struct process process;

        if (process_describe(pids.items[i], &process) < 0)
            continue;
        each_child(process.pid, add_pid, &pids);
        visit(&process, context);
    }
    free(pids.items);
}

void pids_free(struct pids *pids)
{
    free(pids->items);
}

static int compare_pids(const void *a, const void *b)
{
    return *(const pid_t *)a - *(const pid_t *)b;
}

void tree_list(size_t enough, struct pids *ret)
{
    size_t unique = 0;

    each_child(the_keeper, add_pid, ret);
    for (size_t i = 0; i < ret->count && ret->count < enough; i++)
        each_child(ret->items[i], add_pid, ret);
    /* A process that is adopted meanwhile can be met under both parents. */
    if (ret->count)
        qsort(ret->items, ret->count, sizeof(pid_t), compare_pids);
    for (size_t i = 0; i < ret->count; i++)
        if (!unique || ret->items[i] != ret->items[unique - 1])
            ret->items[unique++] = ret->items[i];
    ret->count = unique;
}

static void kill_with_group(pid_t child, void *context)
{
    pid_t group = getpgid(child);

    (void)context;
    /* A chain that forks and exits faster than we can list it does not outrun a signal to its group. */
    if (group > 1 && group != getpgrp())
        kill(-group, SIGKILL);
    kill(child, SIGKILL);
}

void tree_kill_all(void)
{
    /* Only our own children are signalled: their ids cannot be reused before we reap them. Theirs then become ours. */
    for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0 || errno != ECHILD;) {
        if (reaped > 0)
            continue;
        each_child(getpid(), kill_with_group, NULL);
        usleep(200);
    }
}

bool tree_is_supported(void)
{
    return access("/proc/thread-self/children", F_OK) == 0;
}
