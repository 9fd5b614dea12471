/*
 * The exec family. No process can exec for another, so an allowed call goes on in the kernel with arguments that the
 * caller could still change; Landlock bounds what it can then run.
 */
#include <fcntl.h>

#include "changes/record.h"
#include "common/file.h"
#include "common/path.h"
#include "decide/command.h"
#include "ops/operations.h"
#include "ops/process/approvals.h"
#include "ops/rollback.h"
#include "shell/launch.h"

enum {
    HEAD_SIZE = 256, /* How much of a #! line the kernel reads. */
    INTERPRETER_LIMIT = 5,
};

/* An exec, as it stands at one step of its #! chain. */
struct chain {
    struct request *request;
    enum launch_stage stage;
    struct strlist argv;
    char *called;
    const char *cwd;
    bool is_covered;  /* An earlier command's approval holds here. */
    bool is_approved; /* This command's holds for what it starts. */
    bool is_launcher;
};

static void chain_free(struct chain *chain)
{
    strlist_free(&chain->argv);
    free(chain->called);
}

static int decide_step(struct chain *chain, const struct resolved *program, bool is_decided)
{
    struct request *request = chain->request;
    struct decider *decider = request->broker->decider;
    struct action actions[2];
    struct verdict verdict = { 0 };
    size_t count = 0;
    bool is_writable = true;

    if (!program->is_pathless) {
        int result = request_describe(request, (struct file_call){ .op = FILE_EXECUTE, .target = &program->target },
                                      &actions[count++]);
        if (result < 0)
            return result;
        is_writable = command_is_writable(decider, &actions[0].file.facts);
    }
    chain->is_launcher = !is_writable && is_launcher(path_base(chain->called));
    if (!is_decided)
        actions[count++] = (struct action){
            .kind = ACTION_SHELL,
            .tool = decider->config->policy.tool,
            .shell = { .argv = (const char *const *)chain->argv.items,
                       .called = chain->called,
                       .program = program->target.path,
                       .cwd = chain->cwd,
                       .program_writable = is_writable,
                       .is_tool = chain->stage != LAUNCH_DONE,
                       .inherits_approval = chain->is_covered || chain->is_approved },
        };
    int result = count ? request_decide(request, actions, count, &verdict) : 0;
    if (result == 0 && !program->is_pathless)
        workspace_will_execute(decider->workspace, &program->target);
    chain->is_approved |= result == 0 && !is_decided && verdict.passes_on;
    return result;
}

/* If `program` is a script, makes the chain the command that the kernel will run for it, and returns true. */
static bool enter_interpreter(struct chain *chain, const struct target *program)
{
    AUTO_CLOSE int fd = fd_reopen(program->fd, O_RDONLY | O_NONBLOCK);
    char head[HEAD_SIZE + 1] = { 0 };
    struct strlist argv = { 0 };

    if (fd < 0 || read(fd, head, HEAD_SIZE) < 2 || !str_starts(head, "#!"))
        return false;
    size_t end = strcspn(head, "\n");
    while (head[end - 1] == ' ' || head[end - 1] == '\t')
        end--;
    head[end] = '\0';
    const char *name = head + 2 + strspn(head + 2, " \t"), *argument = name + strcspn(name, " \t");
    if (name == argument)
        return false;

    strlist_take(&argv, xstrndup(name, (size_t)(argument - name)));
    if (*argument)
        strlist_add(&argv, argument + strspn(argument, " \t"));
    strlist_take(&argv, chain->called);
    for (size_t i = 1; i < chain->argv.count; i++)
        strlist_add(&argv, chain->argv.items[i]);
    strlist_free(&chain->argv);
    chain->argv = argv;
    chain->called = xstrdup(argv.items[0]);
    return true;
}

static int decide_chain(struct chain *chain, struct resolved *program)
{
    for (unsigned depth = 0; depth <= INTERPRETER_LIMIT; depth++) {
        int result = command_is_runnable(&program->target);

        if (result == 0)
            result = decide_step(chain, program, depth == 0 && chain->stage == LAUNCH_FIRST);
        if (result < 0 || !enter_interpreter(chain, &program->target))
            return result;
        resolved_close(program);
        result = resolve_path(&chain->request->caller, AT_FDCWD, chain->called, LOOKUP_FOLLOW, program);
        if (result < 0)
            return result;
    }
    return -ELOOP;
}

static void remember(const struct chain *chain, pid_t pid)
{
    struct approvals *approvals = chain->request->broker->approvals;

    if (chain->is_approved && !chain->is_covered)
        approvals_add(approvals, pid);
    if (chain->stage != LAUNCH_DONE)
        approvals_set_stage(approvals, chain->is_launcher ? LAUNCH_LAUNCHER : LAUNCH_DONE);
}

int op_exec(struct request *request)
{
    struct broker *broker = request->broker;
    char cwd[PATH_MAX];
    AUTO_RESOLVED struct resolved program;
    int result = request_resolve(request, request->flags, &program);
    pid_t pid = result < 0 ? result : caller_pid(&request->caller);

    if (pid < 0)
        return pid;
    AUTO(chain_free)
    struct chain chain = {
        .request = request,
        .stage = approvals_stage(broker->approvals),
        .called = xstrdup(program.holder.tid ? program.target.path : request->path),
        .cwd = cwd,
        .is_covered = approvals_cover(broker->approvals, pid),
    };
    for (size_t i = 0; i == 0 || i < request->argv.count; i++)
        strlist_add(&chain.argv, i < request->argv.count ? request->argv.items[i] : "");
    result = caller_fd_target(&request->caller, AT_FDCWD, cwd);
    if (result >= 0)
        result = decide_chain(&chain, &program);
    if (result == -EACCES && request->denial.length && chain.stage != LAUNCH_DONE)
        broker->denied_tool = true;
    if (result < 0)
        return result;
    if (request->transport == TRANSPORT_SECCOMP) {
        remember(&chain, pid);
        rollback_will_execute(request, pid, program.target.path, &chain.argv);
    }
    return OUTCOME_PROCEED;
}
