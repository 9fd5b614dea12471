#include "profile/pruning.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <time.h>

#include "common/file.h"
#include "common/folder.h"
#include "common/path.h"
#include "places/temp.h"

#define NOTE_ENDING ".workspace"
/* The folder has the user's history, and the workspace may be on a disk that is not plugged in. */
#define KEEP_SECONDS (90 * 24 * 60 * 60)

static int remove_if_abandoned(void *context, int folder, const struct dirent *entry)
{
    const char *name = entry->d_name;
    AUTO_BUF struct buf workspace = { 0 };
    struct stat st;

    if (!str_ends(name, NOTE_ENDING) || name[0] == '.' || fstatat(folder, name, &st, 0) < 0 ||
        time(NULL) - st.st_mtime < KEEP_SECONDS || file_read_at(folder, name, O_NOFOLLOW, PATH_MAX, &workspace) < 0 ||
        buf_str(&workspace)[0] != '/' || access(workspace.data, F_OK) == 0 || errno != ENOENT)
        return 0;
    AUTO_FREE char *state = xformat("%s/%.*s", (char *)context, (int)(strlen(name) - strlen(NOTE_ENDING)), name);

    temp_remove(state);
    unlinkat(folder, name, 0);
    return 0;
}

void pruning_note_use(const struct config *config)
{
    AUTO_FREE char *note = xformat("%s" NOTE_ENDING, config->data_folder);

    if (utimensat(AT_FDCWD, note, NULL, 0) == 0)
        return;
    AUTO_FREE char *parent = path_parent(note);
    AUTO_CLOSE int folder = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);

    if (file_replace_at(folder, path_base(note), S_IRUSR | S_IWUSR, config->workspace, strlen(config->workspace),
                        false) == 0)
        folder_visit(folder, ".", remove_if_abandoned, parent);
}
