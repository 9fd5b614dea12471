#include "state/made_watch.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "common/file.h"
#include "common/map.h"
#include "common/notice.h"
#include "proc/thread.h"
#include "state/made_record.h"
#include "state/write_events.h"

/* Longer than the slowest tick of the clock that stamps files. */
#define ROUND_NS (15 * NS_PER_MS)
/* The kernel announces a close before it stops counting the writer, and the closer may lose its core in between. */
#define DOUBT_NS (250 * NS_PER_MS)
/* A closed inotify instance counts against the user's limit for a while yet, so a busy run keeps the one it has. */
#define LINGER_NS (100 * NS_PER_MS)

enum {
    /* With more files than this, events are read in batches, which spares a wake-up for each. */
    FEW_FILES = 16,
    BATCH_MS = 2,
    /* How long to wait for the kernel to free a closed instance, when the user may have no more. */
    INSTANCE_WAIT_MS = 500,
    /* The descriptors from here on are left to requests. */
    HELD_LIMIT = 256,
};

enum phase {
    PHASE_ACTIVE,  /* Something happened lately. */
    PHASE_OPEN,    /* Only a close can end this. */
    PHASE_STAMPED, /* It settles in the next round, unless an event comes first. */
};

struct watched {
    struct identity file;
    char *path;
    int held;     /* The file wherever it is moved, once it has been found open; or -1. */
    int number;   /* inotify's. */
    int *folders; /* The same, for each folder that it has had a name in. */
    size_t folder_count;
    enum phase phase;
    int64_t active_at;
    int64_t stamp;    /* The record's, as this run last knew it. */
    unsigned changes; /* That are under way. */
    unsigned writers; /* The run's descriptors. Too many, if two closes came as one event. */
    bool is_new;      /* The watch began when the run created it. */
    bool has_written;
    bool saw_open;         /* Without that, the count of writers is exact. */
    bool other_run_opened; /* Another run has opened it since the last close. */
    bool is_shared;        /* A close has been put down to another run. */
};

struct made_watch {
    struct made *made;
    pthread_mutex_t lock;
    pthread_cond_t thread_ended;
    struct write_events events; /* Open while the thread lives. */
    bool sleeps;                /* The thread waits with no time limit. */
    int64_t needed_at;          /* When a file last needed a watch. */
    bool is_stopped;
    bool has_complained;
    struct map files;  /* By inode number. */
    struct map inodes; /* By inotify's number. */
};

struct made_watch *made_watch_new(struct made *made)
{
    struct made_watch *watch = xcalloc(1, sizeof(*watch));

    watch->made = made;
    watch->events = (struct write_events){ .fd = -1, .wake = -1 };
    pthread_mutex_init(&watch->lock, NULL);
    pthread_cond_init(&watch->thread_ended, NULL);
    return watch;
}

static struct watched *find(const struct made_watch *watch, uint64_t inode)
{
    return map_get(&watch->files, &inode, sizeof(inode));
}

static void drop(struct made_watch *watch, struct watched *watched)
{
    inotify_rm_watch(watch->events.fd, watched->number);
    for (size_t i = 0; i < watched->folder_count; i++)
        write_events_release_folder(&watch->events, watched->folders[i]);
    free(watched->folders);
    map_remove(&watch->inodes, &watched->number, sizeof(watched->number));
    free(watched->path);
    fd_close(&watched->held);
    map_remove(&watch->files, &(uint64_t){ watched->file.inode }, sizeof(uint64_t));
}

static void conclude(struct made_watch *watch, struct watched *watched, enum watch_news news)
{
    made_record_report(watch->made, &watched->file, news);
    drop(watch, watched);
}

static void activate(struct made_watch *watch, struct watched *watched)
{
    watched->phase = PHASE_ACTIVE;
    watched->active_at = clock_ns(CLOCK_MONOTONIC);
    watched->file.changed = clock_ns(CLOCK_REALTIME);
    if (watch->sleeps)
        eventfd_write(watch->events.wake, 1);
    watch->sleeps = false;
}

/* Returns whether another run works on the file now. */
static bool note_other_runs(const struct made_watch *watch, struct watched *watched)
{
    struct watch_others others = made_record_other_runs(watch->made, &watched->file);

    watched->other_run_opened |= others.stamp != watched->stamp;
    watched->stamp = others.stamp;
    return others.is_present;
}

