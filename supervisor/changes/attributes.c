#include "changes/attributes.h"

#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "common/file.h"
#include "common/strlist.h"

static bool is_kept(const char *name)
{
    return str_starts(name, "user.") || str_starts(name, "system.posix_acl_");
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool attributes_read(const char *path, struct buf *into)
{
    if (llistxattr(path, NULL, 0) <= 0)
        return true;
    AUTO_FREE char *space = xcalloc(XATTR_LIST_MAX + XATTR_SIZE_MAX, 1);
    AUTO_STRLIST struct strlist names = { 0 };
    ssize_t length = llistxattr(path, space, XATTR_LIST_MAX);
    bool is_whole = true;

    for (const char *name = space; name < space + length; name += strlen(name) + 1)
        if (is_kept(name))
            strlist_add(&names, name);
    if (names.count)
        qsort(names.items, names.count, sizeof(*names.items), compare_names);
    for (size_t i = 0; i < names.count; i++) {
        length = lgetxattr(path, names.items[i], space, XATTR_SIZE_MAX);
        is_whole &= length >= 0;
        if (length < 0)
            continue;
        buf_add(into, names.items[i], strlen(names.items[i]) + 1);
        buf_add(into, &(uint32_t){ (uint32_t)length }, sizeof(uint32_t));
        buf_add(into, space, (size_t)length);
    }
    return is_whole;
}

static size_t value_offset(const char *entry, size_t length)
{
    return strnlen(entry, length) + 1 + sizeof(uint32_t);
}

size_t attributes_entry_length(const char *list, size_t length)
{
    size_t offset = value_offset(list, length);
    uint32_t size;

    if (offset > length || !is_kept(list))
        return 0;
    memcpy(&size, list + offset - sizeof(size), sizeof(size));
    return size <= length - offset ? offset + size : 0;
}

static int apply(const char *path, const struct buf *list, bool removes)
{
    for (size_t at = 0, length; (length = attributes_entry_length(buf_str(list) + at, list->length - at));
         at += length) {
        const char *entry = list->data + at;
        size_t offset = value_offset(entry, length);

        /* Setting a user attribute takes the right to write, which the mode or an ACL just set may withhold. */
        if (chmod(path, S_IRWXU) < 0 ||
            (removes ? removexattr(path, entry) : setxattr(path, entry, entry + offset, length - offset, 0)) < 0)
            return -errno;
    }
    return 0;
}

int attributes_restore(int fd, const char *path, const struct buf *wanted)
{
    AUTO_BUF struct buf present = { 0 };

    attributes_read(path, &present);
    if (buf_equals(&present, wanted))
        return 0;
    int result = apply(fd_path(fd).text, &present, true);
    if (result == 0)
        result = apply(fd_path(fd).text, wanted, false);
    return result < 0 ? result : 1;
}
