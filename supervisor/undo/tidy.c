#include "undo/tidy.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/param.h>

#include "common/file.h"
#include "common/folder.h"
#include "common/map.h"
#include "common/path.h"
#include "git/objects.h"
#include "proc/outside.h"
#include "state/store.h"
#include "undo/history.h"

#define USAGE_FILE "usage"
#define MAX_DAYS 36500
#define BLOCK_BYTES 4096
#define NS_PER_DAY (86400.0 * NS_PER_SECOND)

/* What USAGE_FILE holds. It is only a count: with none, or a wrong one, it is taken again. */
struct usage {
    uint64_t bytes;
    int64_t oldest;
};

/* The files of one step. */
struct holding {
    struct strlist files, output_files;
    uint64_t bytes, output_bytes;
};

struct tidying {
    const struct config *config;
    uint64_t added;
    const char *spared;
    struct history history;
    struct map holdings; /* By the step's name. */
    uint64_t total;
};

static int count_file(void *context, int folder, const struct dirent *entry)
{
    struct tidying *tidying = context;
    size_t length = step_name_length(entry->d_name);
    struct stat st;

    if (!length || fstatat(folder, entry->d_name, &st, AT_SYMLINK_NOFOLLOW) < 0)
        return 0;
    struct holding *holding = map_put(&tidying->holdings, entry->d_name, length, sizeof(*holding));
    bool is_output = str_starts(entry->d_name + length, STEP_OUTPUTS);
    uint64_t bytes = (uint64_t)st.st_blocks * 512;

    strlist_add(is_output ? &holding->output_files : &holding->files, entry->d_name);
    *(is_output ? &holding->output_bytes : &holding->bytes) += bytes;
    tidying->total += bytes;
    return 0;
}

static void remove_files(struct tidying *tidying, struct strlist *files, uint64_t *bytes)
{
    for (size_t i = 0; i < files->count; i++)
        unlinkat(tidying->history.folder, files->items[i], 0);
    strlist_free(files);
    tidying->total -= *bytes;
    *bytes = 0;
}

static bool git_has_all(struct step *step, struct git_objects *objects)
{
    if (step_read(step, &(struct error){ 0 }) < 0)
        return false;
    for (const struct step_path *path = step->paths; path < step->paths + step->path_count; path++) {
        const struct step_file *file = &step->files[path->file];

        if (path->keeping != KEEP_FILE || !S_ISREG(file->state.mode) || file->content.place < CONTENT_IN_STEP)
            continue;
        AUTO_CLOSE int fd =
            openat(step->folder, kept_content_file(step->name.text, &file->content).text, O_RDONLY | O_CLOEXEC);
        if (!git_objects_hold(
                objects, path->path,
                (struct git_span){ fd, (off_t)file->content.offset, .size = (off_t)file->content.length }))
            return false;
    }
    return true;
}

/* In the order in which things leave. The user's files that git lacks come after these. */
enum round {
    ROUND_TOO_OLD,
    ROUND_OUTPUTS,
    ROUND_IN_GIT,
    ROUND_COUNT,
};

static uint64_t byte_limit(const struct config *config)
{
    return (uint64_t)(config->undo_megabytes * (1 << 20));
}

static int64_t oldest_allowed(const struct config *config)
{
    return clock_ns(CLOCK_REALTIME) - (int64_t)(MIN(config->undo_days, MAX_DAYS) * NS_PER_DAY);
}

static struct holding *holding_of(const struct tidying *tidying, const struct step *step)
{
    struct holding *holding = map_get(&tidying->holdings, step->name.text, strlen(step->name.text));

    return holding && holding->files.count ? holding : NULL;
}

static bool may_leave(const struct tidying *tidying, const struct step *step)
{
    return holding_of(tidying, step) && step->end != STEP_IS_OPEN && !str_starts(step->name.text, tidying->spared);
}

static int compare_sizes(const void *a, const void *b)
{
    const struct holding *first = *(struct holding *const *)a, *second = *(struct holding *const *)b;

    return (first->bytes < second->bytes) - (first->bytes > second->bytes);
}

