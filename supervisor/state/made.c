#include "state/made.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "common/fdpass.h"
#include "common/file.h"
#include "common/map.h"
#include "proc/outside.h"
#include "state/made_table.h"
#include "state/made_tidy.h"

/* A run whose every process is killed at once is taken to have lived this long after its last change, at most. */
#define GRACE_NS (10 * NS_PER_MS)
/* Longer than the slowest clock tick. */
#define SEAL_WAIT_MS 20

struct made {
    const char *workspace;
    char *folder;
    char *path;
    uint64_t runner;
    int heir;
    struct mapping shared;       /* The workspace's table, once it has been opened. */
    struct mapping memory;       /* Stands in for that, if this run can have no slot there. */
    struct mapping *_Atomic own; /* The one of the two that this run has a slot in. */
    unsigned slot;               /* Set before `own`. */
    pthread_mutex_t lock;        /* For taking the slot and ending it. */
    /* Among our own writers, to whom the file's locks are one and the same. */
    pthread_mutex_t lanes[MADE_LANES];
    _Atomic int64_t alive_until;
    atomic_bool sealed;
};

struct made *made_open(const struct config *config)
{
    struct made *made = xcalloc(1, sizeof(*made));

    made->workspace = config->workspace ?: "";
    made->folder = store_folder(config, "made");
    made->path = xformat("%s/%016" PRIx64, made->folder, hash_bytes(made->workspace, strlen(made->workspace)));
    made->runner = (uint64_t)clock_ns(CLOCK_MONOTONIC) << 22 | (uint64_t)getpid();
    made->heir = -1;
    made_table_init(&made->shared);
    made_table_init(&made->memory);
    pthread_mutex_init(&made->lock, NULL);
    for (size_t i = 0; i < MADE_LANES; i++)
        pthread_mutex_init(&made->lanes[i], NULL);
    return made;
}

void made_free(struct made *made)
{
    fd_close(&made->heir);
    mapping_close(&made->shared);
    mapping_close(&made->memory);
    pthread_mutex_destroy(&made->lock);
    for (size_t i = 0; i < MADE_LANES; i++)
        pthread_mutex_destroy(&made->lanes[i]);
    free(made->folder);
    free(made->path);
    free(made);
}

/* Starts a new or damaged table afresh. */
static int prepare_table(const struct made *made, int fd)
{
    struct made_header header;
    int result = store_lock(fd);

    if (result == 0)
        result = made_table_read_header(fd, &header);
    if (result == 0 && !str_eq(header.workspace, made->workspace))
        result = -EEXIST;
    if (result == -EBADMSG && (result = made_table_reset(fd, made->workspace)) == 0)
        made_drop_orphans(made->folder);
    store_unlock(fd);
    return result;
}

