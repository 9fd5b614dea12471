#include "workspace/protected.h"

#include <limits.h>
#include <stdatomic.h>

#include "common/path.h"
#include "workspace/git_folder.h"
#include "workspace/git_inert.h"
#include "workspace/name_match.h"
#include "workspace/protected_aliases.h"
#include "workspace/protected_distant.h"
#include "workspace/protected_pointers.h"
#include "workspace/protected_trees.h"

struct protection {
    const struct config *config;
    struct git_repo *repo;
    struct protected_aliases *aliases;
    struct protected_trees *trees;
    atomic_uint era;
    atomic_bool rearranged;
    atomic_bool knows_distant;
    char *dot_git; /* The workspace's own, if it had one at the start: it decides the bounds of later runs. */
};

struct protection *protection_open(const struct config *config, struct git_repo *repo)
{
    struct protection *protection = xcalloc(1, sizeof(*protection));
    const char *top = git_repo_top(repo);

    *protection =
        (struct protection){ .config = config, .repo = repo, .aliases = protected_aliases_open(config, repo) };
    protection->trees = protected_trees_open(repo, protection->aliases);
    if (top && str_eq(top, config->workspace))
        protection->dot_git = path_join(top, ".git");
    return protection;
}

void protection_free(struct protection *protection)
{
    if (!protection)
        return;
    protected_aliases_free(protection->aliases);
    protected_trees_free(protection->trees);
    free(protection->dot_git);
    free(protection);
}

bool protection_take_rearranged(struct protection *protection)
{
    return atomic_exchange(&protection->rearranged, false);
}

void protection_enter_era(struct protection *protection, unsigned era)
{
    if (protection->era == era)
        return;
    protected_aliases_forget(protection->aliases);
    protected_trees_forget(protection->trees);
    protection->era = era;
}

static bool is_temporary(const struct protection *protection, const char *path, enum zone zone)
{
    return zone == ZONE_SCRATCH && git_repo_in_temp(protection->repo, path);
}

/* The names above the workspace are not the run's doing: it may well lie in .claude/worktrees. */
static const char *judged_part(const struct protection *protection, const char *path)
{
    const char *below = protection->config->workspace ? path_below(path, protection->config->workspace) : NULL;

    return below && *below ? below : path + 1;
}

static struct protected_match fixed(size_t root_length)
{
    return (struct protected_match){ .kind = root_length ? PROTECTED_FIXED : PROTECTED_NOT,
                                     .root_length = root_length };
}

static bool has_aliases(const struct protection *protection, const char *path, enum zone zone)
{
    return zone != ZONE_SCRATCH || git_repo_in_cache(protection->repo, path);
}

/* No editor opens a cache, but a pointer or a link can lead git into one, so what is git's holds there too. */
static struct protected_match match_path(struct protection *protection, const char *path, enum zone zone, mode_t type)
{
    const char *relative = judged_part(protection, path);
    struct protected_match match = zone == ZONE_SCRATCH ? fixed(0) : protected_match_setting(path, relative, type);

    if (!match.kind && has_aliases(protection, path, zone))
        match = fixed(protected_aliases_match(protection->aliases, path, type));
    if (match.kind)
        return match;
    if ((protection->dot_git && str_eq(path, protection->dot_git)) ||
        protected_pointer_holds_way(protection->repo, path, type))
        return fixed(strlen(path));

    match = protected_match_git(path, relative, type);
    if (match.kind || (!S_ISLNK(type) && !protected_aliases_is_hook_name(path_base(path))))
        return match;

    int in_trees = protected_trees_search(protection->trees, path);
    if (in_trees && S_ISLNK(type))
        return (struct protected_match){ .kind = PROTECTED_GIT_TREE_LINK, .root_length = strlen(path) };
    if (in_trees < 0)
        return fixed(strlen(path));
    return has_aliases(protection, path, zone) ? fixed(protected_aliases_match(protection->aliases, path, type))
                                               : match;
}

/*
 * `name` makes a repository of the folder that it is in, and lies at `source` for now. Returns whether that makes hooks
 * of what lies beside it.
 */
