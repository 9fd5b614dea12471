#include "resolve/owner.h"

#include <ctype.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#include "common/path.h"
#include "common/util.h"
#include "proc/ptys.h"
#include "proc/tree.h"
#include "session/link.h"

enum {
    PROC_BLOCK_SIZE = 1024,
};

/* What ps, pgrep and lsof read of a process or a thread, after its number. None leads to its memory or its files. */
static const char *const listing_files[] = { "",      "/cgroup", "/cmdline", "/comm", "/fd",
                                             "/stat", "/statm",  "/status",  "/task" };

static const char *after_number(const char *text)
{
    return text + strspn(text, "0123456789");
}

static bool is_listing_of_peer(const char *path, pid_t pid)
{
    const char *rest = after_number(path + strlen("/proc/"));

    if (str_starts(rest, "/task/"))
        rest = after_number(rest + strlen("/task/"));
    return STR_IN(rest, listing_files) && link_access_to(pid) >= PEER_LIST;
}

pid_t owner_proc_entry(const char *path)
{
    return str_starts(path, "/proc/") && isdigit((unsigned char)path[6]) ? (pid_t)strtol(path + 6, NULL, 10) : 0;
}

bool owner_is_sandboxed(const struct caller *caller, pid_t pid)
{
    return pid == caller->tid || pid == caller_pid(caller) || tree_contains(pid);
}

enum target_owner owner_of(const struct caller *caller, const struct target *target)
{
    pid_t pid = owner_proc_entry(target->path);
    struct statfs filesystem;

    if (pid)
        return owner_is_sandboxed(caller, pid) || is_listing_of_peer(target->path, pid) ? TARGET_RUN : TARGET_FOREIGN;
    if (ptys_is_slave(&target->st))
        return ptys_has(&target->st) ? TARGET_RUN : TARGET_FOREIGN;
    /* Another mount of procfs would show the same entries under names that we do not know. */
    if (target->st.st_blksize == PROC_BLOCK_SIZE && major(target->st.st_dev) == 0 &&
        !path_within(target->path, "/proc") &&
        (fstatfs(target->fd, &filesystem) < 0 || filesystem.f_type == PROC_SUPER_MAGIC))
        return TARGET_FOREIGN;
    return TARGET_FILESYSTEM;
}
