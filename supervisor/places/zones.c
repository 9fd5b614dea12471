/* Reads the map: where a path lies. This runs for every open, so the common zones take no lock and no system call. */
#include "common/path.h"
#include "places/places_map.h"
#include "secrets/credentials.h"
#include "state/distrust.h"

static bool takes_name_away(enum file_op op)
{
    return op == FILE_REMOVE || op == FILE_MOVE_AWAY || op == FILE_REPLACE;
}

/* Whether any user could read it, which is not the same as whether root can. */
static bool is_public(const struct region *region, const struct target *target)
{
    char folder[PATH_MAX];
    struct stat st;

    if (target_exists(target) && !(target->st.st_mode & S_IROTH))
        return false;
    for (const char *at = target->path + region->length; *at && (at = strchr(at + 1, '/'));) {
        size_t length = (size_t)(at - target->path);

        memcpy(folder, target->path, length);
        folder[length] = '\0';
        if (stat(folder, &st) < 0 || !(st.st_mode & S_IXOTH))
            return false;
    }
    return true;
}

static enum zone zone_in_region(struct places *places, enum file_op op, const struct target *target)
{
    const struct region *region = regions_find(places, target->path);

    switch (region ? region->kind : REGION_CLOSED) {
    case REGION_WORKSPACE:
        return ZONE_WORKSPACE;
    case REGION_READ:
        return ZONE_BASELINE;
    case REGION_PUBLIC:
        return is_public(region, target) ? ZONE_BASELINE : ZONE_OUTSIDE;
    case REGION_DEVICE:
        return op == FILE_READ || op == FILE_WRITE ? ZONE_SCRATCH : ZONE_OUTSIDE;
    case REGION_SHARED_TEMP:
        return shared_temp_allows(places->shared_temp, region->path, op, target) ? ZONE_SCRATCH : ZONE_OUTSIDE;
    case REGION_SCRATCH:
        /* The folder itself stays, or a link could take its place. */
        return !target->path[region->length] && takes_name_away(op) ? ZONE_OUTSIDE : ZONE_SCRATCH;
    case REGION_CLOSED:
        break;
    }
    return ZONE_OUTSIDE;
}

/*
 * Whether `path` is, or is above, something that the run can use. The toolchains and caches in the home folder do not
 * count for the home folder and those above it, which would otherwise list as nearly empty and say nothing of why.
 */
static bool leads_down(const struct places *places, const char *path)
{
    const struct config *config = places->config;
    bool holds_home = path_within(config->home, path);

    if (path_holds_any(path, &config->read_grants) || path_holds_any(path, &config->write_grants))
        return true;
    for (size_t i = 0; i < places->region_count; i++) {
        const struct region *region = &places->regions[i];

        if (region->kind == REGION_CLOSED || !path_within(region->path, path))
            continue;
        if (region->kind == REGION_WORKSPACE || !holds_home || !path_within(region->path, config->home))
            return true;
    }
    return false;
}

static void note_grants(const struct strlist *grants, enum grant grant, const char *path, size_t naming_length,
                        struct path_facts *facts)
{
    for (size_t i = 0; i < grants->count; i++) {
        if (!path_within(path, grants->items[i]))
            continue;
        facts->covered = grant;
        if (str_eq(path, grants->items[i]) || (naming_length && strlen(grants->items[i]) >= naming_length))
            facts->named = grant;
    }
}

/* Whether `op` on `path` lists a folder of pegg-run's on the way to the data folder, as Bun does for each import. */
static bool lists_way_to_data(const struct config *config, enum file_op op, const char *path)
{
    const char *rest = op == FILE_LIST && config->data_folder ? path_below(config->data_folder, path) : NULL;

    return rest && *rest && path_within(path, config->pegg_home);
}

static enum own_state own_state_of(const struct places *places, enum file_op op, const struct target *target)
{
    const char *path = target->path;

