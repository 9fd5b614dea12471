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
#include "common/notice.h"
#include "proc/outside.h"
#include "state/made_table.h"
#include "state/made_tidy.h"
#include "state/made_watch.h"

/* A run whose every process is killed at once is taken to have lived this long after its last change, at most. */
#define GRACE_NS (10 * NS_PER_MS)
/* Longer than the slowest clock tick. */
#define SEAL_WAIT_MS 20
/* How long a writer may seem to be there after its close. */
#define CLOSE_WAIT_MS 100
/* Workspaces whose paths have the same hash take the next names. */
#define TABLE_NAMES 8

/* In a record, beside enum made_mark: see WATCH_IN_DOUBT. The marks hold only if nobody has the file open to write. */
#define IN_DOUBT 8U

struct lane {
    pthread_mutex_t lock; /* Among our own writers, to whom the file's locks are one and the same. */
    struct map created;   /* The inode numbers of this run's files. The slot in a record could be a shared one. */
};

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
    _Atomic uint64_t key[2];     /* For names. Set before `shared.fd`, or else before `own`. */
    struct lane lanes[MADE_LANES];
    struct made_watch *watch;
    _Atomic int64_t alive_until;
    atomic_bool sealed;
    atomic_bool has_complained;
    atomic_bool is_broken; /* The table gives rights that could not be taken away. */
};

static int on_news(void *context, const struct identity *file, enum watch_news news);
static struct watch_company find_company(void *context, const struct identity *file);

struct made *made_open(const struct config *config)
{
    struct made *made = xcalloc(1, sizeof(*made));

    made->workspace = config->workspace ?: "";
    made->folder = store_folder(config, "made");
    made->path = xformat("%s/%016" PRIx64, made->folder, hash_bytes(made->workspace, strlen(made->workspace)));
    made->runner = (uint64_t)clock_ns(CLOCK_MONOTONIC) << 22 | (uint64_t)getpid();
    made->heir = -1;
    made->watch = made_watch_new((struct watch_hooks){ on_news, find_company, made });
    made_table_init(&made->shared);
    made_table_init(&made->memory);
    pthread_mutex_init(&made->lock, NULL);
    for (size_t i = 0; i < MADE_LANES; i++)
        pthread_mutex_init(&made->lanes[i].lock, NULL);
    return made;
}

void made_free(struct made *made)
{
    made_watch_free(made->watch);
    fd_close(&made->heir);
    mapping_close(&made->shared);
    mapping_close(&made->memory);
    pthread_mutex_destroy(&made->lock);
    for (size_t i = 0; i < MADE_LANES; i++) {
        pthread_mutex_destroy(&made->lanes[i].lock);
        map_free(&made->lanes[i].created);
    }
    free(made->folder);
    free(made->path);
    free(made);
}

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
    if (result == 0 && atomic_compare_exchange_strong(&made->shared.fd, &none, fd))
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
        struct hash_key key = hash_key_new();

        made->key[0] = key.words[0];
        made->key[1] = key.words[1];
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

/* Whether the file's last change fell within the time that a run was working on it. */
static bool still_holds(const struct made *made, struct mapping *table, const struct made_record *record,
                        const struct identity *file)
{
    struct made_slot slots[MADE_SLOTS];
    struct made_record again;

    /* A folder's time moves with every name in it, and each of those is judged by itself. */
    if (file->is_folder || (record->runs & own_bit(made, table)) || file->changed <= record->until)
        return true;
    if (made_table_read_slots(table->fd, slots) < 0)
        return false;
    for (uint64_t runs = record->runs; runs; runs &= runs - 1) {
        unsigned index = (unsigned)__builtin_ctzll(runs);

        if (file->changed > slots[index].until && !store_is_held(table->fd, index, false))
            continue;
        /* The slot may have passed to another run since the record was read. */
        if (made_table_find(table, record->inode, &again) < 0 || again.birth != record->birth)
            return false;
        return (again.runs >> index & 1) || still_holds(made, table, &again, file);
    }
    /* A run may have begun or ended a change since the record was read. */
    return made_table_find(table, record->inode, &again) >= 0 && again.birth == record->birth &&
           memcmp(&again, record, sizeof(again)) != 0 && still_holds(made, table, &again, file);
}

