#include "limits/memory_use.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "common/file.h"
#include "common/folder.h"
#include "common/map.h"

enum {
    KIB = 1024,
    KERNEL_STACK_BYTES = 16 * KIB,
    BLOCK_BYTES = 512,
    TEXT_LIMIT = 64 * KIB * KIB,
};

/* How /proc names memory that is shared and has no file: mmap's, a memfd, and System V's. */
static const char *const nameless[] = { "/dev/zero (deleted)", "[anon_shmem:", "/memfd:", "/SYSV" };

/* One process, by its status file: a page counts in full for each process that maps it. */
struct usage {
    pid_t task; /* A thread that is alive. */
    pid_t parent;
    uint64_t private, shared, kernel;
    uint64_t mapped, in_files; /* Only to tell one address space from another. */
};

static bool read_proc(pid_t task, const char *name, struct buf *ret)
{
    char path[64];

    snprintf(path, sizeof(path), "/proc/%d/%s", task, name);
    buf_set_length(ret, 0);
    return file_read_at(AT_FDCWD, path, 0, TEXT_LIMIT, ret) >= 0;
}

/* `label` starts with a newline, which a process's name cannot hold unescaped. */
static uint64_t number_after(const struct buf *text, const char *label)
{
    const char *line = strstr(buf_str(text), label);

    return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

uint64_t memory_use_of_all_shared(void)
{
    AUTO_BUF struct buf text = { 0 };

    return file_read_at(AT_FDCWD, "/proc/meminfo", 0, TEXT_LIMIT, &text) < 0 ? 0
                                                                             : number_after(&text, "\nShmem:") * KIB;
}

static bool read_task(pid_t task, struct usage *ret)
{
    AUTO_BUF struct buf text = { 0 };

    if (!read_proc(task, "status", &text) || !number_after(&text, "\nVmSize:"))
        return false;
    *ret = (struct usage){
        .task = task,
        .parent = (pid_t)number_after(&text, "\nPPid:"),
        .private = (number_after(&text, "\nRssAnon:") + number_after(&text, "\nVmSwap:")) * KIB,
        .shared = number_after(&text, "\nRssShmem:") * KIB,
        .kernel = (number_after(&text, "\nVmPTE:") + number_after(&text, "\nHugetlbPages:")) * KIB +
                  number_after(&text, "\nThreads:") * KERNEL_STACK_BYTES,
        .mapped = number_after(&text, "\nVmSize:"),
        .in_files = number_after(&text, "\nRssFile:"),
    };
    return true;
}

static int try_thread(void *usage, int folder, const struct dirent *entry)
{
    (void)folder;
    return read_task((pid_t)strtol(entry->d_name, NULL, 10), usage);
}

/* A process whose first thread has ended shows its memory only through the others. */
static bool read_usage(pid_t pid, struct usage *ret)
{
    char threads[32];

    snprintf(threads, sizeof(threads), "/proc/%d/task", pid);
    return read_task(pid, ret) || folder_visit(AT_FDCWD, threads, try_thread, ret) > 0;
}

/* Between vfork and exec a child shows all of its parent's memory as its own. */
static bool borrows_from_parent(const struct usage *child)
{
    long order = syscall(SYS_kcmp, child->task, child->parent, KCMP_VM, 0, 0);
    struct usage parent;

    if (order >= 0)
        return order == 0;
    /* Containers often refuse kcmp. A forked child differs at least in its files' pages, which it maps anew. */
    return read_task(child->parent, &parent) && parent.mapped == child->mapped && parent.in_files == child->in_files;
}

/* Lowers the figures to the process's share of each page. They stay as they are if that cannot be read. */
static void apportion(struct usage *usage)
{
    AUTO_BUF struct buf text = { 0 };

    if (read_proc(usage->task, "smaps_rollup", &text) && strstr(buf_str(&text), "\nPss_Anon:")) {
        usage->private = (number_after(&text, "\nPss_Anon:") + number_after(&text, "\nSwapPss:")) * KIB;
        usage->shared = number_after(&text, "\nPss_Shmem:") * KIB;
    } else if (!read_task(usage->task, usage)) {
        *usage = (struct usage){ 0 };
    }
}

static void note_size(struct map *sizes, uint64_t inode, uint64_t size)
{
    uint64_t *known = map_put(sizes, &inode, sizeof(inode), sizeof(size));

    *known = MAX(*known, size);
}

static int note_memfd(void *sizes, int folder, const struct dirent *entry)
{
    char target[16] = "";
    struct stat st;

    if (readlinkat(folder, entry->d_name, target, sizeof(target) - 1) > 0 && str_starts(target, "/memfd:") &&
        fstatat(folder, entry->d_name, &st, 0) == 0)
        note_size(sizes, st.st_ino, (uint64_t)st.st_blocks * BLOCK_BYTES);
    return 0;
}

/* A line of maps is "START-END rw-s OFFSET DEVICE INODE NAME". */
static void note_mapping(struct map *sizes, char *line)
{
    uint64_t start = strtoull(line, &line, 16), end = *line ? strtoull(line + 1, &line, 16) : 0;

    if (strlen(line) < strlen(" rw-s ") || line[strlen(" rw-")] != 's')
        return;
    uint64_t offset = strtoull(line + strlen(" rw-s "), &line, 16);
    uint64_t inode = *line ? strtoull(strchrnul(line + 1, ' '), &line, 10) : 0;

    if (STR_STARTS_ANY(line + strspn(line, " "), nameless))
        note_size(sizes, inode, offset + end - start);
}

static void note_shared_objects(pid_t task, struct map *sizes)
{
    AUTO_BUF struct buf text = { 0 };
    char descriptors[32];

    if (read_proc(task, "maps", &text))
        for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));)
            note_mapping(sizes, line);
    snprintf(descriptors, sizeof(descriptors), "/proc/%d/fd", task);
    (void)folder_visit(AT_FDCWD, descriptors, note_memfd, sizes);
}

/*
 * Shared memory outlives the page tables that show it: its writer may exit, drop the pages with madvise, or fill a
 * memfd with write(). So it counts by the size of what is mapped or open, as far as the machine's total bears that out.
 */
static uint64_t measure_closely(const struct pids *pids, uint64_t shared_growth)
{
    AUTO(map_free) struct map sizes = { 0 };
    uint64_t total = 0, shared_seen = 0, shared_held = 0;

    for (size_t i = 0; i < pids->count; i++) {
        struct usage usage;

        if (!read_usage(pids->items[i], &usage) || borrows_from_parent(&usage))
            continue;
        if (shared_growth)
            note_shared_objects(usage.task, &sizes);
        apportion(&usage);
        total += usage.private + usage.kernel;
        shared_seen += usage.shared;
    }
    for (struct map_cursor at = { 0 }; map_next(&sizes, &at);)
        shared_held += MIN(*(uint64_t *)at.value, shared_growth - shared_held);
    return total + MAX(shared_seen, shared_held);
}

uint64_t memory_use_measure(const struct pids *pids, uint64_t shared_growth, uint64_t limit)
{
    uint64_t total = shared_growth;

    for (size_t i = 0; i < pids->count && total <= limit; i++) {
        struct usage usage;

        if (read_usage(pids->items[i], &usage))
            total += usage.private + usage.shared + usage.kernel;
    }
    return total <= limit ? total : measure_closely(pids, shared_growth);
}