    if (places->config->data_folder && path_within(path, places->config->data_folder) &&
        !strlist_has(&places->secret_state, path))
        return path_within_any(path, &places->readable_state) ||
                       (takes_name_away(op) && path_holds_any(path, &places->readable_state))
                   ? OWN_STATE_READABLE
                   : OWN_STATE_NOT;
    if (lists_way_to_data(places->config, op, path))
        return OWN_STATE_READABLE;
    if (path_within_any(path, &places->secret_state))
        return path_within(path, places->skills) && !strlist_has(&places->secret_state, path) ? OWN_STATE_READABLE
                                                                                              : OWN_STATE_SECRET;
    if (path_within_any(path, &places->readable_state) || distrust_is_spare_store(path))
        return OWN_STATE_READABLE;
    /* Where a folder above is still missing, a link in its place would redirect the state. */
    bool redirects = takes_name_away(op) || (op == FILE_CREATE && !S_ISDIR(target->st.st_mode));
    if (redirects && (path_holds_any(path, &places->secret_state) || path_holds_any(path, &places->readable_state)))
        return OWN_STATE_READABLE;
    return OWN_STATE_NOT;
}

static size_t store_length_of(const struct places *places, const char *path, bool thorough)
{
    const char *workspace = places->config->workspace;
    size_t length = credential_store_length(places->stores, path, thorough);

    /* To start a run inside a store is to name it. */
    return length && workspace && strlen(workspace) >= length && path_within(path, workspace) ? 0 : length;
}

bool places_is_closed_store(const struct places *places, const char *path)
{
    const struct region *region = regions_find(places, path);
    size_t length = store_length_of(places, path, !region || region->kind != REGION_WORKSPACE);
    struct path_facts facts = { 0 };

    if (!length)
        return login_file_holds_login(places->login_files, places_login_file(places, path), path);
    note_grants(&places->config->write_grants, GRANT_WRITE, path, length, &facts);
    return facts.named != GRANT_WRITE;
}

enum login_file places_login_file(const struct places *places, const char *path)
{
    const struct region *region = regions_find(places, path);
    enum region_kind kind = region ? region->kind : REGION_CLOSED;

    if (path[0] != '/' || kind == REGION_SCRATCH || kind == REGION_DEVICE)
        return LOGIN_FILE_NOT;
    bool is_near_repository = kind == REGION_WORKSPACE || path_within_any(path, &places->config->read_grants) ||
                              path_within_any(path, &places->config->write_grants);
    bool is_known = !is_near_repository || login_files_search_above(places->login_files, path);
    enum login_file file = login_file_kind(places->login_files, path);
    return file == LOGIN_FILE_NOT && !is_known ? LOGIN_FILE_UNKNOWN : file;
}

static bool redirects_to(const char *named, const char *path, mode_t type)
{
    const char *rest = named ? path_below(named, path) : NULL;

    return rest && (S_ISLNK(type) || (S_ISDIR(type) && rest[0]));
}

