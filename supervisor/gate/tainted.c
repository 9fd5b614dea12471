#include "gate/tainted.h"

#include "common/path.h"
#include "config/roots.h"

/* Where the approver's shell, its interpreter and the loader look for code. */
static const char *const search_variables[] = {
    "PATH", "LD_LIBRARY_PATH", "PYTHONPATH", "NODE_PATH", "PERL5LIB", "RUBYLIB", "GEM_PATH", "CLASSPATH",
};

/* A link in the workspace can be pointed elsewhere at any time, so where the whole path leads now is not enough. */
bool tainted_path(const struct config *config, const char *path)
{
    AUTO_STRLIST struct strlist way = { 0 };

    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        AUTO_FREE char *prefix = xstrndup(path, (size_t)(end - path));

        strlist_take(&way, roots_trace(config, "/", prefix, &way));
    }
    for (size_t i = 0; i < way.count; i++)
        if (path_within_any(way.items[i], &config->write_grants))
            return true;
    return config->workspace && path_holds_any(config->workspace, &way);
}

static void clean_search_path(const struct config *config, const char *variable, struct strlist *ret)
{
    const char *path = getenv(variable);
    AUTO_FREE char *entries = xstrdup(path ? path : "");
    char *rest = entries;

    for (const char *entry; (entry = strsep(&rest, ":"));)
        if (entry[0] == '/' && !tainted_path(config, entry))
            strlist_add(ret, entry);

    /* To a shell, an empty PATH means the working folder. */
    if (ret->count == 0 && str_eq(variable, "PATH")) {
        strlist_add(ret, "/usr/bin");
        strlist_add(ret, "/bin");
    }
}

char *tainted_find_program(const struct config *config, const char *name)
{
    AUTO_STRLIST struct strlist folders = { 0 };

    clean_search_path(config, "PATH", &folders);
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
    for (char **variable = environ; *variable; variable++) {
        AUTO_FREE char *name = xstrndup(*variable, strcspn(*variable, "="));

        if (!STR_IN(name, search_variables))
            strlist_add(ret, *variable);
    }
    for (size_t i = 0; i < ARRAY_LEN(search_variables); i++) {
        AUTO_STRLIST struct strlist folders = { 0 };

        clean_search_path(config, search_variables[i], &folders);
        AUTO_FREE char *value = strlist_join(&folders, ":");
        if (folders.count)
            strlist_take(ret, xformat("%s=%s", search_variables[i], value));
    }
}
