#include "proc/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>

#include "common/file.h"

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

struct pids {
    pid_t *items;
    size_t count;
};

static _Atomic pid_t the_keeper;

void tree_set_keeper(pid_t keeper)
{
    the_keeper = keeper;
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

static void add_children(pid_t parent, struct pids *pids)
{
    char path[NAME_MAX + 16];

    snprintf(path, sizeof(path), "/proc/%d/task", parent);
    DIR *threads = opendir(path);
    if (!threads)
        return;
    for (const struct dirent *thread; (thread = readdir(threads));) {
        AUTO_BUF struct buf text = { 0 };

        snprintf(path, sizeof(path), "%s/children", thread->d_name);
        if (thread->d_name[0] == '.' || file_read_at(dirfd(threads), path, 0, SIZE_MAX, &text) < 0)
            continue;
        char *at = text.data;
        for (pid_t child; (child = (pid_t)strtol(at, &at, 10)) > 0;) {
            pids->items = array_grow(pids->items, pids->count, sizeof(child));
            pids->items[pids->count++] = child;
        }
    }
    closedir(threads);
}

void tree_walk(pid_t root, void (*visit)(const struct process *process, void *context), void *context)
{
    struct pids pids = { 0 };

    add_children(root ? root : the_keeper, &pids);
    for (size_t i = 0; i < pids.count; i++) {
        struct process process;

        if (process_describe(pids.items[i], &process) < 0)
            continue;
        add_children(process.pid, &pids);
        visit(&process, context);
    }
    free(pids.items);
}

void tree_kill_all(void)
{
    /* Only our own children are signalled: their ids cannot be reused before we reap them. Theirs then become ours. */
    for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0 || errno != ECHILD;) {
        struct pids pids = { 0 };

        if (reaped > 0)
            continue;
        add_children(getpid(), &pids);
        for (size_t i = 0; i < pids.count; i++) {
            pid_t group = getpgid(pids.items[i]);

            /* A chain that forks and exits faster than we can list it does not outrun a signal to its group. */
            if (group > 1 && group != getpgrp())
                kill(-group, SIGKILL);
            kill(pids.items[i], SIGKILL);
        }
        free(pids.items);
        usleep(200);
    }
}

bool tree_is_supported(void)
{
    return access("/proc/thread-self/children", F_OK) == 0;
}