static bool founds_with_hooks(struct protection *protection, const char *name, const char *source, enum zone zone)
{
    AUTO_FREE char *content = path_parent(source);
    AUTO_BUF struct buf pointer = { 0 };
    struct stat st;
    bool is_pointer = name_is(path_base(source), ".git") && lstat(source, &st) == 0 && !S_ISDIR(st.st_mode);

    protection->rearranged = true;
    if (!has_aliases(protection, name, zone))
        return false;
    if (is_pointer && git_pointer_load(content, path_base(source), &pointer) < 0)
        return true;
    return protected_aliases_would_adopt(protection->aliases, name, is_pointer ? buf_str(&pointer) : NULL, content);
}

struct protected_match protection_match(struct protection *protection, const struct target *target, enum zone zone,
                                        mode_t type)
{
    if (target->path[0] != '/' || is_temporary(protection, target->path, zone))
        return (struct protected_match){ 0 };

    struct protected_match match = match_path(protection, target->path, zone, type);
    if (match.kind == PROTECTED_GIT_FILE || match.kind == PROTECTED_GIT_CONFIG)
        protection->rearranged = true;
    if (match.kind || target_exists(target))
        return match;
    if ((name_is(path_base(target->path), ".git") || git_folder_completed_by(target->path)) &&
        founds_with_hooks(protection, target->path, target->path, zone))
        return fixed(strlen(target->path));
    match.kind = protected_match_new_git_folder(target->path);
    return match;
}

bool protection_is_hook(struct protection *protection, const struct target *target)
{
    static const char *const beside_hooks[] = { "h", "husky.sh" };
    const char *path = target->path, *name = path_base(path);
    mode_t type = target->st.st_mode & S_IFMT;

    return protected_match_setting(path, judged_part(protection, path), type).is_hook_managers ||
           ((protected_aliases_is_hook_name(name) || STR_IN(name, beside_hooks)) &&
            match_path(protection, path, ZONE_WORKSPACE, type).kind);
}

bool protection_change_is_inert(struct protection *protection, const struct git_change *change, struct error *why)
{
    if (!git_change_is_inert(protection->repo, change, why))
        return false;
    if (change->kind != PROTECTED_GIT_FILE)
        return true;

    AUTO_FREE char *folder = path_parent(change->path);
    AUTO_FREE char *was = git_pointer_spelled(folder, buf_str(change->before), "gitdir: ");
    AUTO_FREE char *is = git_pointer_spelled(folder, buf_str(change->after), "gitdir: ");
    if (was && is && str_eq(was, is))
        return true;
    return !protected_aliases_would_adopt(protection->aliases, change->path, buf_str(change->after), folder) ||
           error_set(why, -EPERM, "makes hooks of files that are there already") == 0;
}

static bool is_named_by_grant(const struct config *config, const char *path, size_t root_length)
{
    for (size_t i = 0; i < config->write_grants.count; i++) {
        const char *grant = config->write_grants.items[i];

        if (strlen(grant) >= root_length && path_within(path, grant))
            return true;
    }
    return false;
}

void protection_describe(struct protection *protection, enum file_op op, const struct target *target,
                         struct path_facts *facts)
{
    mode_t type = target->st.st_mode & S_IFMT;

    if (!file_op_changes(op))
        return;

    struct protected_match match = protection_match(protection, target, facts->zone, type);
    if (!match.kind && op == FILE_CREATE && S_ISDIR(type) && has_aliases(protection, target->path, facts->zone))
        protected_aliases_skip(protection->aliases, target->path);

    /* Git's files run nothing by being removed, and `git init` tries a chmod on its config. */
    bool is_gits = protected_takes_inert(match.kind) || match.kind == PROTECTED_GIT_SYMLINK ||
                   match.kind == PROTECTED_GIT_TREE_LINK;
    if (!match.kind || (is_gits && (op == FILE_REMOVE || op == FILE_METADATA)))
        return;
    facts->is_protected = true;
    if (is_named_by_grant(protection->config, target->path, match.root_length))
        facts->named = GRANT_WRITE;
}

void protection_describe_distant(struct protection *protection, enum file_op op, const struct target *target,
                                 bool was_there, struct path_facts *facts)
{
    const char *workspace = protection->config->workspace;

    if (!workspace || protection->knows_distant ||
        !(protected_distant_by_name(judged_part(protection, target->path)) ||
          (was_there && protected_distant_by_content(op, target))))
        return;

    AUTO_FREE char *in_top = path_join(workspace, ".git");
    if (protected_distant_search(protection->aliases, protection->repo, workspace) &&
        protected_trees_search(protection->trees, in_top) >= 0)
        protection->knows_distant = true;
    else
        facts->is_protected = true;
    protection_describe(protection, op, target, facts);
}

