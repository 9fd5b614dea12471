#include "protect/protection.h"

#include "common/path.h"
#include "git/folder.h"
#include "protect/git_names.h"
#include "protect/harmless.h"
#include "protect/named.h"
#include "protect/settings.h"

struct protection {
    const struct config *config;
    struct git_repo *repo;
    struct named_paths *named;
    char *dot_git; /* The workspace's own, if it had one at the start: it decides the bounds of later runs. */
};

struct protection *protection_open(const struct config *config, struct git_repo *repo)
{
    struct protection *protection = xcalloc(1, sizeof(*protection));
    const char *top = git_repo_top(repo);

    *protection = (struct protection){ .config = config, .repo = repo, .named = named_paths_open(config, repo) };
    if (top && str_eq(top, config->workspace))
        protection->dot_git = path_join(top, ".git");
    return protection;
}

void protection_free(struct protection *protection)
{
    if (!protection)
        return;
    named_paths_free(protection->named);
    free(protection->dot_git);
    free(protection);
}

static bool is_temporary(const struct protection *protection, const char *path, enum zone zone)
{
    return zone == ZONE_SCRATCH && git_repo_in_temp(protection->repo, path);
}

/* The names above the workspace are not the run's doing. */
static const char *judged_part(const struct protection *protection, const char *path)
{
    const char *below = protection->config->workspace ? path_below(path, protection->config->workspace) : NULL;

    return below && *below ? below : path + 1;
}

/* No editor opens a cache, but a pointer or a link can lead git into one, so what is git's holds there too. */
static struct protected_match match_path(struct protection *protection, const char *path, enum zone zone, mode_t type)
{
    const char *relative = judged_part(protection, path);
    struct protected_match match = { 0 };

    if (zone != ZONE_SCRATCH)
        match = protected_match_setting(path, relative, type);
    if (!match.kind && (zone != ZONE_SCRATCH || git_repo_in_cache(protection->repo, path)))
        match = named_paths_match(protection->named, path, type);
    if (!match.kind && protection->dot_git && str_eq(path, protection->dot_git))
        match = (struct protected_match){ .kind = PROTECTED_FIXED, .root_length = strlen(path) };
    return match.kind ? match : protected_match_git(path, relative, type);
}

struct protected_match protection_match(struct protection *protection, const struct target *target, enum zone zone,
                                        mode_t type)
{
    if (target->path[0] != '/' || is_temporary(protection, target->path, zone))
        return (struct protected_match){ 0 };

    const char *doubt = zone == ZONE_SCRATCH ? NULL : named_paths_doubt(protection->named);
    if (doubt)
        return (struct protected_match){ PROTECTED_FIXED, strlen(target->path), .reason = doubt };
    struct protected_match match = match_path(protection, target->path, zone, type);
    if (!match.kind && !target_exists(target))
        match.kind = protected_match_new_git_folder(target->path);
    return match;
}

bool protection_is_hook(struct protection *protection, const struct target *target)
{
    const char *path = target->path;

    return protected_is_hook_managers(judged_part(protection, path)) ||
           (protected_is_hook_name(path_base(path)) &&
            match_path(protection, path, ZONE_WORKSPACE, target->st.st_mode & S_IFMT).kind);
}

/* Git's files run nothing by being removed, and `git init` tries a chmod on its config. */
static bool is_at_stake(struct protection *protection, enum file_op op, const struct target *target,
                        struct protected_match match)
{
    /* Giving a folder its permissions back is what ends a doubt. */
    if (op == FILE_METADATA && match.reason && named_paths_doubt(protection->named))
        match = match_path(protection, target->path, ZONE_WORKSPACE, target->st.st_mode & S_IFMT);
    if (protected_takes_harmless(match.kind) || match.kind == PROTECTED_GIT_SYMLINK)
        return op != FILE_REMOVE && op != FILE_METADATA;
    return match.kind != PROTECTED_NOT;
}

void protection_describe(struct protection *protection, enum file_op op, const struct target *target,
                         struct path_facts *facts)
{
    if (!file_op_changes(op))
        return;
    struct protected_match match = protection_match(protection, target, facts->zone, target->st.st_mode & S_IFMT);

    facts->is_protected = is_at_stake(protection, op, target, match);
    if (!facts->is_protected)
        return;
    facts->why_protected = match.reason;
    if (path_within_any_from(target->path, &protection->config->write_grants, match.root_length))
        facts->named = GRANT_WRITE;
}

/*
 * Whether one of git's files keeps its meaning: its git folder moves whole. Git does that to submodules and worktrees,
 * and package managers to the clones in their caches.
 */
static bool is_carried_along(struct protection *protection, const struct protected_move *move,
                             struct protected_match match, const char *below)
{
    const char *from = move->from->path;
    bool whole = match.kind == PROTECTED_GIT_FILE ||
                 (match.kind == PROTECTED_GIT_CONFIG && match.git_folder_length >= strlen(from) &&
                  git_config_can_move(from, move->to->path, below));

    if (!whole || is_temporary(protection, from, move->from_zone))
        return false;
    return (move->from_zone == ZONE_SCRATCH && move->to_zone == ZONE_SCRATCH) ||
           git_repo_is_system_git(protection->repo, move->caller);
}

bool protection_forbids_move(struct protection *protection, const struct protected_move *move, const char *below,
                             mode_t type)
{
    bool to_temp = is_temporary(protection, move->to->path, move->to_zone);

    if (!*below)
        return (S_ISDIR(type) && !to_temp && git_folder_completed_by(move->to->path)) ||
               protection_match(protection, move->to, move->to_zone, type).kind != PROTECTED_NOT;
    if (to_temp && is_temporary(protection, move->from->path, move->from_zone))
        return false;

    /* The source is looked at even in the temp folder: only there can a git folder in it be seen for what it is. */
    AUTO_FREE char *from = path_join(move->from->path, below);
    AUTO_FREE char *to = path_join(move->to->path, below);
    struct protected_match before = match_path(protection, from, move->from_zone, type);
    if (before.kind && !is_carried_along(protection, move, before, below))
        return true;
    enum protected_kind after = to_temp ? PROTECTED_NOT : match_path(protection, to, move->to_zone, type).kind;
    return after && after != before.kind;
}
