#include "config/files.h"

#include "common/path.h"
#include "config/expand.h"
#include "config/providers.h"
#include "config/roots.h"
#include "config/servers.h"
#include "config/settings.h"
#include "config/shape.h"
#include "config/trust.h"
#include <sys/stat.h>

/*
 * The sandbox may change neither the file nor a link on the way to it. A name with nothing under it is not guarded: in
 * the workspace it is a protected path, and what comes to be there is not trusted.
 */
static void guard_file(struct config *config, const char *folder, const char *name)
{
    size_t before = config->files.count;
    AUTO_FREE char *resolved = roots_trace(config, folder, name, &config->files);

    if (config->files.count > before || access(resolved, F_OK) == 0)
        strlist_add(&config->files, resolved);
}

static int load_file(struct loader *loader, const char *folder, const char *name, const struct shape *shape,
                     struct document *ret)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_FREE char *shown = roots_shorten(loader->config, path);
    int result = document_load(path, shown, ret, loader->error);

    guard_file(loader->config, folder, name);
    return result < 0 ? result : shape_check(ret, ret->root, shape, loader->error);
}

/* A HOME that cannot even be entered is someone else's, as after `su` or in a container with its own user. */
static bool is_closed_by_another(const char *folder)
{
    AUTO_FREE char *path = xstrdup(folder);
    struct stat st;

    if (stat(path, &st) == 0)
        return false;
    for (char *cut; (cut = strrchr(path, '/'));) {
        *cut = '\0';
        if (stat(path, &st) == 0)
            return st.st_uid != geteuid();
    }
    return false;
}

int files_load_user(struct loader *loader, struct user_files *ret)
{
    const char *folder = loader->config->pegg_home;
    int result = load_file(loader, folder, "pegg.json", &shape_settings, &ret->shared);

    if (result == 0)
        result = load_file(loader, folder, "pegg-run.json", &shape_settings, &ret->own);
    if (result != -EACCES)
        return result;
    if (is_closed_by_another(folder))
        return 0;

    struct stat st;
    if (stat(folder, &st) == 0 && st.st_uid != geteuid() && access(folder, X_OK) < 0)
        error_set(loader->error, result, "%s belongs to user %u, as after a run with sudo: take it back with chown -R",
                  folder, st.st_uid);
    return result;
}

static int load_project(struct loader *loader, const char *name, struct document *ret)
{
    const struct shape *shape = str_eq(name, PROJECT_SERVERS) ? &shape_server_file : &shape_settings;

    return load_file(loader, loader->config->workspace, name, shape, ret);
}

int files_review(struct config *config, const char *name, struct document *ret, struct strlist *loosening,
                 struct error *error)
{
    AUTO(loader_free) struct loader loader = { .use = CONFIG_FOR_TRUST, .config = config, .error = error };

    if (load_project(&loader, name, ret) < 0 ||
        (str_eq(name, PROJECT_CONFIG) && settings_tighten(&loader, ret, loosening) < 0))
        return -EINVAL;
    if (servers_any(ret))
        strlist_add(loosening, "mcpServers");
    return 0;
}

static void note_outer_hosts(struct loader *loader, const struct document *document)
{
    const cJSON *hosts = node_get(node_get(document->root, "sandbox"), "hosts");

    if (!hosts || loader->has_outer_hosts || trust_check(loader->config, document) != TRUST_ACCEPTED)
        return;
    loader->has_outer_hosts = true;
    NODE_FOR_EACH(item, hosts) {
        char *host = NULL;

        /* The list is only a limit here, so an entry that cannot be used is left out. */
        if (item->valuestring && expand_path_variables(item->valuestring, &host, &(struct error){ 0 }) == 0)
            strlist_take(&loader->outer_hosts, host);
    }
}

static int apply_enclosing(struct loader *loader)
{
    struct config *config = loader->config;
    AUTO_FREE char *folder = path_parent(config->workspace);

    for (; folder[0]; *strrchr(folder, '/') = '\0') {
        AUTO_FREE char *path = path_join(folder, PROJECT_CONFIG);
        if (roots_is_shared(config, folder) || access(path, F_OK) < 0)
            continue;
        AUTO_FREE char *repository = roots_repository_of(config, folder);
        if (!repository)
            break;

        AUTO_DOCUMENT struct document document = { 0 };
        if (load_file(loader, folder, PROJECT_CONFIG, &shape_enclosing, &document) < 0 ||
            settings_apply_enclosing(loader, &document, folder) < 0)
            return -EINVAL;
        note_outer_hosts(loader, &document);
    }
    return 0;
}

