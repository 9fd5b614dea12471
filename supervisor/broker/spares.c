#include "broker/spares.h"

#include <fcntl.h>

#include "common/path.h"
#include "common/wire.h"

#define PLAIN_FLAGS (O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK | O_LARGEFILE)

static bool is_allowed(struct request *request, struct listing *listing, const struct target *spare)
{
    struct session *session = request->broker->session;
    struct action action = { .kind = ACTION_READ_FILE,
                             .tool = session->config->policy.tool,
                             .file = { .op = FILE_READ, .path = spare->path } };

    return listing_facts(listing, FILE_READ, spare, &action.file.facts) == 0 &&
           request_peek(request, &action).decision == DECISION_ALLOW &&
           (!session->ledger || request_decide(request, &action, 1, NULL) == 0);
}

/* It is opened before it is judged, which is quicker. That does nothing to a file, but would wake a FIFO's writer. */
static int open_one(struct request *request, struct listing *listing, const struct target *folder, const char *name,
                    struct target *spare)
{
    size_t length = strlen(folder->path);

    if (strchr(name, '/') || length + 1 + strlen(name) >= PATH_MAX ||
        fstatat(folder->fd, name, &spare->st, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(spare->st.st_mode))
        return -EINVAL;
    AUTO_CLOSE int fd = openat(folder->fd, name, PLAIN_FLAGS);
    if (fd < 0 || fstat(fd, &spare->st) < 0 || !S_ISREG(spare->st.st_mode) || spare->st.st_dev != folder->st.st_dev)
        return -EINVAL;
    spare->fd = fd;
    stpcpy(stpcpy(mempcpy(spare->path, folder->path, length), "/"), name);
    return is_allowed(request, listing, spare) ? fd_take(&fd) : -EACCES;
}

void spares_open(struct request *request, const struct target *file)
{
    struct session *session = request->broker->session;
    const char *workspace = session->config->workspace;

    if ((request->flags & ~PLAIN_FLAGS) || !S_ISREG(file->st.st_mode) || !workspace || str_eq(workspace, "/") ||
        !path_within(file->path, workspace))
        return;
    AUTO_FREE char *path = path_parent(file->path);
    AUTO_RESOLVED struct resolved folder;
    struct listing *listing = NULL;
    if (resolve_path(&request->caller, AT_FDCWD, path, LOOKUP_LINK, &folder) < 0 ||
        !S_ISDIR(folder.target.st.st_mode) || !str_eq(folder.target.path, path) ||
        workspace_list(session->workspace, &request->caller, &folder.target, &listing) < 0)
        return;

    struct target spare = { .parent = -1 };
    const char *name = request->names;
    request->is_batch = true;
    for (size_t i = 0; i < WIRE_SPARE_LIMIT && name < request->names + request->names_length; i++) {
        int fd = open_one(request, listing, &folder.target, name, &spare);
        uint64_t identity = fd < 0 ? 0 : wire_identity(spare.st.st_dev, spare.st.st_ino);

        buf_add(&request->reply, &identity, sizeof(identity));
        if (fd >= 0)
            request->spares[request->spare_count++] = fd;
        name += strlen(name) + 1;
    }
    request->is_batch = false;
    listing_free(listing);
    if (decide_end_batch(session))
        return;
    buf_set_length(&request->reply, 0);
    while (request->spare_count)
        close(request->spares[--request->spare_count]);
}