static bool find_record(struct mapping *table, uint64_t inode, struct made_record *ret)
{
    return table && made_table_find(table, inode, ret) >= 0 && ret->inode;
}

static struct mapping *current_table(struct made *made)
{
    return made->is_broken ? NULL : made->own ?: shared_table(made, false);
}

static bool is_by_this_run(struct made *made, const struct mapping *table, const struct made_record *record)
{
    struct lane *lane = &made->lanes[made_table_lane(record->inode)];

    if (!own_bit(made, table) || record->creator != made->slot + 1)
        return false;
    pthread_mutex_lock(&lane->lock);
    bool is_created = map_get(&lane->created, &record->inode, sizeof(record->inode)) != NULL;
    pthread_mutex_unlock(&lane->lock);
    return is_created;
}

/* Whether a doubt is borne out: the run's writer is still there, so the one that closed was an outsider. */
static bool has_stray_writer(struct mapping *table, struct made_record record, int fd)
{
    for (int waited = 0; record.marks & IN_DOUBT; waited++) {
        if (store_find_writers(fd_path(fd).text, 0) != WRITERS_SOME)
            return false;
        usleep(1000);
        if (!find_record(table, record.inode, &record) || (waited == CLOSE_WAIT_MS && (record.marks & IN_DOUBT)))
            return true;
    }
    return false;
}

struct made_facts made_get(struct made *made, int fd, uint64_t inode)
{
    struct made_record record;
    struct identity file;
    struct mapping *table = current_table(made);

    if (!find_record(table, inode, &record) || identity_at(fd, "", &file) < 0 || file.birth != record.birth)
        return (struct made_facts){ 0 };
    if (file.is_regular && (record.runs & own_bit(made, table))) {
        made_watch_catch_up(made->watch);
        if (!find_record(table, inode, &record))
            return (struct made_facts){ 0 };
    }
    if (!still_holds(made, table, &record, &file) || has_stray_writer(table, record, fd))
        return (struct made_facts){ 0 };
    return (struct made_facts){
        .marks = record.marks & MADE_ALL_MARKS,
        .by_this_run = is_by_this_run(made, table, &record),
        .links = record.links,
    };
}

/* A change to a record, with the fields that only this file sets. */
struct edit {
    struct made_change change;
    bool needs_record; /* It does nothing unless the file has one. */
    bool starts_work;
    bool opens;
    bool ends_work;
    bool doubts;
};

/*
 * The watch guards marks. A record with only a count of links is about the user's file, which the run may have opened
 * any number of times before it linked it. So the run counts as working on such a file until it ends.
 */
static bool is_watchable(const struct made_record *record)
{
    return record->marks & MADE_ALL_MARKS;
}

