#include "git/objects.h"

#include <endian.h>
#include <fcntl.h>

#include "common/folder.h"
#include "common/map.h"
#include "common/path.h"
#include "git/folder.h"

#define IDS_AT_ONCE 128
#define MAX_PACKS 256
#define MAX_STORES 128
#define FANOUT_OFFSET 8
#define IDS_OFFSET (FANOUT_OFFSET + 256 * 4)

struct store {
    enum git_hash hash;
    char *folder;
    int packs[MAX_PACKS]; /* Their indexes. */
    size_t pack_count;
    struct store *next; /* The stores of its submodules, whose history outlasts their checkouts. */
};

struct git_objects {
    struct map trees; /* From a folder to the address of its tree's store, which is NULL if it is in none. */
    struct store **stores;
    size_t count;
};

struct git_objects *git_objects_open(void)
{
    return xcalloc(1, sizeof(struct git_objects));
}

void git_objects_free(struct git_objects *objects)
{
    for (size_t i = 0; i < objects->count; i++) {
        while (objects->stores[i]->pack_count)
            close(objects->stores[i]->packs[--objects->stores[i]->pack_count]);
        free(objects->stores[i]->folder);
        free(objects->stores[i]);
    }
    free(objects->stores);
    map_free(&objects->trees);
    free(objects);
}

static int open_pack(void *context, int folder, const struct dirent *entry)
{
    struct store *store = context;
    bool is_index = entry->d_type == DT_REG && str_ends(entry->d_name, ".idx");
    int fd = is_index ? openat(folder, entry->d_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;

    if (fd >= 0)
        store->packs[store->pack_count++] = fd;
    return store->pack_count == MAX_PACKS;
}

struct module_search {
    struct git_objects *objects;
    struct store *superproject;
    const char *folder;
};

static int open_module(void *context, int folder, const struct dirent *entry);

static struct store *open_store(struct git_objects *objects, const char *git_folder, struct store *superproject)
{
    AUTO_FREE char *common = git_folder_common(git_folder);
    AUTO_FREE char *packs = path_join(common, "objects/pack");
    struct store *store = xcalloc(1, sizeof(*store));

    store->hash = git_hash_of(git_folder);
    store->folder = path_parent(packs);
    folder_visit(AT_FDCWD, packs, open_pack, store);
    objects->stores = array_grow(objects->stores, objects->count, sizeof(struct store *));
    objects->stores[objects->count++] = store;
    if (superproject) {
        store->next = superproject->next;
        superproject->next = store;
    }
    AUTO_FREE char *modules = path_join(git_folder, "modules");
    folder_visit(AT_FDCWD, modules, open_module, &(struct module_search){ objects, superproject ?: store, modules });
    return store;
}

static int open_module(void *context, int folder, const struct dirent *entry)
{
    const struct module_search *search = context;
    AUTO_FREE char *path = path_join(search->folder, entry->d_name);

    if (entry->d_type == DT_DIR && git_folder_is(path, strlen(path)))
        open_store(search->objects, path, search->superproject);
    else if (entry->d_type == DT_DIR)
        folder_visit(folder, entry->d_name, open_module,
                     &(struct module_search){ search->objects, search->superproject, path });
    return search->objects->count >= MAX_STORES;
}

static struct store *store_above(struct git_objects *objects, const char *path)
{
    AUTO_FREE char *folder = path_parent(path);
    struct store **known = map_get(&objects->trees, folder, strlen(folder));

    if (known || !folder[1])
        return known ? *known : NULL;
    AUTO_FREE char *git_folder = git_folder_of_tree(folder);
    struct store *store = git_folder ? open_store(objects, git_folder, NULL) : store_above(objects, folder);

    return *(struct store **)map_put(&objects->trees, folder, strlen(folder), sizeof(struct store *)) = store;
}

/* A pack's index, of version 2, counts the ids up to each first byte, and then lists them in order. */
static bool pack_has(int index, const uint8_t *id, size_t size)
{
    uint32_t counts[2];
    uint8_t found[IDS_AT_ONCE * GIT_HASH_MAX_SIZE];

    if (pread(index, counts, sizeof(counts), FANOUT_OFFSET + 4 * (id[0] - 1)) != sizeof(counts))
        return false;
    for (uint32_t low = id[0] ? be32toh(counts[0]) : 0, high = be32toh(counts[1]); low < high;) {
        uint32_t count = high - low < IDS_AT_ONCE ? high - low : IDS_AT_ONCE, first = low + (high - low - count) / 2;

        if (pread(index, found, count * size, IDS_OFFSET + (off_t)(first * size)) != (ssize_t)(count * size))
            return false;
        if (memmem(found, count * size, id, size))
            return true;
        if (memcmp(id, found, size) < 0)
            high = first;
        else
            low = first + count;
    }
    return false;
}

static bool store_has(const struct store *store, const uint8_t *id)
{
    size_t size = git_hash_sizes[store->hash];
    AUTO_BUF struct buf loose = { 0 };

    for (size_t i = 0; i < store->pack_count; i++)
        if (pack_has(store->packs[i], id, size))
            return true;
    buf_add_str(&loose, store->folder);
    for (size_t i = 0; i < size; i++)
        buf_format(&loose, i < 2 ? "/%02x" : "%02x", id[i]);
    return access(loose.data, F_OK) == 0;
}

bool git_objects_hold(struct git_objects *objects, const char *path, struct git_span content)
{
    const struct store *store = store_above(objects, path);
    uint8_t id[GIT_HASH_MAX_SIZE];

    for (enum git_form form = 0; store && form < GIT_FORM_COUNT && git_span_id(content, store->hash, form, id) == 0;
         form++)
        for (const struct store *each = store; each; each = each->next)
            if (each->hash == store->hash && store_has(each, id))
                return true;
    return false;
}
