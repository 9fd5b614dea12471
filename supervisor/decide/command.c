#include "decide/command.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include "common/path.h"

int command_is_runnable(const struct target *program)
{
    if (!S_ISREG(program->st.st_mode))
        return S_ISLNK(program->st.st_mode) ? -ELOOP : -EACCES;
    return or_errno(syscall(SYS_faccessat2, program->fd, "", X_OK, AT_EMPTY_PATH | AT_EACCESS));
}

static int try_path(const char *path, struct resolved *ret)
{
    resolved_close(ret);
    int result = resolve_path(&(struct caller){ 0 }, AT_FDCWD, path, LOOKUP_FOLLOW, ret);

    return result < 0 ? result : command_is_runnable(&ret->target);
}

int command_find(const char *name, const char *search_path, char **ret_called, struct resolved *ret)
{
    int failure = -ENOENT;

    resolved_init(ret);
    if (strchr(name, '/') || !name[0]) {
        *ret_called = xstrdup(name);
        return try_path(name, ret);
    }
    for (const char *at = search_path ? search_path : "/usr/local/bin:/usr/bin:/bin";; at++) {
        int length = (int)strcspn(at, ":");
        char *path = length ? xformat("%.*s/%s", length, at, name) : xformat("./%s", name);
        int result = access(path, F_OK) == 0 ? try_path(path, ret) : -ENOENT;

        if (result == 0) {
            *ret_called = path;
            return 0;
        }
        if (result == -EACCES && !S_ISDIR(ret->target.st.st_mode))
            failure = result;
        free(path);
        at += length;
        if (!*at)
            return failure;
    }
}

bool command_is_writable(const struct decider *decider, const struct path_facts *facts)
{
    if (facts->zone == ZONE_WORKSPACE || facts->zone == ZONE_SCRATCH || facts->covered == GRANT_WRITE)
        return true;
    return facts->zone != ZONE_BASELINE && policy_lifts_sandbox(&decider->config->policy);
}

void command_describe_call(struct decider *decider, const char *called, const struct target *program,
                           struct action *ret)
{
    const struct config *config = decider->config;
    struct path_facts facts = { 0 };

    *ret = (struct action){ .kind = ACTION_SHELL,
                            .tool = config->policy.tool,
                            .shell = { .line = config->line, .cwd = config->cwd } };
    if (config->line)
        return;
    places_describe(decider->places, FILE_EXECUTE, program, &facts);
    ret->shell.argv = (const char *const *)config->command.items;
    ret->shell.called = called;
    ret->shell.program = program->path;
    ret->shell.program_writable = command_is_writable(decider, &facts);
    ret->shell.is_tool = true;
}
