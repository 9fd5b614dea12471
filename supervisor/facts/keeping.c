/* The facts that undo needs. */
#include "common/path.h"
#include "facts/hidden.h"
#include "git/folder.h"
#include "ignore/outputs.h"
#include "places/places.h"
#include "resolve/name_match.h"

size_t workspace_dependency_length(const struct workspace *workspace, const char *path)
{
    const char *root = workspace->config->workspace;
    const char *below = (root ? path_below(path, root) : NULL) ?: path + 1;
    size_t length = output_package_folder_length(below);

    return length ? (size_t)(below - path) + length : 0;
}

void workspace_writable_folders(const struct workspace *workspace, struct strlist *into)
{
    const struct config *config = workspace->config;
    const char *top = git_repo_top(workspace->repo);
    AUTO_FREE char *git_folder = top ? git_folder_of_tree(top) : NULL;
    AUTO_FREE char *common = git_folder ? git_folder_common(git_folder) : NULL;

    if (config->workspace)
        strlist_add(into, config->workspace);
    if (common && !path_within_any(common, into))
        strlist_add(into, common);
    for (size_t i = 0; i < config->write_grants.count; i++)
        if (!path_within_any(config->write_grants.items[i], into))
            strlist_add(into, config->write_grants.items[i]);
}

static bool is_runs_work(struct made_facts made)
{
    return made.marks == (MADE_NAME | MADE_CONTENT);
}

enum author workspace_author(struct workspace *workspace, const struct target *target, bool is_leaving)
{
    struct made_facts made = subject_made(&(struct subject){ workspace, .target = target, .is_leaving = is_leaving });

    return is_runs_work(made) ? AUTHOR_RUN : made.marks == MADE_ALL_MARKS ? AUTHOR_EITHER : AUTHOR_USER;
}

static bool is_built(struct subject *subject)
{
    const struct ignore_status *status = &subject->status;

    return (status->in_dependency || !status->secret_root) && subject_is_built(subject) &&
           (!target_exists(subject->target) || is_runs_work(subject_made(subject)) || !subject_is_tracked(subject));
}

/* The length of the path of a git folder that is not called .git, if `path` has one of git's names in it; or 0. */
static size_t bare_folder_length(const char *path)
{
    static const char *const names[] = { "/HEAD",        "/index.lock", "/logs/",     "/objects/",
                                         "/packed-refs", "/refs/",      "/worktrees/" };

    for (const char *at = path; at; at = strchr(at + 1, '/'))
        if ((STR_STARTS_ANY(at, names) || str_eq(at, "/index")) && git_folder_is(path, (size_t)(at - path)))
            return (size_t)(at - path);
    return 0;
}

enum keeping subject_keeping(struct subject *subject)
{
    const char *path = subject->target->path;

    if (subject->target->owner != TARGET_FILESYSTEM)
        return KEEP_NOTHING;
    if (is_built(subject))
        return workspace_dependency_length(subject->workspace, path) ? KEEP_DEPENDENCY : KEEP_OUTPUT;
    size_t git_folder = subject->status.git_folder ?: bare_folder_length(path);
    const char *inside = path + git_folder;

    if (!git_folder)
        return KEEP_FILE;
    return strstr(inside, "/objects/") && !strstr(inside, "/refs/") ? KEEP_OBJECT : KEEP_GIT;
}

/* Whether the journal's folder can be written, or made. */
static bool has_room_for_journal(const struct config *config)
{
    AUTO_FREE char *folder = path_join(config->pegg_home, "undo");

    while (access(folder, W_OK | X_OK) < 0) {
        if (errno != ENOENT || strrchr(folder, '/') == folder)
            return false;
        *strrchr(folder, '/') = '\0';
    }
    return true;
}

bool subject_undo_excuses_delete(const struct subject *subject, const struct path_facts *facts)
{
    const struct config *config = subject->workspace->config;
    const char *below = config->workspace ? path_below(subject->target->path, config->workspace) : NULL;

    return config->coding_agent && !config->no_undo && below && *below && facts->removal == REMOVAL_DELETES &&
           facts->keeping == KEEP_FILE && facts->hiding.by == HIDDEN_NOT && !name_is(path_base(below), ".git") &&
           has_room_for_journal(config);
}

enum protected_kind workspace_protection_of(struct workspace *workspace, const struct target *target)
{
    struct path_facts facts = { 0 };

    places_describe(workspace->places, FILE_CREATE, target, &facts);
    git_repo_describe(workspace->repo, &(struct caller){ 0 }, FILE_CREATE, target, &facts);
    if (facts.own_state != OWN_STATE_NOT)
        return PROTECTED_FIXED;
    return protection_match(workspace->protection, target, facts.zone, target->st.st_mode & S_IFMT).kind;
}
