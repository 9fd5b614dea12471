#include "ops/rollback.h"

#include <pthread.h>
#include <signal.h>

#include "common/map.h"
#include "common/notice.h"
#include "common/path.h"
#include "common/text.h"
#include "decide/agent_lines.h"
#include "places/git_command.h"
#include "places/git_repo.h"
#include "proc/outside.h"
#include "proc/tree.h"
#include "undo/journal.h"
#include "undo/undo.h"

/* More deletes than this are granted by the folder that has them all. */
#define MAX_NAMED_DELETES 3

/* What these cannot create is left out of a checkout that was not there before. */
static const char *const new_checkout_commands[] = { "clone", "init", "submodule", "worktree" };
static const char *const removing_commands[] = { "rm", "worktree" };
static const char *const restoring_commands[] = { "checkout", "reset", "restore", "switch" };

enum git_state {
    GIT_AT_WORK,
    GIT_REFUSED,
    GIT_STOPPED,
    GIT_UNDONE,
};

/* A git that git did not start. */
struct git_command {
    struct git_command *next;
    uint32_t number;
    pid_t pid;
    uint64_t started;
    unsigned first_step;
    char *name;
    enum git_state state;
    struct strlist grants, deletes;
    struct map listed; /* From a path to whether each of the two has it. */
};

struct rollback {
    pthread_mutex_t lock;
    pthread_mutex_t settling; /* Taken first. */
    struct git_command *first;
    uint32_t last_number;
    atomic_uint count, refused;
    atomic_bool has_happened;
};

struct rollback *rollback_new(void)
{
    struct rollback *rollback = xcalloc(1, sizeof(*rollback));

    pthread_mutex_init(&rollback->lock, NULL);
    pthread_mutex_init(&rollback->settling, NULL);
    return rollback;
}

bool rollback_has_happened(const struct rollback *rollback)
{
    return rollback->has_happened;
}

static bool is_alive(pid_t pid, uint64_t started)
{
    struct process process;

    return process_describe(pid, &process) == 0 && !process.is_zombie && (!started || process.started == started);
}

/* Call the next three with the lock held. */
static struct git_command *find(const struct rollback *rollback, uint32_t number)
{
    struct git_command *git = rollback->first;

    while (git && git->number != number)
        git = git->next;
    return git;
}

static uint32_t number_of(const struct rollback *rollback, pid_t pid)
{
    const struct git_command *git = rollback->first;

    while (git && git->pid != pid)
        git = git->next;
    return git ? git->number : 0;
}

/* Returns whether the newest was among them. */
static bool forget_ended(struct rollback *rollback)
{
    bool has_newest = false;

    for (struct git_command **link = &rollback->first, *git; (git = *link);) {
        if (git->state == GIT_REFUSED || git->state == GIT_STOPPED || is_alive(git->pid, git->started)) {
            link = &git->next;
            continue;
        }
        has_newest |= git->number == rollback->last_number;
        *link = git->next;
        rollback->count--;
        strlist_free(&git->grants);
        strlist_free(&git->deletes);
        map_free(&git->listed);
        free(git->name);
        free(git);
    }
    return has_newest;
}

struct search {
    const struct rollback *rollback;
    uint32_t number;
};

static bool is_git_command(const struct process *process, void *context)
{
    struct search *search = context;

    return (search->number = number_of(search->rollback, process->pid)) != 0;
}

uint32_t rollback_git_of(const struct request *request)
{
    struct rollback *rollback = request->broker->rollback;
    struct search search = { rollback, 0 };
    bool has_ended = false;

    if (!rollback->count)
        return 0;
    pthread_mutex_lock(&rollback->lock);
    search.number = number_of(rollback, request->caller.pid ?: request->caller.tid);
    if (!search.number)
        has_ended = forget_ended(rollback);
    if (!search.number && rollback->first)
        tree_any_ancestor(request->caller.tid, is_git_command, &search);
    pthread_mutex_unlock(&rollback->lock);
    if (has_ended)
        journal_next_step(request->broker->decider->journal, NULL);
    return search.number;
}