bool places_redirected_by(const struct config *config, const char *path, mode_t type)
{
    const struct strlist *const lists[] = { &config->read_grants, &config->write_grants, &config->socket_grants };

    for (size_t list = 0; list < ARRAY_LEN(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            if (redirects_to(lists[list]->items[i], path, type))
                return true;
    return redirects_to(config->workspace, path, type) || redirects_to(config->history_file, path, type);
}

void places_describe(struct places *places, enum file_op op, const struct target *target, struct path_facts *facts)
{
    const struct config *config = places->config;
    const char *path = target->path;

    if (target->owner == TARGET_FILESYSTEM)
        facts->zone = path[0] == '/' ? zone_in_region(places, op, target) : ZONE_OUTSIDE;
    else
        facts->zone = target->owner == TARGET_RUN ? ZONE_SCRATCH : ZONE_FOREIGN;

    size_t store_length = store_length_of(places, path, facts->zone == ZONE_OUTSIDE);
    facts->credential_store = store_length > 0;

    facts->covered = facts->named = GRANT_NONE;
    if (op == FILE_CONNECT) {
        note_grants(&config->socket_grants, GRANT_WRITE, path, store_length, facts);
    } else {
        note_grants(&config->read_grants, GRANT_READ, path, store_length, facts);
        note_grants(&config->write_grants, GRANT_WRITE, path, store_length, facts);
    }
    if (facts->zone == ZONE_OUTSIDE && op == FILE_LIST && !facts->covered &&
        (leads_down(places, path) || probe_lists_folder(places, path)))
        facts->zone = ZONE_ABOVE;
    if ((op == FILE_LIST && strlist_has(&config->server_mirrors, path)) || lists_way_to_data(config, op, path))
        facts->zone = ZONE_ABOVE;

    if (facts->zone == ZONE_OUTSIDE && file_op_changes(op) && !config->server && !policy_is_read_only(&config->policy))
        facts->tmp_refusal = shared_temp_refusal(places->shared_temp, target);
    facts->own_state = own_state_of(places, op, target);
    facts->redirects = op == FILE_CREATE && S_ISLNK(target->st.st_mode) && places_redirected_by(config, path, S_IFLNK);
    facts->block_device = S_ISBLK(target->st.st_mode);
    facts->routine_probe = probe_is_routine(places, op, path, facts->zone);
}

/* The links in a server's home folder would tell it the names of all the user's files. */
static bool mirror_shows(const struct places *places, const char *path)
{
    char target[PATH_MAX] = "";

    return readlink(path, target, sizeof(target) - 1) < 0 || target[0] != '/' ||
           !str_eq(path_base(target), path_base(path)) || leads_down(places, target);
}

bool places_shows(struct places *places, const char *folder, const char *name)
{
    const struct config *config = places->config;
    AUTO_FREE char *path = path_join(folder, name);

    if (str_eq(name, ".") || str_eq(name, "..") || shared_temp_holds(places->shared_temp, path))
        return true;
    if (strlist_has(&config->server_mirrors, folder))
        return mirror_shows(places, path);
    if (!str_eq(folder, config->home))
        return leads_down(places, path);
    return (config->workspace && path_within(config->workspace, path)) || path_holds_any(path, &config->read_grants) ||
           path_holds_any(path, &config->write_grants);
}

bool places_is_shared_temp(const struct places *places, const char *path)
{
    const struct region *region = regions_find(places, path);

    return region && region->kind == REGION_SHARED_TEMP && !path[region->length];
}

/* The shared temp folder in which `made` would go with the run, or NULL. */
static const char *shared_folder_of(const struct places *places, const struct target *made)
{
    const struct region *region = made ? regions_find(places, made->path) : NULL;

    /* A name that a grant or an approval let through is the user's, and outlives the run. */
    if (!region || region->kind != REGION_SHARED_TEMP || path_within_any(made->path, &places->config->write_grants))
        return NULL;
    return region->path;
}

bool places_session_made(const struct places *places, const char *path)
{
    return shared_temp_was_new(places->shared_temp, path);
}

void places_will_change(struct places *places, enum file_op op, const struct target *target, const struct target *to)
{
    const struct target *made = op == FILE_CREATE ? target : to;
    const char *folder = shared_folder_of(places, made);

    if (folder)
        shared_temp_expect(places->shared_temp, folder, made);
}

void places_did_change(struct places *places, enum file_op op, const struct target *target, const struct target *to)
{
    const struct target *made = op == FILE_CREATE ? target : to;
    const char *folder = shared_folder_of(places, made);

    if (op == FILE_REMOVE || op == FILE_MOVE_AWAY)
        shared_temp_forget(places->shared_temp, target->path);
    if (folder && (op == FILE_CREATE || path_within(target->path, places_temp(places))))
        shared_temp_note_new(places->shared_temp, made->path);
    if (folder)
        shared_temp_record(places->shared_temp, folder, made);
}
