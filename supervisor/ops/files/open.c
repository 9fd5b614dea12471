/* The open family. */
#include <fcntl.h>
#include <linux/major.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "common/file.h"
#include "common/path.h"
#include "ops/files/change.h"
#include "ops/files/copies.h"
#include "ops/files/drafts.h"
#include "ops/operations.h"
#include "ops/wait.h"
#include "proc/ptys.h"
#include "proc/tree.h"
#include "protect/lfs_hook.h"

#define O_UNNAMED (O_TMPFILE & ~O_DIRECTORY)

enum {
    MINOR_TTY = 0,
    MINOR_PTMX = 2,
};

struct reopening {
    int fd;
    int flags;
};

static bool reads(int flags)
{
    return (flags & O_ACCMODE) != O_WRONLY;
}

static bool writes(int flags)
{
    return (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC);
}

static bool is_terminal_device(const struct stat *st, unsigned number)
{
    return S_ISCHR(st->st_mode) && st->st_rdev == makedev(TTYAUX_MAJOR, number);
}

static int reopen(void *context)
{
    const struct reopening *reopening = context;

    return fd_reopen(reopening->fd, (reopening->flags & ~(O_CREAT | O_EXCL | O_NOFOLLOW)) | O_NOCTTY);
}

/* /dev/tty means the caller's terminal, not ours. */
static int open_controlling_terminal(const struct request *request)
{
    struct process process;

    if (ptys_are_none() || process_describe(request->caller.tid, &process) < 0 || !process.terminal)
        return -ENXIO;
    AUTO_CLOSE int slave = ptys_find(process.terminal);
    return slave < 0 ? slave : reopen(&(struct reopening){ slave, request->flags });
}

static int open_new_pty(struct reopening *reopening)
{
    AUTO_CLOSE int master = reopen(reopening);
    int result = master < 0 ? master : ptys_add_master(master);

    return result < 0 ? result : fd_take(&master);
}

static bool may_wait(const struct stat *st, int flags)
{
    return !(flags & O_NONBLOCK) && S_ISFIFO(st->st_mode) && (flags & O_ACCMODE) != O_RDWR;
}

static int open_object(struct request *request, const struct target *target)
{
    struct reopening reopening = { target->fd, request->flags };

    if (is_terminal_device(&target->st, MINOR_TTY))
        return open_controlling_terminal(request);
    if (is_terminal_device(&target->st, MINOR_PTMX))
        return open_new_pty(&reopening);
    if (may_wait(&target->st, request->flags))
        return request_wait(request, reopen, &reopening);
    if (!S_ISREG(target->st.st_mode) || !writes(request->flags))
        request_unlock(request);
    return reopen(&reopening);
}

static bool descriptor_allows(const struct resolved *file, int flags)
{
    int held = resolved_held_flags(file);

    if (held < 0 || (held & O_PATH) || (held & O_ACCMODE) == O_ACCMODE)
        return false;
    return (!reads(flags) || reads(held)) && (!writes(flags) || (held & O_ACCMODE) != O_RDONLY);
}

/* /dev/stdin, say: what a descriptor of the run's gives already needs no verdict, wherever its file lies. */
static int open_again(struct request *request, const struct resolved *file)
{
    struct workspace *workspace = request->broker->decider->workspace;
    bool is_change = writes(request->flags) && S_ISREG(file->target.st.st_mode);
    int fd = is_change ? workspace_will_reopen(workspace, &file->target) : 0;

    if (fd < 0)
        return fd;
    fd = open_object(request, &file->target);
    if (is_change)
        workspace_did_reopen(workspace, &file->target, fd >= 0);
    return fd == -EACCES && request->stage != STAGE_OUTSIDE ? OUTCOME_OUTSIDE : fd;
}

static int check_type(const struct target *target, int flags)
{
    if ((flags & O_CREAT) && (flags & O_EXCL))
        return -EEXIST;
    if (S_ISDIR(target->st.st_mode))
        return writes(flags) || (flags & O_CREAT) ? -EISDIR : 0;
    if (target->owner == TARGET_FOREIGN)
        return 0;
    if (flags & O_DIRECTORY)
        return -ENOTDIR;
    return S_ISLNK(target->st.st_mode) ? -ELOOP : 0;
}

static int decide_open(struct request *request, const struct target *target, struct action actions[2],
                       struct verdict *ret)
{
    struct file_call call = { .op = FILE_WRITE, .target = target, .opens_for_writing = writes(request->flags) };
    size_t count = 0;
    int result = call.opens_for_writing ? request_describe(request, call, &actions[count++]) : 0;

    call.op = S_ISDIR(target->st.st_mode) ? FILE_LIST : FILE_READ;
    if (result == 0 && reads(request->flags))
        result = request_describe(request, call, &actions[count++]);
    return result < 0 ? result : request_decide(request, actions, count, ret);
}

static int open_nothing(void)
{
    return or_errno(memfd_create("discarded", MFD_CLOEXEC));
}

