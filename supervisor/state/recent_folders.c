#include "state/recent_folders.h"

#include <pthread.h>

#include "common/util.h"

enum {
    FOLDER_COUNT = 4,
    /* No watch tells of a new mount, or of a move above the project. */
    LIFE_MS = 100,
};

static _Thread_local struct {
    uint64_t (*count_news)(void *watch);
    void *watch;
    uint64_t news, notes;
    struct recent_folder folders[FOLDER_COUNT];
} own;

static pthread_key_t at_exit;

static void forget(struct recent_folder *folder)
{
    if (folder->path)
        fd_close(&folder->fd);
    free(folder->path);
    free(folder->git_folder);
}

static void forget_all(void *folders)
{
    for (size_t i = 0; i < FOLDER_COUNT; i++)
        forget((struct recent_folder *)folders + i);
}

__attribute__((constructor)) static void start(void)
{
    pthread_key_create(&at_exit, forget_all);
}

void recent_folders_set_watch(uint64_t (*count_news)(void *watch), void *watch)
{
    own.count_news = count_news;
    own.watch = watch;
    own.news = 0;
}

uint64_t recent_folders_news(void)
{
    return own.news || !own.count_news ? own.news : (own.news = own.count_news(own.watch));
}

struct recent_folder *recent_folders_find(const char *path, size_t length)
{
    for (struct recent_folder *folder = own.folders; folder < own.folders + FOLDER_COUNT; folder++)
        if (folder->path && strncmp(folder->path, path, length) == 0 && !folder->path[length] &&
            folder->news == recent_folders_news() && monotonic_ms() - folder->noted_ms < LIFE_MS)
            return folder;
    return NULL;
}

void recent_folders_note(const char *path, size_t length)
{
    if (!recent_folders_news() || recent_folders_find(path, length))
        return;
    struct recent_folder *folder = &own.folders[++own.notes % FOLDER_COUNT];

    forget(folder);
    *folder = (struct recent_folder){ xstrndup(path, length), own.news, own.notes, monotonic_ms(), .fd = -1 };
    pthread_setspecific(at_exit, own.folders);
}

void recent_folders_give_fd(uint64_t number, int *fd)
{
    struct recent_folder *folder = &own.folders[number % FOLDER_COUNT];

    if (number && folder->number == number && folder->fd < 0)
        folder->fd = fd_take(fd);
}
