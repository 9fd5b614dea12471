#include "tests/e2e/sessions/session.h"

#include "proc/tree.h"

struct world *session_world(unsigned variant)
{
    struct world *world = world_new(variant);

    world_mark(world, "@test@", "%d", getpid());
    world_mark(world, "@tmp@", "/tmp/%s-name", strrchr(world->root, '/') + 1);
    world_folder(world, ".git");
    world_copy(world, "@fixtures@/probe", "probe");
    return world;
}

void session_stop(const struct world *world)
{
    expect_clean(RUN(world, .options = ARGS("sessions", "stop", "work")), "");
}

pid_t mark_pid(struct world *world, const char *mark, const struct run *run)
{
    pid_t pid = (pid_t)strtol(run->out, NULL, 10);

    cr_assert_gt(pid, 1, "expected a number\n%s", run_describe(run));
    world_mark(world, mark, "%d", pid);
    return pid;
}

static const char *listed_after(const struct world *world, const char *key)
{
    const struct run *run = RUN(world, .options = ARGS("sessions", "--json"));
    const char *at = strstr(run->out, key);

    cr_assert_not_null(at, "expected %s\n%s", key, run_describe(run));
    return at + strlen(key);
}

pid_t session_holder(const struct world *world)
{
    return (pid_t)strtol(listed_after(world, "\"holder\":"), NULL, 10);
}

const char *session_temp(const struct world *world)
{
    const char *path = listed_after(world, "\"temp\":\"");

    return test_keep(xstrndup(path, strcspn(path, "\"")));
}

pid_t parent_of(pid_t pid)
{
    struct process process;

    cr_assert_eq(process_describe(pid, &process), 0, "process %d is gone", pid);
    return process.parent;
}

bool is_running(pid_t pid)
{
    struct process process;

    return process_describe(pid, &process) == 0 && !process.is_zombie;
}

void expect_end_of(pid_t pid)
{
    SOON(!is_running(pid));
}