static int open_shared(void *context)
{
    struct made *made = context;
    AUTO_CLOSE int fd = -1;
    int none = -1, result = folder_make_all(made->folder, 0700);

    if (result < 0)
        return result;
    if ((fd = open(made->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)) < 0)
        fd = open(made->path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    if ((result = prepare_table(made, fd)) == 0 && atomic_compare_exchange_strong(&made->shared.fd, &none, fd))
        fd_take(&fd);
    return result;
}

/* Landlock does not bound access(), so finding that there is no table takes no help from outside. */
static struct mapping *shared_table(struct made *made, bool create)
{
    if (made->shared.fd < 0 && made->workspace[0] && (create || access(made->path, R_OK) == 0))
        outside_call(open_shared, made);
    return made->shared.fd < 0 ? NULL : &made->shared;
}

static bool claim(struct made *made, struct mapping *table)
{
    if (!table || store_lock(table->fd) < 0)
        return false;
    int slot = made_table_lock_lanes(table->fd, 0, MADE_LANES);
    if (slot == 0)
        slot = made_claim_slot(table->fd, made->runner);
    made_table_unlock_lanes(table->fd, 0, MADE_LANES);
    store_unlock(table->fd);
    if (slot < 0)
        return false;
    if (table == &made->shared)
        (void)fdpass_send(made->heir, "", 1, table->fd, MSG_DONTWAIT);
    made->slot = (unsigned)slot;
    made->own = table;
    return true;
}

static struct mapping *own_table(struct made *made)
{
    if (made->own)
        return made->own;
    /* Not under the lock: the thread that serves outside calls may be waiting for it in made_seal(). */
    struct mapping *shared = shared_table(made, true);

    pthread_mutex_lock(&made->lock);
    if (!made->own && !made->sealed && !claim(made, shared)) {
        if (made->memory.fd < 0)
            made->memory.fd = memfd_create("pegg-made", MFD_CLOEXEC);
        if (made_table_reset(made->memory.fd, made->workspace) == 0)
            claim(made, &made->memory);
    }
    pthread_mutex_unlock(&made->lock);
    return made->own;
}

static uint64_t own_bit(const struct made *made, const struct mapping *table)
{
    return table == made->own ? UINT64_C(1) << made->slot : 0;
}

/* Whether the file's last change fell within a run that was working on it. */
static bool still_holds(const struct made *made, struct mapping *table, const struct made_record *record,
                        const struct identity *file)
{
    struct made_slot slots[MADE_MAX_RUNS];
    struct made_record again;

    /* A folder's time moves with every name in it, and each of those is judged by itself. */
    if (file->is_folder || (record->runs & own_bit(made, table)) || file->changed <= record->until)
        return true;
    if (made_table_read_slots(table->fd, slots) < 0)
        return false;
    for (uint64_t runs = record->runs; runs; runs &= runs - 1) {
        unsigned index = (unsigned)__builtin_ctzll(runs);

        if (file->changed > slots[index].until && (!slots[index].runner || !store_is_held(table->fd, index, false)))
            continue;
        /* The slot may have passed to another run since the record was read. */
        if (made_table_find(table, record->inode, &again) < 0 || again.birth != record->birth)
            return false;
        return (again.runs >> index & 1) || still_holds(made, table, &again, file);
    }
    return made_table_find(table, record->inode, &again) >= 0 && again.birth == record->birth &&
           file->changed <= again.until;
}

static bool find_record(struct mapping *table, uint64_t inode, struct made_record *ret)
{
    return table && made_table_find(table, inode, ret) >= 0 && ret->inode;
}

static struct mapping *current_table(struct made *made)
{
    return made->own ?: shared_table(made, false);
}

static bool is_by_this_run(const struct made *made, const struct mapping *table, const struct made_record *record)
{
    return own_bit(made, table) && record->creator == made->slot + 1;
}

struct made_facts made_get(struct made *made, int fd, uint64_t inode)
{
    struct made_record record;
    struct identity file;
    struct mapping *table = current_table(made);

    if (!find_record(table, inode, &record) || identity_at(fd, "", &file) < 0 || file.birth != record.birth)
        return (struct made_facts){ 0 };
    bool holds = still_holds(made, table, &record, &file);

    return (struct made_facts){
        .marks = holds ? record.marks : 0,
        .by_this_run = is_by_this_run(made, table, &record),
        .links = holds ? record.links : 0,
    };
}

static void apply(const struct made *made, struct made_record *record, const struct identity *file,
                  struct made_change change)
{
    if (change.is_new || !record->inode || record->birth != file->birth)
        *record = (struct made_record){ .inode = file->inode, .birth = file->birth };
    else if (!still_holds(made, made->own, record, file))
        record->links = record->marks = record->creator = 0;

    if (change.is_new)
        record->creator = (uint8_t)(made->slot + 1);
    record->runs |= own_bit(made, made->own);
    record->marks = (uint8_t)((record->marks & ~change.drop_marks) | change.add_marks);
    if (change.sets_links)
        record->links = (uint16_t)(change.links > 1 && change.links <= UINT16_MAX ? change.links : 0);
}

static bool seems_alive(const struct made *made, int64_t now)
{
    return now + GRACE_NS / 2 < made->alive_until;
}

/* Leaves an end time for the case that nobody is left to seal the run. */
static void note_alive(struct made *made)
{
    int64_t now = clock_ns(CLOCK_REALTIME);

    if (seems_alive(made, now))
        return;
    made->alive_until = now + GRACE_NS;
    made_table_write_slot(made->own->fd, made->slot, (struct made_slot){ made->alive_until, made->runner });
}

static void amend_record(struct made *made, struct mapping *table, const struct identity *file,
                         struct made_change change)
{
    struct made_record before;
    off_t place = made_table_find(table, file->inode, &before);
    struct made_record record = before;

    apply(made, &record, file, change);
    note_alive(made);
    if (place >= 0 && (before.inode || record.marks || record.links) && memcmp(&before, &record, sizeof(record)) != 0)
        made_table_write(table, place, &record);
}

void made_amend(struct made *made, const struct identity *file, struct made_change change)
{
    struct mapping *table = own_table(made);
    unsigned lane = made_table_lane(file->inode);

    pthread_mutex_lock(&made->lanes[lane]);
    if (table && !made->sealed && made_table_lock_lanes(table->fd, lane, 1) == 0) {
        amend_record(made, table, file, change);
        made_table_unlock_lanes(table->fd, lane, 1);
    }
    pthread_mutex_unlock(&made->lanes[lane]);
}

void made_renew(struct made *made, int fd, uint64_t inode)
{
    struct mapping *table = current_table(made);
    struct made_record record;
    struct identity file;

    if (!find_record(table, inode, &record))
        return;
    /* Unpacking sets the times and the mode of each file that it has just made. */
    if ((record.runs & own_bit(made, table)) && seems_alive(made, clock_ns(CLOCK_REALTIME)))
        return;
    if (identity_at(fd, "", &file) == 0)
        made_amend(made, &file, (struct made_change){ 0 });
}

void made_forget(struct made *made, uint64_t inode)
{
    struct made_record record;

    if (find_record(current_table(made), inode, &record))
        made_amend(made, &(struct identity){ .inode = inode }, (struct made_change){ .is_new = true });
}

void made_link_add(struct made *made, const struct made_link *link)
{
    struct identity file;

    if (identity_at(link->file, "", &file) < 0)
        return;
    file.inode = made_table_name_key(link->folder, link->name);
    made_amend(made, &file, (struct made_change){ .is_new = true, .add_marks = MADE_NAME });
}

void made_link_remove(struct made *made, const struct made_link *link)
{
    made_forget(made, made_table_name_key(link->folder, link->name));
}

struct made_facts made_link_get(struct made *made, const struct made_link *link)
{
    struct mapping *table = current_table(made);
    struct made_record record;
    struct identity file;

    if (!find_record(table, made_table_name_key(link->folder, link->name), &record) ||
        identity_at(link->file, "", &file) < 0 || file.birth != record.birth)
        return (struct made_facts){ 0 };
    return (struct made_facts){ .marks = record.marks, .by_this_run = is_by_this_run(made, table, &record) };
}

/* No folder has the inode number 0, so no link has this key. */
static uint64_t vacancy_key(const char *path)
{
    return made_table_name_key(0, path);
}

void made_vacancy_add(struct made *made, const char *path)
{
    made_amend(made, &(struct identity){ .inode = vacancy_key(path) },
               (struct made_change){ .is_new = true, .add_marks = MADE_BY_GIT });
}

bool made_vacancy_take(struct made *made, const char *path)
{
    struct made_record record;
    bool is_vacant = find_record(current_table(made), vacancy_key(path), &record) && record.marks;

    if (is_vacant)
        made_forget(made, record.inode);
    return is_vacant;
}

/*
 * Files are stamped by a clock that moves in ticks, so an edit just after the run could look older than its end. Wait
 * until stamps have passed the end. Since Linux 6.13, changing a file whose time was just read does that at once.
 */
static void outwait(int table, int64_t end)
{
    struct stat st;

    for (int i = 0; i < SEAL_WAIT_MS; i++) {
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
    store_unlock(table);
    outwait(table, end);
}

void made_seal(struct made *made)
{
    struct made_slot slots[MADE_MAX_RUNS];

    pthread_mutex_lock(&made->lock);
    made->sealed = true;
    /* A writer that is under way could still note the run as alive. */
    for (size_t i = 0; i < MADE_LANES; i++) {
        pthread_mutex_lock(&made->lanes[i]);
        pthread_mutex_unlock(&made->lanes[i]);
    }
    if (made->own == &made->shared && made_table_read_slots(made->shared.fd, slots) == 0 && slots[made->slot].runner &&
        store_lock(made->shared.fd) == 0)
        end_slot(made->shared.fd, made->slot);
    pthread_mutex_unlock(&made->lock);
}

void made_name_heir(struct made *made, int socket)
{
    made->heir = socket;
}

/* It takes no lock, since it shares any that the run died holding. Losing a race only ends a run early. */
void made_seal_as_heir(const struct made *made, int socket)
{
    AUTO_CLOSE int table = -1;
    struct made_slot slots[MADE_MAX_RUNS];
    char byte;

    shutdown(socket, SHUT_RD);
    if (fdpass_receive_parcel(socket, &(struct parcel){ { { &byte, sizeof(byte) } }, &table, 1, 0 }) <= 0 ||
        table < 0 || made_table_read_slots(table, slots) < 0)
        return;
    for (unsigned i = 0; i < MADE_MAX_RUNS; i++)
        if (slots[i].runner == made->runner)
            end_slot(table, i);
}
