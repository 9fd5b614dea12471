#include "undo/journal.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>

#include "changes/attributes.h"
#include "common/hash_keyed.h"
#include "common/notice.h"
#include "common/text.h"
#include "proc/outside.h"
#include "proc/thread.h"
#include "secrets/redact.h"
#include "state/store.h"
#include "undo/losses.h"
#include "undo/notes.h"
#include "undo/tidy.h"

#define IDLE_MS 5000
#define MAX_TITLE_BYTES 2000

/* A file that was still open for writing when its step ended. What is written later belongs to that step. */
struct open_file {
    struct step_name step;
    uint32_t number;
    uint8_t marks;
    struct file_state after;
};

struct journal {
    const struct config *config;
    char *folder;
    char run[RUN_ID_LENGTH + 1];
    uint32_t flags;
    struct strlist undone;
    atomic_bool is_off; /* There is no writable home, or the run is over. */
    _Atomic int64_t last_change_ms;

    pthread_rwlock_t step_lock; /* Held to read during a change, and to write to end a step. */
    pthread_mutex_t lock;       /* For starting one. */
    pthread_cond_t has_started;
    atomic_bool is_open;
    atomic_bool has_clock;
    unsigned steps;
    uint64_t ended; /* Those that came to nothing too. */
    char *title;

    struct notes notes;
    struct map open_files; /* By path. */
    struct losses losses;
};

struct journal *journal_new(const struct config *config, struct workspace *workspace)
{
    static const char letters[] = "23456789abcdefghjkmnpqrstuvwxyz";
    struct journal *journal = config->no_undo ? NULL : xcalloc(1, sizeof(*journal));

    if (!journal)
        return NULL;
    journal->config = config;
    journal->folder = journal_folder(config);
    journal->flags = config->server || config->is_whole_agent ? STEP_OF_SERVER : 0;
    journal->notes.workspace = workspace;
    for (uint64_t bits = hash_key_new().words[0], i = 0; i < RUN_ID_LENGTH; i++, bits /= strlen(letters))
        journal->run[i] = letters[bits % strlen(letters)];
    pthread_rwlock_init(&journal->step_lock, NULL);
    pthread_mutex_init(&journal->lock, NULL);
    pthread_cond_init(&journal->has_started, NULL);
    pthread_mutex_init(&journal->notes.lock, NULL);
    return journal;
}

struct journal *journal_new_for_undo(const struct config *config, struct workspace *workspace, const char *title,
                                     const struct strlist *undone)
{
    struct journal *journal = journal_new(config, workspace);

    journal->flags = STEP_UNDOES;
    journal->notes.keeps_all = true;
    journal->title = xstrdup(title);
    for (size_t i = 0; i < undone->count; i++)
        strlist_add(&journal->undone, undone->items[i]);
    return journal;
}

void journal_free(struct journal *journal)
{
    /* The clock's thread has it for as long as the process lasts. */
    if (!journal || journal->has_clock)
        return;
    strlist_free(&journal->undone);
    map_free(&journal->open_files);
    losses_free(&journal->losses);
    free(journal->title);
    free(journal->folder);
    free(journal);
}

const char *journal_run_id(const struct journal *journal)
{
    return journal->run;
}

/* What a command line says is shown later, so secrets stay out. */
static char *shown_text(const struct config *config, const char *text)
{
    struct buf shown = { 0 };

    redact_with_keys(&shown, text, strlen(text), &config->judge.keys);
    if (shown.length > MAX_TITLE_BYTES)
        buf_set_length(&shown, MAX_TITLE_BYTES);
    return buf_take(&shown);
}

static char *command_of(const struct journal *journal)
{
    const struct config *config = journal->config;
    AUTO_BUF struct buf words = { 0 };

    if (journal->flags & STEP_UNDOES)
        return xstrdup(journal->title);
    if (config->server)
        return xformat("mcp %s", config->server);
    for (size_t i = 0; i < config->command.count; i++) {
        buf_add_str(&words, i ? " " : "");
        text_add_shell_word(&words, config->command.items[i]);
    }
    return shown_text(config, config->line ?: buf_str(&words));
}

static bool is_being_written(const char *path, const struct file_state *state)
{
    return S_ISREG(state->mode) && store_find_writers(path, O_NOFOLLOW) == WRITERS_SOME;
}

