/* rename and link: an existing file gets another name. */
#include <fcntl.h>
#include <stdio.h>

#include "common/file.h"
#include "common/path.h"
#include "ops/files/change.h"
#include "ops/files/checked.h"
#include "ops/operations.h"

/* Fills two actions: what the move does to its source, and what becomes of the new name. */
static int describe_move(struct request *request, struct move_call move, struct action ret[2])
{
    struct path_locks *locks = request->broker->locks;
    bool lets_others_on = S_ISDIR(move.from->st.st_mode);
    struct file_call arrival = { .op = target_exists(move.to) ? FILE_REPLACE : FILE_CREATE, .target = move.to };
    int result = request_describe(request, (struct file_call){ .op = move.op, .target = move.from }, &ret[0]);

    if (result < 0 || (result = request_describe(request, arrival, &ret[1])) < 0)
        return result;
    move.caller = &request->caller;
    if (lets_others_on)
        path_locks_begin_walk(locks, request->held, move.from->path, move.to->path);
    result = workspace_move_facts(request->broker->decider->workspace, &move, &ret[0].file.facts, &ret[1].file.facts);
    if (lets_others_on)
        path_locks_end_walk(locks);
    return result < 0 ? request_fail(request, &ret[0], CAUSE_ERROR, result) : 0;
}

static struct change change_of(struct move_call move, const struct action actions[2])
{
    return (struct change){ move.op, move.from, &actions[0].file.facts, move.to, .to_facts = &actions[1].file.facts };
}

/* The change borrows from `actions`. */
static int begin_move(struct request *request, struct move_call move, struct action actions[2], struct change *ret)
{
    struct verdict verdict;
    int result = describe_move(request, move, actions);

    *ret = change_of(move, actions);
    if (result < 0 || (result = request_decide(request, actions, 2, &verdict)) < 0)
        return result;
    ret->rewrites = verdict.route == ROUTE_CHECKED;
    if (verdict.route == ROUTE_ADOPTION)
        result = checked_adopt(request, move.to, move.checked);
    return result < 0 ? result : change_begin(request, ret);
}

/* The kernel's own refusals, in its order: they come before any rule. */
static int check_rename(const struct resolved *from, const struct resolved *to, unsigned flags)
{
    bool exchanges = flags & RENAME_EXCHANGE, exists = target_exists(&to->target);
    bool from_folder = S_ISDIR(from->target.st.st_mode), to_folder = exists && S_ISDIR(to->target.st.st_mode);

    if (from->is_dots || to->is_dots)
        return !from->is_dots && (flags & RENAME_NOREPLACE) ? -EEXIST : -EBUSY;
    if (!target_exists(&from->target) || (exchanges && !exists))
        return -ENOENT;
    if (exists && (flags & RENAME_NOREPLACE))
        return -EEXIST;
    if ((!from_folder && from->wants_folder) || (to->wants_folder && !(exchanges ? to_folder : from_folder)))
        return -ENOTDIR;
    if (str_eq(from->target.path, to->target.path))
        return 0;
    if (path_within(to->target.path, from->target.path))
        return -EINVAL;
    if (path_within(from->target.path, to->target.path))
        return exchanges ? -EINVAL : -ENOTEMPTY;
    if (exists && !exchanges && from_folder != to_folder)
        return resolved_refuse(from, resolved_refuse(to, from_folder ? -ENOTDIR : -EISDIR));
    return 0;
}

static int rename_names(const struct resolved *from, const struct resolved *to, unsigned flags)
{
    return or_errno(renameat2(from->target.parent, from->name, to->target.parent, to->name, flags));
}

static int exchange(struct request *request, const struct resolved *a, const struct resolved *b)
{
    const struct move_call moves[] = { { .op = FILE_MOVE_AWAY, .from = &a->target, .to = &b->target },
                                       { .op = FILE_MOVE_AWAY, .from = &b->target, .to = &a->target } };
    struct action actions[4];
    struct change halves[] = { change_of(moves[0], &actions[0]), change_of(moves[1], &actions[2]) };
    int result;

    halves[0].exchanges = halves[1].exchanges = true;
    if ((result = describe_move(request, moves[0], &actions[0])) < 0 ||
        (result = describe_move(request, moves[1], &actions[2])) < 0 ||
        (result = request_decide(request, actions, ARRAY_LEN(actions), NULL)) < 0 ||
        (result = change_begin(request, &halves[0])) < 0)
        return result;
    result = change_begin(request, &halves[1]);
    if (result == 0 && (result = rename_names(a, b, RENAME_EXCHANGE)) < 0)
        change_end(request, &halves[1], result);
    if (result < 0)
        return change_end(request, &halves[0], result);
    workspace_did_exchange(request->broker->decider->workspace, halves);
    change_release(request);
    change_release(request);
    return 0;
}

