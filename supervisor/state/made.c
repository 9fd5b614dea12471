#include "state/made.h"

#include <inttypes.h>

#include "common/file.h"
#include "state/made_record.h"
#include "state/made_watch.h"

/* How long a writer may seem to be there after its close. */
#define CLOSE_WAIT_MS 100

struct made *made_open(const struct config *config)
{
    struct made *made = xcalloc(1, sizeof(*made));

    made->workspace = config->workspace ?: "";
    made->folder = store_folder(config, "made");
    made->path = xformat("%s/%016" PRIx64, made->folder, hash_bytes(made->workspace, strlen(made->workspace)));
    made->runner = (uint64_t)clock_ns(CLOCK_MONOTONIC) << 22 | (uint64_t)getpid();
    made->keeper = made->memory = -1;
    atomic_init(&made->shared, -1);
    atomic_init(&made->own, -1);
    made->watch = made_watch_new(made);
    pthread_mutex_init(&made->lock, NULL);
    made->linger = (struct lingering){ made_run_end_linger, made, .is_on = false };
    return made;
}

void made_free(struct made *made)
{
    made_watch_free(made->watch);
    linger_end_all();
    fd_close(&made->keeper);
    made_table_close(made->shared);
    made_table_close(made->memory);
    pthread_mutex_destroy(&made->lock);
    map_free(&made->created);
    free(made->folder);
    free(made->path);
    free(made);
}

void made_finish(struct made *made)
{
    made_watch_stop(made->watch);
    made_run_finish(made);
}

/* Whether a doubt is borne out: the run's writer is still there, so the one that closed was an outsider. */
static bool has_stray_writer(int table, struct made_record record, int fd)
{
    for (int waited = 0; record.marks & IN_DOUBT; waited++) {
        if (store_find_writers(fd_path(fd).text, 0) != WRITERS_SOME)
            return false;
        usleep(1000);
        if (!made_record_find(table, record.inode, &record) || (waited == CLOSE_WAIT_MS && (record.marks & IN_DOUBT)))
            return true;
    }
    return false;
}

static struct made_facts facts_of(struct made *made, int table, const struct made_record *record)
{
    return (struct made_facts){
        .marks = record->marks & MADE_ALL_MARKS,
        .by_this_run = made_record_is_by_this_run(made, table, record),
        .links = record->links,
    };
}

struct made_facts made_get(struct made *made, int fd, uint64_t inode)
{
    struct made_record record;
    struct identity file;
    int table = made_table_to_read(made);

    if (!made_record_find(table, inode, &record) || identity_at(fd, "", &file) < 0 ||
        file.generation != record.generation)
        return (struct made_facts){ 0 };
    if (file.is_regular && (record.runs & made_run_bit(made, table))) {
        made_watch_catch_up(made->watch);
        if (!made_record_find(table, inode, &record))
            return (struct made_facts){ 0 };
    }
    if (!made_record_is_current(made, table, &record, &file) || has_stray_writer(table, record, fd))
        return (struct made_facts){ 0 };
    return facts_of(made, table, &record);
}

struct made_facts made_get_leaving(struct made *made, int fd, const struct stat *st)
{
    int table = made_table_to_read(made);
    struct made_record record;

    if (!made_record_find(table, st->st_ino, &record))
        return (struct made_facts){ 0 };
    bool is_settled = S_ISREG(st->st_mode) && !record.runs && !(record.marks & IN_DOUBT) && st->st_ctim.tv_nsec;
    if (!is_settled || timespec_ns(st->st_ctim) < record.until)
        return made_get(made, fd, st->st_ino);
    return timespec_ns(st->st_ctim) == record.until ? facts_of(made, table, &record) : (struct made_facts){ 0 };
}

void made_create(struct made *made, const struct identity *file, const char *path, unsigned marks)
{
    if (made_record_create(made, file, marks) == 0 && file->is_regular)
        made_watch_created(made->watch, file, path);
}

bool made_is_being_written(struct made *made, const struct stat *st)
{
    return made_watch_is_new(made->watch, st);
}

int made_begin(struct made *made, struct made_file target, enum made_use use)
{
    int table = made_table_to_read(made);
    struct made_record record;
    struct identity file;

    if (S_ISDIR(target.st->st_mode)) {
        if (use != MADE_TO_CHANGE)
            made_watch_hold_open_files(made->watch);
        return 0;
    }
    /* Unpacking sets the times and the mode of each file that it has just made. */
    if (use == MADE_TO_CHANGE && made_run_seems_alive(made) && made_watch_continue(made->watch, target.st->st_ino))
        return 0;
    if (!made_record_find(table, target.st->st_ino, &record))
        return 0;
    int result = identity_at(target.fd, "", &file);
    if (result < 0 || file.generation != record.generation)
        return result;
    /* With no slot in the table that has the record, the change makes the file the user's. */
    if (made_table_to_write(made) != table)
        return 0;
    if (!file.is_regular || !made_record_is_watchable(&record))
        return made_record_report(made, &file, WATCH_CHANGING);
    if (has_stray_writer(table, record, target.fd))
        return made_record_report(made, &file, WATCH_OUTSIDE_WRITE);
    return made_watch_begin(made->watch, &file, target.path, use == MADE_TO_OPEN,
                            use == MADE_TO_ADOPT || (record.runs & made_run_bit(made, table)));
}

void made_end(struct made *made, uint64_t inode, const char *path, bool has_opened)
{
    made_watch_end(made->watch, inode, path, has_opened);
}

void made_forget(struct made *made, uint64_t inode)
{
    struct made_record record;

    made_watch_forget(made->watch, inode);
    if (made_record_find(made_table_to_write(made), inode, &record))
        made_amend(made, &(struct identity){ .inode = inode }, (struct made_change){ .is_new = true });
}
