#include "ops/files/drafts.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>

#include "common/file.h"
#include "common/path.h"
#include "git/config.h"
#include "ops/rollback.h"
#include "proc/outside.h"

enum {
    DRAFT_LIMIT = 64,
};

struct draft {
    struct draft *next;
    struct decider *decider;
    struct caller caller;
    struct target target; /* As it was opened. Its `parent` is set if the file was made for this draft. */
    uint32_t git;
    int memory;
    int file;
    char *link_text; /* NULL unless it is to be a link. */
    struct checked_content written;
    struct action action; /* The change, once its content is known. */
};

struct drafts {
    pthread_mutex_t lock;
    struct draft *first;
    atomic_uint count;
};

struct drafts *drafts_new(void)
{
    struct drafts *drafts = xcalloc(1, sizeof(*drafts));

    pthread_mutex_init(&drafts->lock, NULL);
    return drafts;
}

static void draft_free(struct draft **draft)
{
    if (!*draft)
        return;
    fd_close(&(*draft)->memory);
    fd_close(&(*draft)->file);
    fd_close(&(*draft)->target.parent);
    checked_content_free(&(*draft)->written);
    free((*draft)->link_text);
    free(*draft);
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

static bool is_in_place(const struct draft *draft, int folder, const char *name)
{
    struct stat ours, there;

    return fstat(draft->file, &ours) == 0 && fstatat(folder, name, &there, AT_SYMLINK_NOFOLLOW) == 0 &&
           ours.st_dev == there.st_dev && ours.st_ino == there.st_ino;
}

static void remove_placeholder(const struct draft *draft)
{
    const char *name = path_base(draft->target.path);
    int parent = draft->target.parent;
    struct stat st;

    /* Another draft may have filled it since. */
    if (parent >= 0 && is_in_place(draft, parent, name) && fstat(draft->file, &st) == 0 && !st.st_size)
        unlinkat(parent, name, 0);
}

int drafts_open(struct request *request, struct target *target, int file)
{
    struct drafts *drafts = request->broker->drafts;
    AUTO(draft_free) struct draft *draft = xcalloc(1, sizeof(*draft));

    *draft = (struct draft){ .decider = request->broker->decider,
                             .caller = request->caller,
                             .target = *target,
                             .git = request->git,
                             .file = file,
                             .link_text = request->op == OP_SYMLINK ? xstrdup(request->path2) : NULL };
    draft->target.fd = target_exists(target) ? file : -1;
    draft->target.parent = target_exists(target) ? -1 : fd_take(&target->parent);
    draft->action = (struct action){ .kind = ACTION_READ_FILE,
                                     .tool = draft->decider->config->policy.tool,
                                     .file = { FILE_WRITE, .path = draft->target.path } };
    draft->memory = drafts->count < DRAFT_LIMIT ? or_errno(memfd_create("draft", MFD_CLOEXEC)) : -ENFILE;
    int fd = draft->memory < 0 ? draft->memory : hand_out(draft, request->flags);
    if (fd < 0) {
        remove_placeholder(draft);
        return fd;
    }
    pthread_mutex_lock(&drafts->lock);
    draft->next = drafts->first;
    drafts->first = draft;
    drafts->count++;
    pthread_mutex_unlock(&drafts->lock);
    draft = NULL;
    return fd;
}

int drafts_add_link(struct request *request, struct target *target, int file)
{
    AUTO_CLOSE int fd = drafts_open(request, target, file);

    return fd < 0 ? fd : 0;
}

static int copy_in(const struct draft *draft)
{
    if (draft->link_text) {
        remove_placeholder(draft);
        return or_errno(symlinkat(draft->link_text, draft->target.parent, path_base(draft->target.path)));
    }
    AUTO_BUF struct buf before = { 0 };
    /* A hook that is written again is never empty meanwhile. */
    if (read_from_start(draft->file, &before) >= 0 && buf_equals(&before, &draft->written.text))
        return 0;
    if (ftruncate(draft->file, 0) < 0 || lseek(draft->file, 0, SEEK_SET) < 0)
        return -errno;
    return fd_write_all(draft->file, draft->written.text.data, draft->written.text.length);
}

/* Returns 0 once it is copied in, -EPERM if that takes more than a look at the rules, or another error. */
static int settle_if_allowed(struct draft *draft)
{
    struct file_call call = { &draft->caller, target_exists(&draft->target) ? FILE_WRITE : FILE_CREATE, &draft->target,
                              .is_draft = true, .checked = &draft->written };
    struct asker looking = { .caller = draft->caller, .patience = ASK_NEVER };
    int result = read_from_start(draft->memory, &draft->written.text);

    if (result < 0 || (result = decide_describe_file(draft->decider, &call, &draft->action)) < 0)
        return result;
    /* Its content is judged by what lies around its path. */
    if (!is_in_place(draft, AT_FDCWD, draft->target.path))
        return -ESTALE;
    return decide_action(draft->decider, &looking, &draft->action).decision == DECISION_ALLOW ? copy_in(draft) : -EPERM;
}

static int settle_by_gate(void *context)
{
    struct draft *draft = context;
    struct asker asker = { .caller = draft->caller, .via = "seccomp", .patience = ASK_AND_WAIT };

    return decide_action(draft->decider, &asker, &draft->action).decision == DECISION_ALLOW ? copy_in(draft) : -EACCES;
}

static bool is_closed(const struct draft *draft)
{
    return flock(draft->memory, LOCK_EX | LOCK_NB) == 0;
}

static bool any_is_closed(struct drafts *drafts)
{
    pthread_mutex_lock(&drafts->lock);
    const struct draft *draft = drafts->first;
    while (draft && !is_closed(draft))
        draft = draft->next;
    pthread_mutex_unlock(&drafts->lock);
    return draft != NULL;
}

/*
 * Copies in closed drafts until one cannot be, and returns that one. Others wait on the lock, and so see the files. A
 * draft can change what the paths around it mean, so no other change may be under way, as for a rename.
 */
static struct draft *settle_until_trouble(struct broker *broker, bool all, int *ret_result)
{
    struct drafts *drafts = broker->drafts;
    struct draft *troubled = NULL;

    struct lock_need need = { LOCKED_ALONE, path_locks_widest_scope(broker->locks) }, held;
    int locked = path_locks_take(broker->locks, need, &held);

    pthread_mutex_lock(&drafts->lock);
    for (struct draft **link = &drafts->first; *link && !troubled;) {
        struct draft *draft = *link;

        if (!all && !is_closed(draft)) {
            link = &draft->next;
            continue;
        }
        *link = draft->next;
        *ret_result = locked < 0 ? locked : settle_if_allowed(draft);
        if (*ret_result < 0)
            troubled = draft;
        else
            draft_free(&draft);
        drafts->count--;
    }
    pthread_mutex_unlock(&drafts->lock);
    path_locks_release(broker->locks, &held);
    return troubled;
}

void drafts_settle(struct broker *broker, bool all)
{
    if (broker->drafts->count)
        path_locks_await_handovers(broker->locks);
    while (broker->drafts->count && (all || any_is_closed(broker->drafts))) {
        int result = 0;
        AUTO(draft_free) struct draft *draft = settle_until_trouble(broker, all, &result);

        if (!draft)
            return;
        if (result == -EPERM)
            result = outside_call(settle_by_gate, draft);
        if (result == 0)
            continue;
        if (result != -EACCES)
            decide_failed(draft->decider, &(struct asker){ .caller = draft->caller }, &draft->action, CAUSE_ERROR,
                          result);
        remove_placeholder(draft);
        broker->lost_change = true;
        rollback_note_refusal(broker, draft->git, &draft->action);
    }
}
