/* Listings, with the hidden names left out. */
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>

#include "common/file.h"
#include "ops/operations.h"
#include "ops/trapped.h"
#include "proc/tree.h"
#include "session/link.h"

enum {
    BATCH_LIMIT = 32 * 1024,
};

struct view {
    bool is_proc;
    struct listing *listing; /* NULL where nothing else is left out. */
};

static void view_free(struct view *view)
{
    if (view->listing)
        listing_free(view->listing);
}

static int view_open(const struct request *request, const struct resolved *folder, struct view *ret)
{
    struct decider *decider = request->broker->decider;
    struct path_facts facts = { 0 };

    if (!S_ISDIR(folder->target.st.st_mode) || folder->is_pathless)
        return S_ISDIR(folder->target.st.st_mode) ? -ENOENT : -ENOTDIR;
    ret->is_proc = str_eq(folder->target.path, "/proc");
    places_describe(decider->places, FILE_LIST, &folder->target, &facts);
    if (ret->is_proc || facts.zone == ZONE_BASELINE || folder->target.owner == TARGET_RUN)
        return 0;
    return workspace_list(decider->workspace, &request->caller, &folder->target, &ret->listing) < 0 ? -EACCES : 0;
}

static bool is_listed(pid_t pid)
{
    return tree_contains(pid) || link_access_to(pid) >= PEER_LIST;
}

static bool view_shows(const struct view *view, const char *name, unsigned char type)
{
    if (view->is_proc)
        return !isdigit((unsigned char)name[0]) || is_listed((pid_t)strtol(name, NULL, 10));
    return !view->listing || listing_shows(view->listing, name, type);
}

/* LeakSanitizer still uses getdents, whose records are as long but have the type last. */
static void make_old_record(char *record, size_t length)
{
    size_t type_at = offsetof(struct dirent64, d_type);
    char type = record[type_at];

    memmove(record + type_at, record + type_at + 1, length - type_at - 1);
    record[length - 1] = type;
}

/* Reads until there is something to show, or the folder ends. */
static int read_shown(int fd, const struct view *view, enum form form, char *batch, size_t size)
{
    for (;;) {
        int length = or_errno(getdents64(fd, batch, size)), kept = 0;

        for (int at = 0; at < length;) {
            const struct dirent64 *entry = (const void *)(batch + at);
            unsigned short record = entry->d_reclen;

            if (view_shows(view, entry->d_name, entry->d_type)) {
                memmove(batch + kept, entry, record);
                if (form == FORM_OLD_DIRENT)
                    make_old_record(batch + kept, record);
                kept += record;
            }
            at += record;
        }
        if (length <= 0 || kept > 0)
            return length <= 0 ? length : kept;
    }
}

/* Where we cannot share the caller's open file, we make our own at the same place, and swap it in afterwards. */
static int open_at_same_place(const struct request *request, const struct target *folder, bool *ret_cloexec)
{
    struct descriptor_info info;
    int result = target_held_as(folder, &request->caller, request->dir, &info);

    if (result < 0 || (info.flags & O_PATH))
        return result < 0 ? result : -EBADF;
    *ret_cloexec = info.flags & O_CLOEXEC;
    AUTO_CLOSE int fd = fd_reopen(folder->fd, O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return fd;
    return lseek(fd, info.position, SEEK_SET) < 0 ? -errno : fd_take(&fd);
}

static int list(struct request *request, const struct target *folder, const struct view *view)
{
    _Alignas(struct dirent64) char batch[BATCH_LIMIT];
    size_t size = (uint32_t)request->data[1] < sizeof(batch) ? (uint32_t)request->data[1] : sizeof(batch);
    bool shares = caller_can_copy_fds(), cloexec = false;
    AUTO_CLOSE int own = shares ? -1 : open_at_same_place(request, folder, &cloexec);

    if (!shares && own < 0)
        return own;
    int length = read_shown(shares ? folder->fd : own, view, request->form, batch, size);
    if (length <= 0)
        return length;
    int result = shares ? 0 : trapped_replace_fd(request, own, request->dir, cloexec);
    if (result >= 0)
        result = trapped_write(request, request->data[0], batch, (size_t)length);
    return result < 0 ? result : length;
}

int op_list(struct request *request)
{
    const struct caller *caller = &request->caller;
    AUTO(view_free) struct view view = { 0 };

    if (request->dir < 0)
        return -EBADF;
    int fd = caller_can_copy_fds() ? caller_fd_copy(caller, request->dir) : caller_fd_object(caller, request->dir);
    AUTO_RESOLVED struct resolved folder;
    int result = resolve_own_fd(caller, fd, &folder);
    if (result == 0)
        result = view_open(request, &folder, &view);
    if (result < 0)
        return result;
    /* A program that swaps the descriptor now learns only names, which are no secret from it. */
    return view.is_proc || view.listing ? list(request, &folder.target, &view) : OUTCOME_PROCEED;
}

int op_filter_names(struct request *request)
{
    AUTO(view_free) struct view view = { 0 };
    AUTO_RESOLVED struct resolved folder;
    int result = resolve_fd_path(&request->caller, request->dir, &folder);

    if (result == 0)
        result = view_open(request, &folder, &view);
    if (result < 0)
        return OUTCOME_PROCEED;
    for (const char *at = request->names; at < request->names + request->names_length; at += strlen(at) + 1) {
        bool is_name = at[0] && at[1] && !strchr(at + 1, '/');

        buf_add_char(&request->reply, (char)(is_name && view_shows(&view, at + 1, (unsigned char)(at[0] - 1))));
    }
    return view.listing && listing_grants_lease(view.listing, request->mode, &request->reply) ? WIRE_LEASED : 0;
}
