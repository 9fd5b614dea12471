#include "ops/verdicts.h"

#include <fcntl.h>

#include "common/path.h"
#include "git/folder.h"
#include "ops/rollback.h"
#include "places/git_repo.h"
#include "proc/tree.h"
#include "protect/harmless.h"
#include "protect/settings.h"
#include "resolve/name_match.h"

static enum making making_of(const struct request *request)
{
    bool is_private = !(request->mode & (S_IRWXG | S_IRWXO));

    if (request->op == OP_OPEN)
        return is_private && (request->flags & O_EXCL) ? MAKES_PRIVATE_FILE : MAKES_FILE;
    if (request->op == OP_MKDIR)
        return is_private ? MAKES_PRIVATE_FOLDER : MAKES_FOLDER;
    return request->op == OP_SYMLINK ? MAKES_LINK : MAKES_NOTHING;
}

static struct asker asker_of(struct request *request, enum patience patience)
{
    return (struct asker){
        .caller = request->caller,
        .via = request->transport == TRANSPORT_PIPE ? "pipe" : "seccomp",
        .patience = patience,
        .makes = making_of(request),
        .tentative = request->is_tentative,
        .denial = &request->denial,
    };
}

static bool is_git(const struct process *process, void *repo)
{
    return git_repo_is_system_git(repo, &(struct caller){ .tid = process->pid });
}

/* Git reports a file that it cannot check out, or a hook that its child cannot install, and may still exit 0. */
static bool may_go_unnoticed(const struct request *request, const struct action *action)
{
    const struct file_action *file = &action->file;
    struct git_repo *repo = workspace_repo(request->broker->decider->workspace);

    /* A link can be done without. */
    if (!action_is_file(action) || !file_op_changes(file->op) || file->op == FILE_METADATA || request->op == OP_LINK)
        return false;
    if (!protected_is_hook_name(path_base(file->path)))
        return git_repo_is_system_git(repo, &request->caller);
    return git_repo_program(repo, &request->caller) != SYSTEM_OTHER ||
           tree_any_ancestor(request->caller.tid, is_git, repo);
}

/* A shell complains of a start-up file that it cannot read, and a model would find that in the result of each command.
 */
static bool is_start_of_agents_shell(const struct request *request, const struct action *action)
{
    static const char *const shells[] = { "bash", "dash", "zsh" };
    char program[PATH_MAX];

    return request->broker->decider->config->is_whole_agent && action_is_file(action) && action->file.op == FILE_READ &&
           action->file.facts.routine_probe && caller_program(&request->caller, program) == 0 &&
           STR_IN(path_base(program), shells);
}

static int refuse(struct request *request, const struct action actions[], size_t count)
{
    if (is_start_of_agents_shell(request, &actions[0]))
        return -ENOENT;
    /* husky goes on without its hooks, as it should, and the line says so. */
    if (git_objection_is_to_hooks(actions[count - 1].file.facts.why_protected))
        return -EACCES;
    for (size_t i = 0; i < count && request->denial.length; i++)
        if (may_go_unnoticed(request, &actions[i])) {
            request->broker->lost_change = true;
            rollback_note_refusal(request->broker, request->git, &actions[i]);
        }
    return -EACCES;
}

static void note_verdict(struct request *request, const struct action actions[], size_t count, bool is_allowed)
{
    if (request->stage == STAGE_OUTSIDE)
        return;
    if (!is_allowed)
        request->stage = STAGE_INSIDE;
    for (size_t i = 0; i < count && is_allowed; i++)
        if (action_is_file(&actions[i]) && actions[i].file.facts.covered != GRANT_NONE)
            request->stage = STAGE_ALLOWED_BY_GRANT;
}