static int move(struct request *request, const struct resolved *from, const struct resolved *to, unsigned flags)
{
    bool is_new = !target_exists(&to->target);
    AUTO_CHECKED struct checked_content checked = { 0 };
    struct action actions[2];
    struct change change;
    int result = begin_move(request, (struct move_call){ NULL, FILE_MOVE_AWAY, &from->target, &to->target, &checked },
                            actions, &change);

    if (result < 0)
        return result;
    if (change.rewrites) {
        result = checked_replace(request, &change, &checked);
        if (result < 0)
            return change_end(request, &change, result);
        change_release(request);
        return 0;
    }
    /* A verdict for a new name does not cover replacing a file that someone outside has just put there. */
    result = rename_names(from, to, is_new ? RENAME_NOREPLACE : flags);
    if (result == -EINVAL && is_new && !flags) /* NFS takes no flags. */
        result = rename_names(from, to, 0);
    return change_end(request, &change, result == -EEXIST && is_new && !flags ? OUTCOME_AGAIN : result);
}

/* Resolves the name that `from` is to get. A new one is described by what it will hold. */
static int resolve_destination(const struct request *request, const struct resolved *from, struct resolved *ret)
{
    int result = resolve_path(&request->caller, request->dir2, request->path2, LOOKUP_NAME | LOOKUP_MAY_BE_NEW, ret);

    if (result == 0 && !target_exists(&ret->target)) {
        ret->target.st.st_mode = from->target.st.st_mode;
        ret->target.st.st_nlink = request->op == OP_LINK ? from->target.st.st_nlink + 1 : from->target.st.st_nlink;
    }
    return result;
}

int op_rename(struct request *request)
{
    unsigned flags = (unsigned)request->flags;

    if (flags != 0 && flags != RENAME_NOREPLACE && flags != RENAME_EXCHANGE)
        return -EINVAL;

    AUTO_RESOLVED struct resolved from;
    int result = resolve_path(&request->caller, request->dir, request->path, LOOKUP_NAME | LOOKUP_MAY_BE_NEW, &from);
    if (result < 0)
        return result;
    AUTO_RESOLVED struct resolved to;
    result = resolve_destination(request, &from, &to);
    if (result == 0)
        result = check_rename(&from, &to, flags);
    if (result < 0)
        return result;
    /* Between two names of one file, rename does nothing. */
    if (target_exists(&to.target) && from.target.st.st_dev == to.target.st.st_dev &&
        from.target.st.st_ino == to.target.st.st_ino)
        return 0;
    return flags == RENAME_EXCHANGE ? exchange(request, &from, &to) : move(request, &from, &to, flags);
}

static int link_names(const struct resolved *from, const struct resolved *to)
{
    return or_errno(linkat(AT_FDCWD, fd_path(from->target.fd).text, to->target.parent, to->name, AT_SYMLINK_FOLLOW));
}

/* Of the files that have no name, the kernel links only those made with O_TMPFILE. */
static int link_unnamed(struct request *request, const struct resolved *from, const struct resolved *to)
{
    struct path_facts facts;
    struct change change = { FILE_CREATE, &to->target, .facts = &facts };
    int result = from->target.st.st_nlink ? -ENOENT : request_allow(request, FILE_CREATE, &to->target, &facts);

    if (result == 0)
        result = change_begin(request, &change);
    return result < 0 ? result : change_end(request, &change, link_names(from, to));
}

int op_link(struct request *request)
{
    int lookup = (request->flags & AT_EMPTY_PATH) | (request->flags & AT_SYMLINK_FOLLOW ? 0 : AT_SYMLINK_NOFOLLOW);

    if (request->flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH))
        return -EINVAL;

    AUTO_RESOLVED struct resolved from;
    int result = request_resolve(request, lookup, &from);
    if (result < 0)
        return result;
    AUTO_RESOLVED struct resolved to;
    result = resolve_destination(request, &from, &to);
    if (result < 0)
        return result;
    if (target_exists(&to.target))
        return -EEXIST;
    if (to.wants_folder)
        return -ENOENT;
    if (S_ISDIR(from.target.st.st_mode))
        return resolved_refuse(&to, -EPERM);
    if (from.is_pathless)
        return link_unnamed(request, &from, &to);

    struct action actions[2];
    struct change change;
    result = begin_move(request, (struct move_call){ .op = FILE_LINK_FROM, .from = &from.target, .to = &to.target },
                        actions, &change);
    return result < 0 ? result : change_end(request, &change, link_names(&from, &to));
}
