#include "undo/restore.h"

#include <fcntl.h>
#include <stdio.h>

#include "changes/attributes.h"
#include "changes/distrusting.h"
#include "common/file.h"
#include "common/notice.h"
#include "common/path.h"
#include "secrets/file_names.h"
#include "state/store.h"
#include "undo/guard.h"
#include "undo/writer.h"

struct restorer {
    struct workspace *workspace;
    struct journal *journal;
    const struct plan *plan;
    struct map closed; /* Folders that had to be made writable, to their modes. */
    bool repairs_undo; /* All that it removes, a failed undo has just put there. So a full journal must not stop it. */
};

static const struct caller nobody;

/* A change to an ignore file is pinned as a run's is: otherwise it would pass for the user's, and end the pin. */
static int announce(struct restorer *restorer, enum file_op op, enum keeping keeping, const struct target *target,
                    const struct target *to)
{
    struct path_facts facts = { .keeping = keeping };
    struct change change = { op, target, &facts, to, &facts, .truncates = true };
    int result = op == FILE_METADATA ? 0 : workspace_pin(restorer->workspace, op, target);

    if (result == 0 && to)
        result = workspace_pin(restorer->workspace, FILE_CREATE, to);
    if (result == 0)
        result = journal_will_change(restorer->journal, &change, true);
    return restorer->repairs_undo ? 0 : result;
}

/* A run may have closed a folder after it worked there. */
static int open_folder(struct restorer *restorer, const char *path)
{
    AUTO_FREE char *folder = path_parent(path);
    AUTO_RESOLVED struct resolved name;
    int result = guard_find_name(folder, &name);
    bool was_closed_above = result == -EACCES && folder[1] && open_folder(restorer, folder) == 0;

    if (was_closed_above) {
        resolved_close(&name);
        result = guard_find_name(folder, &name);
    }
    mode_t mode = name.target.st.st_mode;

    if (result < 0 || !S_ISDIR(mode) || (mode & S_IRWXU) == S_IRWXU || name.target.st.st_uid != geteuid())
        return was_closed_above ? 0 : -EACCES;
    result = announce(restorer, FILE_METADATA, KEEP_FILE, &name.target, NULL);
    if (result == 0)
        result = or_errno(chmod(fd_path(name.target.fd).text, (mode & ALLPERMS) | S_IRWXU));
    *(mode_t *)map_put(&restorer->closed, folder, strlen(folder), sizeof(mode)) = mode & ALLPERMS;
    return result;
}

static int move_name(struct restorer *restorer, enum file_op op, enum keeping keeping, const char *old_path,
                     const char *new_path)
{
    AUTO_RESOLVED struct resolved from;
    int result = guard_find_name(old_path, &from);
    AUTO_RESOLVED struct resolved to;
    int other = guard_find_name(new_path, &to);

    if (result < 0 || other < 0 || target_exists(&to.target) || !target_exists(&from.target))
        return result < 0 ? result : other < 0 ? other : target_exists(&to.target) ? -EEXIST : -ENOENT;
    result = announce(restorer, op, keeping, &from.target, &to.target);
    if (result < 0)
        return result;
    if (op == FILE_LINK_FROM)
        return or_errno(linkat(from.target.parent, path_base(old_path), to.target.parent, path_base(new_path), 0));
    return or_errno(renameat(from.target.parent, path_base(old_path), to.target.parent, path_base(new_path)));
}

/* A marker or a build file that comes back must not reveal what has come to its folder meanwhile. */
static int weigh(struct restorer *restorer, const struct item *item)
{
    return item->wanted && !S_ISREG(item->present.mode) && !restorer->repairs_undo
               ? distrusting_plans_restore(restorer->workspace, item->path)
               : 0;
}

