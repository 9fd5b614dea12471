#include "ignore/pin_index.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>

#include "common/folder.h"
#include "common/map.h"
#include "common/util.h"

/* Reading the folder pays only after this many questions. */
#define READ_AFTER_MISSES 8

struct pin_index {
    char *folder; /* With a final slash. */
    atomic_uint misses;
    pthread_rwlock_t lock;
    struct stamp stamp;
    struct map numbers;
};

struct pin_index *pin_index_open(const char *folder)
{
    struct pin_index *index = xcalloc(1, sizeof(*index));

    index->folder = xformat("%s/", folder);
    pthread_rwlock_init(&index->lock, NULL);
    return index;
}

void pin_index_free(struct pin_index *index)
{
    map_free(&index->numbers);
    pthread_rwlock_destroy(&index->lock);
    free(index->folder);
    free(index);
}

static int add_entry(void *context, int folder, const struct dirent *entry)
{
    uint64_t number = strtoull(entry->d_name, NULL, 16);

    (void)folder;
    map_put(context, &number, sizeof(number), 0);
    return 0;
}

static void read_folder(struct pin_index *index, struct stamp stamp)
{
    pthread_rwlock_wrlock(&index->lock);
    map_free(&index->numbers);
    stamp.racy |= folder_visit(AT_FDCWD, index->folder, add_entry, &index->numbers) < 0;
    index->stamp = stamp;
    index->misses = 0;
    pthread_rwlock_unlock(&index->lock);
}

struct stamp pin_index_stamp(const struct pin_index *index)
{
    return stamp_of(index->folder);
}

bool pin_index_lacks(struct pin_index *index, const uint64_t numbers[], size_t count)
{
    struct stamp now = pin_index_stamp(index);

    if (stamp_is_absent(now))
        return true;
    pthread_rwlock_rdlock(&index->lock);
    bool is_current = stamp_holds(index->stamp, now), lacks = is_current;
    for (size_t i = 0; lacks && i < count; i++)
        lacks = !map_get(&index->numbers, &numbers[i], sizeof(*numbers));
    pthread_rwlock_unlock(&index->lock);
    if (!is_current && !now.racy && ++index->misses >= READ_AFTER_MISSES)
        read_folder(index, now);
    return lacks;
}
