#include "mcp/known_servers.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/notice.h"
#include "common/path.h"
#include "common/text.h"
#include "decide/command.h"
#include "mcp/data_folder.h"

#define DATA_LIMIT ((size_t)1024 * 1024 * 1024)

static const struct known_server {
    const char *package;
    const char *program;
    const char *variable;
    const char *value; /* NULL if the variable names the server's file. */
    /* Where in the package that file is kept otherwise, and its names there, the present one first. */
    const char *folder;
    const char *files[2];
} known_servers[] = {
    /* The server's npx has another cache than the user's, and an update replaces the package with what is in it. */
    { "@modelcontextprotocol/server-memory",
      "mcp-server-memory",
      "MEMORY_FILE_PATH",
      NULL,
      "dist",
      { "memory.jsonl", "memory.json" } },
    /* Chrome's own sandbox needs namespaces, which a run cannot make. */
    { "@playwright/mcp", "playwright-mcp", "PLAYWRIGHT_MCP_SANDBOX", "false", NULL, { NULL } },
};

static bool is_started(const struct known_server *server, const struct config *config)
{
    for (size_t i = 0; i < config->command.count; i++) {
        const char *word = config->command.items[i], *found = strstr(word, server->package);

        if ((found && strchr("@/ ", found[strlen(server->package)])) || str_eq(path_base(word), server->program))
            return true;
    }
    return false;
}

/* The value that the server would get from its entry, or NULL. */
static const char *given_value(const struct config *config, const char *name)
{
    for (size_t i = config->env.count; i--;)
        if (str_starts(config->env.items[i], name) && config->env.items[i][strlen(name)] == '=')
            return config->env.items[i] + strlen(name) + 1;
    return server_is_given(config, name) || strlist_has(&config->entry_variables, name) ? getenv(name) : NULL;
}

void known_servers_set_variables(struct config *config)
{
    for (const struct known_server *server = known_servers; server < known_servers + ARRAY_LEN(known_servers);
         server++) {
        const char *given = given_value(config, server->variable);

        if (!is_started(server, config))
            continue;
        if (server->value && !given)
            strlist_take(&config->env, xformat("%s=%s", server->variable, server->value));
        /* A bare name is taken for one beside the script. */
        if (!server->value && config->data_folder && !(given && strchr(given, '/')))
            strlist_take(&config->env, xformat("%s=%s/%s", server->variable, config->data_folder,
                                               given && given[0] ? given : server->files[0]));
    }
}

struct newest {
    char *path;
    int fd;
    struct timespec changed;
};

static void newest_free(struct newest *newest)
{
    free(newest->path);
    fd_close(&newest->fd);
}

/* A sandbox may have made the path, so a link on the way must not bring the server some other file. */
static void consider(const char *path, struct newest *newest)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    char real[PATH_MAX];
    struct stat st;

    if (fd < 0 || fstat(fd, &st) < 0 || !S_ISREG(st.st_mode) || fd_target(fd, real, sizeof(real)) < 0 ||
        !str_eq(real, path) || (newest->path && st.st_mtim.tv_sec <= newest->changed.tv_sec))
        return;
    newest_free(newest);
    *newest = (struct newest){ xstrdup(path), fd_take(&fd), st.st_mtim };
}

/* `below` is a pattern for the node_modules folders in `root`. */
static void search(const struct known_server *server, const char *root, const char *below, const char *name,
                   struct newest *newest)
{
    AUTO_FREE char *real = root ? realpath(root, NULL) : NULL;

    for (size_t i = 0; real && i < (str_eq(name, server->files[0]) ? ARRAY_LEN(server->files) : 1); i++) {
        AUTO_FREE char *file = xformat("%s/%s/%s", server->package, server->folder, i ? server->files[i] : name);
        AUTO_BUF struct buf pattern = { 0 };
        glob_t found = { 0 };

        text_add_glob_literal(&pattern, real);
        buf_format(&pattern, "/%snode_modules/", below);
        text_add_glob_literal(&pattern, file);
        if (glob(pattern.data, 0, NULL, &found) == 0)
            for (size_t j = 0; j < found.gl_pathc; j++)
                consider(found.gl_pathv[j], newest);
        globfree(&found);
    }
}

/* The folder whose node_modules holds `path`, which may be a link into it. */
static void search_around(const struct known_server *server, const char *path, const char *name, struct newest *newest)
{
    AUTO_FREE char *real = realpath(path, NULL);
    char *modules = real ? strstr(real, "/node_modules/") : NULL;

    if (!modules)
        return;
    *modules = '\0';
    search(server, real, "", name, newest);
}

static void find_earlier(const struct known_server *server, const struct config *config, const char *cache,
                         const char *name, struct newest *newest)
{
    AUTO_FREE char *called = NULL;
    AUTO_RESOLVED struct resolved program;

    resolved_init(&program);
    search(server, config->home, ".npm/_npx/*/", name, newest);
    search(server, getenv("npm_config_cache"), "_npx/*/", name, newest);
    search(server, cache, "npm/_npx/*/", name, newest);
    if (command_find(config->command.items[0], getenv("PATH"), &called, &program) == 0)
        search_around(server, called, name, newest);
    for (size_t i = 1; i < config->command.count; i++)
        if (strchr(config->command.items[i], '/'))
            search_around(server, config->command.items[i], name, newest);
}

static int copy_in(const struct newest *earlier, const char *folder, const char *name)
{
    AUTO_CLOSE int in = fd_reopen(earlier->fd, O_RDONLY);
    AUTO_CLOSE int data = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_BUF struct buf text = { 0 };
    int result = data < 0 ? -errno : in < 0 ? in : fd_read_all(in, DATA_LIMIT, &text);

    return result < 0 ? result : file_replace_at(data, name, 0600, buf_str(&text), text.length, true);
}

int known_servers_bring_data(const struct config *config, const char *cache, struct error *error)
{
    for (const struct known_server *server = known_servers; server < known_servers + ARRAY_LEN(known_servers);
         server++) {
        const char *path = given_value(config, server->variable);
        const char *name = path && config->data_folder ? path_below(path, config->data_folder) : NULL;
        AUTO(newest_free) struct newest earlier = { .fd = -1 };
        struct stat st;

        if (server->value || !name || strchr(name, '/') || !is_started(server, config) || lstat(path, &st) == 0)
            continue;
        find_earlier(server, config, cache, name, &earlier);
        int result = earlier.path ? copy_in(&earlier, config->data_folder, name) : 0;
        if (result < 0)
            return error_set(error, result, "cannot copy the server's data from %s to %s: %s", earlier.path, path,
                             strerror(-result));
        if (earlier.path)
            notice("copied %s to %s, where the server keeps its data from now on", earlier.path, path);
    }
    return 0;
}
