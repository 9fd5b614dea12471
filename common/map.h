/* A hash map from byte strings to values of one size, both kept in the map. The zero value is empty. It has no lock. */
#pragma once

#include "common/hash.h"
#include "common/util.h"

struct map_entry;

struct map {
    struct map_entry **buckets;
    size_t bucket_count;
    size_t count;
};

/* A place in a walk over a map; start from the zero value. */
struct map_cursor {
    size_t bucket;
    struct map_entry *next;
    const char *key; /* Followed by a NUL. */
    size_t key_length;
    void *value;
};

/* The value under `key`, or NULL. A value stays where it is until its key is removed. */
void *map_get(const struct map *map, const void *key, size_t length);
/* The value under `key`, added as `size` zero bytes if it was not there. */
void *map_put(struct map *map, const void *key, size_t length, size_t size);
bool map_remove(struct map *map, const void *key, size_t length);
/* Steps to the next entry, in no set order. The walk may remove the entry that it stands on. */
bool map_next(const struct map *map, struct map_cursor *cursor);
void map_free(struct map *map);