static void on_close(struct made_watch *watch, struct watched *watched)
{
    activate(watch, watched);
    if (note_other_runs(watch, watched) || watched->other_run_opened) {
        watched->other_run_opened = false;
        watched->is_shared = true;
    } else if (watched->writers == 0) {
        conclude(watch, watched, WATCH_OUTSIDE_WRITE);
    } else if (--watched->writers == 0 && watched->saw_open && !watched->changes) {
        struct identity file = watched->file;

        file.changed = watched->stamp;
        made_record_report(watch->made, &file, WATCH_IN_DOUBT);
    }
}

static void on_event(void *context, const struct inotify_event *event)
{
    struct made_watch *watch = context;
    const uint64_t *inode = map_get(&watch->inodes, &event->wd, sizeof(event->wd));
    struct watched *watched = inode ? find(watch, *inode) : NULL;

    if (event->mask & IN_Q_OVERFLOW)
        for (struct map_cursor cursor = { 0 }; map_next(&watch->files, &cursor);)
            conclude(watch, cursor.value, WATCH_LOST);
    else if (watched && (event->mask & IN_OPEN))
        watched->saw_open = true;
    else if (watched && (event->mask & IN_CLOSE_WRITE))
        on_close(watch, watched);
    else if (watched) /* The file is gone. */
        conclude(watch, watched, WATCH_SETTLED);
}

/* Takes the file's own change time, since a file server's clock need not be ours. False if it has moved. */
static bool take_stamp(struct watched *watched)
{
    struct stat st;

    if ((watched->held >= 0 ? fstat(watched->held, &st) : lstat(watched->path, &st)) < 0 ||
        st.st_ino != watched->file.inode)
        return false;
    watched->file.changed = timespec_ns(st.st_ctim);
    return true;
}

/* Not on NFS, which keeps a removed file under another name for as long as it is held. */
static void hold(struct watched *watched)
{
    AUTO_CLOSE int fd = watched->held < 0 ? open(watched->path, O_PATH | O_NOFOLLOW | O_CLOEXEC) : -1;
    struct statfs filesystem;
    struct stat st;

    if (fd >= 0 && fd < HELD_LIMIT && fstat(fd, &st) == 0 && st.st_ino == watched->file.inode &&
        st.st_dev == watched->file.device && fstatfs(fd, &filesystem) == 0 && filesystem.f_type != NFS_SUPER_MAGIC)
        watched->held = fd_take(&fd);
}

/* Only a doubt is worth a change of mode. The run makes none meanwhile, since the lock is held. */
static enum writers find_writers(struct watched *watched, bool is_in_doubt)
{
    enum writers writers = watched->held < 0 ? store_find_writers(watched->path, O_NOFOLLOW)
                                             : store_find_writers(fd_path(watched->held).text, 0);
    struct stat st;

    if (writers != WRITERS_NONE)
        hold(watched);
    if (writers == WRITERS_UNKNOWN && is_in_doubt && watched->held >= 0 && fstat(watched->held, &st) == 0 &&
        fd_make_readable(watched->held, st.st_mode)) {
        writers = store_find_writers(fd_path(watched->held).text, 0);
        fd_restore_mode(watched->held, st.st_mode);
        take_stamp(watched);
    }
    return writers;
}

/* Works out what is next for a file that has been quiet for a round. */
static void examine(struct made_watch *watch, struct watched *watched, int64_t now)
{
    bool may_be_ours = watched->writers || (watched->is_shared && watched->has_written);
    enum writers writers = WRITERS_UNKNOWN;

    if (take_stamp(watched) && (may_be_ours || watched->saw_open))
        writers = find_writers(watched, !may_be_ours);
    bool is_closed = writers == WRITERS_NONE || (writers == WRITERS_UNKNOWN && !may_be_ours);
    if (!is_closed && may_be_ours)
        watched->phase = PHASE_OPEN;
    else if (is_closed || note_other_runs(watch, watched) || watched->other_run_opened)
        watched->phase = PHASE_STAMPED;
    else if (now - watched->active_at > DOUBT_NS)
        conclude(watch, watched, WATCH_OUTSIDE_WRITE);
}

/* Returns whether another round is needed. */
static bool make_round(struct made_watch *watch, int64_t now)
{
    bool is_needed = false;

    for (struct map_cursor cursor = { 0 }; map_next(&watch->files, &cursor);) {
        struct watched *watched = cursor.value;

        if (watched->changes || watched->phase == PHASE_OPEN)
            continue;
        is_needed = true;
        if (watched->phase == PHASE_STAMPED)
            conclude(watch, watched, WATCH_SETTLED);
        else if (now - watched->active_at >= ROUND_NS)
            examine(watch, watched, now);
    }
    return is_needed;
}