int request_decide(struct request *request, const struct action actions[], size_t count, struct verdict *ret)
{
    struct decider *decider = request->broker->decider;
    struct asker asker = asker_of(request, request->stage == STAGE_OUTSIDE ? ASK_LATER : ASK_ELSEWHERE);

    /* Over the pipe the caller could go on while we still hold its draft, and its close would not be the last. */
    if (request->transport == TRANSPORT_PIPE && actions[0].file.facts.route == ROUTE_DRAFT)
        return OUTCOME_PROCEED;
    struct verdict verdict = decide_actions(decider, &asker, actions, count);

    if (ret)
        *ret = verdict;
    note_verdict(request, actions, count, verdict.decision == DECISION_ALLOW);
    if (verdict.decision != DECISION_ASK)
        return verdict.decision == DECISION_ALLOW ? 0 : refuse(request, actions, count);
    if (request->transport == TRANSPORT_PIPE)
        return OUTCOME_PROCEED;
    if (request->stage != STAGE_OUTSIDE)
        return OUTCOME_OUTSIDE;
    request_unlock(request);
    return decide_await(decider, &asker, actions, count) ? OUTCOME_AGAIN : refuse(request, actions, count);
}

struct verdict request_peek(struct request *request, const struct action *action)
{
    struct asker asker = asker_of(request, ASK_NEVER);

    return decide_action(request->broker->decider, &asker, action);
}

int request_fail(struct request *request, const struct action *action, enum cause cause, int code)
{
    struct asker asker = asker_of(request, ASK_LATER);

    note_verdict(request, action, 1, false);
    decide_failed(request->broker->decider, &asker, action, cause, code);
    return refuse(request, action, 1);
}

/* Which other runs could, by a rename, make the verdict on this change wrong. */
static enum lock_scope scope_of(const struct request *request, const struct file_action *file,
                                const struct target *target)
{
    const struct decider *decider = request->broker->decider;
    const char *project = workspace_project(decider->workspace);

    if (file->op == FILE_METADATA || request->op == OP_ACCESS || decider->config->policy.agent == AGENT_EXPLORER ||
        (file->op == FILE_WRITE && !S_ISREG(target->st.st_mode)) ||
        (git_repo_in_temp(workspace_repo(decider->workspace), target->path) && !decider->config->session))
        return AMONG_THREADS;
    /* A cache, a session's temp folder or a private name in /tmp is no other project's. */
    return project && file->facts.zone != ZONE_SCRATCH && !path_within(target->path, project) ? AMONG_ALL_RUNS
                                                                                              : AMONG_PROJECT_RUNS;
}

/* A name that can make a repository changes what the paths beside it mean, as a rename does. */
static bool must_be_alone(const struct request *request, const struct file_action *file, const struct target *target)
{
    const char *name = path_base(target->path);

    return path_locks_change_disturbs_walk(request->broker->locks, target) ||

           (file->op == FILE_CREATE && (git_folder_is_sign(name) || name_is(name, ".git")));
}

/* Has the request start over unless it holds the locks that this change takes. */
static int check_locks(struct request *request, const struct file_action *file, const struct target *target)
{
    enum lock_scope scope = scope_of(request, file, target);
    bool lacks_mode = request->held.mode == LOCKED_SHARED && must_be_alone(request, file, target);

    if (lacks_mode)
        request->needs.mode = LOCKED_ALONE;
    if (request->needs.scope < scope)
        request->needs.scope = scope;
    return lacks_mode || request->held.scope < scope ? OUTCOME_AGAIN : 0;
}

int request_describe(struct request *request, struct file_call call, struct action *ret)
{
    call.caller = &request->caller;
    int result = decide_describe_file(request->broker->decider, &call, ret);

    if (result < 0)
        return request_fail(request, ret, CAUSE_ERROR, result);
    return file_op_changes(call.op) ? check_locks(request, &ret->file, call.target) : 0;
}

int request_allow(struct request *request, enum file_op op, const struct target *target, struct path_facts *ret)
{
    struct action action;
    int result = request_describe(request, (struct file_call){ .op = op, .target = target }, &action);

    if (result == 0 && ret)
        *ret = action.file.facts;
    return result < 0 ? result : request_decide(request, &action, 1, NULL);
}