/* If this step has met such a file, what it found is what the earlier step left. */
static void follow_open_files(struct journal *journal, bool is_last)
{
    for (struct map_cursor cursor = { 0 }; map_next(&journal->open_files, &cursor);) {
        struct noted_path *met = map_get(&journal->notes.paths, cursor.key, cursor.key_length);
        struct open_file *file = cursor.value;
        struct file_state now = met && met->file ? met->file->state : (struct file_state){ 0 };
        bool is_known = met || file_state_at(cursor.key, &now) == 0;

        bool is_same = is_known && now.inode == file->after.inode;
        bool is_over = met || is_last || !is_same || !is_being_written(cursor.key, &now);
        uint8_t marks = is_over && !met ? file->marks : file->marks | AFTER_STILL_OPEN;

        if (is_same && (now.changed != file->after.changed || is_over))
            (void)writer_amend(journal->folder, file->step.text,
                               (struct record){ RECORD_AFTER, .marks = marks, .number = file->number, .state = now });
        file->after.changed = now.changed;
        if (met)
            met->was_opened = true;
        if (is_over)
            map_remove(&journal->open_files, cursor.key, cursor.key_length);
    }
}

enum trace {
    TRACE_NONE,
    TRACE_TIMES, /* All is as it was, but for times of change that earlier steps have on record. */
    TRACE_CHANGES,
};

static bool has_new_attributes(const char *name, const struct noted_path *path)
{
    AUTO_BUF struct buf now = { 0 };

    if (!path->file || !path->file->may_have_new_attributes)
        return false;
    attributes_read(name, &now);
    return !buf_equals(&now, &path->file->attributes);
}

static enum trace note_after(struct journal *journal, struct last_folder *last, const char *name,
                             const struct noted_path *path, bool is_last)
{
    static const struct noted_file absent;
    const struct noted_file *before = path->file ?: &absent;
    struct record record = { RECORD_AFTER, .marks = path->is_shared ? AFTER_SHARED : 0, .number = path->number };

    /* A dependency folder may have taken the name unnoted. */
    if ((!path->has_left || journal->notes.skipped.count) && file_state_after(last, name, &record.state) < 0)
        return TRACE_CHANGES;
    if (has_new_attributes(name, path))
        record.marks |= AFTER_NEW_ATTRIBUTES;
    /* The file was kept only because it lost another of its names. */
    if (before->state.links > 1 && !before->may_be_written && before->content.place != CONTENT_IN_PLACE &&
        file_state_unchanged(&before->state, CONTENT_IN_PLACE, &record.state))
        record.marks |= AFTER_AS_BEFORE;
    if (!is_last && path->was_opened && is_being_written(name, &record.state)) {
        *(struct open_file *)map_put(&journal->open_files, name, strlen(name), sizeof(struct open_file)) =
            (struct open_file){ journal->notes.writer.name, path->number, record.marks, record.state };
        record.marks |= AFTER_STILL_OPEN;
    }
    writer_add(&journal->notes.writer, record, NULL);
    if (record.marks & AFTER_STILL_OPEN)
        return TRACE_CHANGES;
    if (!(record.marks & AFTER_AS_BEFORE) &&
        !file_state_unchanged(&before->state, before->content.place, &record.state)) {
        losses_consider(&journal->losses, journal->notes.writer.name.text, name, path, &record.state);
        return path->keeping == KEEP_OBJECT && !path->file ? TRACE_NONE : TRACE_CHANGES;
    }
    if (record.marks & AFTER_NEW_ATTRIBUTES)
        return TRACE_CHANGES;
    return before->state.changed == record.state.changed || before->state.staged || S_ISDIR(record.state.mode)
               ? TRACE_NONE
               : TRACE_TIMES;
}

static int compare_numbers(const void *a, const void *b)
{
    const struct noted_path *left = ((const struct map_cursor *)a)->value;
    const struct noted_path *right = ((const struct map_cursor *)b)->value;

    return (left->number > right->number) - (left->number < right->number);
}

/* In the order of their changes, in which one folder's paths mostly come together. */
static enum trace note_all_after(struct journal *journal, bool is_last)
{
    const struct map *paths = &journal->notes.paths;
    AUTO_FREE struct map_cursor *sorted = xcalloc(paths->count + 1, sizeof(*sorted));
    AUTO(last_folder_close) struct last_folder last = { 0 };
    enum trace trace = TRACE_NONE;
    size_t count = 0;