static void *serve(void *context)
{
    struct made_watch *watch = context;
    int64_t last_round = 0;

    pthread_mutex_lock(&watch->lock);
    while (watch->files.count || (!watch->is_stopped && clock_ns(CLOCK_MONOTONIC) - watch->needed_at < LINGER_NS)) {
        watch->sleeps &= watch->files.count > 0;
        bool in_batches = !watch->sleeps && watch->files.count > FEW_FILES;
        int limit = watch->sleeps ? -1 : in_batches ? BATCH_MS : (int)(ROUND_NS / NS_PER_MS);

        pthread_mutex_unlock(&watch->lock);
        write_events_wait(&watch->events, !in_batches, limit);
        pthread_mutex_lock(&watch->lock);
        inotify_visit(watch->events.fd, on_event, watch);

        int64_t now = clock_ns(CLOCK_MONOTONIC);
        if (now - last_round >= ROUND_NS) {
            watch->sleeps = !make_round(watch, now);
            last_round = clock_ns(CLOCK_MONOTONIC);
        }
    }
    write_events_close(&watch->events);
    watch->sleeps = false;
    pthread_cond_broadcast(&watch->thread_ended);
    pthread_mutex_unlock(&watch->lock);
    return NULL;
}

/* Nothing watches the file at `path` during a wait, so waiting is of use only if it stays as it was. */
static int open_events(struct made_watch *watch, const struct identity *file, const char *path)
{
    int result = write_events_open(&watch->events);
    struct identity now;

    for (int waited = 0; result == -EMFILE && !watch->has_complained && waited < INSTANCE_WAIT_MS; waited++) {
        write_events_close(&watch->events);
        usleep(1000);
        if (identity_at(AT_FDCWD, path, &now) < 0 || now.inode != file->inode || now.changed != file->changed)
            break;
        result = write_events_open(&watch->events);
    }
    return result;
}

static int start_thread(struct made_watch *watch, const struct identity *file, const char *path)
{
    int result = open_events(watch, file, path);

    if (result == 0)
        result = thread_start(serve, watch);
    if (result < 0)
        write_events_close(&watch->events);
    return result;
}

static void complain(struct made_watch *watch, const char *path, int error)
{
    const char *limit = error == -ENOSPC   ? " (raise fs.inotify.max_user_watches)"
                        : error == -EMFILE ? " (raise fs.inotify.max_user_instances)"
                                           : "";

    if (error == -ENOENT)
        return;
    if (!watch->has_complained)
        notice("cannot watch %s for outside writes, so files that this run writes are hidden if they are ignored: %s%s",
               path, strerrordesc_np(-error), limit);
    watch->has_complained = true;
}

/* Notes where the file is now. False if that has ended its watch. */
static bool place(struct made_watch *watch, struct watched *watched, const char *path)
{
    int folder = write_events_hold_folder(&watch->events, path);

    free(watched->path);
    watched->path = xstrdup(path);
    /* Someone else's folder, which can only be written. */
    if (folder == -EACCES)
        return true;
    if (folder < 0) {
        complain(watch, path, folder);
        conclude(watch, watched, WATCH_LOST);
    } else if (watched->folder_count && watched->folders[watched->folder_count - 1] == folder) {
        write_events_release_folder(&watch->events, folder);
    } else {
        watched->folders = array_grow(watched->folders, watched->folder_count, sizeof(folder));
        watched->folders[watched->folder_count++] = folder;
    }
    return folder >= 0;
}

/* NULL if it cannot be watched. */
static struct watched *add(struct made_watch *watch, const struct identity *file, const char *path)
{
    struct watched *watched = find(watch, file->inode);

    if (watched)
        drop(watch, watched);
    if (watch->is_stopped)
        return NULL;
    watch->needed_at = clock_ns(CLOCK_MONOTONIC);
    int number = watch->events.fd < 0 ? start_thread(watch, file, path) : 0;

