#include "undo/notes.h"

#include <fcntl.h>

#include "changes/attributes.h"
#include "common/file.h"
#include "common/folder.h"
#include "common/notice.h"
#include "common/path.h"
#include "git/folder.h"
#include "ignore/outputs.h"
#include "resolve/resolve.h"
#include "state/store.h"

#define MAX_COPIED_BYTES (UINT64_C(1) << 30)
/* A longer copy is made with no lock held that other requests need. */
#define QUICK_COPY_BYTES (4 << 20)
#define MAX_PENDING_BYTES (64 * 1024)

/* One name that a change touches. */
struct name {
    struct notes *notes;
    const struct change *change;
    const struct target *target;
    enum keeping keeping;
    bool may_wait;
};

enum threat {
    THREAT_UPDATE,   /* It is opened for writing, and keeps its content for now. */
    THREAT_TRUNCATE, /* Or it moves to a place where its later fate is not seen. */
    THREAT_REMOVE,
};

struct inode_key {
    uint64_t device, inode;
};

static bool is_recorded(enum keeping keeping)
{
    return keeping != KEEP_NOTHING && keeping != KEEP_DEPENDENCY;
}

static struct noted_file *find_file(const struct notes *notes, const struct stat *st)
{
    struct noted_file **found =
        map_get(&notes->inodes, &(struct inode_key){ st->st_dev, st->st_ino }, sizeof(struct inode_key));

    return found ? *found : NULL;
}

static struct noted_file *note_file(struct notes *notes, const struct target *target, struct noted_file *room)
{
    const struct stat *st = &target->st;
    struct noted_file *known = find_file(notes, st);

    /* Otherwise the number of a removed file has been given to another. */
    if (known && known->fate == FATE_STAYS && known->state.links > 1 && !S_ISDIR(st->st_mode))
        return known;
    *room = (struct noted_file){ .number = ++notes->file_count, .state = file_state_of(st, target->path) };
    *(struct noted_file **)map_put(&notes->inodes, &(struct inode_key){ st->st_dev, st->st_ino },
                                   sizeof(struct inode_key), sizeof(struct noted_file *)) = room;
    return room;
}

static void note_dependency(struct notes *notes, const char *path)
{
    size_t length = workspace_dependency_length(notes->workspace, path);

    if (map_get(&notes->skipped, path, length))
        return;
    AUTO_FREE char *folder = xstrndup(path, length);
    map_put(&notes->skipped, path, length, 0);
    writer_add(&notes->writer, (struct record){ .kind = RECORD_NOT_KEPT }, folder);
}

static void note_other_links(const struct name *name);

/* Records the name as it is, unless the step has done so. */
static void note(const struct name *name)
{
    struct notes *notes = name->notes;
    const struct target *target = name->target;

    if (name->keeping == KEEP_DEPENDENCY)
        note_dependency(notes, target->path);
    if (!is_recorded(name->keeping))
        return;
    struct noted_path *path = map_put(&notes->paths, target->path, strlen(target->path), sizeof(*path));
    path->was_opened |= name->change->op == FILE_WRITE || name->change->op == FILE_CREATE;
    path->is_leaving = target == name->change->target && !name->change->exchanges &&
                       (name->change->op == FILE_REMOVE || name->change->op == FILE_MOVE_AWAY);
    path->has_left = false;
    path->is_shared |= path->number && path->git != name->change->git;
    if (path->number)
        return;
    path->number = ++notes->path_count;
    path->git = name->change->git;
    path->keeping = name->keeping;

    struct record record = { RECORD_BEFORE, (uint8_t)name->keeping, .git = path->git };
    if (target_exists(target)) {
        path->file = note_file(notes, target, &path->own);
        record.file = path->file->number;
        record.state = path->file->state;
        record.protection = (uint8_t)workspace_protection_of(notes->workspace, target);
    }
    writer_add(&notes->writer, record, target->path);
    if (path->file != &path->own)
        return;
    if (!attributes_read(target->path, &path->own.attributes) && fd_make_readable(target->fd, target->st.st_mode)) {
        buf_set_length(&path->own.attributes, 0);
        attributes_read(target->path, &path->own.attributes);
        fd_restore_mode(target->fd, target->st.st_mode);
    }
    writer_add_attributes(&notes->writer, path->own.number, &path->own.attributes);
    if (name->keeping == KEEP_FILE)
        note_other_links(name);
}

static int set_content(struct notes *notes, struct noted_file *file, struct kept_content content)
{
    file->content = content;
    writer_add(&notes->writer, (struct record){ RECORD_CONTENT, .file = file->number, .content = content }, NULL);
    return writer_flush(&notes->writer);
}