    for (struct map_cursor cursor = { 0 }; map_next(paths, &cursor);)
        sorted[count++] = cursor;
    qsort(sorted, count, sizeof(*sorted), compare_numbers);
    for (size_t i = 0; i < count; i++) {
        enum trace left = note_after(journal, &last, sorted[i].key, sorted[i].value, is_last);

        trace = left > trace ? left : trace;
    }
    return trace;
}

static void discard_step(struct notes *notes)
{
    for (struct map_cursor cursor = { 0 }; map_next(&notes->paths, &cursor);) {
        const struct kept_content *content = &((const struct noted_path *)cursor.value)->own.content;

        if (content->place >= CONTENT_IN_FILE)
            writer_drop_large(&notes->writer, content);
    }
    writer_discard(&notes->writer);
}

/* Call with the step's lock held for writing. */
static void end_step(struct journal *journal, enum step_flag flags, bool is_last)
{
    struct notes *notes = &journal->notes;

    follow_open_files(journal, is_last);
    if (!journal->is_open)
        return;
    int unwritten = notes->has_unwritten && !journal->is_off ? writer_flush(&notes->writer) : 0;
    enum trace trace = note_all_after(journal, is_last);

    if (notes->skipped.count || (journal->flags & STEP_UNDOES))
        trace = TRACE_CHANGES;
    if (unwritten < 0 && trace == TRACE_CHANGES)
        notice("cannot write the journal (%s), so undo will not remove all that this run created",
               strerror(-unwritten));
    if (trace == TRACE_NONE && !(flags & STEP_IS_EMPTY)) {
        discard_step(notes);
        journal->steps--;
    } else if (writer_end(&notes->writer, flags | (trace == TRACE_TIMES ? STEP_IS_EMPTY : 0)) == 0) {
        /* A server's earlier steps may be weeks old. Any other run's are needed together. */
        tidy_add(journal->config, notes->writer.length + notes->writer.outputs_length + notes->large_bytes,
                 journal->flags & STEP_OF_SERVER ? notes->writer.name.text : journal->run);
    }
    notes_clear(notes);
    journal->ended++;
    journal->is_open = false;
}

static void *keep_time(void *context)
{
    struct journal *journal = context;

    for (;;) {
        pthread_mutex_lock(&journal->lock);
        while (!journal->is_open)
            pthread_cond_wait(&journal->has_started, &journal->lock);
        pthread_mutex_unlock(&journal->lock);
        usleep(STEP_PULSE_MS * 1000);
        if (monotonic_ms() - journal->last_change_ms >= IDLE_MS) {
            journal_next_step(journal, NULL);
            continue;
        }
        journal_enter(journal);
        pthread_mutex_lock(&journal->notes.lock);
        if (journal->is_open && journal->notes.writer.file >= 0)
            futimens(journal->notes.writer.file, NULL);
        pthread_mutex_unlock(&journal->notes.lock);
        journal_leave(journal);
    }
    return NULL;
}

/* Ending a step takes the journal's folder, which a thread that the broker starts could not reach. */
static int start_clock(void *journal)
{
    return thread_start(keep_time, journal);
}

static void start_step(struct journal *journal)
{
    const struct config *config = journal->config;
    AUTO_STRLIST struct strlist strings = { 0 };
    AUTO_FREE char *name = xformat("%s.%u", journal->run, ++journal->steps);

    strlist_add(&strings, config->workspace ?: config->home);
    strlist_take(&strings, command_of(journal));
    strlist_take(&strings, shown_text(config, journal->title ?: ""));
    for (size_t i = 0; i < journal->undone.count; i++)
        strlist_add(&strings, journal->undone.items[i]);
    writer_start(&journal->notes.writer, journal->folder, name, journal->flags, &strings);
    journal->is_open = true;

    pthread_cond_signal(&journal->has_started);
}

uint64_t journal_enter(struct journal *journal)
{
    if (!journal)
        return 0;
    pthread_rwlock_rdlock(&journal->step_lock);
    return journal->ended;
}

void journal_leave(struct journal *journal)
{
    if (journal)
        pthread_rwlock_unlock(&journal->step_lock);
}

