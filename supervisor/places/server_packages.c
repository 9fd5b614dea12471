/* The node_modules or venv that an MCP server lives in, found from the paths on its command line. */
#include "common/path.h"
#include "places/places_map.h"

static const char *const venv_parts[] = { "pyvenv.cfg", "bin", "lib", "lib64" };

/* In the workspace too, where an ignore file would otherwise hide the server from itself. */
static void add_folder(struct places *places, const char *path)
{
    AUTO_FREE char *resolved = regions_resolve(places, path);

    if (resolved && str_eq(resolved, path) && !places_is_baseline(places, path) && !regions_too_wide(places, path))
        regions_open(places, path, REGION_READ, PLACE_READ);
}

static void add_around(struct places *places, const char *path)
{
    AUTO_FREE char *resolved = regions_resolve(places, path);

    if (!resolved)
        return;
    AUTO_FREE char *inside = path_join(resolved, ".");
    char *modules = strstr(inside, "/node_modules/");
    if (modules) {
        modules[strlen("/node_modules")] = '\0';
        add_folder(places, inside);
        return;
    }
    char *part = strstr(inside, "/lib/python") ?: strstr(inside, "/bin/.");
    if (!part)
        return;
    *part = '\0';
    AUTO_FREE char *mark = xformat("%s/pyvenv.cfg", inside);
    if (!inside[0] || regions_too_wide(places, inside) || access(mark, F_OK) < 0)
        return;
    for (size_t i = 0; i < ARRAY_LEN(venv_parts); i++) {
        AUTO_FREE char *folder = path_join(inside, venv_parts[i]);

        add_folder(places, folder);
    }
}

/* Both the file and its folder count: a venv's python is a link out of it, and a global npm program a link into one. */
static void add_file(struct places *places, const char *spelled)
{
    AUTO_FREE char *path = path_clean(places->config->cwd, spelled);
    AUTO_FREE char *folder = path_parent(path);

    add_around(places, folder);
    add_around(places, path);
}

static void add_from_path(struct places *places, const char *name)
{
    AUTO_FREE char *path = xstrdup(getenv("PATH") ?: "");
    char *rest = NULL;

    for (const char *entry = strtok_r(path, ":", &rest); entry; entry = strtok_r(NULL, ":", &rest)) {
        AUTO_FREE char *program = path_join(entry, name);

        if (access(program, X_OK) == 0) {
            add_file(places, program);
            return;
        }
    }
}

void server_packages_add(struct places *places)
{
    const struct strlist *command = &places->config->command;

    for (size_t i = 0; i < command->count; i++)
        if (strchr(command->items[i], '/'))
            add_file(places, command->items[i]);
        else if (i == 0)
            add_from_path(places, command->items[0]);
}
