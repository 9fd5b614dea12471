/* A cache for each workspace or MCP server, and the variables that send package managers there. */
#include <ctype.h>
#include <inttypes.h>

#include "common/file.h"
#include "common/map.h"
#include "common/path.h"
#include "workspace/places_map.h"

enum {
    LABEL_LENGTH = 24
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
    { "CARGO_HOME", "cargo" },
    { "GOCACHE", "go-build" },
    { "GOMODCACHE", "go/pkg/mod" },
    { "MAVEN_USER_HOME", "maven/.m2" },
    { "GRADLE_USER_HOME", "gradle" },
    { "CCACHE_DIR", "ccache" },
    { "SCCACHE_DIR", "sccache" },
    { "BABEL_CACHE_PATH", "babel.json" },
    { "SPAWN_WRAP_SHIM_ROOT", "spawn-wrap" },
    { "MPLCONFIGDIR", "matplotlib" },
};

/* A name that a person can recognise, and that no tool has to quote. */
static char *folder_name(const char *label, const char *owner)
{
    AUTO_FREE char *plain = xstrndup(label, LABEL_LENGTH);

    for (char *at = plain; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '_';
    return xformat("%s-%016" PRIx64, plain, hash_bytes(owner, strlen(owner)));
}

/* A hash can be made to collide, so a link beside the cache, out of the sandbox's reach, says whose it is. */
static bool claim(const char *cache, const char *owner)
{
    AUTO_FREE char *link = xformat("%s.owner", cache);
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
    bool may_make = places->temp && config->policy.agent == AGENT_NONE;

    if (!folder && may_make && !regions_writable(places, spelled) && access(config->home, W_OK) == 0 &&
        folder_make_all(spelled, 0700) == 0)
        folder = regions_resolve(places, spelled);
    if (folder &&
        ((config->workspace && path_within(folder, config->workspace)) || path_within(folder, config->pegg_home))) {
        free(folder);
        return NULL;
    }
    return folder;
}

static char *lasting_cache(const struct places *places)
{
    const char *server = places->config->policy.mcp_server, *workspace = places->config->workspace ?: "";
    struct stat st;

    /* The layout's version comes first. */
    AUTO_FREE char *owner = xformat("1:%zu:%s:%s", strlen(workspace), workspace, server ?: "");
    AUTO_FREE char *name = folder_name(server ?: path_base(workspace), owner);
    AUTO_FREE char *cache = path_join(places->caches, name);
    if (!places->temp)
        return xstrdup(cache);
    if (!claim(cache, owner))
        return NULL;
    if (lstat(cache, &st) < 0 && (folder_make_all(cache, 0700) < 0 || lstat(cache, &st) < 0))
        return NULL;
    return S_ISDIR(st.st_mode) && st.st_uid == geteuid() && access(cache, R_OK | W_OK | X_OK) == 0 ? xstrdup(cache)
                                                                                                   : NULL;
}

static void add_variables(struct places *places, const char *cache)
{
    const char *go_path = getenv("GOPATH"), *maven_options = getenv("MAVEN_OPTS");

    for (size_t i = 0; i < ARRAY_LEN(redirects); i++)
        strlist_take(&places->variables, xformat("%s=%s/%s", redirects[i].variable, cache, redirects[i].folder));
    /* Go writes to the first entry only, and still finds sources in the rest. */
    strlist_take(&places->variables, xformat("GOPATH=%s/go%s%s", cache, go_path && *go_path ? ":" : "", go_path ?: ""));
    /* Maven has no variable for its settings or its repository, and its script splits this one at blanks. */
    if (!strpbrk(cache, " \t\n"))
        strlist_take(&places->variables, xformat("MAVEN_OPTS=%s%s-Duser.home=%s/maven", maven_options ?: "",
                                                 maven_options ? " " : "", cache));
}

void caches_add(struct places *places)
{
    places->caches = caches_folder(places);
    if (places->caches && places->config->policy.agent == AGENT_NONE)
        places->cache = lasting_cache(places);
    if (places->cache)
        regions_open(places, places->cache, REGION_SCRATCH, PLACE_WRITE);

    const char *cache = places->cache ?: places->temp;
    if (cache)
        add_variables(places, cache);
    registries_add(places, places->temp ? cache : NULL);
}
