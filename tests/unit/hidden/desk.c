#include "tests/unit/hidden/desk.h"

#include <fcntl.h>
#include <stdio.h>

#include "changes/record.h"
#include "common/file.h"
#include "common/path.h"

static const struct caller nobody;

struct world *desk_world(const char *setup)
{
    struct world *world = world_new(VARIANT_PLAIN);

    world_write(world, "@home@/.gitconfig", "[user]\nname = T\nemail = t@example.com\n[init]\ndefaultBranch = main\n");
    run_setup(world, setup);
    return world;
}

struct desk *desk_open(struct world *world, const char *const options[])
{
    struct desk *desk = xcalloc(1, sizeof(*desk));
    AUTO_STRLIST struct strlist arguments = { 0 };
    struct error error;

    for (size_t i = 0; options && options[i]; i++)
        strlist_add(&arguments, world_expand(world, options[i]));
    strlist_add(&arguments, "true");
    cr_assert(setenv("HOME", world->home, 1) == 0 && unsetenv("PEGG_HOME") == 0 && unsetenv("PEGG_WORKSPACE") == 0);
    cr_assert_eq(chdir(world->workspace), 0);
    desk->world = world;
    cr_assert_eq(config_load(CONFIG_FOR_RUN, arguments.items, &desk->config, &error), 0, "%s", error.text);
    cr_assert_eq(places_open(&desk->config, false, &desk->places, &error), 0, "%s", error.text);
    desk->workspace = workspace_open(&desk->config, desk->places);
    return desk;
}

void desk_close(struct desk *desk)
{
    workspace_finish(desk->workspace);
    workspace_free(desk->workspace);
    places_free(desk->places);
    config_free(&desk->config);
    free(desk);
}

static void target_close(struct target *target)
{
    fd_close(&target->fd);
    fd_close(&target->parent);
}

static struct target target_of(const struct desk *desk, const char *name)
{
    AUTO_FREE char *path = path_clean(desk->world->workspace, name);
    AUTO_FREE char *parent = path_parent(path);
    struct target target = {
        .fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC),
        .parent = open(parent, O_PATH | O_CLOEXEC),
        .st.st_mode = str_ends(name, "/") ? S_IFDIR : S_IFREG,
    };

    snprintf(target.path, sizeof(target.path), "%s", path);
    if (target_exists(&target))
        fstat(target.fd, &target.st);
    return target;
}

struct path_facts desk_facts(struct desk *desk, enum file_op op, const char *name)
{
    AUTO(target_close) struct target target = target_of(desk, name);
    struct path_facts facts;

    /* A passing assertion costs a message to Criterion, and some tests come here very often. */
    if (workspace_facts(desk->workspace, &(struct file_call){ &nobody, op, .target = &target }, &facts) < 0)
        cr_assert_fail("no facts about %s", name);
    return facts;
}

bool desk_hides(struct desk *desk, const char *name)
{
    struct path_facts facts = desk_facts(desk, FILE_READ, name);

    return facts.hiding.by != HIDDEN_NOT && facts.named == GRANT_NONE;
}

bool desk_may_remove(struct desk *desk, const char *name)
{
    return desk_facts(desk, FILE_REMOVE, name).removal != REMOVAL_DELETES;
}

int desk_write(struct desk *desk, const char *name, const char *text)
{
    AUTO(target_close) struct target target = target_of(desk, name);
    enum file_op op = target_exists(&target) ? FILE_WRITE : FILE_CREATE;
    struct path_facts facts = desk_facts(desk, op, name);
    struct change change = { op, &target, .facts = &facts };
    int result = workspace_will_change(desk->workspace, &change);

    if (result < 0)
        return result;
    AUTO_CLOSE int fd = open(target.path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd < 0)
        return -errno;
    workspace_did_change(desk->workspace, &nobody, &change);
    return fd_write_all(fd, text, strlen(text));
}