/* Lets go of the lock meanwhile, so another thread may keep the same file first. */
static int keep_large(const struct name *name, struct noted_file *file, enum threat threat, bool is_output)
{
    struct notes *notes = name->notes;
    uint64_t size = (uint64_t)name->target->st.st_size;
    bool fits = notes->keeps_all || notes->copied_bytes + size <= MAX_COPIED_BYTES;
    /* Whoever has it open could still write to what a link keeps. */
    bool may_link = threat == THREAT_REMOVE && name->target->st.st_nlink == 1 &&
                    store_find_writers(name->target->path, O_NOFOLLOW) != WRITERS_SOME;
    struct large_file large = {
        .target = name->target,
        .content = { is_output ? CONTENT_IN_OUTPUT_FILE : CONTENT_IN_FILE, 2 * notes->large_count++ + 1,
                     .length = size },
        .link_number = may_link ? KEPT_LINK_NUMBER(file->number) : 0,
        .may_copy = fits && (name->may_wait || size <= QUICK_COPY_BYTES),
    };
    int result = writer_flush(&notes->writer);

    if (result < 0)
        return result;
    pthread_mutex_unlock(&notes->lock);
    result = writer_keep_large(&notes->writer, &large);
    pthread_mutex_lock(&notes->lock);
    if (result < 0)
        return result == -EFBIG && fits && !large.may_copy ? NOTES_WOULD_WAIT : result;
    if (file->content.place != CONTENT_IN_PLACE) {
        writer_drop_large(&notes->writer, &large.content);
        return 0;
    }
    notes->copied_bytes += large.was_copied ? size : 0;
    notes->large_bytes += size;
    file->is_linked = large.was_linked;
    result = set_content(notes, file, large.content);
    if (result < 0) {
        writer_drop_large(&notes->writer, &large.content);
        set_content(notes, file, (struct kept_content){ .place = CONTENT_IN_PLACE });
    }
    return result;
}

static int keep_small(const struct name *name, struct noted_file *file, bool is_output)
{
    struct notes *notes = name->notes;

    if (!notes->keeps_all && notes->copied_bytes + (uint64_t)name->target->st.st_size > MAX_COPIED_BYTES)
        return NOTES_OVER_LIMIT;
    notes->copied_bytes += (uint64_t)name->target->st.st_size;
    return writer_keep_small(&notes->writer, file->number, name->target, is_output, &file->content);
}

/* A file that the step has not met under any name is one that it made, and there is nothing to keep. */
static int keep(const struct name *name, enum threat threat)
{
    struct notes *notes = name->notes;
    const struct target *target = name->target;
    struct noted_file *file = target_exists(target) ? find_file(notes, &target->st) : NULL;
    bool is_output = name->keeping == KEEP_OUTPUT;
    int result = NOTES_OVER_LIMIT;

    if (file && threat != THREAT_REMOVE)
        file->may_be_written = true;
    if (!file || file->content.place != CONTENT_IN_PLACE ||
        !(S_ISREG(target->st.st_mode) || S_ISLNK(target->st.st_mode)))
        return 0;
    enum author author =
        notes->keeps_all ? AUTHOR_USER : workspace_author(notes->workspace, target, threat == THREAT_REMOVE);
    bool is_users = author != AUTHOR_RUN;

    file->would_be_missed =
        author == AUTHOR_USER || (is_users && (name->change->git || name->change->facts->removal == REMOVAL_DELETES));
    if (!is_output || notes->keeps_all || (is_users && threat != THREAT_UPDATE))
        result = target->st.st_size > WRITER_SMALL_BYTES ? keep_large(name, file, threat, is_output)
                                                         : keep_small(name, file, is_output);
    if (result == 0 || result == NOTES_WOULD_WAIT)
        return result;
    if (is_users && (!is_output || threat == THREAT_REMOVE || notes->keeps_all)) {
        if (result != NOTES_OVER_LIMIT || threat != THREAT_UPDATE)
            return result;
        notice("%s is too large to keep, so undo cannot take back a change to it", target->path);
    }
    (void)set_content(notes, file, (struct kept_content){ .place = CONTENT_NOT_KEPT });
    return 0;
}

static int keep_removed(const struct name *name, enum file_fate fate)
{
    int result = keep(name, THREAT_REMOVE);
    struct noted_file *file = find_file(name->notes, &name->target->st);

    if (result == 0 && file && file->fate == FATE_STAYS &&
        (name->target->st.st_nlink == 1 || S_ISDIR(name->target->st.st_mode)))
        file->fate = fate;
    return result;
}

