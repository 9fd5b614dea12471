#include "workspace/temp.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/path.h"

struct removal {
    int top;
    dev_t device;
    unsigned long lifted;
};

int temp_make(const char *parent, char **ret_path)
{
    /* Short, since a socket's whole path has to fit in 108 bytes. */
    AUTO_FREE char *path = path_join(parent, "pegg-XXXXXX");

    if (!mkdtemp(path))
        return -errno;
    *ret_path = xstrdup(path);
    return 0;
}

/* Opens a folder with the permissions that emptying or moving it takes. */
static int open_unlocked(int dir, const char *name, struct stat *ret_st)
{
    AUTO_CLOSE int fd = openat(dir, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    if (fd < 0 || fstat(fd, ret_st) < 0)
        return -errno;
    if ((ret_st->st_mode & S_IRWXU) != S_IRWXU && chmod(fd_path(fd).text, S_IRWXU) < 0)
        return -errno;
    return fd_take(&fd);
}

static bool remove_entry(int dir, const char *name)
{
    return unlinkat(dir, name, 0) == 0 || unlinkat(dir, name, AT_REMOVEDIR) == 0;
}

/* Moves a folder up into the top one, under a name that is free. */
static bool lift(struct removal *removal, int dir, const char *name)
{
    char free_name[32];
    struct stat st;

    do
        snprintf(free_name, sizeof(free_name), "%lx", removal->lifted++);
    while (fstatat(removal->top, free_name, &st, AT_SYMLINK_NOFOLLOW) == 0);
    return renameat(dir, name, removal->top, free_name) == 0;
}

/*
 * One pass over a folder; true if anything went. Folders two levels down are lifted to the top for a later pass, so
 * depth costs neither stack nor descriptors.
 */
static bool sweep(struct removal *removal, int dir)
{
    int fd = openat(dir, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    bool progress = false;

    if (!listing) {
        fd_close(&fd);
        return false;
    }
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct stat st = { 0 };

        if (str_eq(entry->d_name, ".") || str_eq(entry->d_name, ".."))
            continue;
        if (remove_entry(dir, entry->d_name)) {
            progress = true;
            continue;
        }
        AUTO_CLOSE int child = open_unlocked(dir, entry->d_name, &st);
        if (child >= 0 && st.st_dev == removal->device)
            progress |= dir == removal->top ? sweep(removal, child) : lift(removal, dir, entry->d_name);
    }
    closedir(listing);
    return progress;
}

void temp_remove(const char *path)
{
    struct stat st = { 0 };

    if (rmdir(path) == 0 || unlink(path) == 0)
        return;
    AUTO_CLOSE int top = open_unlocked(AT_FDCWD, path, &st);
    struct removal removal = { .top = top, .device = st.st_dev };
    while (top >= 0 && sweep(&removal, top) && rmdir(path) < 0)
        continue;
}
