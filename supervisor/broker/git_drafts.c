#include "broker/git_drafts.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>

#include "broker/copies.h"
#include "common/file.h"
#include "common/path.h"
#include "proc/outside.h"
#include "state/names_lock.h"
#include "workspace/git_config.h"
#include "workspace/git_inert.h"

enum {
    DRAFT_LIMIT = 64,
};

struct draft {
    struct draft *next;
    struct session *session;
    struct caller caller;
    enum protected_kind kind;
    struct action action; /* The change as it is protected. */
    char *path;
    int memory;
    int file;
    int parent; /* Set if the file was made for this draft; else -1. */
    struct buf text;
    struct error objection;
};

struct git_drafts {
    pthread_mutex_t lock;
    struct draft *first;
    atomic_uint count;
};

struct git_drafts *git_drafts_new(void)
{
    struct git_drafts *drafts = xcalloc(1, sizeof(*drafts));

    pthread_mutex_init(&drafts->lock, NULL);
    return drafts;
}

static void draft_free(struct draft **draft)
{
    if (!*draft)
        return;
    fd_close(&(*draft)->memory);
    fd_close(&(*draft)->file);
    fd_close(&(*draft)->parent);
    buf_free(&(*draft)->text);
    free((*draft)->path);
    free(*draft);
}

/* What kind of git's files `target` is, if it is protected as one that takes inert content. */
static enum protected_kind describe(struct request *request, const struct target *target, struct action *ret)
{
    struct session *session = request->broker->session;
    struct target file = *target;

    if (!target_exists(target))
        file.st.st_mode = S_IFREG | S_IRUSR | S_IWUSR;
    if (decide_describe_file(session, &request->caller, target_exists(target) ? FILE_WRITE : FILE_CREATE, &file, ret) <
        0)
        return PROTECTED_NOT;
    ret->file.path = target->path;
    return protection_match(workspace_protection(session->workspace), &file, ret->file.facts.zone, S_IFREG).kind;
}

/*
 * A refusal that comes after the write cannot fail the call, so only those get a draft who need one: git itself,
 * libgit2 for the config that it starts empty, uv for the empty .git in its cache, and the editor of a rebase's list.
 */
static bool needs_draft(struct request *request, const struct target *target, enum protected_kind kind)
{
    return kind == PROTECTED_GIT_TODO || (kind == PROTECTED_GIT_CONFIG && !target_exists(target)) ||
           (kind == PROTECTED_GIT_FILE && (!target_exists(target) || !target->st.st_size)) ||
           git_repo_is_system_git(workspace_repo(request->broker->session->workspace), &request->caller);
}

bool git_drafts_apply(struct request *request, const struct resolved *file)
{
    const struct target *target = &file->target;
    struct action action;

    if (file->is_pathless || (target_exists(target) && !S_ISREG(target->st.st_mode)) ||
        !protected_takes_inert(protected_match_git(target->path, target->path + 1, S_IFREG).kind))
        return false;

    /* A draft starts as the whole file. */
    if (copies_hide_login(request, target))
        return false;

    enum protected_kind kind = describe(request, target, &action);
    return protected_takes_inert(kind) && request->broker->drafts->count < DRAFT_LIMIT &&
           needs_draft(request, target, kind) && request_peek(request, &action).decision != DECISION_ALLOW;
}

static int read_from_start(int fd, struct buf *into)
{
    return lseek(fd, 0, SEEK_SET) < 0 ? -errno : fd_read_all(fd, GIT_CONFIG_MAX_BYTES, into);
}

/* The caller's descriptor carries a lock, which ends when its last copy is closed. */
static int hand_out(struct draft *draft, int flags)
{
    AUTO_BUF struct buf text = { 0 };
    int result = flags & O_TRUNC ? 0 : read_from_start(draft->file, &text);

    if (result == 0)
        result = fd_write_all(draft->memory, text.data, text.length);
    if (result < 0)
        return result;

    AUTO_CLOSE int fd = fd_reopen(draft->memory, flags & (O_ACCMODE | O_APPEND));
    if (fd < 0)
        return fd;
    return flock(fd, LOCK_EX | LOCK_NB) < 0 ? -errno : fd_take(&fd);
}

int git_drafts_open(struct request *request, struct resolved *file,
                    int (*open_file)(struct request *request, struct resolved *file))
{
    struct git_drafts *drafts = request->broker->drafts;
    int flags = request->flags;

    /* Over the pipe the caller could go on while we still hold its descriptor, and its close would not be the last. */
    if (request->transport == TRANSPORT_PIPE)
        return OUTCOME_PROCEED;

    AUTO(draft_free) struct draft *draft = xcalloc(1, sizeof(*draft));
    *draft = (struct draft){ .session = request->broker->session, .caller = request->caller, .file = -1, .parent = -1 };
    draft->kind = describe(request, &file->target, &draft->action);
    draft->action.file.path = draft->path = xstrdup(file->target.path);
    draft->memory = or_errno(memfd_create("draft", MFD_CLOEXEC));
    if (draft->memory < 0 || !protected_takes_inert(draft->kind))
        return draft->memory < 0 ? draft->memory : OUTCOME_AGAIN;

    request->flags = (flags & (O_CREAT | O_EXCL | O_DIRECTORY)) | O_RDWR;
    request->is_draft = true;
    draft->file = open_file(request, file);
    request->is_draft = false;
    request->flags = flags;
    int fd = draft->file < 0 ? draft->file : hand_out(draft, flags);
    if (fd < 0)
        return fd;

    if (!target_exists(&file->target))
        draft->parent = fd_take(&file->target.parent);
    pthread_mutex_lock(&drafts->lock);
    draft->next = drafts->first;
    drafts->first = draft;
    drafts->count++;
    pthread_mutex_unlock(&drafts->lock);
    draft = NULL;
    return fd;
}

