/* A folder's whole content as text. */
#include <criterion/criterion.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "common/file.h"
#include "common/map.h"
#include "common/path.h"
#include "common/text.h"
#include "tests/support/scratch.h"
#include "tests/support/world.h"

enum {
    SHOWN_BYTES = 40,
    FILE_LIMIT = 1 << 28
};

static void add_bytes(struct buf *out, const char *bytes, size_t length)
{
    buf_add_char(out, ' ');
    if (length <= SHOWN_BYTES)
        text_add_escaped(out, bytes, length);
    else
        buf_format(out, "%zu bytes, hash %" PRIx64, length, hash_bytes(bytes, length));
}

static void add_content(struct buf *out, const char *path, const struct stat *st)
{
    AUTO_BUF struct buf content = { 0 };
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof(target));

    if (length >= 0)
        add_bytes(out, target, (size_t)length);
    else if (S_ISREG(st->st_mode) && file_read_at(AT_FDCWD, path, 0, FILE_LIMIT, &content) >= 0)
        add_bytes(out, buf_str(&content), content.length);
}

static void add_attributes(struct buf *out, const char *path)
{
    char names[1024], value[1024];
    ssize_t length = llistxattr(path, names, sizeof(names));

    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(names + at) + 1) {
        ssize_t size = lgetxattr(path, names + at, value, sizeof(value));

        buf_format(out, " %s:", names + at);
        add_bytes(out, value, size < 0 ? 0 : (size_t)size);
    }
}

static void add_entry(struct buf *out, const char *path, const char *shown, enum tree_detail detail)
{
    struct stat st;

    text_add_escaped(out, shown, strlen(shown));
    if (lstat(path, &st) < 0) {
        buf_format(out, " %s\n", strerrorname_np(errno));
        return;
    }
    buf_format(out, " mode=%o links=%ju", st.st_mode, (uintmax_t)st.st_nlink);
    if (detail == TREE_EXACT)
        buf_format(out, " inode=%ju owner=%u:%u modified=%ld.%09ld changed=%ld.%09ld", (uintmax_t)st.st_ino, st.st_uid,
                   st.st_gid, st.st_mtim.tv_sec, st.st_mtim.tv_nsec, st.st_ctim.tv_sec, st.st_ctim.tv_nsec);
    add_content(out, path, &st);
    add_attributes(out, path);
    buf_add_char(out, '\n');
    if (!S_ISDIR(st.st_mode))
        return;

    AUTO_STRLIST struct strlist names = scratch_names(path);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *child = path_join(path, names.items[i]);
        AUTO_FREE char *child_shown = path_join(shown, names.items[i]);

        add_entry(out, child, child_shown, detail);
    }
}

const char *world_tree(const struct world *world, const char *name, enum tree_detail detail)
{
    struct buf out = { 0 };

    cr_assert(world_exists(world, name), "%s does not exist", name);
    add_entry(&out, world_path(world, name), ".", detail);
    return test_keep(buf_take(&out));
}

const char *tree_difference(const char *expected, const char *actual)
{
    while (*expected || *actual) {
        int length = (int)strcspn(expected, "\n");
        int step = length + (expected[length] == '\n');

        if (strncmp(expected, actual, (size_t)length + 1) != 0)
            return test_keep(xformat("the tree to have `%.*s` where it has `%.*s`", length, expected,
                                     (int)strcspn(actual, "\n"), actual));
        expected += step;
        actual += step;
    }
    return NULL;
}
