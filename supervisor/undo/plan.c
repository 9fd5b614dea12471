#include "undo/plan.h"

#include <fcntl.h>
#include <limits.h>

#include "common/file.h"
#include "common/path.h"
#include "state/store.h"

#define MAX_LOADED_BYTES (1 << 30)

struct planner {
    const struct history *history;
    struct plan *plan;
    uint32_t git;
    struct map excused; /* Paths, to the time of change that pegg-run itself last gave each. */
    bool knows_excused;
    struct map others; /* With `git`: the paths that something else has changed in the later steps. */
};

static struct source *add_source(struct plan *plan, struct source source)
{
    struct source *kept = xcalloc(1, sizeof(*kept));

    *kept = source;
    kept->next = plan->sources;
    return plan->sources = kept;
}

struct item *plan_find(const struct plan *plan, const char *path, size_t length)
{
    return map_get(&plan->by_path, path, length);
}

static int find_item(struct plan *plan, const char *path, struct item **ret)
{
    struct item *item = *ret = map_put(&plan->by_path, path, strlen(path), sizeof(*item));

    if (item->path)
        return 0;
    plan->items = array_grow(plan->items, plan->count, sizeof(struct item *));
    plan->items[plan->count++] = item;
    *item = (struct item){ .path = path, .is_chosen = true };

    int result = file_state_at(path, &item->present);
    if (item->present.mode)
        item->wanted = item->as_it_is = add_source(plan, (struct source){ item->present, .origin = item });
    return result;
}

static struct file_state wanted_state(const struct item *item)
{
    return item->wanted ? item->wanted->state : (struct file_state){ 0 };
}

/* An undo, what it took back, or a move there and back, gives a file a new time of change and leaves it as it was. */
static void find_excused(struct planner *planner, const struct step *since)
{
    const struct history *history = planner->history;

    planner->knows_excused = true;
    for (struct step *step = history->steps; step < history->steps + history->count; step++) {
        if (step == since || !step_is_in(step, since->workspace) || step_read(step, &(struct error){ 0 }) < 0)
            continue;
        for (const struct step_path *path = step->paths; path < step->paths + step->path_count; path++) {
            bool is_rewritten = step->files[path->file].content.place != CONTENT_IN_PLACE;

            if (path->has_after && (!is_rewritten || (path->marks & AFTER_AS_BEFORE) || step->is_undone ||
                                    (step->head.flags & STEP_UNDOES)))
                *(int64_t *)map_put(&planner->excused, path->path, strlen(path->path), sizeof(int64_t)) =
                    path->after.changed;
        }
    }
}

/* Whether something that is not among the steps has changed the path between this step and `now`. */
static bool has_changed_since(struct planner *planner, const struct step *step, const struct step_path *path,
                              const struct item *item)
{
    struct file_state now = wanted_state(item);
    const struct file_state *after = &path->after;

    if (!path->has_after)
        return step->end == STEP_WAS_KILLED && !S_ISDIR(now.mode) &&
               now.changed > step->last_written +
                                 NS_PER_MS * (step->head.flags & STEP_UNDOES ? UNDO_SILENCE_MS : 2 * STEP_PULSE_MS);
    if (!file_state_alike(after, &now))
        return true;
    /* Only the time of change shows an edit that has kept the size and put the other time back. */
    if (item->is_touched || !S_ISREG(now.mode) || now.staged || now.changed == after->changed || now.links > 1 ||
        after->links > 1)
        return false;
    if (!planner->knows_excused)
        find_excused(planner, step);
    const int64_t *excused = map_get(&planner->excused, path->path, strlen(path->path));
    return !excused || *excused != now.changed;
}

/* What one step needs while it is taken back. */
struct reversal {
    const struct step *step;
    struct map by_inode;     /* To the address of the source that the file is, once the step is over. */
    struct source **by_file; /* The source of each of the step's files, once it is known. */
};

static uint64_t inode_after(const struct step_path *path, const struct item *item)
{
    return path->has_after ? path->after.inode : wanted_state(item).inode;
}

