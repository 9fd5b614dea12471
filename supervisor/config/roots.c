#include "config/roots.h"

#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <sys/stat.h>

#include "common/buf.h"
#include "common/path.h"

#define MAX_LINKS 40

char *roots_follow(struct link_memo *memo, const char *base, const char *path, struct strlist *links)
{
    char *done = xstrdup(path[0] == '/' ? "/" : base);
    AUTO_FREE char *todo = xstrdup(path);
    char target[PATH_MAX];
    int count = 0;

    for (char *rest = todo, *name; (name = strsep(&rest, "/"));) {
        char *next = path_clean(done, name);
        int length = strlen(next) > strlen(done) ? link_memo_read(memo, next, target) : -1;

        if (length <= 0 || ++count > MAX_LINKS) {
            free(done);
            done = next;
            continue;
        }
        strlist_take(links, next);
        if (target[0] == '/')
            done[1] = '\0';
        rest = xformat("%s/%s", target, rest ? rest : "");
        free(todo);
        todo = rest;
    }
    return done;
}

char *roots_trace(const struct config *config, const char *base, const char *path, struct strlist *links)
{
    const char *in_home = path_below(path, "~");

    return roots_follow(NULL, in_home ? config->home : base, in_home ? in_home + strspn(in_home, "/") : path, links);
}

char *roots_resolve(const struct config *config, const char *base, const char *path)
{
    AUTO_STRLIST struct strlist links = { 0 };

    return roots_trace(config, base, path, &links);
}

char *roots_shorten(const struct config *config, const char *path)
{
    const char *inside = config->workspace ? path_below(path, config->workspace) : NULL;
    const char *in_home = path_below(path, config->home);

    return inside ? xstrdup(inside) : in_home ? path_join("~", in_home) : xstrdup(path);
}

const char *roots_variable(const char *name)
{
    const char *value = getenv(name);

    return value && value[0] ? value : NULL;
}

static void find_homes(struct config *config, const char *cwd)
{
    const char *home = roots_variable("HOME"), *pegg_home = roots_variable("PEGG_HOME");

    if (!home) {
        const struct passwd *user = getpwuid(geteuid());

        home = user && user->pw_dir[0] == '/' ? user->pw_dir : "/nonexistent";
    }
    config->home = roots_follow(NULL, cwd, home, &config->files);
    config->pegg_home = roots_trace(config, cwd, pegg_home ? pegg_home : "~/.pegg", &config->files);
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
    strlist_free(&config.files);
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

    config->workspace = roots_trace(config, config->cwd, path, &config->files);
    if (stat(config->workspace, &st) < 0)
        return error_set(error, -errno, "%s %s: cannot use it as the workspace: %m", source, path);
    if (!S_ISDIR(st.st_mode))
        return error_set(error, -ENOTDIR, "%s %s: the workspace must be a folder", source, path);
    return 0;
}

int roots_find_workspace(struct config *config, const char *option, bool may_lack, struct error *error)
{
    const char *inherited = roots_variable("PEGG_WORKSPACE");

    if (option || inherited)
        return use_workspace(config, option ? "--workspace" : "PEGG_WORKSPACE", option ? option : inherited, error);
    if (!roots_is_shared(config, config->cwd)) {
        char *repository = roots_repository_of(config, config->cwd);

        config->workspace = repository ? repository : xstrdup(config->cwd);
        return 0;
    }
    if (may_lack && (str_eq(config->cwd, config->home) || str_eq(config->cwd, "/")))
        return 0;
    return error_set(error, -EINVAL,
                     "%s%s is too wide to be the workspace: start in a project's folder, or name one with "
                     "--workspace DIR",
                     str_eq(config->cwd, config->home) ? "the home folder " : "", config->cwd);
}
