#include "ops/request.h"

#include <fcntl.h>

#include "common/fdpass.h"
#include "state/recent_folders.h"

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

static void close_prefetched(struct request *request)
{
    while (request->prefetched_count)
        close(request->prefetched[--request->prefetched_count]);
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
    close_prefetched(request);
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

int request_send(struct request *request, enum wire_status status, int result)
{
    struct wire_reply reply = { status, result, request->has_idle_core };
    bool gives_one = request->reply_fd >= 0;
    struct parcel parcel = { { { &reply, sizeof(reply) }, { request->reply.data, request->reply.length } },
                             gives_one ? &request->reply_fd : request->prefetched,
                             gives_one ? 1 : request->prefetched_count,
                             0 };

    result = fdpass_send_parcel(request->pipe, &parcel, MSG_DONTWAIT);
    if (result == 0) {
        close_prefetched(request);
        request->reply.length = 0;
    }
    return result;
}