static bool holds_content(const struct step *step, const struct step_file *file, const struct source *source)
{
    AUTO_BUF struct buf kept = { 0 };
    AUTO_BUF struct buf present = { 0 };

    if (file->state.staged || file->content.place < CONTENT_IN_STEP || !source)
        return true;
    return source->state.size == file->state.size && step_load_content(step, &file->content, &kept, -1) == 0 &&
           source_load(source, &present) == 0 && buf_equals(&kept, &present);
}

/* A file whose content the step left alone is wherever the step left the file. */
static struct source *source_in_place(const struct reversal *reversal, const struct step_path *path,
                                      const struct item *item)
{
    const struct step_file *file = &reversal->step->files[path->file];
    const struct file_state *before = &file->state;
    struct source **found = map_get(&reversal->by_inode, &before->inode, sizeof(before->inode));
    struct source *source = item->wanted && inode_after(path, item) == before->inode ? item->wanted
                            : found                                                  ? *found
                                                                                     : NULL;

    if (!source || (source->state.mode ^ before->mode) & S_IFMT || !holds_content(reversal->step, file, source))
        return NULL;
    /* What was written to it since is not to pass for the old content, nor to get its owner's rights. */
    if (!source->origin || !source->origin->has_changed_since) {
        struct file_state state = *before;

        state.mode &= source->state.mode | (uint32_t) ~(S_ISUID | S_ISGID);
        source->state = state;
        source->attributes = step_attributes(reversal->step, path);
    } else if (path->after.mode != before->mode) {
        source->state.mode = before->mode & (uint32_t) ~(S_ISUID | S_ISGID);
    }
    return source;
}

static struct source *source_before(struct plan *plan, struct reversal *reversal, const struct step_path *path,
                                    const struct item *item)
{
    const struct step_file *file = &reversal->step->files[path->file];
    struct source **source = &reversal->by_file[path->file];
    bool has_content = S_ISREG(file->state.mode) || S_ISLNK(file->state.mode);

    if (!path->file || *source)
        return *source;
    /* A name that was removed goes back to the file that its other names still have. */
    if (has_content && (file->content.place == CONTENT_IN_PLACE ||
                        (file->state.links > 1 && file->content.place != CONTENT_NOT_KEPT))) {
        struct source *in_place = source_in_place(reversal, path, item);

        if (in_place)
            return in_place;
    }
    *source =
        add_source(plan, (struct source){ file->state, step_attributes(reversal->step, path), .step = reversal->step,
                                          .content = file->content, .protection = path->protection });
    if (has_content && file->content.place == CONTENT_IN_PLACE)
        (*source)->content.place = CONTENT_NOT_KEPT;
    return *source;
}

static bool is_wanted(const struct planner *planner, const struct step *step, const struct step_path *path)
{
    return (!planner->git || path->git == planner->git) && step_changed(step, path);
}

/* Builds change their outputs all the time, and git its objects. That is a conflict only for what was kept of them. */
static bool minds_changes(const struct step *step, const struct step_path *path)
{
    return path->keeping != KEEP_OBJECT &&
           (path->keeping != KEEP_OUTPUT || step->files[path->file].content.place >= CONTENT_IN_STEP);
}

static bool is_back_already(const struct step *step, const struct step_path *path, const struct item *item)
{
    struct file_state now = wanted_state(item);

    return file_state_alike(&step->files[path->file].state, &now) &&
           holds_content(step, &step->files[path->file], item->wanted);
}

enum course {
    COURSE_LEAVE,
    COURSE_RESTORE,
};

static enum course weigh(struct planner *planner, const struct step *step, const struct step_path *path,
                         struct item *item)
{
    const struct step_file *before = &step->files[path->file];
    bool has_changed = has_changed_since(planner, step, path, item);
    bool may_be_back = has_changed || (before->content.place != CONTENT_IN_PLACE && before->state.links == 1 &&
                                       inode_after(path, item) == before->state.inode);

    if (!item->is_touched)
        item->left = path->has_after ? path->after : item->present;
    item->is_touched = true;
    item->keeping = path->keeping;
    item->protection = path->protection;
    item->has_changed_since |=
        planner->git && ((path->marks & AFTER_SHARED) || map_get(&planner->others, path->path, strlen(path->path)));
    item->has_new_attributes |= path->marks & AFTER_NEW_ATTRIBUTES;
    if (may_be_back && !(path->marks & AFTER_NEW_ATTRIBUTES) && is_back_already(step, path, item))
        return COURSE_LEAVE;
    item->has_changed_since |= has_changed && minds_changes(step, path);
    return has_changed && !path->file && !minds_changes(step, path) ? COURSE_LEAVE : COURSE_RESTORE;
}

