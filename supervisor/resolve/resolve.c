#include "resolve/resolve.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>

#include "common/path.h"
#include "resolve/owner.h"
#include "resolve/spelling.h"
#include "state/recent_folders.h"

enum {
    LINK_LIMIT = 40, /* The kernel's. */
};

struct walk {
    const struct caller *caller;
    unsigned lookup;
    struct resolved *out; /* Its path holds what has been walked, with "" for the root. */
    size_t length;
    const char *rest;
    char *spliced; /* Holds `rest` once a link has been followed. */
    unsigned links;
};

static void walk_cut(struct walk *walk, size_t length)
{
    walk->length = length;
    walk->out->target.path[length] = '\0';
}

static void walk_up(struct walk *walk)
{
    const char *path = walk->out->target.path, *slash = memrchr(path, '/', walk->length);

    walk_cut(walk, slash ? (size_t)(slash - path) : 0);
}

static int walk_down(struct walk *walk, const char *name, size_t length)
{
    char *path = walk->out->target.path;

    if (length > NAME_MAX || walk->length + 1 + length >= PATH_MAX)
        return -ENAMETOOLONG;
    path[walk->length] = '/';
    memcpy(path + walk->length + 1, name, length);
    walk_cut(walk, walk->length + 1 + length);
    return 0;
}

/* Steps into the next name of the rest, and notes what it would mean as the last. Returns 0 if none is left. */
static int walk_next(struct walk *walk)
{
    const char *name = walk->rest + strspn(walk->rest, "/");
    size_t length = strcspn(name, "/");
    struct resolved *out = walk->out;

    if (length == 0)
        return 0;
    int result = walk_down(walk, name, length);
    if (result < 0)
        return result;
    walk->rest = name + length;
    out->wants_folder = name[length] == '/';
    out->is_dots = name[0] == '.' && (length == 1 || (length == 2 && name[1] == '.'));
    *(char *)mempcpy(out->name, name, length + out->wants_folder) = '\0';
    return 1;
}

static void walk_from_root(struct walk *walk)
{
    walk_cut(walk, 0);
    strcpy(walk->out->name, "/");
    walk->out->is_dots = true;
}

static bool has_misplaced_slash(const struct walk *walk)
{
    return (walk->lookup & LOOKUP_FILE) && walk->out->wants_folder && !walk->out->is_dots;
}

static bool follows_last(const struct walk *walk)
{
    if (has_misplaced_slash(walk))
        return false;
    return (walk->lookup & LOOKUP_FOLLOW) || (walk->out->wants_folder && !(walk->lookup & LOOKUP_NAME));
}

static int open_parent(struct walk *walk)
{
    struct target *target = &walk->out->target;
    char *slash = walk->out->is_dots ? NULL : strrchr(target->path, '/');

    if (slash)
        *slash = '\0';
    struct recent_folder *recent = recent_folders_find(target->path, strlen(target->path));

    walk->out->recent_parent = recent ? recent->number : 0;
    target->parent = recent && recent->fd >= 0 ? fd_take(&recent->fd) : resolve_exact(target->path, O_DIRECTORY);
    if (slash)
        *slash = '/';
    return target->parent < 0 ? target->parent : 0;
}

/* Opens what has been walked. */
static int walk_open(struct walk *walk, bool follow)
{
    struct target *target = &walk->out->target;
    int result;

    if (walk->length == 0)
        strcpy(target->path, "/");
    if (has_misplaced_slash(walk)) {
        result = open_parent(walk);
        return result < 0 ? result : -EISDIR;
    }
    if (walk->lookup & LOOKUP_NAME) {
        result = open_parent(walk);
        if (result < 0)
            return result;
        const char *name = walk->out->is_dots ? "." : path_base(target->path);
        target->fd = or_errno(openat(target->parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC));
    } else {
        target->fd = resolve_exact(target->path, follow ? 0 : O_NOFOLLOW);
    }

    if (target->fd >= 0)
        result = or_errno(fstat(target->fd, &target->st));
    else if (target->fd != -ENOENT || !(walk->lookup & LOOKUP_MAY_BE_NEW))
        result = target->fd;
    else
        result = target->parent < 0 ? open_parent(walk) : 0;
    if (result < 0) {
        resolved_close(walk->out);
        return result;
    }
    if (target->fd < 0)
        target->fd = -1;
    else if (walk->out->wants_folder && !(walk->lookup & LOOKUP_NAME) && !S_ISDIR(target->st.st_mode))
        return -ENOTDIR;
    target->owner = owner_of(walk->caller, target);
    return spelling_correct(target);
}

/* Most paths hold no link and no dots, and resolve in one call. -ELOOP for the others. */
static int walk_at_once(struct walk *walk)
{
    int result;

    while ((result = walk_next(walk)) > 0) {
        if (!walk->out->is_dots)
            continue;
        if (walk->out->name[1] == '.' || !walk->rest[strspn(walk->rest, "/")])
            return -ELOOP;
        walk_up(walk);
    }
    return result < 0 ? -ELOOP : walk_open(walk, follows_last(walk));
}

