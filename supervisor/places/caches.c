/* A cache for each workspace or MCP server, and the variables that send package managers there. */
#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <time.h>

#include "common/file.h"
#include "common/folder.h"
#include "common/hash.h"
#include "common/path.h"
#include "places/places_map.h"
#include "places/temp.h"
#include "secrets/credentials.h"

#define OWNER_SUFFIX ".owner"

enum {
    LABEL_LENGTH = 24,
    HASH_DIGITS = 16,
    /* More go than come, and no run pays for many. */
    PRUNED_AT_ONCE = 2,
    /* A run may outlast its workspace's name. */
    PRUNED_AFTER_SECONDS = 24 * 60 * 60,
};

/* Most programs follow XDG_CACHE_HOME. These are the ones that do not, or that a user's setting could send elsewhere.
 */
static const struct {
    const char *variable;
    const char *folder;
} redirects[] = {
    { "XDG_CACHE_HOME", "xdg" },
    { "XDG_STATE_HOME", "state" },
    { "npm_config_cache", "npm" },
    { "PNPM_HOME", "pnpm" },
    { "YARN_GLOBAL_FOLDER", "yarn" },
    { "COREPACK_HOME", "corepack" },
    { "BUN_INSTALL_CACHE_DIR", "bun" },
    { "DENO_DIR", "deno" },
    { "PIP_CACHE_DIR", "pip" },
    { "UV_CACHE_DIR", "uv" },
    { "UV_TOOL_DIR", "uv-tools" },
    { "UV_TOOL_BIN_DIR", "uv-bin" },
    { "CARGO_HOME", "cargo" },
    { "GOCACHE", "go-build" },
    { "GOMODCACHE", "go/pkg/mod" },
    { "MAVEN_USER_HOME", "maven/.m2" },
    { "GRADLE_USER_HOME", "gradle" },
    { "DOTNET_CLI_HOME", "dotnet" },
    { "NUGET_PACKAGES", "dotnet/.nuget/packages" },
    { "NUGET_HTTP_CACHE_PATH", "dotnet/http-cache" },
    { "NUGET_PLUGINS_CACHE_PATH", "dotnet/plugins-cache" },
    { "BUNDLE_USER_HOME", "bundler" },
    { "GEM_SPEC_CACHE", "gem-specs" },
    { "CCACHE_DIR", "ccache" },
    { "SCCACHE_DIR", "sccache" },
    { "BABEL_CACHE_PATH", "babel.json" },
    { "SPAWN_WRAP_SHIM_ROOT", "spawn-wrap" },
    { "MPLCONFIGDIR", "matplotlib" },
    { "CHROME_CONFIG_HOME", "chromium" },
};

static const char *const fixed_variables[] = {
    /* Each new cache would set off these checks, whose advice cannot be followed here, and a denial with no network. */
    "npm_config_update_notifier=false",
    "PIP_DISABLE_PIP_VERSION_CHECK=1",
    "CHECKPOINT_DISABLE=1",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=true",
    /* It would also pass for a new machine, to be greeted and set up. */
    "DOTNET_NOLOGO=true",
    "DOTNET_GENERATE_ASPNET_CERTIFICATE=false",
    "DOTNET_ADD_GLOBAL_TOOLS_TO_PATH=false",
    "DOTNET_SKIP_WORKLOAD_INTEGRITY_CHECK=true",
    /* A build would look for the user's own build servers, and leave others that end with the run anyway. */
    "MSBUILDDISABLENODEREUSE=1",
    "UseSharedCompilation=false",
    /* With no cache, providers go to the project. */
    "TF_PLUGIN_CACHE_DIR=",
};