/* No conflict is looked for at a name that the step left alone, so it is the last resort, and only if it is as it was.
 */
static void offer_source(struct reversal *reversal, const struct step_path *path, const struct item *item,
                         bool is_weighed)
{
    uint64_t inode = inode_after(path, item);

    if (!item->wanted || !inode)
        return;
    if (is_weighed ||
        (!map_get(&reversal->by_inode, &inode, sizeof(inode)) && file_state_alike(&path->after, &item->wanted->state)))
        *(struct source **)map_put(&reversal->by_inode, &inode, sizeof(inode), sizeof(struct source *)) = item->wanted;
}

static int take_back(struct planner *planner, const struct step *step, struct error *error)
{
    struct plan *plan = planner->plan;
    struct reversal reversal = { step, .by_file = xcalloc(step->file_count, sizeof(struct source *)) };
    struct change {
        struct item *item;
        struct source *source;
        enum course course;
    } *changes = xcalloc(step->path_count + 1, sizeof(*changes));
    int result = 0;

    for (size_t i = 0; result == 0 && i < step->path_count; i++) {
        const struct step_path *path = &step->paths[i];

        if (planner->git && path->git != planner->git)
            map_put(&planner->others, path->path, strlen(path->path), 0);
        /* A file's other name may be where it is to be had. */
        if (!is_wanted(planner, step, path) && step->files[path->file].state.links < 2)
            continue;
        if ((result = find_item(plan, path->path, &changes[i].item)) < 0) {
            error_set(error, result, "cannot look at %.512s: %s", path->path, strerror(-result));
            break;
        }
        offer_source(&reversal, path, changes[i].item, is_wanted(planner, step, path));
        if (is_wanted(planner, step, path))
            changes[i].course = weigh(planner, step, path, changes[i].item);
    }
    for (size_t i = 0; result == 0 && i < step->path_count; i++)
        if (changes[i].course == COURSE_RESTORE)
            changes[i].source = source_before(plan, &reversal, &step->paths[i], changes[i].item);
    for (size_t i = 0; result == 0 && i < step->path_count; i++)
        if (changes[i].course == COURSE_RESTORE)
            changes[i].item->wanted = changes[i].source;
    step_add_not_kept(step, &plan->not_kept);
    map_free(&reversal.by_inode);
    free(reversal.by_file);
    free(changes);
    return result;
}

/* An object goes only with its whole repository: a later commit may rest on it. */
static bool is_object_to_keep(const struct plan *plan, const struct item *item)
{
    for (const char *at = item->path; item->keeping == KEEP_OBJECT && !item->wanted && (at = strstr(at, "/objects/"));
         at++) {
        const struct item *objects = plan_find(plan, item->path, (size_t)(at - item->path) + strlen("/objects"));

        if (objects && !objects->wanted)
            return false;
    }
    return item->keeping == KEEP_OBJECT && !item->wanted;
}

/* Outputs are the first to leave the journal. Anything else that it cannot give back is damage. */
static int check_source(struct item *item, struct error *error)
{
    const struct source *source = item->wanted;
    enum content_place place = source && !source->origin ? source->content.place : CONTENT_IN_PLACE;
    int result = place >= CONTENT_IN_STEP ? step_load_content(source->step, &source->content, NULL, -1) : 0;

    item->is_not_kept = place == CONTENT_NOT_KEPT || (source && S_ISSOCK(source->state.mode) && !source->origin) ||
                        (result == -ENOENT && (place == CONTENT_IN_OUTPUTS || place == CONTENT_IN_OUTPUT_FILE));
    if (item->is_not_kept)
        item->wanted = item->as_it_is;
    else if (result < 0)
        return error_set(error, result, "the journal of %s is damaged, where it keeps %.512s", source->step->name.text,
                         item->path);
    return 0;
}

