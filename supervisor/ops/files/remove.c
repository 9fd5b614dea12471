/* unlink and rmdir. */
#include <dirent.h>
#include <fcntl.h>

#include "changes/record.h"
#include "ops/files/change.h"
#include "ops/operations.h"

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

static int allow_removal(struct request *request, const struct target *target)
{
    struct workspace *workspace = request->broker->session->workspace;
    struct action action;
    int result = request_describe(request, (struct file_call){ .op = FILE_REMOVE, .target = target }, &action);

    if (result == 0)
        result = request_decide(request, &action, 1, NULL);
    if (result < 0)
        return result;
    if (action.file.facts.removal == REMOVAL_BY_GIT)
        workspace_keep_place(workspace, target);
    return action.file.facts.removal == REMOVAL_OF_BACKUP && !workspace_retire_backup(workspace, target) ? OUTCOME_AGAIN
                                                                                                         : 0;
}

int op_remove(struct request *request)
{
    if (request->flags & ~AT_REMOVEDIR)
        return -EINVAL;

    AUTO_RESOLVED struct resolved name;
    int result = resolve_path(&request->caller, request->dir, request->path, LOOKUP_NAME, &name);
    if (result == 0)
        result = check_type(&name, request->flags & AT_REMOVEDIR);
    if (result == 0)
        result = allow_removal(request, &name.target);
    if (result == 0)
        result = change_begin(request, FILE_REMOVE, &name.target, NULL);
    if (result < 0)
        return result;
    result = or_errno(unlinkat(name.target.parent, name.name, request->flags));
    return change_end(request, FILE_REMOVE, &name.target, NULL, result);
}