static bool touches_nothing_kept(const struct change *change)
{
    return change->facts->keeping == KEEP_NOTHING && (!change->to || change->to_facts->keeping == KEEP_NOTHING) &&
           !(change->op == FILE_WRITE && change->target->st.st_nlink > 1);
}

/* The journal can turn out to be unwritable after a delete was allowed for its sake. */
static int without_journal(const struct change *change)
{
    const struct path_facts *facts = change->facts;

    return facts->undo_excuses_delete && (change->op == FILE_REMOVE || facts->move != MOVE_STAYS_KEPT) ? -EROFS : 0;
}

int journal_will_change(struct journal *journal, const struct change *change, bool may_wait)
{
    if (!journal_is_on(journal))
        return without_journal(change);
    if (touches_nothing_kept(change))
        return 0;
    int64_t now_ms = monotonic_ms();
    /* An undo has one thread, and no clock to do this. */
    if (journal->notes.keeps_all && journal->is_open &&
        now_ms / STEP_PULSE_MS != journal->last_change_ms / STEP_PULSE_MS)
        futimens(journal->notes.writer.file, NULL);
    journal->last_change_ms = now_ms;
    if (!journal->is_open) {
        pthread_mutex_lock(&journal->lock);
        if (!journal->is_open)
            start_step(journal);
        pthread_mutex_unlock(&journal->lock);
    }
    int result = notes_take(&journal->notes, change, may_wait);
    /* `git status` takes a lock and gives it up again, and pays for no thread. */
    if (!journal->has_clock && !journal->notes.keeps_all && !notes_can_wait_unwritten(change) &&
        !atomic_exchange(&journal->has_clock, true))
        journal->has_clock = outside_call(start_clock, journal) == 0;
    if (!journal->notes.keeps_all && journal->notes.writer.has_no_home) {
        journal->is_off = true;
        return without_journal(change);
    }
    return result;
}

void journal_did_not_change(struct journal *journal, const struct change *change)
{
    if (journal && journal->is_open && (change->op == FILE_REMOVE || change->op == FILE_MOVE_AWAY))
        notes_take_back(&journal->notes, change);
}

void journal_did_change(struct journal *journal, const struct change *change)
{
    if (journal && journal->is_open && (change->op == FILE_REMOVE || change->op == FILE_MOVE_AWAY))
        notes_forget_passing(&journal->notes, change->target->path);
}

static int end_step_outside(void *journal)
{
    end_step(journal, 0, false);
    return 0;
}

unsigned journal_next_step(struct journal *journal, const char *title)
{
    if (!journal)
        return 0;
    pthread_rwlock_wrlock(&journal->step_lock);
    if (journal->is_open || journal->open_files.count)
        outside_call(end_step_outside, journal);
    free(journal->title);
    journal->title = title ? xstrdup(title) : NULL;
    unsigned next = journal->steps + 1;
    pthread_rwlock_unlock(&journal->step_lock);
    return next;
}

bool journal_is_on(const struct journal *journal)
{
    return journal && !journal->is_off;
}

void journal_finish(struct journal *journal, enum step_flag flags)
{
    if (!journal)
        return;
    /* A change that is still under way may be waiting for a job outside. */
    while (pthread_rwlock_trywrlock(&journal->step_lock) != 0) {
        outside_serve();
        usleep(1000);
    }
    /* An undo that had nothing to do is on record too, or the next would take the same run. */
    if (!journal->is_open && (journal->flags & STEP_UNDOES) && !(flags & STEP_UNDOES_PART))
        start_step(journal);
    end_step(journal, flags, true);
    journal->is_off = true;
    pthread_rwlock_unlock(&journal->step_lock);
}

void journal_forget_losses(struct journal *journal, uint32_t git)
{
    pthread_rwlock_wrlock(&journal->step_lock);
    losses_forget(&journal->losses, git);
    pthread_rwlock_unlock(&journal->step_lock);
}

void journal_tell_of_losses(struct journal *journal)
{
    if (!journal || journal->config->quiet)
        return;
    /* In a session, what the call left running may be ending a step, which takes a job outside. */
    while (pthread_rwlock_tryrdlock(&journal->step_lock) != 0) {
        outside_serve();
        usleep(1000);
    }
    losses_tell(&journal->losses, journal->config, journal->run);
    journal_leave(journal);
}