static void apply(const struct made *made, struct made_record *record, const struct identity *file, struct edit edit)
{
    struct made_change change = edit.change;
    bool is_known = record->inode && record->birth == file->birth;

    if (edit.needs_record && !is_known)
        return;
    if ((edit.doubts || edit.ends_work) && !is_watchable(record))
        return;
    if (edit.doubts) {
        record->marks |= record->until == file->changed ? IN_DOUBT : 0;
        return;
    }
    if (change.is_new || !is_known || (!edit.ends_work && !still_holds(made, made->own, record, file)))
        *record = (struct made_record){ .inode = file->inode, .birth = file->birth, .until = file->changed };

    if (change.is_new)
        record->creator = (uint8_t)(made->slot + 1);
    if (edit.starts_work || edit.ends_work)
        change.drop_marks |= IN_DOUBT;
    if (edit.starts_work)
        record->runs |= own_bit(made, made->own);
    if (edit.ends_work && (record->runs & own_bit(made, made->own))) {
        record->runs &= ~own_bit(made, made->own);
        record->until = file->changed > record->until ? file->changed : record->until;
    }
    record->until += edit.opens;
    record->marks = (uint8_t)((record->marks & ~change.drop_marks) | change.add_marks);
    if (change.sets_links)
        record->links = (uint16_t)(change.links > 1 && change.links <= UINT16_MAX ? change.links : 0);
    if (change.sets_links && !is_watchable(record))
        record->runs |= own_bit(made, made->own);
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

static int edit_record(struct made *made, struct mapping *table, const struct identity *file, struct edit edit)
{
    struct made_record before;
    off_t place = made_table_find(table, file->inode, &before);
    struct made_record record = before;

    apply(made, &record, file, edit);
    note_alive(made);
    if (place < 0)
        return (int)place;
    if (!(before.inode || record.marks || record.links) || memcmp(&before, &record, sizeof(record)) == 0)
        return 0;
    return made_table_write(table, place, &record);
}

/* A record that could not be added leaves a file the user's. One that could not be cut down must not stay. */
static void fail(struct made *made, struct mapping *table, uint64_t inode, struct edit edit, int error)
{
    struct made_record record;
    bool may_exist = made_table_find(table, inode, &record) < 0 || record.inode;
    bool takes_away =
        edit.change.drop_marks || edit.change.sets_links || (edit.change.is_new && !edit.change.add_marks);

    if (may_exist && takes_away && made_table_drop_records(table->fd) < 0)
        made->is_broken = true;
    if (!atomic_exchange(&made->has_complained, true))
        notice("cannot record what runs made in %s, so some of it counts as yours: %s", made->folder,
               strerrordesc_np(-error));
}

static int edit_file(struct made *made, const struct identity *file, struct edit edit)
{
    struct mapping *table = own_table(made);
    unsigned index = made_table_lane(file->inode);
    struct lane *lane = &made->lanes[index];

    pthread_mutex_lock(&lane->lock);
    int result = !table || made->sealed ? -ECANCELED : made_table_lock_lanes(table->fd, index, 1);
    if (result == 0) {
        result = edit_record(made, table, file, edit);
        made_table_unlock_lanes(table->fd, index, 1);
    }
    if (edit.change.is_new && edit.change.add_marks)
        map_put(&lane->created, &file->inode, sizeof(file->inode), 0);
    else if (edit.change.is_new)
        map_remove(&lane->created, &file->inode, sizeof(file->inode));
    pthread_mutex_unlock(&lane->lock);
    if (result < 0 && result != -ECANCELED)
        fail(made, table, file->inode, edit, result);
    return result;
}

int made_amend(struct made *made, const struct identity *file, struct made_change change)
{
    return edit_file(made, file, (struct edit){ .change = change });
}

static int on_news(void *context, const struct identity *file, enum watch_news news)
{
    static const struct edit edits[] = {
        [WATCH_CHANGING] = { .starts_work = true },
        [WATCH_OPENING] = { .starts_work = true, .opens = true },
        [WATCH_IN_DOUBT] = { .doubts = true },
        [WATCH_SETTLED] = { .ends_work = true },
        [WATCH_OUTSIDE_WRITE] = { .change = { .drop_marks = MADE_ALL_MARKS, .sets_links = true }, .ends_work = true },
        [WATCH_LOST] = { .change.drop_marks = MADE_CONTENT },
    };
    struct edit edit = edits[news];

    edit.needs_record = true;
    return edit_file(context, file, edit);
}

static struct watch_company find_company(void *context, const struct identity *file)
{
    struct made *made = context;
    struct mapping *table = made->own;
    struct made_record record;

    if (!find_record(table, file->inode, &record))
        return (struct watch_company){ 0 };
    uint64_t others = record.runs & ~own_bit(made, table);
    while (others && !store_is_held(table->fd, (unsigned)__builtin_ctzll(others), false))
        others &= others - 1;
    return (struct watch_company){ .is_present = others != 0, .stamp = record.until };
}

void made_create(struct made *made, const struct identity *file, const char *path, unsigned marks)
{
    struct edit edit = { .change = { .is_new = true, .add_marks = marks }, .starts_work = true };

    if (edit_file(made, file, edit) == 0 && file->is_regular)
        made_watch_created(made->watch, file, path);
}

int made_begin(struct made *made, struct made_file target, enum made_use use)
{
    struct mapping *table = current_table(made);
    struct made_record record;
    struct identity file;

    if (!find_record(table, target.st->st_ino, &record))
        return 0;
    /* Unpacking sets the times and the mode of each file that it has just made. */
    if (use == MADE_TO_CHANGE && seems_alive(made, clock_ns(CLOCK_REALTIME)) &&
        made_watch_continue(made->watch, record.inode))
        return 0;
    int result = identity_at(target.fd, "", &file);
    if (result < 0 || file.birth != record.birth)
        return result;
    /* With no slot in the table that has the record, the change makes the file the user's. */
    if (own_table(made) != table)
        return 0;
    if (!file.is_regular || !is_watchable(&record))
        return on_news(made, &file, WATCH_CHANGING);
    if (has_stray_writer(table, record, target.fd))
        return on_news(made, &file, WATCH_OUTSIDE_WRITE);
    return made_watch_begin(made->watch, &file, target.path, use == MADE_TO_OPEN,
                            use == MADE_TO_ADOPT || (record.runs & own_bit(made, table)));
}

void made_end(struct made *made, uint64_t inode, const char *path, bool has_opened)
{
    made_watch_end(made->watch, inode, path, has_opened);
}

void made_forget(struct made *made, uint64_t inode)
{
    struct made_record record;

    made_watch_forget(made->watch, inode);
    if (find_record(current_table(made), inode, &record))
        made_amend(made, &(struct identity){ .inode = inode }, (struct made_change){ .is_new = true });
}

/* Call with a table open. */
static uint64_t name_key(const struct made *made, uint64_t folder, const char *name)
{
    return made_table_name_key((struct hash_key){ { made->key[0], made->key[1] } }, folder, name);
}

static bool find_name(struct made *made, uint64_t folder, const char *name, struct made_record *ret)
{
    struct mapping *table = current_table(made);

    return table && (find_record(table, name_key(made, folder, name), ret) ||
                     find_record(table, made_table_old_name_key(folder, name), ret));
}

static bool forget_name(struct made *made, uint64_t folder, const char *name)
{
    struct made_record record;
    bool is_found = find_name(made, folder, name, &record);

    if (is_found) {
        made_forget(made, record.inode);
        made_forget(made, made_table_old_name_key(folder, name));
    }
    return is_found;
}

static void add_name(struct made *made, uint64_t folder, const char *name, uint32_t birth, unsigned marks)
{
    if (own_table(made))
        made_amend(made, &(struct identity){ .inode = name_key(made, folder, name), .birth = birth },
                   (struct made_change){ .is_new = true, .add_marks = marks });
}

void made_link_add(struct made *made, const struct made_link *link)
{
    struct identity file;

    if (identity_at(link->file, "", &file) == 0)
        add_name(made, link->folder, link->name, file.birth, MADE_NAME);
}

void made_link_remove(struct made *made, const struct made_link *link)
{
    forget_name(made, link->folder, link->name);
}

struct made_facts made_link_get(struct made *made, const struct made_link *link)
{
    struct made_record record;
    struct identity file;

    if (!find_name(made, link->folder, link->name, &record) || identity_at(link->file, "", &file) < 0 ||
        file.birth != record.birth)
        return (struct made_facts){ 0 };
    return (struct made_facts){ .marks = record.marks,
                                .by_this_run = is_by_this_run(made, current_table(made), &record) };
}

/* No folder has the inode number 0, so no link has the key of a vacancy. */
void made_vacancy_add(struct made *made, const char *path)
{
    add_name(made, 0, path, 0, MADE_BY_GIT);
}

bool made_vacancy_take(struct made *made, const char *path)
{
    return forget_name(made, 0, path);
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
    store_release(table, slot);
    store_unlock(table);
    outwait(table, end);
}

void made_seal(struct made *made)
{
    made_watch_stop(made->watch);
    pthread_mutex_lock(&made->lock);
    bool was_sealed = made->sealed;
    made->sealed = true;
    /* A writer that is under way could still note the run as alive. */
    for (size_t i = 0; i < MADE_LANES; i++) {
        pthread_mutex_lock(&made->lanes[i].lock);
        pthread_mutex_unlock(&made->lanes[i].lock);
    }
    if (made->own == &made->shared && !was_sealed && store_lock(made->shared.fd) == 0)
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