/* Whether the list of servers can bear on what is being asked. */
static bool needs_servers(const struct loader *loader)
{
    const struct config *config = loader->config;

    if (config->server || str_starts(config->tool, "mcp__"))
        return true;
    for (size_t i = 0; loader->use == CONFIG_FOR_CHECK && i < config->command.count; i++)
        if (str_starts(config->command.items[i], "mcp"))
            return true;
    return false;
}

static bool misses_servers(const struct loader *loader, const struct document *document)
{
    const struct config *config = loader->config;

    if (!config->server)
        return needs_servers(loader) && servers_any(document);
    const cJSON *entry = servers_find(document, config->server);
    return entry && (!config->command.count || node_first(node_get(entry, "env")) || node_get(entry, "sandbox"));
}

static int apply_untrusted(struct loader *loader, const struct document *document, bool has_settings, enum trust trust)
{
    AUTO_STRLIST struct strlist skipped = { 0 };

    if (has_settings && settings_tighten(loader, document, &skipped) < 0)
        return -EINVAL;
    if (has_settings && providers_present(document))
        strlist_add(&skipped, "providers and judge_*");
    if (misses_servers(loader, document))
        strlist_add(&skipped, "mcpServers");

    AUTO_FREE char *keys = strlist_join(&skipped, ", ");
    if (skipped.count)
        strlist_take(&loader->warnings,
                     xformat("%s %s, so it can only tighten: skipped %s (review it with `pegg-run trust`)",
                             document->name, trust == TRUST_CHANGED ? "changed and is not trusted" : "is not trusted",
                             keys));
    return 0;
}

static int apply_trusted(struct loader *loader, const struct document *document, bool in_workspace)
{
    if (!in_workspace && providers_apply(loader, document, document->root) < 0)
        return -EINVAL;
    if (in_workspace && providers_present(document))
        strlist_take(&loader->warnings, xformat("%s: skipped providers and judge_*, which are never read from the "
                                                "workspace; they belong in the user's pegg-run.json",
                                                document->name));
    return settings_apply(loader, document, document->root);
}

/* Leaves `ret` empty unless the file is trusted. */
static int apply_project(struct loader *loader, const char *name, struct document *ret)
{
    bool has_settings = str_eq(name, PROJECT_CONFIG);
    int result = load_project(loader, name, ret);

    if (result < 0 || !ret->root)
        return result;
    if (has_settings)
        settings_warn_of_typos(loader, ret);

    enum trust trust = trust_check(loader->config, ret);
    if (trust == TRUST_ACCEPTED)
        return has_settings ? apply_trusted(loader, ret, true) : 0;
    result = apply_untrusted(loader, ret, has_settings, trust);
    document_free(ret);
    return result;
}

static int apply_named(struct loader *loader, const char *named, struct document *ret)
{
    struct config *config = loader->config;
    bool is_descriptor = str_starts(named, "/dev/fd/") || str_eq(named, "/dev/stdin");
    AUTO_STRLIST struct strlist way = { 0 };
    AUTO_FREE char *path = is_descriptor ? xstrdup(named) : roots_trace(config, config->cwd, named, &way);

    if (document_load_named(path, named, ret, loader->error) < 0 ||
        shape_check(ret, ret->root, &shape_settings, loader->error) < 0)
        return -EINVAL;
    if (!is_descriptor)
        guard_file(config, config->cwd, named);
    strlist_add(&way, path);
    settings_warn_of_typos(loader, ret);
    return apply_trusted(loader, ret, config->workspace && path_holds_any(config->workspace, &way));
}

int files_apply(struct loader *loader, const struct user_files *user, const char *named,
                struct strlist *wrapper_options)
{
    const struct config *config = loader->config;
    bool has_project = config->workspace && !named;
    AUTO_DOCUMENT struct document project = { 0 };
    AUTO_DOCUMENT struct document servers = { 0 };
    const struct document *const trusted[] = { &project, &servers, &user->own, &user->shared };

    settings_warn_of_typos(loader, &user->shared);
    settings_warn_of_typos(loader, &user->own);
    if (apply_trusted(loader, &user->shared, false) < 0 || apply_trusted(loader, &user->own, false) < 0 ||
        (named && apply_named(loader, named, &project) < 0) ||
        (has_project && apply_project(loader, PROJECT_CONFIG, &project) < 0) ||
        (has_project && needs_servers(loader) && apply_project(loader, PROJECT_SERVERS, &servers) < 0) ||
        (config->workspace && apply_enclosing(loader) < 0))
        return -EINVAL;
    for (size_t i = 0; i < ARRAY_LEN(trusted); i++)
        servers_register(loader, trusted[i]);
    return config->server ? servers_apply(loader, trusted, ARRAY_LEN(trusted), wrapper_options) : 0;
}
