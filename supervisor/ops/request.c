#include "ops/request.h"

#include "state/recent_folders.h"

#include <fcntl.h>

void request_init(struct request *request, struct broker *broker, enum transport transport)
{
    *request = (struct request){ .broker = broker,
                                 .transport = transport,
                                 .dir = AT_FDCWD,
                                 .dir2 = AT_FDCWD,
                                 .socket = -1,
                                 .reply_fd = -1,
                                 .spent_fd = -1 };
}

void request_free(struct request *request)
{
    strlist_free(&request->argv);
    buf_free(&request->bytes);
    buf_free(&request->denial);
    fd_close(&request->socket);
    fd_close(&request->reply_fd);
    fd_close(&request->spent_fd);
    buf_free(&request->reply);
    while (request->prefetched_count)
        close(request->prefetched[--request->prefetched_count]);
}

void request_unlock(struct request *request)
{
    recent_folders_set_watch(NULL, NULL);
    path_locks_release(request->broker->locks, &request->held);
}

int request_resolve(const struct request *request, int flags, struct resolved *ret)
{
    if (!request->path || (!request->path[0] && (flags & AT_EMPTY_PATH)))
        return resolve_fd(&request->caller, request->dir, ret);
    return resolve_path(&request->caller, request->dir, request->path,
                        flags & AT_SYMLINK_NOFOLLOW ? LOOKUP_LINK : LOOKUP_FOLLOW, ret);
}

int request_reply_fd(struct request *request, int fd, bool cloexec)
{
    if (fd < 0)
        return fd;
    request->reply_fd = fd;
    request->reply_cloexec = cloexec;
    return 0;
}
