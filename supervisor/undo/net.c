#include "undo/net.h"

#include "common/map.h"
#include "common/path.h"

const char *const net_kind_names[NET_KIND_COUNT] = { "added", "changed", "removed", "moved" };

struct ends {
    const char *path;
    const struct step_file *before;
    struct file_state after;
    enum keeping keeping;
    bool is_rewritten;
    bool has_new_attributes;
    const struct ends *origin; /* Where it was moved from. */
    bool has_moved_away;
};

static void add_step(struct map *by_path, const struct step *step)
{
    for (const struct step_path *path = step->paths; path < step->paths + step->path_count; path++) {
        if (!step_changed(step, path))
            continue;
        struct ends *ends = map_put(by_path, path->path, strlen(path->path), sizeof(*ends));

        if (!ends->path)
            *ends = (struct ends){ path->path, &step->files[path->file], .keeping = path->keeping };
        ends->is_rewritten |= step->files[path->file].content.place != CONTENT_IN_PLACE;
        ends->has_new_attributes |= (path->marks & AFTER_NEW_ATTRIBUTES) && ends->before->state.mode;
        ends->after = path->after;
        if (!path->has_after)
            (void)file_state_at(path->path, &ends->after);
    }
}

/* A new file may get the inode number of one that was removed, but not its time too. */
static void find_moves(struct map *by_path)
{
    AUTO(map_free) struct map gone = { 0 };

    for (int pass = 0; pass < 2; pass++)
        for (struct map_cursor cursor = { 0 }; map_next(by_path, &cursor);) {
            struct ends *ends = cursor.value;
            const struct file_state *state = pass ? &ends->after : &ends->before->state;
            const uint64_t key[] = { state->device, state->inode, state->mode, (uint64_t)state->modified };
            struct ends **origin = pass ? map_get(&gone, key, sizeof(key)) : NULL;

            if (!pass && state->mode && !ends->after.mode)
                *(struct ends **)map_put(&gone, key, sizeof(key), sizeof(struct ends *)) = ends;
            if (origin && !(*origin)->has_moved_away) {
                ends->origin = *origin;
                (*origin)->has_moved_away = true;
            }
        }
}

static bool moved_with_folder(const struct map *by_path, const struct ends *ends)
{
    const struct ends *folder = map_get(by_path, ends->path, (size_t)(path_base(ends->path) - 1 - ends->path));

    return ends->origin && folder && folder->origin && path_within(ends->origin->path, folder->origin->path);
}

static int compare_changes(const void *a, const void *b)
{
    return strcmp(((const struct net_change *)a)->path, ((const struct net_change *)b)->path);
}

static void add_change(struct net *net, const struct ends *ends)
{
    const struct file_state *before = &ends->before->state, *after = &ends->after;

    if (!ends->origin && !ends->has_new_attributes && file_state_alike(before, after) &&
        (!ends->is_rewritten || !after->mode || after->staged))
        return;
    net->changes = array_grow(net->changes, net->count, sizeof(*net->changes));
    net->changes[net->count++] = (struct net_change){
        .kind = ends->origin    ? NET_MOVED
                : !before->mode ? NET_ADDED
                : after->mode   ? NET_CHANGED
                                : NET_REMOVED,
        .path = ends->path,
        .from = ends->origin ? ends->origin->path : NULL,
        .keeping = ends->keeping,
        .is_folder = S_ISDIR(after->mode ?: before->mode),
        .is_not_kept = ends->before->content.place == CONTENT_NOT_KEPT,
    };
}

int net_make(const struct steps *steps, struct net *ret, struct error *error)
{
    AUTO(map_free) struct map by_path = { 0 };

    *ret = (struct net){ .is_undo = steps->count && (steps->items[0]->head.flags & STEP_UNDOES) };
    for (size_t i = 0; i < steps->count; i++) {
        int result = step_read(steps->items[i], error);

        if (result < 0)
            return result;
        add_step(&by_path, steps->items[i]);
        step_add_not_kept(steps->items[i], &ret->not_kept);
    }
    find_moves(&by_path);
    for (struct map_cursor cursor = { 0 }; map_next(&by_path, &cursor);)
        if (!((const struct ends *)cursor.value)->has_moved_away && !moved_with_folder(&by_path, cursor.value))
            add_change(ret, cursor.value);
    if (ret->count)
        qsort(ret->changes, ret->count, sizeof(*ret->changes), compare_changes);
    return 0;
}

void net_free(struct net *net)
{
    free(net->changes);
    strlist_free(&net->not_kept);
}
