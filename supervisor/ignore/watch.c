#include "ignore/watch.h"

#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>

#include "common/hash.h"
#include "common/path.h"
#include "ignore/patterns.h"
#include "state/write_events.h"

/* The user's editor draws on the same allowance. */
#define MAX_WATCHES 2048
#define FOLDER_EVENTS (IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF | IN_DELETE_SELF | IN_ONLYDIR)
#define FILE_EVENTS (IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE | IN_DONT_FOLLOW | IN_MASK_ADD)

/* On a network or FUSE filesystem, a change made elsewhere raises no event. */
static const unsigned long local_filesystems[] = {
    EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC, F2FS_SUPER_MAGIC, TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC,
};

void ignore_watch_init(struct ignore_watch *watch)
{
    *watch = (struct ignore_watch){ .fd = -1, .epoch = 1, .lock = PTHREAD_MUTEX_INITIALIZER };
}

void ignore_watch_destroy(struct ignore_watch *watch)
{
    if (watch->fd >= 0)
        close(watch->fd);
    pthread_mutex_destroy(&watch->lock);
}

void ignore_watch_count_look(struct ignore_watch *watch)
{
    if (watch->looks < WATCH_AFTER_LOOKS && ++watch->looks == WATCH_AFTER_LOOKS)
        watch->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
}

static atomic_bool *name_mark(struct ignore_watch *watch, const char *name)
{
    return &watch->names[hash_bytes(name, strlen(name)) % ARRAY_LEN(watch->names)];
}

/* An event with no name is about a watched file or folder itself, or says that others were lost. */
static bool matters(struct ignore_watch *watch, const struct inotify_event *event)
{
    if (event->wd > MAX_WATCHES)
        return false;
    return !event->len || STR_IN(event->name, ignore_file_names) ||
           ((event->mask & IN_ISDIR) && !(event->mask & IN_CREATE) && *name_mark(watch, event->name));
}

static void on_event(void *context, const struct inotify_event *event)
{
    struct ignore_watch *watch = context;

    watch->epoch += matters(watch, event);
}

uint64_t ignore_watch_epoch(struct ignore_watch *watch)
{
    int waiting;

    if (watch->fd < 0 || ioctl(watch->fd, FIONREAD, &waiting) < 0)
        return 0;
    /* An empty queue proves nothing while another thread has read events that it has yet to count. */
    if (waiting || watch->draining) {
        pthread_mutex_lock(&watch->lock);
        watch->draining = true;
        inotify_visit(watch->fd, on_event, watch);
        watch->draining = false;
        pthread_mutex_unlock(&watch->lock);
    }
    return watch->epoch;
}

static bool is_local(const char *folder)
{
    struct statfs fs;

    if (statfs(folder, &fs) < 0)
        return false;
    for (size_t i = 0; i < ARRAY_LEN(local_filesystems); i++)
        if ((uint32_t)fs.f_type == local_filesystems[i])
            return true;
    return false;
}

static int add(struct ignore_watch *watch, const char *path, uint32_t events)
{
    int number = or_errno(inotify_add_watch(watch->fd, path, events));

    /* Watches are numbered in order, and one that is there already keeps its number. */
    if (number > MAX_WATCHES) {
        inotify_rm_watch(watch->fd, number);
        return -ENOSPC;
    }
    return number;
}

bool ignore_watch_add(struct ignore_watch *watch, const char *folder)
{
    AUTO_FREE char *bare = path_parent(folder);

    *name_mark(watch, path_base(bare)) = true;
    if (!is_local(folder) || add(watch, folder, FOLDER_EVENTS) < 0)
        return false;
    for (size_t i = 0; i < ARRAY_LEN(ignore_file_names); i++) {
        AUTO_FREE char *path = path_join(folder, ignore_file_names[i]);
        int result = add(watch, path, FILE_EVENTS);

        if (result < 0 && result != -ENOENT)
            return false;
    }
    return true;
}
