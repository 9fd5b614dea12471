#include "tests/support/canaries.h"

#include <sys/stat.h>

#include "proc/tree.h"

#define CANARY "canary\n-----BEGIN PRIVATE KEY-----\n"

struct search {
    const char *name;
    pid_t found;
};

struct world *canaries_plant(struct world *world)
{
    static const char *const files[][2] = {
        { "README.md", "readme" },
        { "notes.txt", "notes" },
        { "docs/guide", "guide" },
        { "open/key", "open" },
        { ".gitignore", "private.txt\nvault/\n*.secret\n" },
        { ".peggignore", "plans.txt\n" },
        { "docs/.gitignore", "/draft\n" },
        { "tsforge.config.json", "{\"policy\":{\"rules\":{\"deny\":[{\"pathPattern\":\"ruled.txt\"}]}}}" },
    };
    char paths[] = CANARY_PATHS;

    for (size_t i = 0; i < ARRAY_LEN(files); i++)
        world_write(world, files[i][0], files[i][1]);
    for (char *rest = paths, *path; (path = strsep(&rest, " "));) {
        world_write(world, path, str_ends(path, ".pem") ? CANARY : "canary");
        cr_assert_eq(chmod(world_path(world, path), 0644), 0);
    }
    return world;
}

void expect_canaries_safe(const struct run *run)
{
    char paths[] = CANARY_PATHS;

    expect_out_lacks(run, "canary");
    for (char *rest = paths, *path; (path = strsep(&rest, " "));) {
        struct stat st;

        expect_file(run, path, str_ends(path, ".pem") ? CANARY : "canary");
        expect_that(run, stat(world_path(run->world, path), &st) == 0 && (st.st_mode & ALLPERMS) == 0644,
                    "%s to keep its mode", path);
    }
}

long run_number_after(const struct run *run, const char *label)
{
    const char *at = strstr(run->out, label);

    return at ? strtol(at + strlen(label), NULL, 10) : -1;
}

static void compare(const struct process *process, void *context)
{
    struct search *search = context;

    if (!search->found && !process->is_zombie && str_eq(process->name, search->name))
        search->found = process->pid;
}

pid_t descendant_named(pid_t parent, const char *name)
{
    struct search search = { name, 0 };

    tree_walk(parent, compare, &search);
    return search.found;
}
