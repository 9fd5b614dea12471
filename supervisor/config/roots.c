#include "config/roots.h"

#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <sys/stat.h>

#include "common/buf.h"
#include "common/path.h"

#define MAX_LINKS 40

/* `*ret_link` gets the first link on the way that lies in `watched`, unless that is NULL. */
static char *resolve(const char *base, const char *path, const char *watched, char **ret_link)
{
    char *done = xstrdup(path[0] == '/' ? "/" : base);
    AUTO_FREE char *todo = xstrdup(path);
    char target[PATH_MAX];
    int links = 0;

    for (char *rest = todo, *name; (name = strsep(&rest, "/"));) {
        char *next = path_clean(done, name);
        ssize_t length = strlen(next) > strlen(done) ? readlink(next, target, sizeof(target) - 1) : -1;

        if (length <= 0 || ++links > MAX_LINKS) {
            free(done);
            done = next;
            continue;
        }
        if (watched && !*ret_link && path_within(next, watched))
            *ret_link = xstrdup(next);
        free(next);
        if (target[0] == '/')
            done[1] = '\0';
        rest = xformat("%.*s/%s", (int)length, target, rest ? rest : "");
        free(todo);
        todo = rest;
    }
    return done;
}

static char *resolve_with_home(const struct config *config, const char *base, const char *path, char **ret_link)
{
    const char *watched = ret_link ? config->workspace : NULL, *in_home = path_below(path, "~");

    if (in_home)
        return resolve(config->home, in_home + strspn(in_home, "/"), watched, ret_link);
    return resolve(base, path, watched, ret_link);
}

char *roots_resolve(const struct config *config, const char *base, const char *path)
{
    return resolve_with_home(config, base, path, NULL);
}

int roots_resolve_grant(const struct config *config, const char *base, const char *path, char **ret,
                        struct error *error)
{
    AUTO_FREE char *link = NULL;

    if (!path[0] || strlen(path) >= PATH_MAX)
        return error_set(error, -EINVAL, "expected a path of 1 to %d bytes", PATH_MAX - 1);
    char *resolved = resolve_with_home(config, base, path, &link);
    if (!link) {
        *ret = resolved;
        return 0;
    }
    error_set(error, -ELOOP,
              "%s is a symbolic link in the workspace, where a sandboxed program can redirect it; "
              "if you mean %s, name that",
              link, resolved);
    free(resolved);
    return -ELOOP;
}

char *roots_shorten(const struct config *config, const char *path)
{
    const char *inside = config->workspace ? path_below(path, config->workspace) : NULL;
    const char *in_home = path_below(path, config->home);

    return inside ? xstrdup(inside) : in_home ? path_join("~", in_home) : xstrdup(path);
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && value[0] ? value : NULL;
}

static void find_homes(struct config *config, const char *cwd)
{
    const char *home = variable("HOME"), *pegg_home = variable("PEGG_HOME");

    if (!home) {
        const struct passwd *user = getpwuid(geteuid());

        home = user && user->pw_dir[0] == '/' ? user->pw_dir : "/nonexistent";
    }
    config->home = resolve(cwd, home, NULL, NULL);
    config->pegg_home = roots_resolve(config, cwd, pegg_home ? pegg_home : "~/.pegg");
}

int roots_find_user(struct config *config, struct error *error)
{
    config->cwd = getcwd(NULL, 0);
    if (!config->cwd)
        return error_set(error, -errno, "cannot find the current folder: %m");
    find_homes(config, config->cwd);
    return 0;
}

char *config_pegg_home(void)
{
    AUTO_FREE char *cwd = getcwd(NULL, 0);
    struct config config = { 0 };

    find_homes(&config, cwd ? cwd : "/");
    free(config.home);
    return config.pegg_home;
}

bool roots_is_shared(const struct config *config, const char *folder)
{
    return str_eq(folder, config->home) || str_eq(folder, "/tmp") || str_eq(folder, "/");
}

static bool has_marker(const struct config *config, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    struct stat st;

    return !str_eq(path, config->pegg_home) && lstat(path, &st) == 0;
}

char *roots_repository_of(const struct config *config, const char *folder)
{
    char *at = xstrdup(folder);

    for (; at[0]; *strrchr(at, '/') = '\0')
        if (!roots_is_shared(config, at) && (has_marker(config, at, ".git") || has_marker(config, at, ".pegg")))
            return at;
    free(at);
    return NULL;
}

static int use_workspace(struct config *config, const char *source, const char *path, struct error *error)
{
    struct stat st;

    config->workspace = roots_resolve(config, config->cwd, path);
    if (stat(config->workspace, &st) < 0)
        return error_set(error, -errno, "%s %s: cannot use it as the workspace: %m", source, path);
    if (!S_ISDIR(st.st_mode))
        return error_set(error, -ENOTDIR, "%s %s: the workspace must be a folder", source, path);
    return 0;
}

int roots_find_workspace(struct config *config, const char *option, struct error *error)
{
    const char *inherited = variable("PEGG_WORKSPACE");

    if (option || inherited)
        return use_workspace(config, option ? "--workspace" : "PEGG_WORKSPACE", option ? option : inherited, error);
    if (!roots_is_shared(config, config->cwd)) {
        char *repository = roots_repository_of(config, config->cwd);

        config->workspace = repository ? repository : xstrdup(config->cwd);
        return 0;
    }
    if (config->server && (str_eq(config->cwd, config->home) || str_eq(config->cwd, "/")))
        return 0;
    return error_set(error, -EINVAL,
                     "%s%s is too wide to be the workspace: start in a project's folder, or name one with "
                     "--workspace DIR",
                     str_eq(config->cwd, config->home) ? "the home folder " : "", config->cwd);
}
