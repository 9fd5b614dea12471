/* New names other than files that are opened: folders, links and FIFOs. */
#include <fcntl.h>

#include "ops/files/change.h"
#include "ops/operations.h"

static int make(const struct request *request, const struct resolved *name, mode_t type, mode_t mode)
{
    int parent = name->target.parent;

    if (S_ISDIR(type))
        return or_errno(mkdirat(parent, name->name, mode));
    if (S_ISLNK(type))
        return or_errno(symlinkat(request->path2, parent, name->name));
    return or_errno(mknodat(parent, name->name, type | mode, 0));
}

static int create_at(struct request *request, struct resolved *name, mode_t type, mode_t mode)
{
    struct new_file planned;
    int result = change_begin_new(request, &name->target, type | (mode & ALLPERMS), &planned);

    return result < 0 ? result : change_end_new(request, name, &planned, make(request, name, type, planned.mode));
}

/* Whether a link at `name` would be refused for its place alone: by no rule, mode, agent's scope or guard. */
static bool is_only_out_of_bounds(struct request *request, const struct target *name)
{
    struct target link = *name;
    struct action action;

    link.st.st_mode = S_IFLNK | ACCESSPERMS;
    if (decide_describe_file(request->broker->session,
                             &(struct file_call){ &request->caller, FILE_CREATE, .target = &link }, &action) < 0)
        return false;
    struct verdict verdict = request_peek(request, &action);
    return verdict.decision == DECISION_ASK && verdict.cause == CAUSE_OUT_OF_BOUNDS && !verdict.needs_person;
}

static int create_scratch(struct request *request, const struct target *wanted, const char *folder)
{
    AUTO_RESOLVED struct resolved name;
    int result = resolve_path(&request->caller, AT_FDCWD, folder, LOOKUP_NAME | LOOKUP_MAY_BE_NEW, &name);

    if (result == 0)
        result = create_at(request, &name, S_IFDIR, request->mode);
    return result < 0 ? result : places_link_scratch(request->broker->session->places, wanted, folder);
}

static int create(struct request *request, mode_t type, mode_t mode)
{
    AUTO_RESOLVED struct resolved name;
    int result = resolve_path(&request->caller, request->dir, request->path, LOOKUP_NAME | LOOKUP_MAY_BE_NEW, &name);

    if (result < 0)
        return result;
    if (name.wants_folder && !S_ISDIR(type) && !target_exists(&name.target))
        return -ENOENT;
    AUTO_FREE char *scratch = S_ISDIR(type) ? places_scratch_for(request->broker->session->places, &name.target) : NULL;
    if (scratch && is_only_out_of_bounds(request, &name.target))
        return create_scratch(request, &name.target, scratch);
    return create_at(request, &name, type, mode);
}

int op_mkdir(struct request *request)
{
    return create(request, S_IFDIR, request->mode);
}

int op_symlink(struct request *request)
{
    return request->path2[0] ? create(request, S_IFLNK, ACCESSPERMS) : -ENOENT;
}

int op_mknod(struct request *request)
{
    mode_t type = request->mode & S_IFMT ? request->mode & S_IFMT : S_IFREG;

    if (S_ISREG(type) || S_ISFIFO(type) || S_ISSOCK(type))
        return create(request, type, request->mode);
    return S_ISCHR(type) || S_ISBLK(type) || S_ISDIR(type) ? -EPERM : -EINVAL;
}

/* Looking up a caller's umask is slow, and needless until some process has set one of its own. */
int op_umask(struct request *request)
{
    if (request->broker->umask_calls || (request->mode & ACCESSPERMS) != request->broker->umask)
        request->broker->umask_calls++;
    return OUTCOME_PROCEED;
}
