/* Puts the run's map together. */
#include "common/path.h"
#include "places/browsers.h"
#include "places/places_map.h"
#include "places/pnpm_store.h"
#include "places/temp.h"
#include "proc/parts.h"
#include "secrets/credentials.h"
#include "session/info.h"
#include "session/names.h"

/*
 * Landlock ties a rule to an inode. A granted file may be replaced, or not exist yet, so the supervisor has to reach
 * the nearest folder.
 */
static void add_grants(struct places *places, const struct strlist *grants, enum place_access access,
                       enum place_access around)
{
    for (size_t i = 0; i < grants->count; i++) {
        char *path = xstrdup(grants->items[i]);
        struct stat st;

        places_add_reach(places, path, access);
        while (!str_eq(path, "/") && (stat(path, &st) < 0 || !S_ISDIR(st.st_mode))) {
            char *parent = path_parent(path);

            free(path);
            path = parent;
        }
        if (!str_eq(path, grants->items[i]))
            places_add_reach(places, path, around);
        free(path);
    }
}

static void add_own_state(struct places *places)
{
    const struct config *config = places->config;
    const struct parts *parts = parts_locate();

    places->skills = path_join(config->pegg_home, "skills");
    /* Were it a link, the Landlock rule would open whatever it leads to. */
    AUTO_FREE char *skills = regions_resolve(places, places->skills);
    if (skills && !regions_too_wide(places, skills))
        regions_open(places, skills, REGION_READ, PLACE_READ);
    strlist_add(&places->secret_state, config->pegg_home);
    for (size_t i = 0; i < config->files.count; i++)
        strlist_add(&places->readable_state, config->files.items[i]);
    if (!parts)
        return;
    /* Baseline even in a workspace that ignores its build folder: every program loads the shim. */
    const char *const programs[] = { parts->program, parts->folder };
    for (size_t i = 0; i < ARRAY_LEN(programs); i++) {
        strlist_add(&places->readable_state, programs[i]);
        regions_open(places, programs[i], REGION_READ, PLACE_READ);
    }
}

/* A whole agent's calls are all in one run, which gets the same names in /tmp. */
static int join_session(struct places *places, struct error *error)
{
    const struct config *config = places->config;
    bool for_run = places->is_for_run;
    AUTO_SESSION_INFO struct session_info info = { 0 };

    if ((!config->session && !config->is_whole_agent) || policy_is_read_only(&config->policy))
        return 0;
    int dir = config->session ? session_find(config->pegg_home, config->session, &info) : -1;

    shared_temp_join(places->shared_temp, dir < 0 ? -1 : dir);
    /* Landlock's rules are fixed at the start, and a program that is built there later must run. */
    places_add_reach(places, SESSION_TMP, PLACE_READ);
    if (dir < 0)
        return for_run && config->session ? error_set(error, dir, "the session %s has just ended", config->session) : 0;
    if (!temp_is_own(info.temp) && for_run && mkdir(info.temp, S_IRWXU) < 0 && !temp_is_own(info.temp))
        return error_set(error, -ENOENT, "the session's temp folder, %s, is gone: run `pegg-run sessions stop %s`",
                         info.temp, config->session);
    places->session_temp = xstrdup(info.temp);
    regions_open(places, places->session_temp, REGION_SCRATCH, PLACE_WRITE);
    return 0;
}

static int add_temp(struct places *places, struct error *error)
{
    int result = places->session_temp ? 0 : own_temp_add(places, error);

    if (result < 0)
        return result;
    strlist_take(&places->variables, xformat("TMPDIR=%s", places_temp(places)));
    /* tmux ignores TMPDIR, and would go for the socket of the user's own server. */
    strlist_take(&places->variables, xformat("TMUX_TMPDIR=%s", places_temp(places)));
    strlist_take(&places->variables, xformat("TMP=%s", places_temp(places)));
    strlist_take(&places->variables, xformat("TEMP=%s", places_temp(places)));
    strlist_take(&places->variables, xformat("XDG_RUNTIME_DIR=%s", places_temp(places)));
    return 0;
}

