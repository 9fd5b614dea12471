/* What lsof shows of another call's process: the name and the numbers of each file that it has open. */
#include <fcntl.h>

#include "ops/operations.h"
#include "proc/outside.h"
#include "resolve/owner.h"
#include "session/link.h"

#define DIGITS "0123456789"

static const char *const named_links[] = { "cwd", "exe", "root" };

struct peer_link {
    int entry; /* The process's, in /proc. */
    const char *name;
    struct buf *reply;
};

/* The broker's Landlock domain is no part of that call's, so it may not look. */
static int describe(void *context)
{
    const struct peer_link *link = context;
    struct stat st;
    char text[PATH_MAX];
    ssize_t length = readlinkat(link->entry, link->name, text, sizeof(text));

    if (length < 0 || fstatat(link->entry, link->name, &st, 0) < 0)
        return -EACCES;
    buf_add(link->reply, &st, sizeof(st));
    buf_add(link->reply, text, (size_t)length);
    return 0;
}

static bool is_link_name(const char *name)
{
    const char *number = name + strlen("fd/");

    return STR_IN(name, named_links) || (str_starts(name, "fd/") && !number[strspn(number, DIGITS)]);
}

int op_peer_link(struct request *request)
{
    pid_t pid = owner_proc_entry(request->path);
    const char *slash = pid ? strchr(request->path + strlen("/proc/"), '/') : NULL;

    if (link_socket() < 0 || !slash || !is_link_name(slash + 1))
        return -EACCES;
    AUTO_FREE char *path = xformat("/proc/%d", pid);
    /* Opened first: if the id has been reused since, this shows nothing. */
    AUTO_CLOSE int entry = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (entry < 0 || link_access_to(pid) < PEER_LIST)
        return -EACCES;
    return outside_call(describe, &(struct peer_link){ entry, slash + 1, &request->reply });
}