/* The text alone is judged, since what it leads to can be made later. Some link of any chain has to name the place. */
static bool shows_package(const struct protection *protection, const char *path, const char *text)
{
    const char *workspace = protection->config->workspace;
    const char *relative = workspace ? path_below(path, workspace) : NULL;

    return relative && !protected_passes_packages(relative) &&
           protected_passes_packages(path_below(text, workspace) ?: text);
}

bool protection_describe_link(const struct protection *protection, const char *path, const char *text,
                              struct path_facts *facts)
{
    if (facts->is_protected || !shows_package(protection, path, text))
        return false;

    AUTO_FREE char *folder = path_parent(path);
    facts->is_protected = facts->by_folder = true;
    if (strlist_has(&protection->config->write_grants, folder))
        facts->named = GRANT_WRITE;
    return true;
}

static bool forbids_moved_link(const struct protection *protection, const char *from, const char *to)
{
    char text[PATH_MAX] = "";

    return readlink(from, text, sizeof(text) - 1) < 0 || shows_package(protection, to, text);
}

static bool pointer_can_move(const struct protection *protection, const char *from, const char *to)
{
    AUTO_FREE char *old_tree = path_parent(from);
    AUTO_FREE char *new_tree = path_parent(to);
    AUTO_BUF struct buf text = { 0 };

    return git_pointer_load(old_tree, path_base(from), &text) == 0 &&
           (!text.length || git_repo_in_temp(protection->repo, to) ||
            protected_pointer_is_kept(new_tree, buf_str(&text)));
}

/*
 * Whether one of git's files keeps its meaning: its git folder moves whole. Git does that to submodules and worktrees,
 * and package managers to the clones in their caches.
 */
static bool is_carried_along(struct protection *protection, const struct protected_move *move,
                             struct protected_match match)
{
    const char *from = move->from->path;
    bool whole = match.kind == PROTECTED_GIT_FILE ||
                 (match.kind == PROTECTED_GIT_CONFIG && match.git_folder_length >= strlen(from));

    if (!whole || is_temporary(protection, from, move->from_zone))
        return false;
    return (move->from_zone == ZONE_SCRATCH && move->to_zone == ZONE_SCRATCH) ||
           git_repo_is_system_git(protection->repo, move->caller);
}

/* Whether `path` is a .git, or one of the names that make a git folder of the folder that it is in. */
static bool marks_repository(const char *path)
{
    const char *name = path_base(path);

    return name_is(name, ".git") || (git_folder_is_sign(name) && git_folder_is(path, (size_t)(name - 1 - path)));
}

bool protection_forbids_move(struct protection *protection, const struct protected_move *move, const char *below,
                             mode_t type)
{
    bool to_temp = is_temporary(protection, move->to->path, move->to_zone);

    if (!*below) {
        if (S_ISLNK(type) && forbids_moved_link(protection, move->from->path, move->to->path))
            return true;
        if (S_ISDIR(type) && !to_temp && git_folder_completed_by(move->to->path))
            return true;
        return protection_match(protection, move->to, move->to_zone, type).kind != PROTECTED_NOT;
    }
    if (to_temp && is_temporary(protection, move->from->path, move->from_zone))
        return false;

    /* The source is looked at even in the temp folder: only there can a git folder in it be seen for what it is. */
    AUTO_FREE char *from = path_join(move->from->path, below);
    AUTO_FREE char *to = path_join(move->to->path, below);
    struct protected_match before = match_path(protection, from, move->from_zone, type);
    if (before.kind && !is_carried_along(protection, move, before))
        return true;
    if ((before.kind == PROTECTED_GIT_FILE && !pointer_can_move(protection, from, to)) ||
        (before.kind == PROTECTED_GIT_CONFIG && !git_config_can_move(move->from->path, move->to->path, below)) ||
        (S_ISLNK(type) && forbids_moved_link(protection, from, to)))
        return true;
    if (!to_temp && marks_repository(from) && founds_with_hooks(protection, to, from, move->to_zone))
        return true;

    struct protected_match after = to_temp ? fixed(0) : match_path(protection, to, move->to_zone, type);
    return after.kind && after.kind != before.kind;
}