void rollback_will_execute(struct request *request, pid_t pid, const char *program, const struct strlist *argv)
{
    struct decider *decider = request->broker->decider;
    struct rollback *rollback = request->broker->rollback;
    AUTO_BUF struct buf title = { 0 };

    if (!journal_is_on(decider->journal) ||
        git_repo_program_at(workspace_repo(decider->workspace), program) != SYSTEM_GIT)
        return;
    request_unlock(request);
    if (rollback_git_of(request))
        return;
    buf_add_str(&title, path_base(program));
    for (size_t i = 1; i < argv->count; i++) {
        buf_add_char(&title, ' ');
        text_add_shell_word(&title, argv->items[i]);
    }
    struct git_command *git = xcalloc(1, sizeof(*git));
    struct process process = { 0 };

    process_describe(pid, &process);
    *git = (struct git_command){ .pid = pid,
                                 .started = process.started,
                                 .first_step = journal_next_step(decider->journal, title.data),
                                 .name = xstrdup(git_command_among(argv)) };
    pthread_mutex_lock(&rollback->lock);
    git->number = ++rollback->last_number;
    git->next = rollback->first;
    rollback->first = git;
    rollback->count++;
    pthread_mutex_unlock(&rollback->lock);
}

static bool is_gits_own(const struct path_facts *facts)
{
    return facts->keeping == KEEP_GIT || facts->keeping == KEEP_OBJECT;
}

static bool spoils_checkout(const struct git_command *git, const struct file_action *file)
{
    if (is_gits_own(&file->facts) || file->facts.zone == ZONE_SCRATCH)
        return false;
    return file->op == FILE_REMOVE || (!STR_IN(git->name, new_checkout_commands) &&
                                       (file->facts.zone == ZONE_WORKSPACE || file->facts.covered == GRANT_WRITE));
}

static void add_once(struct git_command *git, struct strlist *list, const char *text)
{
    bool *is_listed = map_put(&git->listed, text, strlen(text), 2 * sizeof(bool));

    if (!is_listed[list == &git->deletes])
        strlist_add(list, text);
    is_listed[list == &git->deletes] = true;
}

static void note_grants(struct git_command *git, const struct policy *policy, const struct action *action)
{
    AUTO(explanation_free) struct explanation explanation = { 0 };
    const struct fix *fix = &explanation.fix;

    if (!explanation_fix_file(policy, action, &explanation))
        return;
    for (size_t i = 0; i < fix->count; i++) {
        AUTO_FREE char *value = fix_flag_value(fix, &fix->parts[i]);

        if (fix->parts[i].remedy == REMEDY_ALLOW_DELETE)
            add_once(git, &git->deletes, action->file.path);
        else if (fix->parts[i].remedy == REMEDY_ALLOW_WRITE)
            add_once(git, &git->grants, value);
    }
}

void rollback_note_refusal(struct broker *broker, uint32_t number, const struct action *action)
{
    struct rollback *rollback = broker->rollback;

    pthread_mutex_lock(&rollback->lock);
    struct git_command *git = find(rollback, number);
    if (git && git->state <= GIT_REFUSED && spoils_checkout(git, &action->file)) {
        rollback->refused += git->state == GIT_AT_WORK;
        git->state = GIT_REFUSED;
        note_grants(git, &broker->decider->config->policy, action);
    }
    pthread_mutex_unlock(&rollback->lock);
}

bool rollback_stops(const struct request *request, const struct path_facts *facts)
{
    struct rollback *rollback = request->broker->rollback;

    if (!rollback->refused && !rollback->has_happened)
        return false;
    pthread_mutex_lock(&rollback->lock);
    struct git_command *git = find(rollback, request->git);
    if (git && git->state == GIT_REFUSED && is_gits_own(facts))
        git->state = GIT_STOPPED;
    /* A request can outlast the process that was killed for it. */
    bool stops = git ? git->state >= GIT_STOPPED : !is_alive(request->caller.tid, 0);
    pthread_mutex_unlock(&rollback->lock);
    return stops;
}

static bool is_command(const struct request *request, enum git_state least, const char *const names[], size_t count)
{
    struct rollback *rollback = request->broker->rollback;

    if (!request->git)
        return false;
    pthread_mutex_lock(&rollback->lock);
    const struct git_command *git = find(rollback, request->git);
    bool is_among =
        git && git->state >= least && git->pid == caller_pid(&request->caller) && str_in(git->name, names, count);
    pthread_mutex_unlock(&rollback->lock);
    return is_among;
}

bool rollback_removes_worktree(const struct request *request)
{
    return is_command(request, GIT_AT_WORK, (const char *const[]){ "worktree" }, 1);
}

bool rollback_restores_files(const struct request *request)
{
    return is_command(request, GIT_AT_WORK, restoring_commands, ARRAY_LEN(restoring_commands));
}

bool rollback_lets_removal_go_on(const struct request *request)
{
    return is_command(request, GIT_REFUSED, removing_commands, ARRAY_LEN(removing_commands));
}

