/* Read-ahead: a search program asks for many files of one folder at once, and gets those that it may read. */
#include <fcntl.h>
#include <linux/openat2.h>

#include "common/kernel.h"
#include "common/path.h"
#include "common/wire.h"
#include "ops/operations.h"

#define PREFETCH_FLAGS (O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK)

static bool is_allowed(struct request *request, struct listing *listing, const struct target *file)
{
    struct decider *decider = request->broker->decider;
    struct action action = { .kind = ACTION_READ_FILE,
                             .tool = decider->config->policy.tool,
                             .file = { .op = FILE_READ, .path = file->path } };

    return listing_facts(listing, FILE_READ, file, &action.file.facts) == 0 &&
           action.file.facts.route == ROUTE_DIRECT && request_peek(request, &action).decision == DECISION_ALLOW;
}

/* Opening anything but a regular file may have an effect: it wakes a FIFO's writer. New kernels check that for us. */
static int open_regular(int folder, const char *name, struct stat *st)
{
    static atomic_bool must_look;
    struct open_how how = { .flags = PREFETCH_FLAGS | KERNEL_OPENAT2_REGULAR };
    int fd = must_look ? -EINVAL : or_errno(syscall(SYS_openat2, folder, name, &how, sizeof(how)));

    if (fd != -EINVAL)
        return fd;
    must_look = true;
    bool is_regular = fstatat(folder, name, st, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(st->st_mode);
    return is_regular ? openat(folder, name, PREFETCH_FLAGS) : -EINVAL;
}

/* It is opened before it is judged, which is quicker, and does nothing to a file. */
static int open_one(struct request *request, struct listing *listing, const struct target *folder, const char *name,
                    struct target *file)
{
    size_t length = strlen(folder->path);

    if (strchr(name, '/') || length + 1 + strlen(name) >= PATH_MAX)
        return -EINVAL;
    AUTO_CLOSE int fd = open_regular(folder->fd, name, &file->st);
    if (fd < 0 || fstat(fd, &file->st) < 0 || !S_ISREG(file->st.st_mode) || file->st.st_dev != folder->st.st_dev)
        return -EINVAL;
    file->fd = fd;
    stpcpy(stpcpy(mempcpy(file->path, folder->path, length), "/"), name);
    return is_allowed(request, listing, file) ? fd_take(&fd) : -EACCES;
}

static void open_each(struct request *request, struct listing *listing, const struct target *folder)
{
    const char *name = request->names;
    struct target file;

    memset(&file, 0, offsetof(struct target, path));
    file.parent = -1;
    for (size_t i = 0; i < WIRE_PREFETCH_LIMIT && name < request->names + request->names_length; i++) {
        /* What cannot be sent now goes with the next part. */
        if (i % WIRE_PART_SIZE == 1 && request->mode == WIRE_IN_PARTS && request->has_idle_core)
            request_send(request, WIRE_PART, 0);
        int fd = open_one(request, listing, folder, name, &file);

        if (fd >= 0) {
            buf_add(&request->reply, &(uint64_t){ wire_identity(file.st.st_dev, file.st.st_ino) }, sizeof(uint64_t));
            request->prefetched[request->prefetched_count++] = fd;
        }
        name += strlen(name) + 1;
    }
}

/* A file that would need a prompt, a denial or a copy is passed over, and left to its own open. */
int op_read_ahead(struct request *request)
{
    struct decider *decider = request->broker->decider;
    const char *workspace = decider->config->workspace;
    struct listing *listing = NULL;

    /* A ledger could neither leave out a file that was handed over, nor say that the program read it. */
    if (decider->ledger)
        return OUTCOME_PROCEED;
    AUTO_RESOLVED struct resolved folder;
    int result = request->path[0] ? resolve_path(&request->caller, request->dir, request->path, LOOKUP_FOLLOW, &folder)
                                  : resolve_fd_path(&request->caller, request->dir, &folder);

    if (result < 0 || folder.is_pathless || folder.target.owner != TARGET_FILESYSTEM ||
        !S_ISDIR(folder.target.st.st_mode) || !workspace || str_eq(workspace, "/") ||
        !path_within(folder.target.path, workspace) ||
        workspace_list(decider->workspace, &request->caller, &folder.target, &listing) < 0)
        return OUTCOME_PROCEED;
    open_each(request, listing, &folder.target);
    listing_free(listing);
    return 0;
}
