#include "undo/history.h"

#include <fcntl.h>

#include "common/folder.h"
#include "common/map.h"
#include "undo/outside_change.h"

struct loading {
    struct history *history;
    const char *prefix;
};

static int load_step(void *context, int folder, const struct dirent *entry)
{
    const struct loading *loading = context;
    struct history *history = loading->history;
    struct step step;

    (void)folder;
    if (step_name_length(entry->d_name) != strlen(entry->d_name) || !str_starts(entry->d_name, loading->prefix))
        return 0;
    int result = step_open(history->folder, entry->d_name, &step);
    if (result < 0 && result != -EBADMSG) {
        step_free(&step);
        return result == -ENOENT || result == -ENODATA ? 0 : result;
    }
    history->steps = array_grow(history->steps, history->count, sizeof(step));
    history->steps[history->count++] = step;
    return 0;
}

static int compare_steps(const void *a, const void *b)
{
    const struct step *first = a, *second = b;

    if (first->head.started != second->head.started)
        return first->head.started < second->head.started ? -1 : 1;
    return strcmp(first->name.text, second->name.text);
}

static bool is_whole_undo(const struct step *step)
{
    return (step->head.flags & (STEP_UNDOES | STEP_UNDOES_PART)) == STEP_UNDOES && step->end == STEP_ENDED;
}

/* An undo that has been undone counts for nothing. */
static void mark_undone(struct history *history)
{
    AUTO(map_free) struct map undone = { 0 };

    for (size_t i = history->count; i--;) {
        struct step *step = &history->steps[i];

        step->is_undone = map_get(&undone, step->name.text, strlen(step->name.text)) != NULL;
        for (size_t k = 0; is_whole_undo(step) && !step->is_undone && k < step->undone.count; k++)
            map_put(&undone, step->undone.items[k], strlen(step->undone.items[k]), 0);
    }
}

int history_load(const struct config *config, const char *prefix, struct history *ret, struct error *error)
{
    AUTO_FREE char *folder = journal_folder(config);

    *ret = (struct history){ .folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) };
    int result = ret->folder < 0 ? -errno : folder_visit(ret->folder, ".", load_step, &(struct loading){ ret, prefix });
    if (result < 0 && result != -ENOENT)
        return error_set(error, result, "cannot read the journal in %s: %s", folder, strerror(-result));
    if (ret->count)
        qsort(ret->steps, ret->count, sizeof(*ret->steps), compare_steps);
    for (size_t i = 0; i < ret->count; i++)
        outside_change_infer(&ret->steps[i], ret->steps + ret->count);
    mark_undone(ret);
    return 0;
}

void history_free(struct history *history)
{
    for (size_t i = 0; i < history->count; i++)
        step_free(&history->steps[i]);
    free(history->steps);
    fd_close(&history->folder);
}

void steps_add(struct steps *steps, struct step *step)
{
    steps->items = array_grow(steps->items, steps->count, sizeof(struct step *));
    steps->items[steps->count++] = step;
}

void steps_free(struct steps *steps)
{
    free(steps->items);
    *steps = (struct steps){ 0 };
}

bool step_is_in(const struct step *step, const char *workspace)
{
    return step->workspace && str_eq(step->workspace, workspace);
}

bool steps_share_run(const struct step *a, const struct step *b)
{
    return strncmp(a->name.text, b->name.text, RUN_ID_LENGTH) == 0;
}

/* Which workspace it was in is unknown, so it may be among those that are asked for. */
static int refuse_damaged(const struct step *step, struct error *error)
{
    return error_set(error, -EBADMSG, "the journal of %s is damaged; name another run by its ID", step->name.text);
}

int history_find(const struct history *history, const char *id, struct steps *ret, struct error *error)
{
    for (struct step *step = history->steps; step < history->steps + history->count; step++) {
        if (strlen(id) == RUN_ID_LENGTH ? !str_starts(step->name.text, id) : !str_eq(step->name.text, id))
            continue;
        if (!step->workspace)
            return refuse_damaged(step, error);
        steps_add(ret, step);
    }
    return ret->count ? 0
                      : error_set(error, -ENOENT,
                                  "no run has the ID \"%.64s\"; `pegg-run changes` lists those that are kept", id);
}

int history_since(const struct history *history, const char *workspace, int64_t time, struct steps *ret,
                  struct error *error)
{
    for (struct step *step = history->steps; step < history->steps + history->count; step++) {
        if (step->head.started < time)
            continue;
        if (!step->workspace)
            return refuse_damaged(step, error);
        if (step_is_in(step, workspace))
            steps_add(ret, step);
    }
    return ret->count ? 0 : error_set(error, -ENOENT, "no run has changed %.512s since then", workspace);
}

int history_newest(const struct history *history, const char *workspace, struct steps *ret, struct error *error)
{
    for (size_t i = history->count; i--;) {
        struct step *step = &history->steps[i];

        if (!step->workspace)
            return refuse_damaged(step, error);
        if (!step_is_in(step, workspace) || step->is_undone || (step->head.flags & (STEP_UNDOES | STEP_IS_EMPTY)))
            continue;
        AUTO_FREE char *id =
            xstrndup(step->name.text, step->head.flags & STEP_OF_SERVER ? STEP_NAME_SIZE : RUN_ID_LENGTH);
        return history_find(history, id, ret, error);
    }
    return error_set(error, -ENOENT, "there is nothing to undo in %.512s", workspace);
}

void history_settle(const struct history *history, struct steps *steps)
{
    AUTO(map_free) struct map chosen = { 0 };

    for (size_t i = 0; i < steps->count; i++)
        map_put(&chosen, steps->items[i]->name.text, strlen(steps->items[i]->name.text), 0);
    steps->count = 0;
    for (struct step *step = history->steps; step < history->steps + history->count; step++) {
        bool is_wanted = map_get(&chosen, step->name.text, strlen(step->name.text)) != NULL;

        for (size_t i = 0; step->end == STEP_WAS_KILLED && i < step->undone.count; i++)
            is_wanted |= map_get(&chosen, step->undone.items[i], strlen(step->undone.items[i])) != NULL;
        if (is_wanted && !step->is_undone)
            steps_add(steps, step);
    }
}
