#include "facts/workspace.h"

#include <fcntl.h>

#include "common/file.h"
#include "common/path.h"
#include "config/roots.h"
#include "facts/agent_names.h"
#include "facts/granted.h"
#include "facts/hidden.h"
#include "facts/marking.h"
#include "ignore/maybe_hidden.h"
#include "ignore/mistakes.h"
#include "places/places.h"
#include "resolve/spelling.h"
#include "secrets/keys.h"
#include "state/recent_folders.h"

/* Not the nearest: a run can put a .git in any folder, and a later run that starts there takes it for its workspace. */
static char *outermost_project(const struct config *config)
{
    char *project = xstrdup(config->workspace);

    for (;;) {
        AUTO_FREE char *parent = path_parent(project);
        char *outer = roots_repository_of(config, parent);

        if (!outer || path_within(config->home, outer)) {
            free(outer);
            return project;
        }
        free(project);
        project = outer;
    }
}

static enum ignored_kind first_kind_shown(const struct config *config)
{
    const struct policy *policy = &config->policy;
    bool is_ordinary = policy->agent == AGENT_NONE && policy->mode != MODE_PLAN && !policy->mcp_server;

    if (config->hide == HIDE_SECRETS)
        return IGNORED_PRIVATE;
    if (config->build_outputs == BUILD_OUTPUTS_HIDDEN)
        return IGNORED_KIND_COUNT;
    return is_ordinary || config->build_outputs == BUILD_OUTPUTS_VISIBLE ? IGNORED_OUTPUT : IGNORED_TOOL_SETTING;
}

struct workspace *workspace_open(const struct config *config, struct places *places)
{
    struct workspace *workspace = xcalloc(1, sizeof(*workspace));

    spelling_set_workspace(config->workspace);
    workspace->config = config;
    workspace->places = places;
    pthread_mutex_init(&workspace->voiding, NULL);
    workspace->project = config->workspace ? outermost_project(config) : NULL;
    if (workspace->project && !str_eq(workspace->project, config->workspace))
        places_add_reach(places, workspace->project, PLACE_CONSULT);
    workspace->repo = git_repo_open(config, places);
    workspace->protection = protection_open(config, workspace->repo);
    workspace->made = made_open(config);
    workspace->pins = pins_open(config);
    workspace->scope = (struct ignore_scope){
        .workspace = config->workspace,
        .top = workspace->project,
        .cache = ignore_cache_open(config->workspace, workspace->pins),
        .markers = markers_open(config, workspace->repo),
    };
    workspace->first_shown = first_kind_shown(config);
    workspace->globs = maybe_hidden_new(workspace->pins);

    return workspace;
}

int workspace_check(const struct workspace *workspace, struct error *error)
{
    const char *root = workspace->config->workspace;

    for (const char *end = root ? root + strlen(workspace->project) : NULL; end;
         end = *end ? strchrnul(end + 1, '/') : NULL) {
        AUTO_FREE char *path = xformat("%.*s/%s", (int)(end - root), root, ignore_file_names[IGNORE_PEGG]);
        AUTO_BUF struct buf content = { 0 };
        struct error mistake;

        if (file_read_at(AT_FDCWD, path, O_NOFOLLOW, IGNORE_FILE_MAX_BYTES, &content) == 0 &&
            ignore_find_mistake(path, &content, &mistake) < 0)
            return error_set(error, -EINVAL, "%s: %s", path, mistake.text);
    }
    return 0;
}

void workspace_finish(struct workspace *workspace)
{
    ignore_watch_stop(ignore_cache_watch(workspace->scope.cache));
    made_finish(workspace->made);
    pins_finish(workspace->pins);
}

void workspace_begin_request(struct workspace *workspace)
{
    recent_folders_set_watch(ignore_watch_count_news, ignore_cache_watch(workspace->scope.cache));
}

void workspace_set_keeper(struct workspace *workspace, int socket)
{
    made_set_keeper(workspace->made, socket);
}

void workspace_finish_in_keeper(const struct workspace *workspace, int socket)
{
    made_finish_in_keeper(workspace->made, socket);
}

void workspace_free(struct workspace *workspace)
{
    if (!workspace)
        return;
    ignore_cache_free(workspace->scope.cache);
    markers_free(workspace->scope.markers);
    map_free(&workspace->voided_indexes);
    pthread_mutex_destroy(&workspace->voiding);
    maybe_hidden_free(workspace->globs);
    pins_free(workspace->pins);
    made_free(workspace->made);
    protection_free(workspace->protection);
    git_repo_free(workspace->repo);

    free(workspace->project);
    free(workspace);
}

const char *workspace_project(const struct workspace *workspace)
{
    return workspace->project;
}

struct git_repo *workspace_repo(const struct workspace *workspace)
{
    return workspace->repo;
}