/* Makes `ret` the name `name` in `folder`, which is open as `dir`, or is missing if that is -1. Close its `fd`. */
static int target_in(const char *folder, int dir, const char *name, struct target *ret)
{
    *ret = (struct target){ .fd = -1, .parent = dir };
    if (strlen(folder) + 1 + strlen(name) >= sizeof(ret->path))
        return -ENAMETOOLONG;
    stpcpy(stpcpy(stpcpy(ret->path, folder), "/"), name);
    ret->fd = dir < 0 ? -1 : openat(dir, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    return (ret->fd < 0 ? dir < 0 || errno == ENOENT || errno == ENOTDIR : fstat(ret->fd, &ret->st) == 0) ? 0 : -errno;
}

/* Hard links change together, and come back together. This is the one case in which folders are searched. */
static void note_other_links(const struct name *name)
{
    struct notes *notes = name->notes;
    const struct stat *st = &name->target->st;

    if (st->st_nlink < 2 || S_ISDIR(st->st_mode))
        return;
    bool is_content_at_stake = name->change->op == FILE_WRITE && name->keeping != KEEP_DEPENDENCY;
    const struct strlist *paths = links_find(&notes->links, notes->workspace, st, is_content_at_stake);
    struct target other = *name->target;
    /* A name that has been removed or moved since the search has its record already. */
    for (size_t i = 0; paths && i < paths->count && strlen(paths->items[i]) < sizeof(other.path); i++) {
        stpcpy(other.path, paths->items[i]);
        note(&(struct name){ notes, name->change, &other,
                             git_folder_holds(other.path)   ? KEEP_GIT
                             : name->keeping == KEEP_OUTPUT ? KEEP_OUTPUT
                                                            : KEEP_FILE,
                             false });
    }
}

static int note_move(const struct name *from, const struct name *to)
{
    note(from);
    note(to);
    bool stays_in_sight = is_recorded(to->keeping) && (to->keeping != KEEP_OUTPUT || from->keeping == KEEP_OUTPUT);

    return stays_in_sight && !from->change->rewrites ? 0 : keep(from, THREAT_TRUNCATE);
}

struct moved_folder {
    const struct name *from, *to;
};

/* Packages travel with their project's folder, and are put back with it, but a change to one is no conflict. */
static enum keeping keeping_below(const struct name *folder, const char *name)
{
    return folder->keeping == KEEP_FILE && output_is_dependency(name) ? KEEP_OUTPUT : folder->keeping;
}

static int note_moved_entry(void *context, int dir, const struct dirent *entry)
{
    const struct moved_folder *folder = context;
    struct notes *notes = folder->from->notes;
    AUTO_FREE struct target *ends = xcalloc(2, sizeof(*ends));
    struct name from = { notes, folder->from->change, &ends[0], keeping_below(folder->from, entry->d_name), true };
    struct name to = { notes, from.change, &ends[1], keeping_below(folder->to, entry->d_name), true };
    int result = target_in(folder->from->target->path, dir, entry->d_name, &ends[0]);
    int other = target_in(folder->to->target->path, folder->to->target->fd, entry->d_name, &ends[1]);

    pthread_mutex_lock(&notes->lock);
    if (result == 0)
        result = other < 0 ? other : note_move(&from, &to);
    if (notes->writer.pending.length > MAX_PENDING_BYTES)
        (void)writer_flush(&notes->writer);
    pthread_mutex_unlock(&notes->lock);
    if (result == 0 && entry->d_type == DT_DIR)
        result = folder_visit(dir, entry->d_name, note_moved_entry, &(struct moved_folder){ &from, &to });
    fd_close(&ends[0].fd);
    fd_close(&ends[1].fd);
    return result;
}

static int take_move(const struct name *from, const struct name *to)
{
    struct notes *notes = from->notes;
    int result = 0;

    if (target_exists(to->target) && !from->change->exchanges) {
        note(to);
        bool is_edit =
            from->keeping == KEEP_NOTHING || workspace_author(notes->workspace, from->target, false) != AUTHOR_USER;
        result = keep_removed(to, is_edit ? FATE_REPLACED : FATE_DISPLACED);
    }
    if (result < 0 || (result = note_move(from, to)) < 0 || !S_ISDIR(from->target->st.st_mode) ||
        !(is_recorded(from->keeping) || is_recorded(to->keeping)))
        return result;
    pthread_mutex_unlock(&notes->lock);
    result = folder_visit(from->target->fd, ".", note_moved_entry, &(struct moved_folder){ from, to });
    pthread_mutex_lock(&notes->lock);
    return result;
}

static int take_change(const struct name *name, const struct name *to)
{
    const struct change *change = name->change;

    if (to->target && change->op == FILE_MOVE_AWAY)
        return take_move(name, to);
    if (to->target) {
        if (is_recorded(name->keeping))
            note(name);
        note(to);
        return 0;
    }
    switch (change->op) {
    case FILE_REMOVE:
        note(name);
        return keep_removed(name, FATE_REMOVED);
    case FILE_WRITE:
        note(name);
        note_other_links(name);
        return keep(name, change->truncates ? THREAT_TRUNCATE : THREAT_UPDATE);
    case FILE_METADATA:
        if (name->keeping == KEEP_OBJECT)
            return 0;
        note(name);
        struct noted_file *file = find_file(name->notes, &name->target->st);
        if (file)
            file->may_have_new_attributes = true;
        return 0;
    default:
        note(name);
        return 0;
    }
}

/* Git takes a lock to see whether it could refresh its index, and mostly gives it up again. */
bool notes_can_wait_unwritten(const struct change *change)
{
    return change->facts->keeping == KEEP_GIT && change->op != FILE_MOVE_AWAY &&
           str_ends(change->target->path, ".lock");
}

/* Whether the change would lose a file's name, mode or times, if its record could not be written. */
static bool needs_record(const struct name *name)
{
    const struct target *target = name->target;
    enum file_op op = name->change->op;
    bool is_folder = S_ISDIR(target->st.st_mode);

    if (name->keeping != KEEP_FILE || !target_exists(target) || op == FILE_WRITE || (op == FILE_REMOVE && !is_folder))
        return false;
    /* Undo would take whatever is moved onto a name that the step made for the step's own, and remove it. */
    if (op == FILE_MOVE_AWAY)
        return is_folder || find_file(name->notes, &target->st);
    return find_file(name->notes, &target->st) && workspace_author(name->notes->workspace, target, false) != AUTHOR_RUN;
}

int notes_take(struct notes *notes, const struct change *change, bool may_wait)
{
    struct name name = { notes, change, change->target, change->facts->keeping, may_wait };
    struct name to = { notes, change, change->to, change->to ? change->to_facts->keeping : KEEP_NOTHING, may_wait };

    LOCK_SCOPE(&notes->lock);
    int result = take_change(&name, &to);
    /* Content has been written by now. The record of a new name only says what to take away again. */
    int flushed = result == 0 && !notes_can_wait_unwritten(change) ? writer_flush(&notes->writer) : 0;
    if (flushed < 0 && (notes->keeps_all || needs_record(&name)))
        result = flushed;
    else if (flushed < 0)
        notes->has_unwritten = true;
    return result;
}

void notes_take_back(struct notes *notes, const struct change *change)
{
    const struct target *stayed = change->op == FILE_REMOVE ? change->target : change->to;

    LOCK_SCOPE(&notes->lock);
    struct noted_file *file = stayed && target_exists(stayed) ? find_file(notes, &stayed->st) : NULL;
    if (file)
        file->fate = FATE_STAYS;
    if (file && file->is_linked) {
        writer_drop_large(&notes->writer, &file->content);
        file->is_linked = false;
        (void)set_content(notes, file, (struct kept_content){ .place = CONTENT_IN_PLACE });
    }
}

void notes_forget_passing(struct notes *notes, const char *name)
{
    LOCK_SCOPE(&notes->lock);
    struct noted_path *path = map_get(&notes->paths, name, strlen(name));
    if (path)
        path->has_left = path->is_leaving;
    /* What a search for hard links has found may include this name, which must then stay known. */
    if (path && !notes->links.searched && path->is_leaving && !path->file && !path->is_shared) {
        writer_add(&notes->writer, (struct record){ RECORD_AFTER, .number = path->number }, NULL);
        map_remove(&notes->paths, name, strlen(name));
    }
}

void notes_clear(struct notes *notes)
{
    links_free(&notes->links);
    for (struct map_cursor cursor = { 0 }; map_next(&notes->paths, &cursor);)
        buf_free(&((struct noted_path *)cursor.value)->own.attributes);
    map_free(&notes->paths);
    map_free(&notes->inodes);
    map_free(&notes->skipped);

    notes->has_unwritten = false;
    notes->path_count = notes->file_count = notes->large_count = 0;
    notes->copied_bytes = notes->large_bytes = 0;
}
