#include "holder/remains.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/folder.h"
#include "common/path.h"
#include "places/temp.h"
#include "session/contents.h"
#include "session/info.h"
#include "session/names.h"

bool remains_lock(int dir)
{
    struct stat st;

    return flock(dir, LOCK_EX | LOCK_NB) == 0 && fstat(dir, &st) == 0 && st.st_nlink > 0;
}

static void remove_if_made(void *made, const char *path)
{
    if (session_contents_cover(made, path))
        temp_remove(path);
}

static void clear_tmp(int dir)
{
    AUTO_CLOSE int record = session_contents_open(dir);
    AUTO(map_free) struct map made = { 0 };

    session_contents_load(record, &made);
    session_names_visit(dir, remove_if_made, &made);
}

void remains_clear(const char *pegg_home, const char *name, int dir)
{
    AUTO_SESSION_INFO struct session_info info = { 0 };
    AUTO_FREE char *folder = session_folder(pegg_home, name);
    struct stat ours, named;

    clear_tmp(dir);
    if (session_info_read(dir, &info) >= 0 && temp_is_own(info.temp))
        temp_remove(info.temp);
    /* If someone has removed ours, the name may be a new session's by now. */
    if (fstat(dir, &ours) == 0 && lstat(folder, &named) == 0 && ours.st_ino == named.st_ino)
        temp_remove(folder);
}

static int clear_if_dead(void *context, int folder, const struct dirent *entry)
{
    AUTO_CLOSE int dir = openat(folder, entry->d_name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    if (dir >= 0 && remains_lock(dir))
        remains_clear(context, entry->d_name, dir);
    return 0;
}

void remains_clear_all(const char *pegg_home)
{
    AUTO_FREE char *all = sessions_folder(pegg_home);

    folder_visit(AT_FDCWD, all, clear_if_dead, (char *)pegg_home);
}
