#include "places/shared_temp.h"

#include <pthread.h>

#include "common/map.h"
#include "common/path.h"
#include "places/sweeper.h"
#include "places/temp.h"
#include "proc/outside.h"
#include "proc/tree.h"
#include "session/contents.h"
#include "session/names.h"

#define DIGITS "0123456789"

/* Java leaves its temp files to the umask, and puts a random number, longer than a date, in their names. */
enum {
    RANDOM_DIGITS = 15,
    PID_DIGITS = 7
};

/* What tools outside the sandbox look for in every folder above their own, or expect a service to have made. */
static const char *const reserved_prefixes[] = {
    ".git",        ".pegg",  ".cargo",  ".env",       ".X",    ".ICE",    "node_modules", "package.json",
    "conftest.py", "go.mod", "go.work", "Cargo.toml", "tmux-", "krb5cc_", "hsperfdata_",  "pytest-of-",
};

struct file_id {
    dev_t device;
    ino_t inode;
};

struct shared_temp {
    pthread_mutex_t lock;
    struct map names; /* Path to struct file_id. */
    bool is_in_session;
    int session;  /* Its folder, or -1. */
    int contents; /* Its record of what was made, or negative. */
};

struct shared_temp *shared_temp_open(void)
{
    struct shared_temp *shared = xcalloc(1, sizeof(*shared));

    pthread_mutex_init(&shared->lock, NULL);
    shared->session = shared->contents = -1;
    return shared;
}

void shared_temp_join(struct shared_temp *shared, int dir)
{
    shared->is_in_session = true;
    shared->session = dir;
    shared->contents = session_contents_open(dir);
}

void shared_temp_free(struct shared_temp *shared)
{
    map_free(&shared->names);
    fd_close(&shared->session);
    fd_close(&shared->contents);
    pthread_mutex_destroy(&shared->lock);
    free(shared);
}

/* The keeper's is the id of the run's session. */
static bool is_runs_id(pid_t id)
{
    return id > 0 && (tree_is_keeper(id) || tree_contains(id));
}

/* Whether the name was made to be unique: with a random number, or as in /tmp/name.$$. */
static bool has_unique_number(const char *name)
{
    for (size_t length; *(name += strcspn(name, DIGITS)); name += length) {
        length = strspn(name, DIGITS);
        if (length >= RANDOM_DIGITS || (length <= PID_DIGITS && is_runs_id((pid_t)strtol(name, NULL, 10))))
            return true;
    }
    return false;
}

/* What is made here goes with the run, so a name that someone may come back for must not pass. */
static bool is_fresh_private_name(const char *folder, const char *name, mode_t mode)
{
    if (STR_STARTS_ANY(name, reserved_prefixes))
        return false;
    /* shm_open() and sem_open() take the name and the mode from their caller. */
    if (S_ISREG(mode) && str_eq(path_base(folder), "shm"))
        return true;
    return !(mode & (S_IRWXG | S_IRWXO)) || has_unique_number(name);
}

static bool may_be_sessions(const char *name)
{
    return name[0] && name[0] != '.' && !STR_STARTS_ANY(name, reserved_prefixes);
}

/* The name that `path` has directly in /tmp, if that is one that the run's session could have; else NULL. */
static const char *session_name(const struct shared_temp *shared, const char *path)
{
    const char *name = shared->is_in_session ? path_below(path, SESSION_TMP) : NULL;

    return name && may_be_sessions(name) && !strchr(name, '/') ? name : NULL;
}

static bool is_sessions(const struct shared_temp *shared, const char *path, const struct stat *st)
{
    const char *name = session_name(shared, path);

    return name && shared->session >= 0 && session_names_hold(shared->session, name, st);
}

struct entry {
    int session;
    const char *name;
};

static int expect_entry(void *context)
{
    const struct entry *entry = context;

    session_names_expect(entry->session, entry->name);
    return 0;
}

static int add_entry(void *context)
{
    const struct entry *entry = context;

    return session_names_add(entry->session, entry->name);
}

static int forget_entry(void *context)
{
    const struct entry *entry = context;

    session_names_forget(entry->session, entry->name);
    return 0;
}

static int tell_session(const struct shared_temp *shared, int (*change)(void *entry), const char *path)
{
    struct entry entry = { shared->session, session_name(shared, path) };

    return entry.name && entry.session >= 0 ? outside_call(change, &entry) : -ENOENT;
}

static bool is_still(const char *path, const struct file_id *identity)
{
    struct stat st;

    return lstat(path, &st) == 0 && st.st_dev == identity->device && st.st_ino == identity->inode;
}

