#include "ops/files/rewrites.h"

#include <fcntl.h>
#include <stdio.h>

#include "common/map.h"
#include "ops/rollback.h"
#include "places/git_repo.h"

struct put_off {
    char path[PATH_MAX];
    char spelled[PATH_MAX];
    mode_t mode;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map by_git;

/* One that is being settled still has its entry, and so is not put off again. */
bool rewrites_put_off(const struct request *request, const struct target *target, const struct path_facts *facts)
{
    struct decider *decider = request->broker->decider;

    if (!facts->is_protected || facts->named == GRANT_WRITE || policy_lifts_sandbox(&decider->config->policy) ||
        !S_ISREG(target->st.st_mode) || !rollback_restores_files(request) ||
        !git_repo_has_content(workspace_repo(decider->workspace), target))
        return false;
    LOCK_SCOPE(&lock);
    if (map_get(&by_git, &request->git, sizeof(request->git)))
        return false;
    struct put_off *removal = map_put(&by_git, &request->git, sizeof(request->git), sizeof(*removal));

    stpcpy(removal->path, target->path);
    snprintf(removal->spelled, sizeof(removal->spelled), "%s", request->path);
    removal->mode = target->st.st_mode;
    return true;
}

static bool find(uint32_t git, struct put_off *ret)
{
    LOCK_SCOPE(&lock);
    const struct put_off *removal = map_get(&by_git, &git, sizeof(git));

    if (removal)
        *ret = *removal;
    return removal != NULL;
}

static bool makes_again(const struct request *request, const struct put_off *removal)
{
    return request->op == OP_OPEN && (request->flags & O_EXCL) && request->path &&
           str_eq(request->path, removal->spelled) && !((request->mode ^ removal->mode) & S_IXUSR);
}

int rewrites_settle(struct request *request, int (*serve)(struct request *removal))
{
    struct put_off removal;

    if (!find(request->git, &removal))
        return 0;
    if (request->transport == TRANSPORT_PIPE)
        return OUTCOME_PROCEED;
    if (makes_again(request, &removal)) {
        request->flags = (request->flags & ~O_EXCL) | O_TRUNC | O_NOFOLLOW;
    } else {
        AUTO(request_free) struct request overdue;

        request_init(&overdue, request->broker, TRANSPORT_SECCOMP);
        overdue.id = request->id;
        overdue.caller = request->caller;
        overdue.git = request->git;
        overdue.op = OP_REMOVE;
        overdue.path = removal.path;
        int result = serve(&overdue);

        if (result < 0 && result != -ENOENT)
            request->broker->lost_change = true;
    }
    LOCK_SCOPE(&lock);
    map_remove(&by_git, &request->git, sizeof(request->git));
    return 0;
}
