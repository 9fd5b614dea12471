#include "changes/distrusting.h"

#include <fcntl.h>

#include "changes/tracked_markers.h"
#include "common/folder.h"
#include "common/notice.h"
#include "common/path.h"
#include "facts/hidden.h"
#include "facts/marking.h"
#include "places/git_repo.h"
#include "state/distrust.h"

/* Nothing in such a folder is vouched for, and packages bring thousands of build files. */
static bool is_in_built_folder(const struct workspace *workspace, const char *path)
{
    AUTO_FREE char *folder = path_parent(path);
    struct ignore_status status;

    return ignore_stack_judge_path(&workspace->scope, folder, true, &status) == 0 && status.is_certain &&
           ignored_kind_is_built(status.kind);
}

static int name_arrives(struct workspace *workspace, const struct target *name, const struct path_facts *facts)
{
    if (!markers_may_vouch(path_base(name->path)) || (target_exists(name) && S_ISREG(name->st.st_mode)))
        return 0;
    if (facts->marks_folder || facts->named == GRANT_WRITE) {
        distrust_remove(workspace->config, name->path);
        return 0;
    }
    return markers_has_lost(workspace->scope.markers, name->path) || is_in_built_folder(workspace, name->path)
               ? 0
               : distrust_add(workspace->config, name->path, name->path, DISTRUST_PLACED);
}

struct walk {
    struct workspace *workspace;
    const char *from, *to;
    bool is_from_temp;
};

/* The user's marker spoke for another name. Their build file stays beside the folders that it spoke for. */
static int name_is_taken_along(const struct walk *name)
{
    struct workspace *workspace = name->workspace;
    bool is_marker = markers_has_name(path_base(name->from));
    bool was_unnoted = name->is_from_temp || is_in_built_folder(workspace, name->from);

    if (!is_marker &&
        (was_unnoted ? is_in_built_folder(workspace, name->to) : !distrust_of(workspace->config, name->from)))
        return 0;
    return distrust_add(workspace->config, name->from, name->to,
                        is_marker && git_repo_tracks(workspace->repo, name->from) ? DISTRUST_VOID : DISTRUST_PLACED);
}

static int visit_moved(void *context, int folder, const struct dirent *entry)
{
    const struct walk *walk = context;
    AUTO_FREE char *from = path_join(walk->from, entry->d_name);
    AUTO_FREE char *to = path_join(walk->to, entry->d_name);
    struct walk below = { walk->workspace, from, to, walk->is_from_temp };
    int result = markers_may_vouch(entry->d_name) ? name_is_taken_along(&below) : 0;

    return result == 0 && entry->d_type == DT_DIR ? folder_visit(folder, entry->d_name, visit_moved, &below) : result;
}

static int folder_arrives(struct workspace *workspace, const struct change *move)
{
    struct walk walk = { workspace, move->target->path, move->to->path, move->facts->zone == ZONE_SCRATCH };

    return is_in_built_folder(workspace, walk.to) ? 0 : folder_visit(move->target->fd, ".", visit_moved, &walk);
}

static bool concerns_git(const struct target *target, const struct path_facts *facts)
{
    return facts->zone != ZONE_SCRATCH && (facts->keeping == KEEP_GIT || str_eq(path_base(target->path), ".git"));
}

int distrusting_will_change(struct workspace *workspace, const struct change *change)
{
    const struct target *target = change->target, *to = change->to;
    int result = 0;

    /* `git status` takes a lock and gives it up again. What is tracked changes only when a lock is renamed. */
    bool is_lock = (change->op == FILE_CREATE || change->op == FILE_REMOVE) && str_ends(target->path, ".lock");

    if ((!is_lock && concerns_git(target, change->facts) &&
         (result = tracked_markers_void(workspace, target->path)) < 0) ||
        (to && concerns_git(to, change->to_facts) && (result = tracked_markers_void(workspace, to->path)) < 0))
        return result;
    if (change->op == FILE_REMOVE || change->op == FILE_MOVE_AWAY)
        markers_will_lose(workspace->scope.markers, target->path);
    if ((to ? change->to_facts : change->facts)->zone == ZONE_SCRATCH)
        return 0;
    if (!to)
        return change->op == FILE_CREATE ? name_arrives(workspace, target, change->facts) : 0;
    result = name_arrives(workspace, to, change->to_facts);
    return result == 0 && S_ISDIR(target->st.st_mode) ? folder_arrives(workspace, change) : result;
}

int distrusting_plans_restore(struct workspace *workspace, const char *path)
{
    if (!marking_takes_in_users_files(workspace, path))
        return 0;
    notice("%s comes back, but the ignored folder that it speaks for has files of yours, and stays hidden (if they are "
           "outputs: pegg-run trust)",
           path);
    return distrust_add(workspace->config, path, path, DISTRUST_VOID);
}

int distrusting_will_restore(struct workspace *workspace, const char *path)
{
    enum distrust level =
        markers_may_vouch(path_base(path)) ? distrust_last_at(workspace->config, path) : DISTRUST_NONE;

    return level ? distrust_add(workspace->config, path, path, level) : 0;
}
