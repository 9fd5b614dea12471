#include "state/made_record.h"

#include "common/notice.h"

/* A change to a record, with the fields that only this file sets. */
struct edit {
    struct made_change change;
    bool needs_record; /* The edit does nothing unless the file has one. */
    bool starts_work;
    bool opens;
    bool ends_work;
    bool doubts;
};

bool made_record_find(int table, uint64_t inode, struct made_record *ret)
{
    return table >= 0 && made_table_find(table, inode, ret) >= 0 && ret->inode;
}

bool made_record_is_current(const struct made *made, int table, const struct made_record *record,
                            const struct identity *file)
{
    struct made_slot slots[MADE_SLOTS];
    struct made_record again;

    /* A folder's time moves with every name in it, and each of those is judged by itself. */
    if (file->is_folder || (record->runs & made_run_bit(made, table)) || file->changed <= record->until)
        return true;
    if (made_table_read_slots(table, slots) < 0)
        return false;
    for (uint64_t runs = record->runs; runs; runs &= runs - 1) {
        unsigned index = (unsigned)__builtin_ctzll(runs);

        if (file->changed > slots[index].until && !store_is_in_use(table, index, false))
            continue;
        /* The slot may have passed to another run since the record was read. */
        if (made_table_find(table, record->inode, &again) < 0 || again.generation != record->generation)
            return false;
        return (again.runs >> index & 1) || made_record_is_current(made, table, &again, file);
    }
    /* A run may have begun or ended a change since the record was read. */
    return made_table_find(table, record->inode, &again) >= 0 && again.generation == record->generation &&
           memcmp(&again, record, sizeof(again)) != 0 && made_record_is_current(made, table, &again, file);
}

bool made_record_is_by_this_run(struct made *made, int table, const struct made_record *record)
{
    if (!made_run_bit(made, table) || record->creator != made->slot + 1)
        return false;
    LOCK_SCOPE(&made->lock);
    return map_get(&made->created, &record->inode, sizeof(record->inode)) != NULL;
}

static void apply(const struct made *made, struct made_record *record, const struct identity *file, struct edit edit)
{
    struct made_change change = edit.change;
    bool is_known = record->inode && record->generation == file->generation;

    if (edit.needs_record && !is_known)
        return;
    if ((edit.doubts || edit.ends_work) && !made_record_is_watchable(record))
        return;
    if (edit.doubts) {
        record->marks |= record->until == file->changed ? IN_DOUBT : 0;
        return;
    }
    if (change.is_new || !is_known || (!edit.ends_work && !made_record_is_current(made, made->own, record, file)))
        *record = (struct made_record){ .inode = file->inode, .generation = file->generation, .until = file->changed };

    if (change.is_new)
        record->creator = (uint8_t)(made->slot + 1);
    if (edit.starts_work || edit.ends_work)
        change.drop_marks |= IN_DOUBT;
    if (edit.starts_work)
        record->runs |= made_run_bit(made, made->own);
    if (edit.ends_work && (record->runs & made_run_bit(made, made->own))) {
        record->runs &= ~made_run_bit(made, made->own);
        record->until = file->changed > record->until ? file->changed : record->until;
    }
    record->until += edit.opens;
    record->marks = (uint8_t)((record->marks & ~change.drop_marks) | change.add_marks);
    if (change.sets_links)
        record->links = (uint16_t)(change.links > 1 && change.links <= UINT16_MAX ? change.links : 0);
    if (change.sets_links && !made_record_is_watchable(record))
        record->runs |= made_run_bit(made, made->own);
}

static int rewrite(struct made *made, int table, const struct identity *file, struct edit edit)
{
    struct made_record before;
    off_t place = made_table_find(table, file->inode, &before);
    struct made_record record = before;

    apply(made, &record, file, edit);
    made_run_note_alive(made);
    if (place < 0)
        return (int)place;
    if (!(before.inode || record.marks || record.links) || memcmp(&before, &record, sizeof(record)) == 0)
        return 0;
    return made_table_write(table, place, &record);
}

/* A record that could not be added leaves a file the user's. One that could not be cut down must not stay. */
static void fail(struct made *made, int table, uint64_t inode, struct edit edit, int error)
{
    struct made_record record;
    bool may_exist = made_table_find(table, inode, &record) < 0 || record.inode;
    bool takes_away = edit.ends_work || edit.doubts || edit.change.drop_marks || edit.change.sets_links ||
                      (edit.change.is_new && !edit.change.add_marks);

    if (may_exist && takes_away && made_table_drop_records(table) < 0)
        made->is_broken = true;
    if (!atomic_exchange(&made->has_complained, true))
        notice("cannot record what runs made in %s, so some of it counts as yours: %s", made->folder,
               strerrordesc_np(-error));
}

static int edit_file(struct made *made, const struct identity *file, struct edit edit)
{
    int table = made_table_to_write(made);

    pthread_mutex_lock(&made->lock);
    int result = table < 0 || made->is_finished ? -ECANCELED
                 : made->keeps_table_lock       ? 0
                                                : made_table_lock(table, true);
    if (result == 0) {
        result = rewrite(made, table, file, edit);
        if (!made->keeps_table_lock)
            made_table_lock(table, false);
    }
    if (edit.change.is_new && edit.change.add_marks)
        map_put(&made->created, &file->inode, sizeof(file->inode), 0);
    else if (edit.change.is_new)
        map_remove(&made->created, &file->inode, sizeof(file->inode));
    pthread_mutex_unlock(&made->lock);
    /* Not for the watch's reports, which go on while the run gets ready to stop. */
    if (result == 0 && (edit.starts_work || edit.change.is_new))
        made_run_linger(made);
    if (result < 0 && result != -ECANCELED)
        fail(made, table, file->inode, edit, result);
    return result;
}

int made_amend(struct made *made, const struct identity *file, struct made_change change)
{
    return edit_file(made, file, (struct edit){ .change = change });
}

int made_record_create(struct made *made, const struct identity *file, unsigned marks)
{
    return edit_file(made, file, (struct edit){ { .is_new = true, .add_marks = marks }, .starts_work = true });
}

int made_record_report(struct made *made, const struct identity *file, enum watch_news news)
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
    return edit_file(made, file, edit);
}

struct watch_others made_record_other_runs(const struct made *made, const struct identity *file)
{
    int table = made->own;
    struct made_record record;

    if (!made_record_find(table, file->inode, &record))
        return (struct watch_others){ 0 };
    uint64_t others = record.runs & ~made_run_bit(made, table);
    while (others && !store_is_in_use(table, (unsigned)__builtin_ctzll(others), false))
        others &= others - 1;
    return (struct watch_others){ .is_present = others != 0, .stamp = record.until };
}
