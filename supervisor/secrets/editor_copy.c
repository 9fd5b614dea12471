#include "secrets/editor_copy.h"

#include <ctype.h>
#include <sys/stat.h>

#include "common/glob.h"
#include "common/path.h"

/* notes.txt.bak~ is two deep. Each step may have several readings, so the depth bounds the work. */
#define MAX_DEPTH 3

// clang-format off
#define COPY(prefix, suffix) { prefix, suffix, sizeof(prefix) - 1, sizeof(suffix) - 1 }
// clang-format on

static const struct {
    const char *prefix, *suffix;
    size_t before, after; /* Their lengths: every name that is judged comes here. */
} copies[] = {
    COPY("", "~"),
    COPY("#", "#"),
    COPY("", ".backup"),
    COPY("", ".bak"),
    COPY("", ".old"),
    COPY("", ".orig"),
    COPY("", ".save"),
    COPY("", "___jb_old___"),
    COPY("", "___jb_tmp___"),
    COPY(".", ".kate-swp"),
    /* SQLite's journals hold pages of the database. */
    COPY("", "-journal"),
    COPY("", "-shm"),
    COPY("", "-wal"),
    /* Vim puts a dot in front, unless there is one. */
    COPY(".", ".swn"),
    COPY(".", ".swo"),
    COPY(".", ".swp"),
    COPY(".", ".swpx"),
    COPY(".", ".un~"),
    COPY("", ".swn"),
    COPY("", ".swo"),
    COPY("", ".swp"),
};

/* Emacs and cp number their copies as notes.txt.~1~, and nano as notes.txt.save.1. */
static const char *const numbered[] = { "?*.~[0-9]*~", "?*.save.[0-9]*" };

static bool search(const char *name, size_t length, unsigned depth, bool (*test)(const char *, void *), void *context)
{
    char text[NAME_MAX + 1];

    if (length > NAME_MAX)
        return false;
    *(char *)mempcpy(text, name, length) = '\0';
    if (depth && test(text, context))
        return true;
    if (depth == MAX_DEPTH || !length)
        return false;

    char last = text[length - 1];
    if ((last == '~' || isdigit((unsigned char)last)) && GLOB_IN(text, numbered, GLOB_PLAIN))
        return search(text, (size_t)(strrchr(text, '.') - text), depth + 1, test, context);
    for (size_t i = 0; i < ARRAY_LEN(copies); i++) {
        size_t before = copies[i].before, after = copies[i].after;

        if (length > before + after && last == copies[i].suffix[after - 1] && str_ends(text, copies[i].suffix) &&
            str_starts(text, copies[i].prefix) &&
            search(text + before, length - before - after, depth + 1, test, context))
            return true;
    }
    return false;
}

bool editor_copy_of_any(const char *name, bool (*test)(const char *original, void *context), void *context)
{
    return search(name, strlen(name), 0, test, context);
}

struct beside {
    const char *path;
    const struct strlist *listed; /* NULL: any regular file will do. */
    char *found;
};

static bool is_original(const char *name, void *context)
{
    struct beside *beside = context;
    AUTO_FREE char *path = xformat("%.*s%s", (int)(path_base(beside->path) - beside->path), beside->path, name);
    struct stat st;

    if (beside->listed)
        return strlist_has(beside->listed, path);
    beside->found = lstat(path, &st) == 0 && S_ISREG(st.st_mode) ? xstrdup(path) : NULL;
    return beside->found;
}

bool editor_copy_is_of_listed(const char *path, const struct strlist *listed)
{
    return listed->count && editor_copy_of_any(path_base(path), is_original, &(struct beside){ path, listed, NULL });
}

char *editor_copy_find_original(const char *path)
{
    struct beside beside = { .path = path };

    editor_copy_of_any(path_base(path), is_original, &beside);
    return beside.found;
}

void editor_copy_each_glob(void (*visit)(const char *glob, size_t length, void *context), void *context)
{
    for (size_t i = 0; i < ARRAY_LEN(copies); i++) {
        AUTO_FREE char *glob = xformat("*%s", copies[i].suffix);

        visit(glob, strlen(glob), context);
    }
    for (size_t i = 0; i < ARRAY_LEN(numbered); i++)
        visit(numbered[i], strlen(numbered[i]), context);
}
