#include "session/names.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/folder.h"
#include "common/path.h"

#define MADE "made"
#define COMING "coming"

enum {
    MAKING_MS = 2000, /* After this, a name that was expected and is not on record is someone else's. */
    TEXT_SIZE = 96,
};

int session_names_start(int dir)
{
    return mkdirat(dir, MADE, S_IRWXU) < 0 || mkdirat(dir, COMING, S_IRWXU) < 0 ? -errno : 0;
}

/* The time of birth tells a file from a later one with the same inode number. */
static bool identify(const char *name, char ret[TEXT_SIZE])
{
    AUTO_FREE char *path = path_join(SESSION_TMP, name);
    struct statx st = { 0 };

    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_INO | STATX_BTIME, &st) < 0)
        return false;
    snprintf(ret, TEXT_SIZE, "%llx:%x:%x:%llx.%x", st.stx_ino, st.stx_dev_major, st.stx_dev_minor,
             (unsigned long long)st.stx_btime.tv_sec, st.stx_btime.tv_nsec);
    return true;
}

static bool read_entry(int dir, const char *kind, const char *name, char ret[TEXT_SIZE])
{
    AUTO_FREE char *entry = path_join(kind, name);
    ssize_t length = readlinkat(dir, entry, ret, TEXT_SIZE - 1);

    ret[length < 0 ? 0 : length] = '\0';
    return length > 0;
}

static int write_entry(int dir, const char *kind, const char *name, const char *text)
{
    AUTO_FREE char *entry = path_join(kind, name);
    AUTO_FREE char *draft = xformat("new-%d", gettid());

    unlinkat(dir, draft, 0);
    return symlinkat(text, dir, draft) < 0 || renameat(dir, draft, dir, entry) < 0 ? -errno : 0;
}

static void drop_entry(int dir, const char *kind, const char *name)
{
    AUTO_FREE char *entry = path_join(kind, name);

    unlinkat(dir, entry, 0);
}

static bool is_on_record(int dir, const char *name, const struct stat *st)
{
    char recorded[TEXT_SIZE], found[TEXT_SIZE];

    return read_entry(dir, MADE, name, recorded) && identify(name, found) && str_eq(recorded, found) &&
           (!st || st->st_ino == strtoull(found, NULL, 16));
}

static bool is_coming(int dir, const char *name)
{
    char text[TEXT_SIZE];

    return read_entry(dir, COMING, name, text) && llabs(monotonic_ms() - strtoll(text, NULL, 10)) < MAKING_MS;
}

bool session_names_hold(int dir, const char *name, const struct stat *st)
{
    while (!is_on_record(dir, name, st)) {
        /* The record is written before the other entry is dropped. */
        if (!is_coming(dir, name))
            return is_on_record(dir, name, st);
        usleep(1000);
    }
    return true;
}

bool session_names_held(int dir, const char *name, const struct stat *replaced)
{
    char text[TEXT_SIZE];

    return read_entry(dir, COMING, name, text) && read_entry(dir, MADE, name, text) &&
           replaced->st_ino == strtoull(text, NULL, 16);
}

void session_names_expect(int dir, const char *name)
{
    AUTO_FREE char *now = xformat("%lld", (long long)monotonic_ms());

    (void)write_entry(dir, COMING, name, now);
}

int session_names_add(int dir, const char *name)
{
    char text[TEXT_SIZE];
    int result = identify(name, text) ? write_entry(dir, MADE, name, text) : -ENOENT;

    drop_entry(dir, COMING, name);
    return result;
}

void session_names_forget(int dir, const char *name)
{
    /* Another call may have made it anew. */
    if (!is_on_record(dir, name, NULL))
        drop_entry(dir, MADE, name);
}

struct visit {
    int dir;
    void (*visit)(void *context, const char *path);
    void *context;
};

static int visit_entry(void *context, int folder, const struct dirent *entry)
{
    const struct visit *visit = context;
    AUTO_FREE char *path = path_join(SESSION_TMP, entry->d_name);

    (void)folder;
    if (is_on_record(visit->dir, entry->d_name, NULL))
        visit->visit(visit->context, path);
    return 0;
}

void session_names_visit(int dir, void (*visit)(void *context, const char *path), void *context)
{
    folder_visit(dir, MADE, visit_entry, &(struct visit){ dir, visit, context });
}