static int open_for_change(struct request *request, struct target *target, const struct path_facts *facts,
                           enum route route)
{
    struct change change = { FILE_WRITE, target, facts, .truncates = request->flags & O_TRUNC };
    int fd = change_begin(request, &change);

    if (fd < 0)
        return fd;
    fd = change_end(request, &change,
                    route == ROUTE_DRAFT ? fd_reopen(target->fd, O_RDWR) : open_object(request, target));
    return fd >= 0 && route == ROUTE_DRAFT ? drafts_open(request, target, fd) : fd;
}

static int open_existing(struct request *request, struct resolved *file)
{
    struct target *target = &file->target;
    int result = check_type(target, request->flags);

    if (result < 0)
        return result;
    if (file->held_fd >= 0 && descriptor_allows(file, request->flags))
        return open_again(request, file);
    if (file->is_pathless)
        return -EACCES;
    if (request->transport == TRANSPORT_PIPE && may_wait(&target->st, request->flags))
        return OUTCOME_PROCEED;

    struct action actions[2];
    struct verdict verdict;
    result = decide_open(request, target, actions, &verdict);
    if (result < 0)
        return result;
    if (copies_has_route(verdict.route))
        return copies_open(request, target, verdict.route);
    if (verdict.route == ROUTE_LFS_HOOK)
        return open_nothing();
    if (!writes(request->flags) || !S_ISREG(target->st.st_mode))
        return open_object(request, target);
    return open_for_change(request, target, &actions[0].file.facts, verdict.route);
}

static int install_lfs_hook(const struct target *target, int fd)
{
    AUTO_FREE char *text = lfs_hook_text(path_base(target->path));
    int result = fd_write_all(fd, text, strlen(text));

    close(fd);
    return result < 0 ? result : open_nothing();
}

static int open_new(struct request *request, struct resolved *file)
{
    struct new_file planned;
    int result = change_begin_new(request, &file->target, S_IFREG | (request->mode & ALLPERMS), &planned);

    if (result < 0)
        return result;
    /* The verdict is for a new file. If one has appeared under that name, it needs its own. */
    int flags = planned.route == ROUTE_DRAFT ? O_RDWR | O_CREAT : request->flags;
    int fd = or_errno(openat(file->target.parent, file->name, flags | O_EXCL | O_CLOEXEC, planned.mode));
    fd = change_end_new(request, file, &planned, fd);
    if (fd == -EEXIST && !(request->flags & O_EXCL))
        return OUTCOME_AGAIN;
    if (fd >= 0 && planned.route == ROUTE_LFS_HOOK)
        return install_lfs_hook(&file->target, fd);
    return fd >= 0 && planned.route == ROUTE_DRAFT ? drafts_open(request, &file->target, fd) : fd;
}

static int open_unnamed(struct request *request, const struct resolved *folder)
{
    if (!S_ISDIR(folder->target.st.st_mode))
        return -ENOTDIR;

    AUTO_RESOLVED struct resolved unnamed;
    struct new_file planned = { 0 };
    int result = resolve_new_in(folder, S_IFREG | S_IRUSR | S_IWUSR, &unnamed);
    if (result == 0)
        result = change_plan_mode(request, folder->target.fd, S_IFREG | (request->mode & ALLPERMS), &planned);
    if (result == 0)
        result = request_allow(request, FILE_CREATE, &unnamed.target, NULL);
    if (result < 0)
        return result;
    int fd = or_errno(openat(folder->target.fd, ".", request->flags | O_CLOEXEC, planned.mode));
    change_finish_mode(fd, &planned);
    return fd;
}

static int open_path(struct request *request)
{
    int flags = request->flags;
    bool creates = flags & O_CREAT;
    unsigned lookup = (flags & O_NOFOLLOW) || (creates && (flags & O_EXCL)) ? LOOKUP_LINK : LOOKUP_FOLLOW;

    if ((creates && (flags & O_DIRECTORY)) ||
        ((flags & O_UNNAMED) && (!(flags & O_DIRECTORY) || (flags & O_ACCMODE) == O_RDONLY)))
        return -EINVAL;
    if (creates)
        lookup |= LOOKUP_MAY_BE_NEW | LOOKUP_FILE;
    /* The name is all but sure to be new, so one walk to its folder will do. */
    if (creates && (flags & O_EXCL))
        lookup |= LOOKUP_NAME;

    AUTO_RESOLVED struct resolved file;
    int result = resolve_path(&request->caller, request->dir, request->path, lookup, &file);
    if (result < 0)
        return result;
    if (flags & O_UNNAMED)
        return open_unnamed(request, &file);
    result = places_follow_stand_in(request->broker->decider->places, &file);
    if (result < 0)
        return result;
    return target_exists(&file.target) ? open_existing(request, &file) : open_new(request, &file);
}

int op_open(struct request *request)
{
    return request_reply_fd(request, open_path(request), request->flags & O_CLOEXEC);
}
