#include "gate/tainted.h"

#include "common/buf.h"
#include "common/path.h"

static bool in_writable_place(const struct config *config, const char *resolved)
{
    for (size_t i = 0; i < config->write_grants.count; i++)
        if (path_within(resolved, config->write_grants.items[i]))
            return true;
    return config->workspace && path_within(resolved, config->workspace);
}

/* A link in the workspace can be pointed elsewhere at any time, so where the whole path leads now is not enough. */
bool tainted_path(const struct config *config, const char *path)
{
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        AUTO_FREE char *prefix = xstrndup(path, (size_t)(end - path));
        AUTO_FREE char *resolved = realpath(prefix, NULL);

        if (in_writable_place(config, resolved ? resolved : prefix))
            return true;
    }
    return false;
}

static void clean_search_path(const struct config *config, struct strlist *ret)
{
    const char *path = getenv("PATH");
    AUTO_FREE char *entries = xstrdup(path ? path : "");
    char *rest = entries;

    for (const char *entry; (entry = strsep(&rest, ":"));)
        if (entry[0] == '/' && !tainted_path(config, entry))
            strlist_add(ret, entry);

    /* To a shell, an empty PATH means the working folder. */
    if (ret->count == 0) {
        strlist_add(ret, "/usr/bin");
        strlist_add(ret, "/bin");
    }
}

char *tainted_find_program(const struct config *config, const char *name)
{
    AUTO_STRLIST struct strlist folders = { 0 };

    clean_search_path(config, &folders);
    for (size_t i = 0; i < folders.count; i++) {
        char *program = path_join(folders.items[i], name);

        if (access(program, X_OK) == 0)
            return program;
        free(program);
    }
    return NULL;
}

void tainted_clean_environment(const struct config *config, struct strlist *ret)
{
    AUTO_STRLIST struct strlist folders = { 0 };
    struct buf path = { 0 };

    for (char **variable = environ; *variable; variable++)
        if (!str_starts(*variable, "PATH="))
            strlist_add(ret, *variable);
    clean_search_path(config, &folders);
    for (size_t i = 0; i < folders.count; i++)
        buf_format(&path, "%s%s", i ? ":" : "PATH=", folders.items[i]);
    strlist_take(ret, buf_take(&path));
}
