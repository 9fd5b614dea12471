/* Removing whatever a hostile program left in a temp folder. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/folder.h"
#include "places/temp.h"

struct removal {
    int top;
    dev_t device;
    unsigned long lifted;
    bool below_top;
    bool progress; /* Something went in this pass. */
};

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

/* Folders two levels down are lifted to the top for a later pass, so depth costs neither stack nor descriptors. */
static int sweep(void *context, int dir, const struct dirent *entry)
{
    struct removal *removal = context;
    struct stat st = { 0 };

    if (unlinkat(dir, entry->d_name, entry->d_type == DT_DIR ? AT_REMOVEDIR : 0) == 0) {
        removal->progress = true;
        return 0;
    }
    AUTO_CLOSE int child = open_unlocked(dir, entry->d_name, &st);
    if (child < 0 || st.st_dev != removal->device)
        return 0;
    if (removal->below_top) {
        removal->progress |= lift(removal, dir, entry->d_name);
    } else {
        removal->below_top = true;
        folder_visit(child, ".", sweep, removal);
        removal->below_top = false;
    }
    return 0;
}

void temp_remove(const char *path)
{
    struct stat st = { 0 };

    if (rmdir(path) == 0 || unlink(path) == 0)
        return;
    AUTO_CLOSE int top = open_unlocked(AT_FDCWD, path, &st);
    struct removal removal = { .top = top, .device = st.st_dev };
    do {
        removal.progress = false;
        folder_visit(top, ".", sweep, &removal);
    } while (rmdir(path) < 0 && removal.progress);
}