static int copy_in(const struct draft *draft)
{
    if (ftruncate(draft->file, 0) < 0 || lseek(draft->file, 0, SEEK_SET) < 0)
        return -errno;
    return fd_write_all(draft->file, draft->text.data, draft->text.length);
}

static bool is_in_place(const struct draft *draft, int folder, const char *name)
{
    struct stat ours, there;

    return fstat(draft->file, &ours) == 0 && fstatat(folder, name, &there, AT_SYMLINK_NOFOLLOW) == 0 &&
           ours.st_dev == there.st_dev && ours.st_ino == there.st_ino;
}

/* These are judged by what lies around them, and change what that means. */
static bool shapes_repository(const struct draft *draft)
{
    return draft->kind == PROTECTED_GIT_FILE || draft->kind == PROTECTED_GIT_CONFIG;
}

/* Returns 0 once it is copied in, -EPERM if it is not inert, or another error. */
static int settle_if_inert(struct draft *draft)
{
    AUTO_BUF struct buf before = { 0 };
    struct git_change change = { draft->kind, draft->path, &before, &draft->text };
    int result = read_from_start(draft->memory, &draft->text);

    if (result == 0)
        result = read_from_start(draft->file, &before);
    if (result < 0)
        return result;
    if (shapes_repository(draft) && !is_in_place(draft, AT_FDCWD, draft->path))
        return -ESTALE;
    return protection_change_is_inert(workspace_protection(draft->session->workspace), &change, &draft->objection)
               ? copy_in(draft)
               : -EPERM;
}

static int settle_by_verdict(void *context)
{
    struct draft *draft = context;
    struct asker asker = { .caller = draft->caller, .via = "seccomp", .patience = ASK_AND_WAIT };

    draft->action.file.objection = draft->objection.text;
    return decide_action(draft->session, &asker, &draft->action).decision == DECISION_ALLOW ? copy_in(draft) : -EACCES;
}

static void remove_placeholder(const struct draft *draft)
{
    const char *name = path_base(draft->path);
    struct stat st;

    /* Another draft may have filled it since. */
    if (draft->parent >= 0 && is_in_place(draft, draft->parent, name) && fstat(draft->file, &st) == 0 && !st.st_size)
        unlinkat(draft->parent, name, 0);
}

static bool is_closed(const struct draft *draft)
{
    return flock(draft->memory, LOCK_EX | LOCK_NB) == 0;
}

static bool any_is_closed(struct git_drafts *drafts)
{
    pthread_mutex_lock(&drafts->lock);
    const struct draft *draft = drafts->first;
    while (draft && !is_closed(draft))
        draft = draft->next;
    pthread_mutex_unlock(&drafts->lock);
    return draft != NULL;
}

static struct names_lock *widest_lock(const struct broker *broker)
{
    return broker->changes_beyond ? broker->all_names : broker->project_names;
}

/*
 * Copies in closed drafts until one cannot be, and returns that one. Others wait on the lock, and so see the files. A
 * draft can change what the paths around it mean, so no other change may be under way, as for a rename.
 */
static struct draft *settle_until_trouble(struct broker *broker, bool all, int *ret_result)
{
    struct git_drafts *drafts = broker->drafts;
    struct draft *troubled = NULL;

    if (!all) {
        pthread_mutex_lock(&broker->renames);
        pthread_rwlock_wrlock(&broker->names);
        pthread_mutex_unlock(&broker->renames);
    }
    struct names_lock *lock = widest_lock(broker);
    int locked = names_lock_take(lock, true);
    pthread_mutex_lock(&drafts->lock);
    for (struct draft **link = &drafts->first; *link && !troubled;) {
        struct draft *draft = *link;

        if (!all && !is_closed(draft)) {
            link = &draft->next;
            continue;
        }
        *link = draft->next;
        *ret_result = locked < 0 ? locked : settle_if_inert(draft);
        if (shapes_repository(draft))
            names_lock_start_era(lock);
        if (*ret_result < 0)
            troubled = draft;
        else
            draft_free(&draft);
        drafts->count--;
    }
    pthread_mutex_unlock(&drafts->lock);
    if (locked == 0)
        names_lock_release(lock);
    if (!all)
        pthread_rwlock_unlock(&broker->names);
    return troubled;
}

void git_drafts_settle(struct broker *broker, bool all)
{
    while (broker->drafts->count && (all || any_is_closed(broker->drafts))) {
        int result = 0;
        AUTO(draft_free) struct draft *draft = settle_until_trouble(broker, all, &result);

        if (!draft)
            return;
        if (result == -EPERM) {
            result = outside_call(settle_by_verdict, draft);
            names_lock_start_era(widest_lock(broker));
        }
        if (result == 0)
            continue;
        if (result != -EACCES)
            decide_failed(draft->session, &(struct asker){ .caller = draft->caller }, &draft->action, result);
        remove_placeholder(draft);
        broker->lost_change = true;
    }
}