static bool recorded(struct shared_temp *shared, const char *path, struct file_id *ret)
{
    LOCK_SCOPE(&shared->lock);
    const struct file_id *identity = map_get(&shared->names, path, strlen(path));
    if (identity)
        *ret = *identity;
    return identity != NULL;
}

bool shared_temp_holds(struct shared_temp *shared, const char *path)
{
    struct file_id identity;

    return (recorded(shared, path, &identity) && is_still(path, &identity)) || is_sessions(shared, path, NULL);
}

bool shared_temp_allows(struct shared_temp *shared, const char *folder, enum file_op op, const struct target *target)
{
    const char *name = path_below(target->path, folder), *slash = strchr(name, '/');
    struct file_id identity;

    /* Whoever needs a shared folder first makes it, and it stays for the others. */
    if (!name[0])
        return op == FILE_CREATE && !target_exists(target) && S_ISDIR(target->st.st_mode);
    if (slash) {
        char top[PATH_MAX];

        *(char *)mempcpy(top, target->path, (size_t)(slash - target->path)) = '\0';
        return shared_temp_holds(shared, top);
    }
    if (!target_exists(target))
        return op == FILE_CREATE && !S_ISLNK(target->st.st_mode) &&
               (session_name(shared, target->path) ||
                is_fresh_private_name(folder, name, target->st.st_mode | target->masked));
    return (recorded(shared, target->path, &identity) && identity.device == target->st.st_dev &&
            identity.inode == target->st.st_ino) ||
           is_sessions(shared, target->path, &target->st);
}

enum tmp_refusal shared_temp_refusal(const struct shared_temp *shared, const struct target *target)
{
    const char *name = path_below(target->path, SESSION_TMP);

    if (!name || !name[0])
        return TMP_REFUSAL_NONE;
    if (target_exists(target) || strchr(name, '/'))
        return shared->is_in_session ? TMP_NAME_TAKEN : TMP_REFUSAL_NONE;
    if (!may_be_sessions(name) || S_ISLNK(target->st.st_mode))
        return shared->is_in_session ? TMP_NAME_RESERVED : TMP_REFUSAL_NONE;
    return TMP_NEEDS_SESSION;
}

static bool goes_with_run(struct shared_temp *shared, const char *folder, const struct target *made)
{
    const char *name = path_below(made->path, folder);

    return name[0] && !strchr(name, '/') && shared_temp_allows(shared, folder, FILE_CREATE, made);
}

void shared_temp_expect(struct shared_temp *shared, const char *folder, const struct target *made)
{
    if (!goes_with_run(shared, folder, made))
        return;
    sweeper_expect(made->path);
    tell_session(shared, expect_entry, made->path);
}

void shared_temp_record(struct shared_temp *shared, const char *folder, const struct target *made)
{
    const char *path = made->path, *name = session_name(shared, path);
    bool replaces_sessions = name && target_exists(made) && session_names_held(shared->session, name, &made->st);
    struct stat st;

    if (!(replaces_sessions || goes_with_run(shared, folder, made)) || lstat(path, &st) < 0)
        return;
    /* What the session cannot take, as when it has just ended, goes with the run. */
    if (tell_session(shared, add_entry, path) == 0) {
        sweeper_forget(path);
        return;
    }
    pthread_mutex_lock(&shared->lock);
    struct file_id *identity = map_put(&shared->names, path, strlen(path), sizeof(*identity));
    *identity = (struct file_id){ st.st_dev, st.st_ino };
    pthread_mutex_unlock(&shared->lock);
    sweeper_add(path, &st);
}

void shared_temp_note_new(const struct shared_temp *shared, const char *path)
{
    if (shared->contents >= 0 && path_within(path, SESSION_TMP))
        session_contents_add(shared->contents, path);
}

bool shared_temp_was_new(const struct shared_temp *shared, const char *path)
{
    AUTO(map_free) struct map made = { 0 };

    session_contents_load(shared->contents, &made);
    return session_contents_cover(&made, path);
}

void shared_temp_forget(struct shared_temp *shared, const char *path)
{
    struct file_id identity;

    tell_session(shared, forget_entry, path);
    if (!recorded(shared, path, &identity))
        return;
    sweeper_forget(path);
    LOCK_SCOPE(&shared->lock);
    map_remove(&shared->names, path, strlen(path));
}

void shared_temp_remove_all(struct shared_temp *shared)
{
    AUTO(map_free) struct map made = { 0 };

    LOCK_SCOPE(&shared->lock);
    if (shared->is_in_session && shared->names.count)
        session_contents_load(shared->contents, &made);
    for (struct map_cursor cursor = { 0 }; map_next(&shared->names, &cursor);)
        if (is_still(cursor.key, cursor.value) &&
            (!session_name(shared, cursor.key) || session_contents_cover(&made, cursor.key)))
            temp_remove(cursor.key);
}
