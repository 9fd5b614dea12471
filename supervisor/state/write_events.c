#include "state/write_events.h"

#include <fcntl.h>
#include <poll.h>
#include <stdalign.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "common/fdpass.h"
#include "common/file.h"
#include "common/path.h"
#include "state/recent_folders.h"

int write_events_open(struct write_events *ret)
{
    ret->fd = or_errno(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
    ret->wake = ret->fd < 0 ? ret->fd : or_errno(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC));
    return ret->wake < 0 ? ret->wake : 0;
}

/*
 * The last close of an inotify instance waits about 8 ms, which would triple a short run. Left in the queue of a socket
 * that only that queue refers to, it is closed by the kernel's collector: from Linux 6.9, in the background.
 */
void inotify_close(int *fd)
{
    AUTO_CLOSE int sender = -1;
    AUTO_CLOSE int queue = -1;
    int ends[2];

    if (*fd >= 0 && socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends) == 0) {
        sender = ends[0];
        queue = ends[1];
        (void)fdpass_send_parcel(sender, &(struct parcel){ { { &(char){ 0 }, 1 } }, (int[]){ *fd, queue }, 2, 0 },
                                 MSG_DONTWAIT);
    }
    fd_close(fd);
}

void write_events_close(struct write_events *events)
{
    inotify_close(&events->fd);
    fd_close(&events->wake);
    map_free(&events->folders);
    free(events->last_folder.path);
    memset(&events->last_folder, 0, sizeof(events->last_folder));
}

/* A watch takes the right to read, which a run could withhold from its own file or folder to go unseen. */
static int add_watch(const struct write_events *events, const char *path, uint32_t mask)
{
    int number = or_errno(inotify_add_watch(events->fd, path, mask | IN_DONT_FOLLOW));
    AUTO_CLOSE int fd = number == -EACCES ? open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC) : -1;
    struct stat st;

    if (fd < 0 || fstat(fd, &st) < 0 || S_ISLNK(st.st_mode) || !fd_make_readable(fd, st.st_mode))
        return number;
    number = or_errno(inotify_add_watch(events->fd, fd_path(fd).text, mask));
    fd_restore_mode(fd, st.st_mode);
    return number;
}

int write_events_add(const struct write_events *events, const char *path)
{
    return add_watch(events, path, IN_OPEN | IN_CLOSE_WRITE);
}

int write_events_hold_folder(struct write_events *events, const char *path)
{
    char *folder = path_parent(path);
    uint64_t news = recent_folders_find(folder, strlen(folder)) ? recent_folders_news() : 0;
    int number = events->last_folder.number;

    if (!news || news != events->last_folder.news || !map_get(&events->folders, &number, sizeof(number)) ||
        !str_eq(folder, events->last_folder.path))
        number = add_watch(events, folder, IN_CLOSE_WRITE | IN_ONLYDIR);
    free(events->last_folder.path);
    events->last_folder.path = folder;
    events->last_folder.news = news;
    events->last_folder.number = number;
    if (number > 0)
        ++*(unsigned *)map_put(&events->folders, &number, sizeof(number), sizeof(unsigned));
    return number;
}

void write_events_release_folder(struct write_events *events, int number)
{
    unsigned *holders = map_get(&events->folders, &number, sizeof(number));

    if (!holders || --*holders)
        return;
    inotify_rm_watch(events->fd, number);
    map_remove(&events->folders, &number, sizeof(number));
}

void write_events_wait(const struct write_events *events, bool for_event, int limit_ms)
{
    struct pollfd waits[] = { { events->wake, POLLIN, 0 }, { events->fd, POLLIN, 0 } };

    if (poll(waits, for_event ? 2 : 1, limit_ms) > 0 && waits[0].revents)
        eventfd_read(events->wake, &(eventfd_t){ 0 });
}

void inotify_visit(int fd, void (*visit)(void *context, const struct inotify_event *event), void *context)
{
    alignas(struct inotify_event) char bytes[4096];

    for (bool may_be_more = fd >= 0; may_be_more;) {
        ssize_t length = read(fd, bytes, sizeof(bytes));

        if (length < 0 && errno != EAGAIN)
            visit(context, &(struct inotify_event){ .wd = -1, .mask = IN_Q_OVERFLOW });
        for (ssize_t at = 0; at < length;) {
            const struct inotify_event *event = (const void *)(bytes + at);

            visit(context, event);
            at += (ssize_t)(sizeof(*event) + event->len);
        }
        may_be_more = length > (ssize_t)sizeof(bytes) / 2;
    }
}
