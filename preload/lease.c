#include "preload/lease.h"

#include <string.h>
#include <time.h>

#include "common/name_filter.h"
#include "common/wire.h"

enum {
    LEASE_MS = 16, /* With the clock's tick, 20 ms. */
    SLOT_BITS = 12,
    DEPTH_LIMIT = 64,
    NS_PER_MS = 1000 * 1000,
    COARSEST_STAMP_MS = 2000,
};

/* A slot holds a folder's key, whose top bits choose the slot, above a value. */
struct table {
    _Atomic uint64_t slots[1 << SLOT_BITS];
};

static struct table leases;  /* When the supervisor last looked at the ignore files that apply in the folder. */
static struct table parents; /* The key of the folder whose listing showed it. */
static struct table visited; /* Folders that have had a lease, whatever the filter was then. */
static _Atomic uint32_t changes;
static _Atomic int64_t first_lease_ms; /* By the wall clock. */
static struct name_filter filter;
static _Atomic uint32_t filter_length;
static atomic_bool is_extending;

static int64_t ms_of(struct timespec time)
{
    return time.tv_sec * 1000 + time.tv_nsec / NS_PER_MS;
}

static int64_t clock_ms(clockid_t clock)
{
    struct timespec now = { 0 };

    clock_gettime(clock, &now);
    return ms_of(now);
}

struct moment lease_now(void)
{
    return (struct moment){ changes, filter_length, (uint32_t)clock_ms(CLOCK_MONOTONIC_COARSE) };
}

void lease_forget(void)
{
    changes++;
}

/* Another thread may have read the clock after us. */
bool lease_is_recent(struct moment then, struct moment now)
{
    return then.changes == now.changes && now.ms - then.ms + LEASE_MS <= 2 * LEASE_MS;
}

static uint32_t key_of(dev_t device, ino_t inode, struct moment now)
{
    uint64_t generation = (uint64_t)now.changes << 32 | now.filter_length;

    return (uint32_t)((wire_identity(device, inode) ^ generation * 0xd6e8feb86659fd93ULL) * 0x9e3779b97f4a7c15ULL >>
                      32) |
           1;
}

static void put(struct table *table, uint32_t key, uint32_t value)
{
    atomic_store_explicit(&table->slots[key >> (32 - SLOT_BITS)], (uint64_t)key << 32 | value, memory_order_release);
}

static bool get(const struct table *table, uint32_t key, uint32_t *ret)
{
    uint64_t slot = table->slots[key >> (32 - SLOT_BITS)];

    *ret = (uint32_t)slot;
    return slot >> 32 == key;
}

static bool has_lease(uint32_t key, struct moment now, struct moment *ret)
{
    *ret = now;
    return get(&leases, key, &ret->ms) && lease_is_recent(*ret, now);
}

static bool find_lease(uint32_t key, struct moment now, struct moment *ret)
{
    uint32_t parent;

    return (get(&parents, key, &parent) && has_lease(parent, now, ret)) || has_lease(key, now, ret);
}

/* A folder that is moved, or that takes over an inode number, gets a new change time. */
static bool is_where_it_was_listed(const struct stat *folder)
{
    return ms_of(folder->st_ctim) + (folder->st_ctim.tv_nsec ? 0 : COARSEST_STAMP_MS) < first_lease_ms;
}

bool lease_has(const struct stat *folder, struct moment now)
{
    return is_where_it_was_listed(folder) &&
           find_lease(key_of(folder->st_dev, folder->st_ino, now), now, &(struct moment){ 0 });
}

static uint32_t lasting_key_of(const struct stat *folder)
{
    return key_of(folder->st_dev, folder->st_ino, (struct moment){ 0 });
}

bool lease_has_had(const struct stat *folder)
{
    return get(&visited, lasting_key_of(folder), &(uint32_t){ 0 });
}

/* The supervisor has looked at the ignore files of every folder above it too. */
void lease_renew(const struct stat *folder, struct moment now)
{
    uint32_t key = key_of(folder->st_dev, folder->st_ino, now);
    unsigned depth = 0;

    if (!first_lease_ms)
        first_lease_ms = clock_ms(CLOCK_REALTIME_COARSE) - (uint32_t)(lease_now().ms - now.ms);
    do
        put(&leases, key, now.ms);
    while (++depth < DEPTH_LIMIT && is_where_it_was_listed(folder) && get(&parents, key, &key));
}

void lease_inherit(const struct stat *folder, struct moment now)
{
    uint32_t key = key_of(folder->st_dev, folder->st_ino, now);
    struct moment lease;

    if (find_lease(key, now, &lease))
        put(&leases, key, lease.ms);
}

void lease_add(const struct stat *folder, ino_t subfolder, struct moment now)
{
    put(&visited, lasting_key_of(folder), 0);
    put(&parents, key_of(folder->st_dev, subfolder, now), key_of(folder->st_dev, folder->st_ino, now));
}

bool lease_filter_catches(const char *name)
{
    return name_filter_catches(&filter, name);
}

bool lease_filter_extend(struct moment *then, const char *globs, size_t length)
{
    uint32_t known = then->filter_length;

    if (length == 0)
        return true;
    if (globs[length - 1] != '\0' || atomic_exchange(&is_extending, true))
        return false;
    /* Another thread may have brought some of the same. */
    for (size_t at = filter.length - known; at < length && name_filter_add(&filter, globs + at, strlen(globs + at));)
        at = filter.length - known;
    filter_length = filter.length;
    is_extending = false;
    then->filter_length += (uint32_t)length;
    return filter_length >= then->filter_length;
}
