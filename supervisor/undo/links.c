#include "undo/links.h"

#include <fcntl.h>

#include "common/folder.h"
#include "common/path.h"
#include "ignore/outputs.h"

struct search {
    struct links *links;
    const char *folder;
};

static int visit(void *context, int dir, const struct dirent *entry)
{
    const struct search *search = context;
    AUTO_FREE char *path = path_join(search->folder, entry->d_name);
    struct stat st;

    if (entry->d_type == DT_DIR && !output_is_dependency(entry->d_name))
        folder_visit(dir, entry->d_name, visit, &(struct search){ search->links, path });
    if (entry->d_type != DT_DIR && fstatat(dir, entry->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0 && st.st_nlink > 1) {
        const uint64_t key[] = { st.st_dev, st.st_ino };

        strlist_add(map_put(&search->links->names, key, sizeof(key), sizeof(struct strlist)), path);
    }
    return 0;
}

const struct strlist *links_find(struct links *links, const struct workspace *workspace, const struct stat *st,
                                 bool everywhere)
{
    const uint64_t key[] = { st->st_dev, st->st_ino };
    const struct strlist *names = map_get(&links->names, key, sizeof(key));
    AUTO_STRLIST struct strlist folders = { 0 };

    workspace_writable_folders(workspace, &folders);
    while (links->searched < folders.count &&
           (!links->searched || (everywhere && (!names || names->count < st->st_nlink)))) {
        const char *folder = folders.items[links->searched++];

        folder_visit(AT_FDCWD, folder, visit, &(struct search){ links, folder });
        names = map_get(&links->names, key, sizeof(key));
    }
    return names;
}

void links_free(struct links *links)
{
    for (struct map_cursor cursor = { 0 }; map_next(&links->names, &cursor);)
        strlist_free(cursor.value);
    map_free(&links->names);
    links->searched = 0;
}