/* The largest go first, and none for the sake of a step that must stay: one huge file is not to cost a week's notes. */
static void remove_last_copies(struct tidying *tidying, uint64_t goal)
{
    const struct history *history = &tidying->history;
    AUTO_FREE struct holding **holdings = xcalloc(history->count + 1, sizeof(struct holding *));
    uint64_t bytes = 0;
    size_t count = 0;

    for (const struct step *step = history->steps; step < history->steps + history->count; step++)
        if (may_leave(tidying, step) && (holdings[count] = holding_of(tidying, step)))
            bytes += holdings[count++]->bytes;
    qsort(holdings, count, sizeof(struct holding *), compare_sizes);
    for (size_t i = 0; i < count && bytes > goal; i++) {
        bytes -= holdings[i]->bytes;
        remove_files(tidying, &holdings[i]->files, &holdings[i]->bytes);
    }
}

/* It goes a tenth below the limit, so that the next step need not start it again. */
static struct usage tidy(struct tidying *tidying)
{
    struct history *history = &tidying->history;
    struct git_objects *objects = git_objects_open();
    uint64_t limit = byte_limit(tidying->config), goal = tidying->total > limit ? limit - limit / 10 : limit;
    struct usage left = { .oldest = clock_ns(CLOCK_REALTIME) };

    for (enum round round = 0; round < ROUND_COUNT; round++) {
        for (struct step *step = history->steps; step < history->steps + history->count; step++) {
            struct holding *holding = holding_of(tidying, step);
            bool is_due =
                round == ROUND_TOO_OLD ? step->last_written < oldest_allowed(tidying->config) : tidying->total > goal;

            if (!holding || !is_due || !may_leave(tidying, step))
                continue;
            remove_files(tidying, &holding->output_files, &holding->output_bytes);
            if (round == ROUND_TOO_OLD || (round == ROUND_IN_GIT && git_has_all(step, objects)))
                remove_files(tidying, &holding->files, &holding->bytes);
        }
    }
    git_objects_free(objects);
    remove_last_copies(tidying, goal);
    for (const struct step *step = history->steps; step < history->steps + history->count; step++)
        if (holding_of(tidying, step))
            left.oldest = MIN(left.oldest, step->last_written);
    left.bytes = tidying->total;
    return left;
}

/* A kill can leave content without its step, or a step's file empty. */
static void remove_strays(struct tidying *tidying)
{
    for (size_t i = 0; i < tidying->history.count; i++) {
        const char *name = tidying->history.steps[i].name.text;
        struct holding *holding = map_get(&tidying->holdings, name, strlen(name));

        if (holding) {
            strlist_free(&holding->files);
            strlist_free(&holding->output_files);
        }
    }
    for (struct map_cursor cursor = { 0 }; map_next(&tidying->holdings, &cursor);) {
        struct holding *holding = cursor.value;
        struct stat st;

        if (fstatat(tidying->history.folder, cursor.key, &st, 0) < 0 ||
            timespec_ns(st.st_mtim) < oldest_allowed(tidying->config)) {
            remove_files(tidying, &holding->output_files, &holding->output_bytes);
            remove_files(tidying, &holding->files, &holding->bytes);
        }
        strlist_free(&holding->files);
        strlist_free(&holding->output_files);
    }
    map_free(&tidying->holdings);
}

static int update_usage(void *context)
{
    struct tidying *tidying = context;
    AUTO_FREE char *folder = journal_folder(tidying->config);
    AUTO_FREE char *path = path_join(folder, USAGE_FILE);
    AUTO_CLOSE int fd = file_open_own(path, O_RDWR);
    struct usage usage = { 0 };

    /* Whoever holds it is counting, or soon will have. A run that is stopped meanwhile must hold up no other. */
    for (int tries = 0; fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK; tries++)
        if (tries == 100 || usleep(1000) < 0)
            return 0;
    if (fd < 0 || pread(fd, &usage, sizeof(usage), 0) < 0)
        return 0;
    usage.bytes += tidying->added + BLOCK_BYTES;
    /* An undo reads no config, so it does not know the limits. */
    if (tidying->config->undo_days > 0 &&
        (usage.bytes > byte_limit(tidying->config) || usage.oldest < oldest_allowed(tidying->config))) {
        if (history_load(tidying->config, "", &tidying->history, &(struct error){ 0 }) == 0 &&
            folder_visit(tidying->history.folder, ".", count_file, tidying) == 0)
            usage = tidy(tidying);
        remove_strays(tidying);
        history_free(&tidying->history);
    }
    return or_errno(pwrite(fd, &usage, sizeof(usage), 0));
}

void tidy_add(const struct config *config, uint64_t bytes, const char *spared)
{
    outside_call(update_usage, &(struct tidying){ .config = config, .added = bytes, .spared = spared });
}