/* A hidden name in the nearest folder above `path` that stays as it is. */
static char *parking_place(const struct restorer *restorer, const char *path)
{
    /* What a failed undo has parked is still there while it is taken back. */
    static _Atomic unsigned count;
    AUTO_FREE char *folder = path_parent(path);

    for (const struct item *above; (above = plan_find(restorer->plan, folder, strlen(folder))) && item_has_work(above);)
        *strrchr(folder, '/') = '\0';
    return xformat("%s/" SECRET_PARKED_PREFIX "%s-%u", folder, journal_run_id(restorer->journal), ++count);
}

static int move_away(struct restorer *restorer, const struct item *item, const char *parked)
{
    int result = move_name(restorer, FILE_MOVE_AWAY, item->keeping, item->path, parked);

    for (int tries = 0; tries < 2 && result == -EACCES &&
                        (open_folder(restorer, item->path) == 0 || open_folder(restorer, parked) == 0);
         tries++)
        result = move_name(restorer, FILE_MOVE_AWAY, item->keeping, item->path, parked);
    return result;
}

/* Takes a file that is to move out of the way. */
static int park(struct restorer *restorer, const struct item *item)
{
    struct source *source = item->wanted;
    const struct item *origin = source ? source->origin : NULL;

    if (!origin || origin == item || source->placed)
        return 0;
    if (!origin->is_chosen || origin->wanted == source) {
        source->placed = xstrdup(origin->path);
        return 0;
    }
    AUTO_FREE char *parked = parking_place(restorer, origin->path);
    int result = move_away(restorer, origin, parked);

    source->is_parked = result == 0;
    if (result == 0)
        source->placed = xstrdup(parked);
    return result;
}

/* Writing in place keeps a file's attributes and whatever watches it. */
static bool is_written_in_place(const struct item *item, const struct stat *st)
{
    const struct source *source = item->wanted;

    /* A run could still have a protected file open, from a time when it was not. */
    return source && !source->origin && !source->protection && S_ISREG(source->state.mode) &&
           source->state.links == 1 && S_ISREG(st->st_mode) && st->st_nlink == 1 && st->st_ino == source->state.inode;
}

static int remove_name(struct restorer *restorer, const struct item *item, const struct target *name)
{
    struct path_facts facts = { .keeping = item->keeping };
    int result = announce(restorer, FILE_REMOVE, item->keeping, name, NULL);

    if (result == 0)
        result = or_errno(unlinkat(name->parent, path_base(name->path), S_ISDIR(name->st.st_mode) ? AT_REMOVEDIR : 0));
    if (result < 0)
        journal_did_not_change(restorer->journal, &(struct change){ FILE_REMOVE, name, .facts = &facts });
    return result;
}

/* Returns 1 if something is at the item's path that cannot stay as it is, and else 0 or an error. Close `ret`. */
static int find_obstacle(const struct item *item, struct resolved *ret)
{
    resolved_init(ret);
    if (!item->as_it_is || item->wanted == item->as_it_is ||
        (item->wanted && S_ISDIR(item->wanted->state.mode) && S_ISDIR(item->present.mode)))
        return 0;
    int result = guard_find_name(item->path, ret);

    return result < 0 ? result : target_exists(&ret->target);
}

/* The journal takes its room before any file gives up its own, which it would need again if the disk filled. */
static int keep(struct restorer *restorer, const struct item *item)
{
    AUTO_RESOLVED struct resolved name;
    int result = find_obstacle(item, &name);

    if (result <= 0)
        return result;
    if (is_written_in_place(item, &name.target.st))
        return announce(restorer, FILE_WRITE, item->keeping, &name.target, NULL);
    /* A large file is kept by a link, which must not be made until its name is about to go. */
    return name.target.st.st_size > WRITER_SMALL_BYTES
               ? 0
               : announce(restorer, FILE_REMOVE, item->keeping, &name.target, NULL);
}

