#include "state/made_run.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "common/fdpass.h"
#include "common/file.h"
#include "common/notice.h"
#include "proc/outside.h"
#include "state/made_tidy.h"

/* A run whose every process is killed at once is taken to have lived this long after its last change, at most. */
#define GRACE_NS (10 * NS_PER_MS)
/* Longer than the slowest clock tick. */
#define FINISH_WAIT_MS 20
/* A run that keeps the table's lock lets go long before this, unless it has been stopped. */
#define CLAIM_WAIT_MS 5000
/* Workspaces whose paths have the same hash take the next names. */
#define TABLE_NAMES 8

/* Starts a new or damaged table afresh. -EEXIST if it is another workspace's. */
static int prepare_table(struct made *made, int fd)
{
    struct made_header header;
    int result = store_lock(fd);

    if (result == 0)
        result = made_table_read_header(fd, &header);
    if (result == -EBADMSG && (result = made_table_reset(fd, made->workspace)) == 0) {
        made_drop_orphans(made->folder);
        result = made_table_read_header(fd, &header);
    }
    if (result == 0 && !str_eq(header.workspace, made->workspace))
        result = -EEXIST;
    if (result == 0) {
        /* A table that cannot be written can still be read. */
        made_table_upgrade(fd, &header);
        made->key[0] = header.key.words[0];
        made->key[1] = header.key.words[1];
    }
    store_unlock(fd);
    return result;
}

static int open_table(struct made *made, const char *path)
{
    AUTO_CLOSE int fd = file_open_own(path, O_RDWR);
    int none = -1;

    if (fd < 0 && (fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC)) < 0)
        return -errno;
    int result = prepare_table(made, fd);
    if (result == 0 && atomic_compare_exchange_strong(&made->shared, &none, fd))
        fd_take(&fd);
    return result;
}

static int open_shared(void *context)
{
    struct made *made = context;
    int result = folder_make_all(made->folder, 0700);

    if (result == 0)
        result = open_table(made, made->path);
    for (int i = 1; result == -EEXIST && i < TABLE_NAMES; i++) {
        AUTO_FREE char *path = xformat("%s-%d", made->path, i);

        result = open_table(made, path);
    }
    return result;
}

/* Landlock does not bound access(), so finding that there is no table takes no help from outside. */
static int shared_table(struct made *made, bool create)
{
    if (made->shared < 0 && made->workspace[0] && (create || access(made->path, R_OK) == 0))
        outside_call(open_shared, made);
    return made->shared;
}

static bool claim(struct made *made, int table)
{
    (void)store_mark_in_use(table, MADE_PRESENT);
    for (int64_t start = monotonic_ms(); store_is_in_use(table, MADE_SLOTS, false); usleep(1000))
        if (monotonic_ms() - start > CLAIM_WAIT_MS) {
            notice("another run is stopped in the middle of a change, so what this run makes will count as yours");
            return false;
        }
    if (table < 0 || store_lock(table) < 0)
        return false;
    int slot = made_table_lock(table, true);
    if (slot == 0)
        slot = made_claim_slot(table, made->runner);
    made_table_lock(table, false);
    store_unlock(table);
    if (slot < 0)
        return false;
    if (table == made->shared)
        (void)fdpass_send(made->keeper, "", 1, table, MSG_DONTWAIT);
    made->slot = (unsigned)slot;
    made->own = table;
    return true;
}

int made_table_to_write(struct made *made)
{
    if (made->own >= 0)
        return made->own;
    /* Not under the lock: the thread that serves outside calls may be waiting for it in made_finish(). */
    int shared = shared_table(made, true);

    LOCK_SCOPE(&made->lock);
    if (made->own < 0 && !made->is_finished && !claim(made, shared)) {
        struct hash_key key = hash_key_new();

        made->key[0] = key.words[0];
        made->key[1] = key.words[1];
        if (made->memory < 0)
            made->memory = memfd_create("pegg-made", MFD_CLOEXEC);
        if (made_table_reset(made->memory, made->workspace) == 0)
            claim(made, made->memory);
    }
    return made->own;
}

int made_table_to_read(struct made *made)
{
    return made->is_broken ? -1 : made->own >= 0 ? made->own : shared_table(made, false);
}

bool made_run_seems_alive(const struct made *made)
{
    return clock_ns(CLOCK_REALTIME) + GRACE_NS / 2 < made->alive_until;
}

void made_run_note_alive(struct made *made)
{
    if (made_run_seems_alive(made))
        return;
    made->alive_until = clock_ns(CLOCK_REALTIME) + GRACE_NS;
    made_table_write_slot(made->own, made->slot, (struct made_slot){ made->alive_until, made->runner });
}

/*
 * Files are stamped by a clock that moves in ticks, so an edit just after the run could look older than its end. Wait
 * until stamps have passed the end. Since Linux 6.13, changing a file whose time was just read does that at once.
 */
static void wait_for_later_stamps(int table, int64_t end)
{
    struct stat st;

    for (int i = 0; i < FINISH_WAIT_MS; i++) {
        if (fstat(table, &st) < 0 || futimens(table, NULL) < 0 || fstat(table, &st) < 0)
            return;
        if (timespec_ns(st.st_ctim) > end || clock_ns(CLOCK_REALTIME_COARSE) > end)
            return;
        /* The first try may only have caught up with the tick. */
        if (i)
            usleep(1000);
    }
}

static void end_slot(int table, unsigned slot)
{
    int64_t end = clock_ns(CLOCK_REALTIME);

    made_table_write_slot(table, slot, (struct made_slot){ .until = end });
    store_unmark(table, slot);
    store_unmark(table, MADE_PRESENT);
    store_unlock(table);
    wait_for_later_stamps(table, end);
}

void made_run_linger(struct made *made)
{
    if (!linger_begin(&made->linger))
        return;
    LOCK_SCOPE(&made->lock);
    if (made->linger.is_on && !made->is_finished && !store_is_in_use(made->own, MADE_PRESENT, true))
        made->keeps_table_lock = made_table_lock(made->own, true) == 0;
}

void made_run_end_linger(void *context)
{
    struct made *made = context;

    LOCK_SCOPE(&made->lock);
    made->keeps_table_lock = made->keeps_table_lock && made_table_lock(made->own, false) < 0;
}

void made_run_finish(struct made *made)
{
    bool was_finished = atomic_exchange(&made->is_finished, true);

    linger_end_all();
    LOCK_SCOPE(&made->lock);
    if (made->own >= 0 && made->own == made->shared && !was_finished && store_lock(made->shared) == 0)
        end_slot(made->shared, made->slot);
}

void made_set_keeper(struct made *made, int socket)
{
    made->keeper = socket;
}

/* The keeper takes no lock, since it shares any that the run had when it died. Losing a race only ends a run early. */
void made_finish_in_keeper(const struct made *made, int socket)
{
    AUTO_CLOSE int table = -1;
    struct made_slot slots[MADE_SLOTS];
    char byte;

    shutdown(socket, SHUT_RD);
    if (fdpass_receive_parcel(socket, &(struct parcel){ { { &byte, sizeof(byte) } }, &table, 1, 0 }) <= 0 ||
        table < 0 || made_table_read_slots(table, slots) < 0)
        return;
    for (unsigned i = 0; i < MADE_SLOTS; i++)
        if (slots[i].runner == made->runner)
            end_slot(table, i);
}