/* A name that a person can recognise, and that no tool has to quote. */
static char *folder_name(const char *label, const char *owner)
{
    AUTO_FREE char *plain = xstrndup(label, LABEL_LENGTH);

    for (char *at = plain; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '_';
    return xformat("%s-%0*" PRIx64, plain, HASH_DIGITS, hash_bytes(owner, strlen(owner)));
}

/* A hash can be made to collide, so a link beside the cache, out of the sandbox's reach, says whose it is. */
static bool claim(const char *cache, const char *owner)
{
    AUTO_FREE char *link = xformat("%s" OWNER_SUFFIX, cache);
    char found[2 * PATH_MAX];
    ssize_t length = readlink(link, found, sizeof(found));

    if (length < 0) {
        if (symlink(owner, link) == 0)
            return true;
        length = readlink(link, found, sizeof(found));
    }
    return length == (ssize_t)strlen(owner) && memcmp(found, owner, (size_t)length) == 0;
}

/* The folder that holds all the caches, made if this is a run; NULL if it cannot be had. */
static char *caches_folder(const struct places *places)
{
    const struct config *config = places->config;
    const char *chosen = variable_path("XDG_CACHE_HOME");
    AUTO_FREE char *spelled = chosen ? path_join(chosen, "pegg-run") : path_join(config->home, ".cache/pegg-run");
    char *folder = regions_resolve(places, spelled);
    bool may_make = places->is_for_run && config->policy.agent == AGENT_NONE;

    if (!folder && may_make && !regions_writable(places, spelled) && access(config->home, W_OK) == 0 &&
        folder_make_all(spelled, 0700) == 0) {
        link_memo_free(places->links);
        folder = regions_resolve(places, spelled);
    }
    if (folder &&
        ((config->workspace && path_within(folder, config->workspace)) || path_within(folder, config->pegg_home))) {
        free(folder);
        return NULL;
    }
    return folder;
}

/* The layout's version comes first. */
static char *owner_of(const char *workspace, const char *server)
{
    return xformat("1:%zu:%s:%s", strlen(workspace), workspace, server);
}

static bool has_lost_workspace(const char *owner)
{
    char *rest = NULL;
    size_t length = str_starts(owner, "1:") ? strtoul(owner + strlen("1:"), &rest, 10) : 0;

    if (!length || !str_starts(rest, ":/") || length >= strlen(rest))
        return false;
    AUTO_FREE char *workspace = xstrndup(rest + 1, length);
    return access(workspace, F_OK) < 0 && errno == ENOENT;
}

struct pruning {
    const char *caches;
    unsigned count;
};

static int prune(void *context, int folder, const struct dirent *entry)
{
    struct pruning *pruning = context;
    char owner[2 * PATH_MAX] = "";
    struct stat st;

    if (!str_ends(entry->d_name, OWNER_SUFFIX) || readlinkat(folder, entry->d_name, owner, sizeof(owner) - 1) < 0 ||
        !has_lost_workspace(owner) || fstatat(folder, entry->d_name, &st, AT_SYMLINK_NOFOLLOW) < 0 ||
        time(NULL) - st.st_mtime < PRUNED_AFTER_SECONDS)
        return 0;
    AUTO_FREE char *name = xstrndup(entry->d_name, strlen(entry->d_name) - strlen(OWNER_SUFFIX));
    AUTO_FREE char *cache = path_join(pruning->caches, name);

    /* With a write grant here a run could leave a "...owner". */
    if (name[strspn(name, ".")])
        temp_remove(cache);
    /* What is left must keep its owner, or a workspace with the same hash could claim it. */
    if (name[strspn(name, ".")] && lstat(cache, &st) == 0)
        return 0;
    unlinkat(folder, entry->d_name, 0);
    return ++pruning->count == PRUNED_AT_ONCE;
}

/* Each new cache takes the place of some whose workspaces are gone. */
static int make_cache(const struct places *places, const char *cache)
{
    folder_visit(AT_FDCWD, places->caches, prune, &(struct pruning){ .caches = places->caches });
    return folder_make_all(cache, 0700);
}

static char *lasting_cache(const struct places *places)
{
    const char *server = places->config->policy.mcp_server, *workspace = places->config->workspace ?: "";
    struct stat st;

    AUTO_FREE char *owner = owner_of(workspace, server ?: "");
    AUTO_FREE char *name = folder_name(server ?: path_base(workspace), owner);
    AUTO_FREE char *cache = path_join(places->caches, name);
    if (!places->is_for_run)
        return xstrdup(cache);
    if (!claim(cache, owner))
        return NULL;
    if (lstat(cache, &st) < 0 && (make_cache(places, cache) < 0 || lstat(cache, &st) < 0))
        return NULL;
    return S_ISDIR(st.st_mode) && st.st_uid == geteuid() && access(cache, R_OK | W_OK | X_OK) == 0 ? xstrdup(cache)
                                                                                                   : NULL;
}

static void add_variables(struct places *places, const char *cache)
{
    const char *go_path = getenv("GOPATH"), *given = getenv("MAVEN_OPTS");
    AUTO_BUF struct buf maven_options = { 0 };

    if (given && !credential_value(given))
        credential_strip_logins(given, &maven_options);
    for (size_t i = 0; i < ARRAY_LEN(redirects); i++)
        strlist_take(&places->variables, xformat("%s=%s/%s", redirects[i].variable, cache, redirects[i].folder));
    for (size_t i = 0; i < ARRAY_LEN(fixed_variables); i++)
        strlist_add(&places->variables, fixed_variables[i]);
    /* mise's record of what the user trusts is in the state folder that has just moved. This one ends with the run. */
    if (places->config->workspace && !strchr(places->config->workspace, ':'))
        strlist_take(&places->variables, xformat("MISE_TRUSTED_CONFIG_PATHS=%s", places->config->workspace));
    /* Go writes to the first entry only, and still finds sources in the rest. */
    strlist_take(&places->variables, xformat("GOPATH=%s/go%s%s", cache, go_path && *go_path ? ":" : "", go_path ?: ""));
    /* Maven has no variable for its settings or its repository, and its script splits this one at blanks. */
    if (!strpbrk(cache, " \t\n"))
        strlist_take(&places->variables, xformat("MAVEN_OPTS=%s%s-Duser.home=%s/maven", buf_str(&maven_options),
                                                 maven_options.length ? " " : "", cache));
}

int caches_add(struct places *places, struct error *error)
{
    places->caches = caches_folder(places);
    if (places->caches && places->config->policy.agent == AGENT_NONE)
        places->cache = lasting_cache(places);
    if (places->cache)
        regions_open(places, places->cache, REGION_SCRATCH, PLACE_WRITE);
    int result = places->cache ? 0 : own_temp_add(places, error);
    if (result < 0)
        return result;

    const char *cache = places->cache ?: places->temp;
    if (cache)
        add_variables(places, cache);
    return registries_add(places, places->is_for_run ? cache : NULL, error);
}
