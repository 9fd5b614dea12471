/* unlink and rmdir. */
#include <dirent.h>
#include <fcntl.h>

#include "common/folder.h"
#include "common/path.h"
#include "git/folder.h"
#include "ops/files/change.h"
#include "ops/files/rewrites.h"
#include "ops/operations.h"
#include "ops/rollback.h"

static bool has_entries(const struct target *folder)
{
    AUTO_CLOSE int fd = openat(folder->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct dirent64 entries[3];
    ssize_t length = fd < 0 ? 0 : getdents64(fd, entries, sizeof(entries));

    for (ssize_t at = 0; at < length;) {
        const struct dirent64 *entry = (const void *)((const char *)entries + at);

        if (!str_eq(entry->d_name, ".") && !str_eq(entry->d_name, ".."))
            return true;
        at += entry->d_reclen;
    }
    return false;
}

/* What the kernel would refuse anyway is no denial: programs try rmdir on every folder that they may have emptied. */
static int check_type(const struct resolved *name, bool wants_rmdir)
{
    if (!S_ISDIR(name->target.st.st_mode))
        return wants_rmdir ? resolved_refuse(name, -ENOTDIR) : name->wants_folder ? -ENOTDIR : 0;
    if (!wants_rmdir)
        return name->is_dots || name->wants_folder ? -EISDIR : resolved_refuse(name, -EISDIR);
    if (name->is_dots)
        return name->name[0] == '/' ? -EBUSY : name->name[1] == '.' ? -ENOTEMPTY : -EINVAL;
    return has_entries(&name->target) ? resolved_refuse(name, -ENOTEMPTY) : 0;
}

struct leftovers {
    struct request *request;
    const struct target *folder;
};

static int decide_leftover(void *context, int folder, const struct dirent *entry)
{
    const struct leftovers *leftovers = context;
    AUTO_FREE char *path = path_join(leftovers->folder->path, entry->d_name);
    AUTO_RESOLVED struct resolved name;
    int result = resolve_path(&leftovers->request->caller, AT_FDCWD, path, LOOKUP_NAME, &name);

    (void)folder;
    if (result == 0)
        result = request_allow(leftovers->request, FILE_REMOVE, &name.target, NULL);
    return result <= OUTCOME_PROCEED ? result : 0;
}

/*
 * Neither sees the hidden files in a folder. rm would call an empty-looking folder "not empty", and git would still
 * forget a worktree. Other programs try rmdir just in case.
 */
static bool means_to_empty(const struct request *request, const struct target *folder)
{
    char program[PATH_MAX];

    return (rollback_removes_worktree(request) && !git_folder_holds(folder->path)) ||
           (caller_program(&request->caller, program) == 0 && str_eq(path_base(program), "rm"));
}

static int decide_leftovers(struct request *request, const struct target *folder)
{
    request->is_tentative = true;
    return folder_visit(folder->fd, ".", decide_leftover, &(struct leftovers){ request, folder }) ?: -ENOTEMPTY;
}

static int remove_name(struct request *request, const struct resolved *name)
{
    struct action action;
    struct change change = { FILE_REMOVE, &name->target, .facts = &action.file.facts };
    int result = check_type(name, request->flags & AT_REMOVEDIR);

    if (result == -ENOTEMPTY && means_to_empty(request, &name->target))
        return decide_leftovers(request, &name->target);
    if (result == 0)
        result = request_describe(request, (struct file_call){ .op = FILE_REMOVE, .target = &name->target }, &action);
    if (result < 0 || rewrites_put_off(request, &name->target, change.facts))
        return result;
    if ((result = request_decide(request, &action, 1, NULL)) < 0 || (result = change_begin(request, &change)) < 0)
        return result;
    return change_end(request, &change, or_errno(unlinkat(name->target.parent, name->name, request->flags)));
}

int op_remove(struct request *request)
{
    if (request->flags & ~AT_REMOVEDIR)
        return -EINVAL;

    AUTO_RESOLVED struct resolved name;
    int result = resolve_path(&request->caller, request->dir, request->path, LOOKUP_NAME, &name);
    if (result == 0)
        result = remove_name(request, &name);
    /* A file server would keep an open file under another name, but its folders are never recent ones. */
    if (result == 0 && name.recent_parent && request->spent_fd < 0 && name.target.st.st_size < 1 << 20)
        request->spent_fd = fd_take(&name.target.fd);
    return (result == -EACCES || result == -ENOTEMPTY) && rollback_lets_removal_go_on(request) ? 0 : result;
}
