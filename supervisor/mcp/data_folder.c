#include "mcp/data_folder.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/folder.h"
#include "common/notice.h"
#include "common/path.h"
#include "state/store.h"

#define SERVERS_FOLDER "servers/v1"

/* The folders that hold the files of many programs, each after the one that it is in. The server has its own. */
static const struct shared_folder {
    const char *path;
    const char *variable; /* It may say where the user's is. */
} shared_folders[] = {
    { "", NULL },
    { ".cache", NULL },
    { ".config", "XDG_CONFIG_HOME" },
    { ".local", NULL },
    { ".local/share", "XDG_DATA_HOME" },
    { ".local/state", NULL },
};

bool server_is_given(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->env.count; i++) {
        const char *given = config->env.items[i];

        if (str_starts(given, name) && (given[strlen(name)] == '=' || (!given[strlen(name)] && getenv(name))))
            return true;
    }
    return false;
}

/* One name for each server, and none that leads elsewhere. */
static char *folder_of(const struct config *config)
{
    struct buf path = { 0 };

    buf_format(&path, "%s/" SERVERS_FOLDER "/", config->pegg_home);
    for (const unsigned char *at = (const unsigned char *)config->server; *at; at++)
        buf_format(&path, isalnum(*at) || *at == '-' || *at == '_' ? "%c" : "+%02x", *at);
    return buf_take(&path);
}

/* The server can put links in its folder, so none is followed. */
static int open_inside(int folder, const char *path)
{
    AUTO_FREE char *names = xstrdup(path);
    AUTO_CLOSE int at = fcntl(folder, F_DUPFD_CLOEXEC, 0);
    char *rest = NULL;

    for (const char *name = strtok_r(names, "/", &rest); name && at >= 0; name = strtok_r(NULL, "/", &rest)) {
        AUTO_CLOSE int above = fd_take(&at);
        struct stat st;

        /* As folder_make_all() does, root leaves nothing in a user's home that the user cannot open. */
        if (mkdirat(above, name, 0700) == 0 && geteuid() == 0 && fstat(above, &st) == 0)
            (void)!fchownat(above, name, st.st_uid, st.st_gid, AT_SYMLINK_NOFOLLOW);
        at = openat(above, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    }
    return fd_take(&at);
}

struct mirror {
    const struct config *config;
    const char *users; /* The user's folder. */
    const char *path;  /* The server's, in its data folder. */
    int own;
};

static bool links_to(int folder, const char *name, const char *target)
{
    char found[PATH_MAX] = "";

    return readlinkat(folder, name, found, sizeof(found) - 1) > 0 && str_eq(found, target);
}

/* The server could not make a folder in the place of a link that leads nowhere. */
static int drop_dead_link(void *context, int folder, const struct dirent *file)
{
    const struct mirror *mirror = context;
    AUTO_FREE char *users = path_join(mirror->users, file->d_name);
    struct stat st;

    if (file->d_type == DT_LNK && links_to(folder, file->d_name, users) && lstat(users, &st) < 0 && errno == ENOENT)
        unlinkat(folder, file->d_name, 0);
    return 0;
}

static bool is_granted(const struct config *config, const char *path)
{
    return path_holds_any(path, &config->read_grants) || path_holds_any(path, &config->write_grants);
}

static int add_link(void *context, int folder, const struct dirent *file)
{
    const struct mirror *mirror = context;
    AUTO_FREE char *users = path_join(mirror->users, file->d_name);
    AUTO_FREE char *path = xformat("%s%s%s", mirror->path, mirror->path[0] ? "/" : "", file->d_name);

    (void)folder;
    for (size_t i = 0; i < ARRAY_LEN(shared_folders); i++)
        if (str_eq(path, shared_folders[i].path))
            return 0;
    if (symlinkat(users, mirror->own, file->d_name) < 0 && is_granted(mirror->config, users) &&
        !links_to(mirror->own, file->d_name, users))
        notice("the server will find its own %s/%s in place of %s (remove it, or pass --env HOME)",
               mirror->config->data_folder, path, users);
    return 0;
}

static void mirror_folder(struct config *config, int data, const struct shared_folder *shared)
{
    const char *chosen = shared->variable ? getenv(shared->variable) : NULL;
    AUTO_FREE char *users =
        chosen && chosen[0] == '/' ? path_clean("/", chosen) : path_clean(config->home, shared->path);
    AUTO_FREE char *inside = path_join(users, ".");
    AUTO_CLOSE int own = open_inside(data, shared->path);
    struct mirror mirror = { config, users, shared->path, own };

    if (own >= 0) {
        strlist_take(&config->server_mirrors, path_clean(config->data_folder, shared->path));
        folder_visit(own, ".", drop_dead_link, &mirror);
        folder_visit(AT_FDCWD, inside, add_link, &mirror);
    }
    if (shared->variable && !server_is_given(config, shared->variable) &&
        !strlist_has(&config->entry_variables, shared->variable))
        strlist_take(&config->env, xformat("%s=%s/%s", shared->variable, config->data_folder, shared->path));
}

static int open_own(const char *path)
{
    int result = folder_make_all(path, 0700);
    AUTO_CLOSE int data = result < 0 ? -1 : open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    if (result < 0)
        return result;
    return data < 0 || access(path, R_OK | W_OK | X_OK) < 0 ? -errno : fd_take(&data);
}

void data_folder_open(struct config *config)
{
    AUTO_FREE char *path = folder_of(config);
    AUTO_CLOSE int data = config->policy.agent == AGENT_NONE ? open_own(path) : -EROFS;

    if (data < 0 && !store_lacks_home(data))
        notice("the server has no data folder: %s: %s", path, strerror(-data));
    if (data < 0 || !(config->data_folder = realpath(path, NULL)) || server_is_given(config, "HOME"))
        return;
    for (size_t i = 0; i < ARRAY_LEN(shared_folders); i++)
        mirror_folder(config, data, &shared_folders[i]);
    strlist_take(&config->env, xformat("HOME=%s", config->data_folder));
}