/* Whatever is to shrink does so now, before anything grows. */
static int clear(struct restorer *restorer, const struct item *item)
{
    AUTO_RESOLVED struct resolved name;
    int result = find_obstacle(item, &name);

    if (result <= 0)
        return result;
    if (!is_written_in_place(item, &name.target.st))
        return remove_name(restorer, item, &name.target);
    if (name.target.st.st_size <= item->wanted->state.size)
        return 0;
    result = announce(restorer, FILE_WRITE, item->keeping, &name.target, NULL);
    if (result == 0 && truncate(fd_path(name.target.fd).text, 0) < 0)
        result = remove_name(restorer, item, &name.target);
    return result;
}

static struct timespec timespec_of(int64_t ns)
{
    int64_t part = (ns % NS_PER_SECOND + NS_PER_SECOND) % NS_PER_SECOND;

    return (struct timespec){ (ns - part) / NS_PER_SECOND, part };
}

/* `fd` may be O_PATH. A file that cannot go back to its owner does not get that owner's rights either. */
static int set_state(int fd, const struct item *item)
{
    const struct file_state *state = &item->wanted->state;
    struct timespec times[] = { timespec_of(state->accessed), timespec_of(state->modified) };
    mode_t mode = state->mode & ALLPERMS;
    struct stat st;

    if (fstat(fd, &st) < 0)
        return -errno;
    if ((st.st_uid != state->owner || st.st_gid != state->group) &&
        fchownat(fd, "", state->owner, state->group, AT_EMPTY_PATH) < 0)
        mode &= (mode_t) ~(S_ISUID | S_ISGID);
    int changed = item->wanted->attributes && !S_ISLNK(st.st_mode)
                      ? attributes_restore(fd, item->path, item->wanted->attributes)
                      : 0;
    if (!S_ISLNK(st.st_mode) && (changed || (st.st_mode & ALLPERMS) != mode) && chmod(fd_path(fd).text, mode) < 0)
        return -errno;
    if (changed < 0)
        return changed;
    return utimensat(fd, "", times, AT_EMPTY_PATH) < 0 && st.st_uid == geteuid() ? -errno : 0;
}

