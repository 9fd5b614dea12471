#include "undo/guard.h"

#include <fcntl.h>

#include "common/path.h"
#include "git/folder.h"
#include "secrets/file_names.h"

int guard_find_name(const char *path, struct resolved *ret)
{
    struct target *target = &ret->target;
    AUTO_FREE char *folder = path_parent(path);

    resolved_init(ret);
    stpcpy(target->path, path);
    target->parent = resolve_exact(folder, O_DIRECTORY);
    if (target->parent < 0)
        return target->parent;
    target->fd = openat(target->parent, path_base(path), O_PATH | O_NOFOLLOW | O_CLOEXEC);
    return (target->fd < 0 ? errno == ENOENT : fstat(target->fd, &target->st) == 0) ? 0 : -errno;
}

bool guard_may_put(struct workspace *workspace, const struct item *item, const struct target *name,
                   enum protected_kind *ret)
{
    const struct item *origin = item->wanted->origin;
    struct target planned = *name;

    planned.st.st_mode = item->wanted->state.mode;
    *ret = workspace_protection_of(workspace, &planned);
    if (*ret == PROTECTED_NOT || *ret == PROTECTED_NEW_GIT_FOLDER)
        return true;
    /* It was there before, unless it has lain at a path that any run could write. */
    if (*ret != item->protection || (!origin && *ret != item->wanted->protection))
        return false;
    return !origin || origin == item || (!origin->has_changed_since && origin->present.changed == origin->left.changed);
}

/* Whether a run would be kept from reading `target`, without a grant. In doubt, yes. */
static bool is_concealed(struct workspace *workspace, const struct target *target)
{
    struct path_facts facts;

    return workspace_facts(workspace, &(struct file_call){ &(struct caller){ 0 }, FILE_READ, .target = target },
                           &facts) < 0 ||
           facts.hiding.by != HIDDEN_NOT || facts.key != KEY_NOT || facts.credential_store ||
           facts.route != ROUTE_DIRECT || facts.zone != ZONE_WORKSPACE;
}

/* A file that runs may not read moves only if it is the very one that was moved there, and is as it was. */
static bool would_reveal(struct workspace *workspace, const struct item *item)
{
    const struct item *origin = item->wanted->origin;
    const struct file_state *was = &item->wanted->state;

    if (!origin || origin == item || !S_ISREG(was->mode) ||
        (!origin->has_changed_since && origin->present.inode == was->inode &&
         file_state_alike(&origin->present, &origin->left)))
        return false;
    /* An undo that was killed has put it there, after this same check. */
    if (str_starts(path_base(origin->path), SECRET_PARKED_PREFIX))
        return false;
    AUTO_RESOLVED struct resolved name;

    return guard_find_name(origin->path, &name) < 0 || is_concealed(workspace, &name.target);
}

int guard_refuse_protected(const struct item *item, struct error *error)
{
    if (git_folder_is_sign(path_base(item->path)))
        return error_set(error, -EPERM,
                         "%.512s would make a git folder of one whose hooks or config a run could have written: move "
                         "those aside, or leave it out with --path",
                         item->path);
    return error_set(error, -EPERM, "%.512s is a protected path, and the run could not have put that there",
                     item->path);
}

/* Each folder above must be there, or be missing, or be about to be made. */
static int check_way(const struct plan *plan, const struct item *item, struct error *error)
{
    for (AUTO_FREE char *folder = path_parent(item->path); folder[1]; *strrchr(folder, '/') = '\0') {
        const struct item *planned = plan_find(plan, folder, strlen(folder));

        if (planned && item_has_work(planned) && planned->wanted && S_ISDIR(planned->wanted->state.mode))
            return 0;
        AUTO_CLOSE int fd = resolve_exact(folder, O_DIRECTORY);
        if (fd >= 0 || fd == -EACCES || strrchr(folder, '/') == folder)
            return 0;
        if (fd != -ENOENT)
            return error_set(error, fd, "cannot put %.400s back: %s", item->path,
                             fd == -ELOOP || fd == -ENOTDIR
                                 ? "a link or a file has taken the place of a folder above it"
                                 : strerror(-fd));
    }
    return 0;
}

int guard_check_plan(struct workspace *workspace, const struct plan *plan, struct error *error)
{
    struct target name = { .fd = -1, .parent = -1 };

    for (size_t i = 0; i < plan->count; i++) {
        const struct item *item = plan->items[i];

        if (!item_has_work(item) || !item->wanted)
            continue;
        stpcpy(name.path, item->path);
        if (check_way(plan, item, error) < 0)
            return -EPERM;
        if (!guard_may_put(workspace, item, &name, &(enum protected_kind){ 0 }))
            return guard_refuse_protected(item, error);
        if (would_reveal(workspace, item))
            return error_set(error, -EPERM,
                             "%.400s is hidden and is not the file that was moved there, so it is not moved to %.400s",
                             item->wanted->origin->path, item->path);
    }
    return 0;
}
