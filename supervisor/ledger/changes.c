#include "ledger/changes.h"

/* The changes in one top-level folder, or among the workspace's own files. */
struct group {
    const struct row *row;
    size_t files, temporary, deleted;
    bool listed; /* File by file. */
};

static bool is_temporary(const struct row *change)
{
    return (change->flags & CHANGE_NEW) && change->flags != CHANGE_NEW;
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

        if (place) {
            ++*(is_temporary(change) ? &groups[*place].temporary : &groups[*place].files);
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

static void draw_group(const struct screen *screen, const struct group *group)
{
    const char *name = group->row->texts[PLAIN_NAME];
    const struct tally *changes = &screen->summary->changes;
    AUTO_BUF struct buf note = { 0 };

    for (size_t i = 0; group->listed && i < changes->count; i++) {
        const struct row *change = changes->rows[i];
        const char *style = change->flags & CHANGE_NEW ? GREEN : change->flags & CHANGE_DELETED ? RED : YELLOW;

        if (!is_temporary(change) && str_eq(change->texts[PLAIN_DETAIL], name))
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
    paint_row(screen, YELLOW, "in", name[0] ? name : "./", note.data);
}

uint64_t changes_draw(const struct screen *screen, size_t room)
{
    AUTO_FREE struct group *groups = group_changes(screen->summary);
    size_t count = screen->summary->change_groups.count, waiting = 0;
    uint64_t shown = 0;

    for (size_t i = 0; i < count; i++)
        waiting += left_a_trace(&groups[i]);
    if (!waiting)
        paint_row(screen, DIM, "only", "temporary files", "");
    for (struct group *group = groups; group < groups + count; group++) {
        if (left_a_trace(group)) {
            if (!room)
                break;
            waiting--;
            group->listed = can_be_listed(group) && (group->files == 1 || group->files + waiting <= room);
            room -= group->listed ? group->files : 1;
            draw_group(screen, group);
        }
        shown += group->row->count;
    }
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
