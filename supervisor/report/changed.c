#include "report/changed.h"

#include "common/text.h"
#include "undo/journal.h"

enum {
    REPORT_ROOM = 96 * 1024,
};

static void add_change(const struct net_change *change, struct buf *out)
{
    static const char *const classes[] = {
        [KEEP_OUTPUT] = "output", [KEEP_OBJECT] = "git", [KEEP_GIT] = "git", [KEEP_FILE] = "file"
    };

    buf_format(out, "%s{\"change\":\"%s\"", out->data[out->length - 1] == '[' ? "" : ",", net_kind_names[change->kind]);
    text_add_json_member(out, "path", change->path);
    text_add_json_member(out, "from", change->from);
    text_add_json_member(out, "class", change->keeping < ARRAY_LEN(classes) ? classes[change->keeping] : NULL);
    buf_format(out, ",\"folder\":%s,\"kept\":%s}", change->is_folder ? "true" : "false",
               change->is_not_kept ? "false" : "true");
}

bool changed_add_lists(const struct net *net, size_t room, struct buf *out)
{
    size_t start = out->length, added = 0;
    bool is_bounded = room != SIZE_MAX;

    buf_add_str(out, ",\"files\":[");
    /* Where room is short, outputs and git's files must not crowd out the user's. */
    for (int round = 0; round < 2; round++)
        for (const struct net_change *change = net->changes; change < net->changes + net->count; change++)
            if ((is_bounded && change->keeping != KEEP_FILE) == round && out->length - start < room) {
                add_change(change, out);
                added++;
            }
    buf_add_str(out, "],\"not_kept\":[");
    for (size_t i = 0; i < net->not_kept.count && out->length - start < room; i++, added++) {
        buf_add_str(out, i ? "," : "");
        text_add_json(out, net->not_kept.items[i], strlen(net->not_kept.items[i]));
    }
    buf_add_char(out, ']');
    return added == net->count + net->not_kept.count;
}

void changed_add_json(const struct config *config, const struct journal *journal, bool are_unknown, struct buf *out)
{
    AUTO_HISTORY struct history history = { .folder = -1 };
    AUTO_STEPS struct steps steps = { 0 };
    AUTO_NET struct net net = { 0 };
    const char *id = journal ? journal_run_id(journal) : "";
    struct error unused;
    int result = id[0] ? history_load(config, id, &history, &unused) : 0;

    for (struct step *step = history.steps; step < history.steps + history.count; step++)
        if (!(step->head.flags & STEP_IS_EMPTY))
            steps_add(&steps, step);
    if (result == 0 && steps.count)
        result = net_make(&steps, &net, &unused);
    /* Not known, which is other than nothing. */
    if (result < 0 || are_unknown) {
        buf_add_str(out, ",\"undo\":null,\"files\":null,\"not_kept\":null,\"more_files\":true");
        return;
    }
    if (steps.count)
        text_add_json_member(out, "undo", id);
    else
        buf_add_str(out, ",\"undo\":null");
    buf_format(out, ",\"more_files\":%s", changed_add_lists(&net, REPORT_ROOM, out) ? "false" : "true");
}
