#include "ledger/changes.h"

/* The changes in one top-level folder, or among the workspace's own files. */
struct group {
    const struct row *row;
    size_t files, deleted;
    bool listed; /* File by file. */
};

/* A file that came and went says nothing, and a new top-level folder is shown by what is in it. */
static bool is_worth_a_line(const struct summary *summary, const struct row *change)
{
    if (change->flags != CHANGE_NEW)
        return !(change->flags & CHANGE_NEW);

    AUTO_FREE char *as_folder = xformat("%s/", change->texts[PLAIN_NAME]);
    const char *key = as_folder;
    return !tally_find(&summary->change_groups, &key, 1);
}

static int compare_groups(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    uint64_t a_size = a->files + a->row->marked, b_size = b->files + b->row->marked;

    return a_size != b_size ? (a_size < b_size ? -1 : 1) : strcmp(a->row->texts[PLAIN_NAME], b->row->texts[PLAIN_NAME]);
}

/* The smallest first: three edited sources say more than a thousand build outputs. */
static struct group *group_changes(const struct summary *summary)
{
    const struct tally *folders = &summary->change_groups;
    struct group *groups = xcalloc(folders->count, sizeof(*groups));
    AUTO(map_free) struct map places = { 0 };

    for (size_t i = 0; i < folders->count; i++) {
        const char *name = folders->rows[i]->texts[PLAIN_NAME];

        groups[i].row = folders->rows[i];
        *(size_t *)map_put(&places, name, strlen(name), sizeof(size_t)) = i;
    }
    for (size_t i = 0; i < summary->changes.count; i++) {
        const struct row *change = summary->changes.rows[i];
        const size_t *place = map_get(&places, change->texts[PLAIN_DETAIL], strlen(change->texts[PLAIN_DETAIL]));

        if (place && is_worth_a_line(summary, change)) {
            groups[*place].files++;
            groups[*place].deleted += change->flags == CHANGE_DELETED;
        }
    }
    qsort(groups, folders->count, sizeof(*groups), compare_groups);
    return groups;
}

static bool left_a_trace(const struct group *group)
{
    return group->files || group->row->marked;
}

static bool can_be_listed(const struct group *group)
{
    return group->files && !group->row->marked && !str_eq(group->row->texts[PLAIN_NAME], ".git/");
}

static const char *group_name(const struct group *group)
{
    return group->row->texts[PLAIN_NAME][0] ? group->row->texts[PLAIN_NAME] : "./";
}

static void draw_group(const struct screen *screen, const struct group *group)
{
    const char *name = group->row->texts[PLAIN_NAME];
    const struct tally *changes = &screen->summary->changes;
    AUTO_BUF struct buf note = { 0 };

    for (size_t i = 0; group->listed && i < changes->count; i++) {
        const struct row *change = changes->rows[i];
        const char *style = change->flags & CHANGE_NEW ? GREEN : change->flags & CHANGE_DELETED ? RED : YELLOW;

        if (str_eq(change->texts[PLAIN_DETAIL], name) && is_worth_a_line(screen->summary, change))
            paint_row(screen, style, summary_change_name(change), change->texts[PLAIN_NAME], "");
    }
    if (group->listed)
        return;
    if (group->row->marked)
        buf_format(&note, "%s change%s", grouped(group->row->count).text, plural(group->row->count));
    else
        buf_format(&note, "%s file%s", grouped(group->files).text, plural(group->files));
    if (group->deleted)
        buf_format(&note, ", %s deleted", grouped(group->deleted).text);
    paint_row(screen, YELLOW, "in", group_name(group), note.data);
}

uint64_t changes_draw(const struct screen *screen, size_t room)
{
    AUTO_FREE struct group *groups = group_changes(screen->summary);
    size_t count = screen->summary->change_groups.count, waiting = 0;
    AUTO_BUF struct buf names = { 0 };
    uint64_t shown = 0;

    for (size_t i = 0; i < count; i++)
        waiting += left_a_trace(&groups[i]);
    if (!waiting)
        paint_row(screen, DIM, "only", "files that came and went", "");
    for (struct group *group = groups; group < groups + count; group++) {
        if (left_a_trace(group)) {
            waiting--;
            group->listed = can_be_listed(group) && (group->files == 1 || group->files + waiting <= room);
            if (room == 1 && (waiting || names.length)) {
                if (!paint_gather(screen, &names, group_name(group)))
                    continue;
            } else {
                room -= group->listed ? group->files : 1;
                draw_group(screen, group);
            }
        }
        shown += group->row->count;
    }
    if (names.length)
        paint_row(screen, YELLOW, "in", names.data, "");
    return shown;
}

size_t changes_count_lines(const struct summary *summary)
{
    AUTO_FREE struct group *groups = group_changes(summary);
    size_t items = 0;

    for (size_t i = 0; i < summary->change_groups.count; i++)
        items += can_be_listed(&groups[i]) ? groups[i].files : left_a_trace(&groups[i]);
    return items ? items : summary->change_groups.count > 0;
}