    if (number >= 0)
        number = write_events_add(&watch->events, path);
    if (number < 0) {
        complain(watch, path, number);
        made_record_report(watch->made, file, WATCH_LOST);
        return NULL;
    }
    *(uint64_t *)map_put(&watch->inodes, &number, sizeof(number), sizeof(uint64_t)) = file->inode;
    watched = map_put(&watch->files, &file->inode, sizeof(file->inode), sizeof(*watched));
    *watched = (struct watched){ .file = *file, .held = -1, .number = number };
    activate(watch, watched);
    return place(watch, watched, path) ? watched : NULL;
}

void made_watch_created(struct made_watch *watch, const struct identity *file, const char *path)
{
    LOCK_SCOPE(&watch->lock);
    struct watched *watched = add(watch, file, path);
    if (watched) {
        watched->stamp = file->changed;
        watched->writers = 1;
        watched->is_new = true;
        watched->has_written = true;
    }
}

bool made_watch_is_new(struct made_watch *watch, const struct stat *st)
{
    LOCK_SCOPE(&watch->lock);
    const struct watched *watched = find(watch, st->st_ino);

    return watched && watched->is_new && watched->writers && watched->file.device == st->st_dev;
}

int made_watch_begin(struct made_watch *watch, const struct identity *file, const char *path, bool opens,
                     bool may_be_open)
{
    LOCK_SCOPE(&watch->lock);
    inotify_visit(watch->events.fd, on_event, watch);
    struct watched *watched = find(watch, file->inode);
    if (watched && watched->file.generation == file->generation) {
        note_other_runs(watch, watched);
    } else if ((watched = add(watch, file, path))) {
        watched->is_shared = note_other_runs(watch, watched);
        watched->other_run_opened = false;
        watched->has_written = may_be_open && store_find_writers(path, O_NOFOLLOW) == WRITERS_SOME;
        watched->writers = watched->has_written;
    }
    int result = made_record_report(watch->made, file, opens ? WATCH_OPENING : WATCH_CHANGING);
    if (watched && result == 0) {
        watched->stamp += opens;
        watched->changes++;
    }
    return result;
}

bool made_watch_continue(struct made_watch *watch, uint64_t inode)
{
    LOCK_SCOPE(&watch->lock);
    struct watched *watched = find(watch, inode);
    if (watched)
        watched->changes++;
    return watched != NULL;
}

void made_watch_end(struct made_watch *watch, uint64_t inode, const char *path, bool has_opened)
{
    LOCK_SCOPE(&watch->lock);
    struct watched *watched = find(watch, inode);
    if (watched) {
        watched->changes -= watched->changes > 0;
        watched->writers += has_opened;
        watched->has_written |= has_opened;
        activate(watch, watched);
        place(watch, watched, path);
    }
}

void made_watch_hold_open_files(struct made_watch *watch)
{
    LOCK_SCOPE(&watch->lock);
    inotify_visit(watch->events.fd, on_event, watch);
    for (struct map_cursor cursor = { 0 }; map_next(&watch->files, &cursor);) {
        struct watched *watched = cursor.value;

        if (watched->writers && watched->phase != PHASE_OPEN)
            hold(watched);
    }
}

void made_watch_forget(struct made_watch *watch, uint64_t inode)
{
    LOCK_SCOPE(&watch->lock);
    struct watched *watched = find(watch, inode);
    if (watched) {
        activate(watch, watched); /* It may be the last, which ends the thread. */
        drop(watch, watched);
    }
}

void made_watch_catch_up(struct made_watch *watch)
{
    LOCK_SCOPE(&watch->lock);
    inotify_visit(watch->events.fd, on_event, watch);
}

void made_watch_stop(struct made_watch *watch)
{
    LOCK_SCOPE(&watch->lock);
    watch->is_stopped = true;
    inotify_visit(watch->events.fd, on_event, watch);
    for (struct map_cursor cursor = { 0 }; map_next(&watch->files, &cursor);) {
        struct watched *watched = cursor.value;

        /* Where another run shares this one's slot, it may still need the slot's bit. */
        if (watched->is_shared || !take_stamp(watched))
            drop(watch, watched);
        else
            conclude(watch, watched, WATCH_SETTLED);
    }
    if (watch->events.fd >= 0)
        eventfd_write(watch->events.wake, 1);
    while (watch->events.fd >= 0)
        pthread_cond_wait(&watch->thread_ended, &watch->lock);
}

void made_watch_free(struct made_watch *watch)
{
    made_watch_stop(watch);
    map_free(&watch->files);
    map_free(&watch->inodes);
    pthread_cond_destroy(&watch->thread_ended);
    pthread_mutex_destroy(&watch->lock);
    free(watch);
}