static int put_content(struct restorer *restorer, const struct item *item, struct target *name)
{
    const struct source *source = item->wanted;
    int result = target_exists(name) ? announce(restorer, FILE_WRITE, item->keeping, name, NULL) : 0;
    AUTO_CLOSE int fd = result == 0 && target_exists(name) ? fd_reopen(name->fd, O_WRONLY | O_TRUNC) : -1;

    /* It may be read-only, or a program that is running. */
    if (result == 0 && fd < 0 && target_exists(name) && (result = remove_name(restorer, item, name)) == 0)
        fd_close(&name->fd);
    if (result == 0 && fd < 0 && (result = announce(restorer, FILE_CREATE, item->keeping, name, NULL)) == 0) {
        fd = openat(name->parent, path_base(name->path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                    source->state.mode & ACCESSPERMS);
        result = fd < 0 ? -errno : 0;
    }
    if (result == 0)
        result = step_load_content(source->step, &source->content, NULL, fd);
    return result < 0 ? result : set_state(fd, item);
}

static int put_other(struct restorer *restorer, const struct item *item, const struct target *name)
{
    const struct source *source = item->wanted;
    const char *base = path_base(name->path);
    AUTO_BUF struct buf text = { 0 };
    int result = announce(restorer, FILE_CREATE, item->keeping, name, NULL);

    if (result < 0 || (S_ISLNK(source->state.mode) && (result = source_load(source, &text)) < 0))
        return result;
    if (S_ISDIR(source->state.mode))
        return or_errno(mkdirat(name->parent, base, S_IRWXU));
    return or_errno(text.length ? symlinkat(text.data, name->parent, base)
                                : mknodat(name->parent, base, S_IFIFO | S_IRUSR, 0));
}

/* For a folder that was removed after the run. */
static int make_folders(struct restorer *restorer, const char *path)
{
    AUTO_FREE char *folder = path_parent(path);
    AUTO_RESOLVED struct resolved name;
    int result = guard_find_name(folder, &name);

    if (result == -ENOENT && (result = make_folders(restorer, folder)) == 0)
        result = guard_find_name(folder, &name);
    name.target.st.st_mode = S_IFDIR;
    if (result == 0 && workspace_protection_of(restorer->workspace, &name.target) != PROTECTED_NOT)
        result = -EPERM;
    if (result == 0)
        result = announce(restorer, FILE_CREATE, KEEP_FILE, &name.target, NULL);
    return result < 0 ? result : or_errno(mkdirat(name.target.parent, path_base(folder), ACCESSPERMS));
}

/* As for a run: the config beside the name must be harmless, and gets a new inode, to which nothing else leads. */
static int adopt(struct restorer *restorer, const struct item *item, const struct target *name)
{
    AUTO_CHECKED struct checked_content checked = { 0 };
    AUTO_FREE char *folder = path_parent(name->path);
    AUTO_FREE char *path = path_join(folder, "config");
    AUTO_RESOLVED struct resolved config;
    struct target planned = *name;
    struct path_facts facts;
    int result = guard_find_name(path, &config);

    planned.st.st_mode = item->wanted->state.mode;
    if (result < 0 ||
        workspace_facts(restorer->workspace, &(struct file_call){ &nobody, FILE_CREATE, &planned, .checked = &checked },
                        &facts) < 0 ||
        facts.is_protected)
        return -EPERM;
    result = announce(restorer, FILE_WRITE, KEEP_FILE, &config.target, NULL);
    if (result == 0)
        result = file_replace_at(name->parent, "config", checked.mode, checked.text.data, checked.text.length, false);
    return result < 0 ? result
                      : or_errno(utimensat(name->parent, "config",
                                           (struct timespec[]){ config.target.st.st_atim, config.target.st.st_mtim },
                                           AT_SYMLINK_NOFOLLOW));
}

static int put(struct restorer *restorer, const struct item *item)
{
    struct source *source = item->wanted;

    if (!source)
        return 0;
    AUTO_RESOLVED struct resolved name;
    int result = guard_find_name(item->path, &name);
    if (result == -ENOENT && (result = make_folders(restorer, item->path)) == 0)
        result = guard_find_name(item->path, &name);
    if (result < 0 || (target_exists(&name.target) && (source == item->as_it_is || S_ISDIR(source->state.mode))))
        return result;
    /* What has been put back so far may have made a git folder of the one that this is in. */
    enum protected_kind kind;
    if (!guard_may_put(restorer->workspace, item, &name.target, &kind) ||
        (kind == PROTECTED_NEW_GIT_FOLDER && adopt(restorer, item, &name.target) < 0))
        return -EKEYREJECTED;
    if ((result = distrusting_will_restore(restorer->workspace, item->path)) < 0 && !restorer->repairs_undo)
        return result;

    if (source->placed)
        result = move_name(restorer, source->is_parked ? FILE_MOVE_AWAY : FILE_LINK_FROM, item->keeping, source->placed,
                           item->path);
    else
        result = S_ISREG(source->state.mode) ? put_content(restorer, item, &name.target)
                                             : put_other(restorer, item, &name.target);
    if (result == 0) {
        free(source->placed);
        source->placed = xstrdup(item->path);
        source->is_parked = false;
    }
    return result;
}

/* Last, since making a name in a folder changes its time, and its mode may forbid that. */
static int finish(struct restorer *restorer, const struct item *item)
{
    const struct source *source = item->wanted;

    if (!source || (S_ISREG(source->state.mode) && !source->origin))
        return 0;
    AUTO_RESOLVED struct resolved name;
    int result = guard_find_name(item->path, &name);

    if (result < 0 || !target_exists(&name.target) || (name.target.st.st_mode ^ source->state.mode) & S_IFMT)
        return result < 0 ? result : -ESTALE;
    map_remove(&restorer->closed, item->path, strlen(item->path));
    result = announce(restorer, FILE_METADATA, item->keeping, &name.target, NULL);
    return result < 0 ? result : set_state(name.target.fd, item);
}

static void close_folders(struct restorer *restorer)
{
    for (struct map_cursor cursor = { 0 }; map_next(&restorer->closed, &cursor);) {
        AUTO_CLOSE int fd = resolve_exact(cursor.key, O_DIRECTORY);

        if (fd >= 0)
            chmod(fd_path(fd).text, *(const mode_t *)cursor.value);
    }
    map_free(&restorer->closed);
}

/* Makes a folder, or with `text` a file. */
static int make_own(struct restorer *restorer, const char *path, const char *text)
{
    AUTO_RESOLVED struct resolved name;
    int result = guard_find_name(path, &name);

    name.target.st.st_mode = text ? S_IFREG : S_IFDIR;
    if (result == 0)
        result = announce(restorer, FILE_CREATE, KEEP_FILE, &name.target, NULL);
    if (result < 0 || !text)
        return result < 0 ? result : or_errno(mkdirat(name.target.parent, path_base(path), S_IRWXU));
    AUTO_CLOSE int fd = openat(name.target.parent, path_base(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    return fd < 0 ? -errno : fd_write_all(fd, text, strlen(text));
}

/*
 * A folder that holds what the journal does not know, such as dependencies, is never emptied. The patterns that name
 * it no longer apply where it goes, so all of it is hidden there, from git too.
 */
static int set_aside(struct restorer *restorer, const struct item *item, struct strlist *left)
{
    AUTO_FREE char *wrapper = parking_place(restorer, item->path);
    AUTO_FREE char *ignore_file = path_join(wrapper, ".gitignore");
    AUTO_FREE char *parked = path_join(wrapper, "folder");
    int result = make_own(restorer, wrapper, NULL) ?: make_own(restorer, ignore_file, "*\n") ?: move_away(restorer, item, parked);

    if (result < 0)
        return result;
    while (left->count && path_within(left->items[left->count - 1], item->path)) {
        free(left->items[--left->count]);
        left->items[left->count] = NULL;
    }
    notice("%s holds other files, so it was moved to %s", item->path, parked);
    return 0;
}

static int apply(struct restorer given, struct strlist *left, struct error *error)
{
    static const struct {
        int (*apply)(struct restorer *restorer, const struct item *item);
        bool is_deepest_first;
    } passes[] = {
        { weigh, false }, { park, false }, { keep, false }, { clear, true }, { put, false }, { finish, true }
    };
    AUTO(close_folders) struct restorer restorer = given;
    const struct plan *plan = restorer.plan;

    for (size_t pass = 0; pass < ARRAY_LEN(passes); pass++) {
        for (size_t i = 0; i < plan->count; i++) {
            const struct item *item = plan->items[passes[pass].is_deepest_first ? plan->count - 1 - i : i];
            int result = item_has_work(item) ? passes[pass].apply(&restorer, item) : 0;

            if (result == -EACCES && open_folder(&restorer, item->path) == 0)
                result = passes[pass].apply(&restorer, item);
            if (result == -ENOTEMPTY && item->wanted)
                result = set_aside(&restorer, item, left);
            if (result == -ENOTEMPTY && !item->wanted)
                strlist_add(left, item->path);
            else if (result == -EKEYREJECTED)
                return guard_refuse_protected(item, error);
            else if (result < 0)
                return error_set(error, result, "cannot put %.512s back: %s", item->path, strerror(-result));
        }
    }
    return 0;
}

int restore_apply(struct workspace *workspace, struct journal *journal, const struct plan *plan, struct strlist *left,
                  struct error *error)
{
    return apply((struct restorer){ workspace, journal, .plan = plan }, left, error);
}

int restore_repair(struct workspace *workspace, struct journal *journal, const struct plan *plan, struct error *error)
{
    AUTO_STRLIST struct strlist left = { 0 };

    return apply((struct restorer){ workspace, journal, plan, .repairs_undo = true }, &left, error);
}