static void add_flag(struct buf *out, enum remedy remedy, const char *value)
{
    buf_format(out, "%s %s ", out->length ? "" : " (allow it all with", remedy_flags[remedy]);
    text_add_shell_word(out, value);
}

static void add_delete(struct buf *out, const struct config *config, const char *path)
{
    AUTO_BUF struct buf shown = { 0 };

    if (config->workspace && str_eq(config->cwd, config->workspace))
        explain_path(&config->policy, path, &shown);
    add_flag(out, REMEDY_ALLOW_DELETE, shown.length ? shown.data : path);
}

static void add_grants(struct buf *out, const struct config *config, const struct git_command *git)
{
    const struct strlist *deletes = &git->deletes;
    AUTO_FREE char *common = xstrdup(deletes->count ? deletes->items[0] : "");

    for (size_t i = 0; i < git->grants.count; i++)
        add_flag(out, REMEDY_ALLOW_WRITE, git->grants.items[i]);
    for (size_t i = 0; i < deletes->count; i++) {
        while (common[0] && !path_within(deletes->items[i], common))
            *strrchr(common, '/') = '\0';
        if (deletes->count <= MAX_NAMED_DELETES)
            add_delete(out, config, deletes->items[i]);
    }
    if (deletes->count > MAX_NAMED_DELETES)
        add_delete(out, config, common[0] ? common : "/");
    buf_add_str(out, out->length ? ")" : "");
}

static void kill_process(const struct process *process, void *context)
{
    (void)context;
    kill(process->pid, SIGKILL);
}

struct ending {
    struct broker *broker;
    const struct git_command *git;
};

/* Git itself is killed last: until then, whoever waits for it sees nothing of the tree. */
static int end_and_undo(void *context)
{
    const struct ending *ending = context;
    const struct git_command *git = ending->git;
    struct decider *decider = ending->broker->decider;
    struct path_locks *locks = ending->broker->locks;
    AUTO_BUF struct buf grants = { 0 };
    struct error error = { "another run holds the lock on names" };
    AUTO_FREE char *title = xformat("undo of a refused git %s", git->name);
    struct undoing undoing = { decider->config, decider->workspace, .title = title };
    struct lock_need held;
    int result = path_locks_take(locks, (struct lock_need){ LOCKED_ALONE, path_locks_widest_scope(locks) }, &held);

    if (is_alive(git->pid, git->started))
        tree_walk(git->pid, kill_process, NULL);
    if (result == 0)
        result = undo_git_command(&undoing, decider->journal, git->number, git->first_step, &error);
    strlist_free(&undoing.left);
    add_grants(&grants, decider->config, git);
    AUTO_FREE char *undone =
        xformat("git %s was refused midway, so all that it changed is undone%s", git->name, buf_str(&grants));
    if (result < 0)
        notice("git %s was refused midway, and could not be undone: %s (try: pegg-run undo %s)", git->name, error.text,
               journal_run_id(decider->journal));
    else if (!decider->config->quiet && !agent_lines_tell(decider, &(struct caller){ .tid = git->pid }, undone))
        notice("%s", undone);
    if (is_alive(git->pid, git->started))
        kill(git->pid, SIGKILL);
    path_locks_release(locks, &held);
    return result;
}

static struct git_command *next_to_end(struct rollback *rollback, bool all)
{
    pthread_mutex_lock(&rollback->lock);
    struct git_command *git = rollback->first;
    while (git && git->state != GIT_STOPPED &&
           !(git->state == GIT_REFUSED && (all || !is_alive(git->pid, git->started))))
        git = git->next;
    if (git)
        git->state = GIT_STOPPED;
    pthread_mutex_unlock(&rollback->lock);
    return git;
}

void rollback_settle(struct broker *broker, bool all)
{
    struct rollback *rollback = broker->rollback;

    /* At the end of a run, a thread that is at it already needs this one to start its job. */
    if (!rollback->refused || (all ? pthread_mutex_trylock : pthread_mutex_lock)(&rollback->settling) != 0)
        return;
    for (struct git_command *git; (git = next_to_end(rollback, all));) {
        rollback->has_happened = true;
        outside_call(end_and_undo, &(struct ending){ broker, git });
        pthread_mutex_lock(&rollback->lock);
        git->state = GIT_UNDONE;
        rollback->refused--;
        pthread_mutex_unlock(&rollback->lock);
    }
    pthread_mutex_unlock(&rollback->settling);
}
