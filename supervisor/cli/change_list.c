#include "cli/change_list.h"

#include "common/path.h"
#include "policy/explain.h"

static const char *const styles[NET_KIND_COUNT] = {
    [NET_ADDED] = GREEN,
    [NET_CHANGED] = YELLOW,
    [NET_REMOVED] = RED,
    [NET_MOVED] = CYAN,
};

char *change_list_path(const char *workspace, const char *path)
{
    struct buf shown = { 0 };

    explain_path(&(struct policy){ .workspace = workspace }, path, &shown);
    return buf_take(&shown);
}

static void paint_change(const struct screen *screen, const char *workspace, const struct net_change *change,
                         bool is_undo)
{
    enum net_kind kind = is_undo && change->kind == NET_CHANGED ? NET_ADDED : change->kind;
    const char *slash = change->is_folder ? "/" : "";
    AUTO_FREE char *path = change_list_path(workspace, change->path);
    AUTO_FREE char *from = change->from ? change_list_path(workspace, change->from) : NULL;
    AUTO_FREE char *text = from ? xformat("%s%s -> %s%s", from, slash, path, slash) : xformat("%s%s", path, slash);

    paint_row(screen, styles[kind], is_undo && kind == NET_ADDED ? "restored" : net_kind_names[kind], text,
              change->is_not_kept ? "not kept" : "");
}

/* What a person knows of a git folder's content; or NULL. */
static const char *git_name(const struct net_change *change)
{
    const char *name = path_base(change->path), *ref = strstr(change->path, "/refs/");

    if (change->is_folder || change->keeping == KEEP_OBJECT || strstr(change->path, "/logs/"))
        return NULL;
    if (ref)
        return ref + strlen(str_starts(ref, "/refs/heads/") ? "/refs/heads/" : "/refs/");
    return str_eq(name, "HEAD") || str_eq(name, "index") || str_eq(name, "config") ? name : NULL;
}

/* A folder that was added or removed goes without saying, once something in it is listed. */
static bool is_implied(const struct net *net, size_t at)
{
    const struct net_change *change = &net->changes[at];

    if (!change->is_folder || change->kind == NET_CHANGED || change->kind == NET_MOVED)
        return false;
    while (++at < net->count && str_starts(net->changes[at].path, change->path))
        if (path_within(net->changes[at].path, change->path))
            return true;
    return false;
}

static void paint_count(const struct screen *screen, const char *label, const char *adjective, uint64_t count)
{
    AUTO_FREE char *text = xformat("%s%s file%s", grouped(count).text, adjective, plural(count));

    if (count)
        paint_row(screen, DIM, label, text, "");
}

void change_list_paint(const struct screen *screen, const char *workspace, const struct net *net, size_t limit)
{
    AUTO_BUF struct buf git_names = { 0 };
    uint64_t files = 0, outputs = 0, git_files = 0;

    for (size_t i = 0; i < net->count; i++) {
        const struct net_change *change = &net->changes[i];

        if (is_implied(net, i))
            continue;
        if (change->keeping == KEEP_OUTPUT)
            outputs++;
        else if (change->keeping == KEEP_FILE && files++ < limit)
            paint_change(screen, workspace, change, net->is_undo);
        else if (change->keeping != KEEP_FILE && git_name(change))
            paint_gather(screen, &git_names, git_name(change));
        else
            git_files += change->keeping != KEEP_FILE;
    }
    paint_count(screen, "and", " more", files > limit ? files - limit : 0);
    if (git_names.length)
        paint_row(screen, DIM, "git", git_names.data, "");
    else if (!files && !outputs)
        paint_count(screen, "git", "", git_files);
    paint_count(screen, "outputs", "", outputs);
    for (size_t i = 0; i < net->not_kept.count && i < limit; i++) {
        AUTO_FREE char *path = change_list_path(workspace, net->not_kept.items[i]);

        paint_row(screen, DIM, "not kept", path, "");
    }
}
