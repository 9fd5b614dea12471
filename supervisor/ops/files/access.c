/* The access family, which must agree with what open and exec would do. */
#include <fcntl.h>
#include <sys/syscall.h>

#include "common/path.h"
#include "ops/operations.h"
#include "places/git_repo.h"
#include "protect/settings.h"

static int would_allow(struct request *request, enum file_op op, const struct target *target)
{
    struct action action;
    int result = request_describe(request, (struct file_call){ .op = op, .target = target }, &action);

    if (result < 0)
        return result;
    return request_peek(request, &action).decision == DECISION_ALLOW ? 0 : -EACCES;
}

static bool caller_is_git(const struct request *request)
{
    return git_repo_is_system_git(workspace_repo(request->broker->decider->workspace), &request->caller);
}

static bool is_hook_for_git(const struct request *request)
{
    return request->path && protected_is_hook_name(path_base(request->path)) && caller_is_git(request);
}

static int check_read(struct request *request, const struct target *target)
{
    if (S_ISDIR(target->st.st_mode))
        return would_allow(request, FILE_LIST, target);
    if (would_allow(request, FILE_READ, target) == 0)
        return 0;
    /* Git dies on an included config file that it may not read, and skips one that is not there. */
    if (caller_is_git(request))
        return -ENOENT;
    /* Programs ask this in place of trying to open, so it gets the same prompt and the same line. */
    request->is_tentative = true;
    return request_allow(request, FILE_READ, target, NULL);
}

static int check_write(struct request *request, const struct resolved *file)
{
    if (!S_ISDIR(file->target.st.st_mode))
        return would_allow(request, FILE_WRITE, &file->target);

    AUTO_RESOLVED struct resolved inside;
    int result = resolve_new_in(file, S_IFREG | S_IRUSR | S_IWUSR, &inside);
    return result < 0 ? result : would_allow(request, FILE_CREATE, &inside.target);
}

int op_access(struct request *request)
{
    if ((request->mode & ~(mode_t)S_IRWXO) || (request->flags & ~(AT_EACCESS | AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)))
        return -EINVAL;
    if (request->mode == F_OK) {
        /* Whatever path the kernel then finds there, it tells no more than stat. */
        if (!request->path || !wire_is_read_if_present(request->path))
            return OUTCOME_PROCEED;
        request->mode = R_OK;
    }

    AUTO_RESOLVED struct resolved file;
    int result = request_resolve(request, request->flags, &file);
    if (result == 0 && request->mode == R_OK)
        result = places_follow_stand_in(request->broker->decider->places, &file);
    if (result == 0 && request->mode == R_OK &&
        places_settings_copy(request->broker->decider->places, file.target.path))
        return 0;
    if (result == 0)
        result = or_errno(syscall(SYS_faccessat2, file.target.fd, "", request->mode, AT_EMPTY_PATH | AT_EACCESS));
    if (result < 0 || file.held_fd >= 0)
        return result;
    if (request->mode & W_OK)
        result = check_write(request, &file);
    /* Git skips a hook that it may not run, and stops at one that it tries and is denied. */
    if (result == 0 && (request->mode & X_OK) && !S_ISDIR(file.target.st.st_mode) && !is_hook_for_git(request))
        result = would_allow(request, FILE_EXECUTE, &file.target);
    if (result == 0 && (request->mode & R_OK))
        result = check_read(request, &file.target);
    return result;
}