/* Like readlink() on what has been walked, but the two links that name the reader name the caller. */
static int read_link(const struct walk *walk, char ret[PATH_MAX])
{
    const char *path = walk->out->target.path;
    bool is_thread = str_eq(path, "/proc/thread-self");

    if (walk->caller->tid && (is_thread || str_eq(path, "/proc/self"))) {
        pid_t pid = caller_pid(walk->caller);

        if (pid < 0)
            return pid;
        return is_thread ? sprintf(ret, "%d/task/%d", pid, walk->caller->tid) : sprintf(ret, "%d", pid);
    }
    int length = or_errno(readlink(path, ret, PATH_MAX - 1));
    if (length >= 0)
        ret[length] = '\0';
    return length;
}

/* A link in a /proc entry leads to an object, which its text may not name. */
static int follow_proc_link(struct walk *walk, pid_t pid)
{
    struct resolved *out = walk->out;
    const char *name = path_base(out->target.path);
    bool is_descriptor = strncmp(name - 4, "/fd/", 4) == 0, wants_folder = out->wants_folder;
    int number = is_descriptor ? (int)strtol(name, NULL, 10) : -1;
    int result = resolve_own_fd(walk->caller, or_errno(open(out->target.path, O_PATH | O_CLOEXEC)), out);

    out->holder.tid = pid;
    out->held_fd = number;
    return result == 0 && wants_folder && !S_ISDIR(out->target.st.st_mode) ? -ENOTDIR : result;
}

static int follow_link(struct walk *walk, const char *text)
{
    if (++walk->links > LINK_LIMIT)
        return -ELOOP;
    char *spliced = xformat("%s%s", text, walk->rest);

    free(walk->spliced);
    walk->rest = walk->spliced = spliced;
    if (text[0] == '/')
        walk_from_root(walk);
    else
        walk_up(walk);
    return 0;
}

/* The entry of another call's process may be listed, but it must not pass for what the rest of the path names. */
static int stop_at_foreign(struct walk *walk, bool is_last)
{
    int result = walk_open(walk, false);

    if (!is_last)
        walk->out->target.owner = TARGET_FOREIGN;
    return result;
}

static int walk_by_steps(struct walk *walk)
{
    struct resolved *out = walk->out;
    char text[PATH_MAX];
    int result;

    while ((result = walk_next(walk)) > 0) {
        bool is_last = !walk->rest[strspn(walk->rest, "/")];
        pid_t pid = owner_proc_entry(out->target.path);

        if (is_last && !out->is_dots && !follows_last(walk))
            break;
        if (pid && !owner_is_sandboxed(walk->caller, pid)) {
            out->wants_folder = false;
            return stop_at_foreign(walk, is_last);
        }
        result = read_link(walk, text);
        if (result == -ENOENT && is_last && !out->is_dots)
            break;
        if (result >= 0 && pid && is_last)
            return follow_proc_link(walk, pid);
        if (result >= 0)
            result = pid && text[0] != '/' ? -ENOTDIR : follow_link(walk, text);
        if (result < 0 && result != -EINVAL)
            return result;
        if (result == -EINVAL && out->is_dots) {
            walk_up(walk);
            if (out->name[1] == '.')
                walk_up(walk);
        }
    }
    return result < 0 && result != -ENOENT ? result : walk_open(walk, false);
}

static int walk_start(struct walk *walk, int dir, const char *path)
{
    char *walked = walk->out->target.path;

    walk->rest = path;
    walk_from_root(walk);
    if (path[0] == '/')
        return 0;
    /* Only a hint: the verdict is on whatever this string opens. */
    int length = caller_fd_target(walk->caller, dir, walked);
    if (length < 0)
        return length;
    if (walked[0] != '/')
        return -ENOTDIR;
    walk_cut(walk, length == 1 ? 0 : (size_t)length);
    /* A folder that has been removed holds nothing, but still has the one above it. */
    if (path_within(path, "..") && str_ends(walked, " (deleted)") && access(walked, F_OK) < 0) {
        walk_up(walk);
        walk->rest = path + 1;
    }
    return 0;
}

int resolve_fd_path(const struct caller *caller, int fd, struct resolved *ret)
{
    struct walk walk = { .caller = caller, .out = ret };

    resolved_init(ret);
    int result = walk_start(&walk, fd, "");
    return result < 0 ? result : walk_open(&walk, false);
}

int resolve_path(const struct caller *caller, int dir, const char *path, unsigned lookup, struct resolved *ret)
{
    struct walk walk = { .caller = caller, .lookup = lookup, .out = ret };

    resolved_init(ret);
    if (!path[0])
        return -ENOENT;
    int result = walk_start(&walk, dir, path);
    if (result < 0)
        return result;
    size_t base_length = walk.length;
    path = walk.rest;
    result = walk_at_once(&walk);
    if (result != -ELOOP)
        return result;

    walk.rest = path;
    walk_cut(&walk, base_length);
    result = walk_by_steps(&walk);
    free(walk.spliced);
    return result;
}