/* A slash sorts before any other byte, so that all that is in a folder follows it at once. */
static int compare_items(const void *a, const void *b)
{
    const unsigned char *first = (const void *)(*(struct item *const *)a)->path;
    const unsigned char *second = (const void *)(*(struct item *const *)b)->path;

    while (*first && *first == *second)
        first++, second++;
    return (*first == '/' ? 1 : *first * 2) - (*second == '/' ? 1 : *second * 2);
}

int plan_make(const struct history *history, const struct steps *steps, uint32_t git, struct plan *ret,
              struct error *error)
{
    struct planner planner = { history, ret, .git = git };
    int result = 0;

    *ret = (struct plan){ 0 };
    for (size_t i = steps->count; result == 0 && i--;)
        if ((result = step_read(steps->items[i], error)) == 0)
            result = take_back(&planner, steps->items[i], error);
    map_free(&planner.excused);
    map_free(&planner.others);
    if (ret->count)
        qsort(ret->items, ret->count, sizeof(struct item *), compare_items);
    for (size_t i = 0; result == 0 && i < ret->count; i++) {
        if (is_object_to_keep(ret, ret->items[i]))
            ret->items[i]->wanted = ret->items[i]->as_it_is;
        result = check_source(ret->items[i], error);
    }
    return result;
}

void plan_free(struct plan *plan)
{
    for (struct source *next; plan->sources; plan->sources = next) {
        next = plan->sources->next;
        free(plan->sources->placed);
        free(plan->sources);
    }
    map_free(&plan->by_path);
    strlist_free(&plan->not_kept);
    free(plan->items);
}

bool item_is_in_conflict(const struct item *item)
{
    return item->has_changed_since && item_has_work(item);
}

bool item_has_work(const struct item *item)
{
    struct file_state wanted = wanted_state(item);
    bool stays = item->wanted == item->as_it_is || (S_ISDIR(wanted.mode) && S_ISDIR(item->present.mode));

    if (item->is_chosen && item->has_new_attributes && item->wanted && item->wanted->attributes)
        return true;
    return item->is_chosen && !(stays && file_state_alike(&wanted, &item->present));
}

/* Returns whether it chose any. */
static bool choose_needed(struct plan *plan, struct item *item)
{
    struct item *origin = item->wanted ? item->wanted->origin : NULL;
    struct item *folder = plan_find(plan, item->path, (size_t)(path_base(item->path) - 1 - item->path));
    bool has_chosen = false;

    if (origin && origin->is_chosen != item->is_chosen)
        has_chosen = origin->is_chosen = item->is_chosen = true;
    if (item->is_chosen && item->wanted && folder && !folder->is_chosen && !S_ISDIR(folder->present.mode))
        has_chosen = folder->is_chosen = true;
    return has_chosen;
}

int plan_narrow(struct plan *plan, const struct strlist *paths, struct error *error)
{
    for (size_t i = 0; i < plan->count; i++)
        plan->items[i]->is_chosen = path_within_any(plan->items[i]->path, paths);
    for (size_t k = 0; k < paths->count; k++) {
        bool is_found = false;

        for (size_t i = 0; i < plan->count && !is_found; i++)
            is_found = plan->items[i]->is_touched && path_within(plan->items[i]->path, paths->items[k]);
        if (!is_found)
            return error_set(error, -ENOENT, "nothing was kept of %.512s there", paths->items[k]);
    }
    for (bool has_chosen = true; has_chosen;) {
        has_chosen = false;
        for (size_t i = plan->count; i--;)
            has_chosen |= choose_needed(plan, plan->items[i]);
    }
    strlist_free(&plan->not_kept);
    return 0;
}

int source_load(const struct source *source, struct buf *into)
{
    if (!source->origin)
        return source->content.place >= CONTENT_IN_STEP ? step_load_content(source->step, &source->content, into, -1)
                                                        : -ENODATA;
    if (!S_ISLNK(source->state.mode))
        return file_read_at(AT_FDCWD, source->origin->path, O_NOFOLLOW, MAX_LOADED_BYTES, into);

    int length = or_errno(readlink(source->origin->path, buf_reserve(into, PATH_MAX), PATH_MAX));
    buf_set_length(into, into->length + (length < 0 ? 0 : (size_t)length));
    return length < 0 ? length : 0;
}
