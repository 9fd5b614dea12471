#include "common/folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

#include "common/file.h"
#include "common/util.h"

/* No writer that is still alive has been at one file for this long. */
#define ABANDONED_SECONDS 600

static int visit_entries(DIR *stream, folder_visitor *visit, void *context)
{
    for (int result = 0;;) {
        errno = 0;
        struct dirent *entry = readdir(stream);
        struct stat st;

        if (!entry)
            return -errno;
        if (str_eq(entry->d_name, ".") || str_eq(entry->d_name, ".."))
            continue;
        if (entry->d_type == DT_UNKNOWN) {
            if (fstatat(dirfd(stream), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) < 0)
                return -errno;
            entry->d_type = (unsigned char)IFTODT(st.st_mode);
        }
        if ((result = visit(context, dirfd(stream), entry)) != 0)
            return result;
    }
}

int folder_visit(int dir, const char *path, folder_visitor *visit, void *context)
{
    static _Thread_local unsigned depth;

    if (depth == FOLDER_MAX_DEPTH)
        return -ELOOP;
    AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *stream = fd < 0 ? NULL : fdopendir(fd);
    if (!stream)
        return -errno;
    fd_take(&fd);

    depth++;
    int result = visit_entries(stream, visit, context);
    depth--;
    closedir(stream);
    return result;
}

static int remove_if_abandoned(void *unused, int folder, const struct dirent *entry)
{
    struct stat st;

    (void)unused;
    if (str_starts(entry->d_name, FILE_NEW_PREFIX) && fstatat(folder, entry->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
        time(NULL) - st.st_mtime > ABANDONED_SECONDS)
        unlinkat(folder, entry->d_name, 0);
    return 0;
}

void folder_clear_leftovers(int dir)
{
    (void)folder_visit(dir, ".", remove_if_abandoned, NULL);
}
