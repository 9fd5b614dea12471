#include "common/map.h"

#include <stdalign.h>

struct map_entry {
    struct map_entry *next;
    uint64_t hash;
    uint32_t key_length;
    uint32_t value_size;
    alignas(8) char bytes[]; /* The value, the key, a NUL. */
};

/* The link that points at `key`'s entry, or the empty link at the end of its chain. */
static struct map_entry **find(const struct map *map, const void *key, size_t length, uint64_t hash)
{
    struct map_entry **link = &map->buckets[hash & (map->bucket_count - 1)];

    for (; *link; link = &(*link)->next) {
        const struct map_entry *entry = *link;

        if (entry->hash == hash && entry->key_length == length &&
            memcmp(entry->bytes + entry->value_size, key, length) == 0)
            break;
    }
    return link;
}

static void grow(struct map *map)
{
    size_t count = map->bucket_count ? map->bucket_count * 2 : 16;
    struct map_entry **buckets = xcalloc(count, sizeof(struct map_entry *));

    for (size_t i = 0; i < map->bucket_count; i++)
        for (struct map_entry *entry = map->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            entry->next = buckets[entry->hash & (count - 1)];
            buckets[entry->hash & (count - 1)] = entry;
        }
    free(map->buckets);
    map->buckets = buckets;
    map->bucket_count = count;
}

void *map_get(const struct map *map, const void *key, size_t length)
{
    struct map_entry *entry = map->count ? *find(map, key, length, hash_bytes(key, length)) : NULL;

    return entry ? entry->bytes : NULL;
}

void *map_put(struct map *map, const void *key, size_t length, size_t size)
{
    if (length > UINT32_MAX || size > UINT32_MAX)
        out_of_memory();
    if (map->count >= map->bucket_count)
        grow(map);
    uint64_t hash = hash_bytes(key, length);
    struct map_entry **link = find(map, key, length, hash);

    if (!*link) {
        struct map_entry *entry = xcalloc(1, sizeof(*entry) + size + length + 1);

        entry->hash = hash;
        entry->key_length = (uint32_t)length;
        entry->value_size = (uint32_t)size;
        memcpy(entry->bytes + size, key, length);
        *link = entry;
        map->count++;
    }
    return (*link)->bytes;
}

bool map_remove(struct map *map, const void *key, size_t length)
{
    if (!map->count)
        return false;
    struct map_entry **link = find(map, key, length, hash_bytes(key, length)), *entry = *link;

    if (!entry)
        return false;
    *link = entry->next;
    map->count--;
    free(entry);
    return true;
}

bool map_next(const struct map *map, struct map_cursor *cursor)
{
    struct map_entry *entry = cursor->next;

    while (!entry && cursor->bucket < map->bucket_count)
        entry = map->buckets[cursor->bucket++];
    if (!entry)
        return false;
    cursor->next = entry->next;
    cursor->key = entry->bytes + entry->value_size;
    cursor->key_length = entry->key_length;
    cursor->value = entry->bytes;
    return true;
}

void map_free(struct map *map)
{
    for (size_t i = 0; i < map->bucket_count; i++)
        for (struct map_entry *entry = map->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            free(entry);
        }
    free(map->buckets);
    *map = (struct map){ 0 };
}