static enum pegg_scope pegg_scope_of(const struct workspace *workspace, const struct target *target)
{
    const char *root = workspace->config->workspace;
    const char *relative = root ? path_below(target->path, root) : NULL;
    const char *inside = relative ? path_below(relative, ".pegg") : NULL;
    mode_t type = target->st.st_mode & S_IFMT;

    if (!inside)
        return PEGG_SCOPE_NONE;
    if (!inside[0])
        return !type || type == S_IFDIR ? PEGG_SCOPE_FOLDER : PEGG_SCOPE_OTHER;
    if (path_within(inside, "plans"))
        return PEGG_SCOPE_PLANS;
    return path_within(inside, "rules") ? PEGG_SCOPE_RULES : PEGG_SCOPE_OTHER;
}

static enum key_status key_status_of(struct subject *subject, enum file_op op)
{
    struct git_repo *repo = subject->workspace->repo;

    if (op == FILE_CREATE || op == FILE_LIST || !subject_is_key(subject))
        return KEY_NOT;
    if (!git_repo_has_content(repo, subject->target))
        return key_is_one_word(subject->target) ? KEY_COMMITTED : KEY_PRIVATE;
    return git_repo_is_system_git(repo, subject->caller) ? KEY_NOT : KEY_COMMITTED;
}

static void describe_hiding(struct subject *subject, enum file_op op, struct path_facts *facts)
{
    enum grant named;

    if (!ignore_status_hides(&subject->status) || facts->credential_store)
        return;
    facts->hiding = subject_hiding(subject, op, &named);
    /* Python goes on to the source, and the denial of that has the fix. */
    facts->routine_probe |= op == FILE_READ && subject->status.has_hidden_source;
    if (named <= facts->named)
        return;
    /* A grant for a hidden folder brings it into view, and does not name the hooks or the keys in it. */
    if (!facts->is_protected && facts->key == KEY_NOT && !facts->linked_outside)
        facts->named = named;
    else if (named == GRANT_WRITE || op == FILE_READ)
        facts->hiding = (struct hiding){ .by = HIDDEN_NOT };
}

/* Without a search of the disk, any link that runs did not make has to be taken for one outside. */
static void describe_links(struct subject *subject, enum file_op op, struct path_facts *facts)
{
    const struct stat *st = &subject->target->st;

    if ((op != FILE_WRITE && op != FILE_METADATA) || !target_exists(subject->target) || S_ISDIR(st->st_mode))
        return;
    facts->linked_outside = st->st_nlink > 1 && st->st_nlink > subject_made(subject).links;
    /* A local clone shares its objects. Git tries to touch one that it needs again, and else writes it anew. */
    facts->routine_probe |= facts->linked_outside && op == FILE_METADATA && subject->status.git_folder;
}

int subject_facts(struct subject *subject, bool knows_status, enum file_op op, struct path_facts *ret)
{
    struct workspace *workspace = subject->workspace;
    const struct caller *caller = subject->caller;
    const struct target *target = subject->target;

    *ret = (struct path_facts){ 0 };
    places_describe(workspace->places, op, target, ret);
    ret->routine_probe |= agent_names_probe(workspace->config, op, target->path);
    git_repo_describe(workspace->repo, caller, op, target, ret);
    protection_describe(workspace->protection, op, target, ret);
    /* A link in a temp folder is no way round. */
    if (ret->zone == ZONE_SCRATCH)
        describe_links(subject, op, ret);
    if (op == FILE_CONNECT || ret->zone == ZONE_SCRATCH || ret->zone == ZONE_FOREIGN || ret->zone == ZONE_ABOVE)
        return 0;
    ret->pegg = pegg_scope_of(workspace, target);

    int result = knows_status || ret->zone == ZONE_BASELINE ? 0 : subject_open(workspace, caller, target, subject);
    if (result < 0)
        return result;
    subject->is_leaving = op == FILE_REMOVE;
    ret->in_plain_folder = !subject->status.is_in_ignored_folder;
    ret->key = key_status_of(subject, op);
    if ((op == FILE_CREATE || op == FILE_REPLACE) && ret->zone == ZONE_WORKSPACE && !ret->is_protected)
        marking_describe(workspace, target, ret);
    describe_links(subject, op, ret);
    describe_hiding(subject, op, ret);
    if (op == FILE_REMOVE || op == FILE_MOVE_AWAY || op == FILE_REPLACE)
        ret->removal = subject_is_disposable(subject) ? REMOVAL_FREE : REMOVAL_DELETES;
    if (file_op_changes(op))
        ret->keeping = subject_keeping(subject);
    if (op == FILE_REMOVE || op == FILE_MOVE_AWAY)
        ret->undo_excuses_delete = subject_undo_excuses_delete(subject, ret);
    granted_describe(subject, op, ret);
    return 0;
}