int places_open(const struct config *config, bool for_run, struct places **ret, struct error *error)
{
    struct places *places = xcalloc(1, sizeof(*places));
    const char *config_home = variable_path("XDG_CONFIG_HOME");

    places->config = config;
    places->is_for_run = for_run;
    places->links = xcalloc(1, sizeof(*places->links));
    places->config_home = config_home ? path_clean("/", config_home) : path_join(config->home, ".config");
    places->stores = credential_stores_open(config->home);
    places->login_files = login_files_open(config);
    places->shared_temp = shared_temp_open();
    regions_add(places, config->home, REGION_CLOSED);
    if (config->workspace)
        regions_open(places, config->workspace, REGION_WORKSPACE, PLACE_WRITE);
    add_grants(places, &config->read_grants, PLACE_READ, PLACE_SERVE);
    add_grants(places, &config->write_grants, PLACE_WRITE, PLACE_SERVE_WRITE);
    baseline_add(places);
    add_own_state(places);

    int result = join_session(places, error);
    if (result == 0 && for_run)
        result = add_temp(places, error);
    if (result == 0)
        result = caches_add(places, error);
    if (result < 0) {
        places_free(places);
        return result;
    }
    pnpm_store_add(places);
    browsers_add(places);
    baseline_git_add(places);
    toolchains_add(places);
    if (config->policy.mcp_server)
        server_packages_add(places);
    if (config->data_folder)
        regions_open(places, config->data_folder, REGION_SCRATCH, PLACE_WRITE);
    /* As regions they cannot be moved, which would get them listed whole. */
    for (size_t i = 0; i < config->server_mirrors.count; i++)
        regions_add(places, config->server_mirrors.items[i], REGION_SCRATCH);
    *ret = places;
    return 0;
}

void places_remove_temp(const struct places *places)
{
    shared_temp_remove_all(places->shared_temp);
    if (places->temp)
        temp_remove(places->temp);
}

void places_free(struct places *places)
{
    if (!places)
        return;
    for (size_t i = 0; i < places->region_count; i++)
        free(places->regions[i].path);
    for (size_t i = 0; i < places->list_count; i++)
        free(places->list[i].path);
    link_memo_free(places->links);
    free(places->links);
    free(places->regions);
    free(places->list);
    strlist_free(&places->variables);
    strlist_free(&places->stand_ins);
    strlist_free(&places->copies);
    strlist_free(&places->authority_files);
    strlist_free(&places->bundles);
    login_files_free(places->login_files);
    strlist_free(&places->secret_state);
    strlist_free(&places->readable_state);
    credential_stores_free(places->stores);
    shared_temp_free(places->shared_temp);
    free(places->config_home);
    free(places->skills);
    free(places->temp);
    free(places->session_temp);
    free(places->caches);
    free(places->cache);
    free(places);
}

void places_add_program(struct places *places, const char *resolved_path)
{
    struct stat st;

    if (!places_is_baseline(places, resolved_path) && !regions_writable(places, resolved_path) &&
        stat(resolved_path, &st) == 0 && S_ISREG(st.st_mode))
        regions_open(places, resolved_path, REGION_READ, PLACE_READ);
}

void places_add_ledger(struct places *places, const char *resolved_path)
{
    strlist_add(&places->secret_state, resolved_path);
}

const struct place *places_list(const struct places *places, size_t *ret_count)
{
    *ret_count = places->list_count;
    return places->list;
}

struct login_files *places_login_files(const struct places *places)
{
    return places->login_files;
}

const char *places_temp(const struct places *places)
{
    return places->session_temp ?: places->temp;
}

const char *places_cache(const struct places *places)
{
    return places->cache;
}

const struct strlist *places_variables(const struct places *places)
{
    return &places->variables;
}
