#include "ignore/cache.h"

#include <limits.h>

#include "common/map.h"
#include "common/notice.h"
#include "common/path.h"
#include "ignore/mistakes.h"
#include "resolve/spelling.h"

#define SHARDS 16
#define SHARD_BYTES (128 * 1024)
#define WATCH_AFTER_USES 8
#define WATCH_BUSY_AFTER_USES 1 /* A folder that is being filled takes three looks at each use. */

struct node {
    struct stamp folder;
    struct folder_rules *rules;
    uint64_t watched_in; /* The epoch in which it was found current with a watch in place. */
    unsigned uses;       /* Since a watch was last tried. */
};

struct shard {
    _Alignas(64) pthread_mutex_t lock;
    struct map nodes;
    size_t bytes;
};

struct ignore_cache {
    const char *workspace;
    struct pins *pins;
    struct ignore_watch watch;
    pthread_mutex_t labels_lock;
    struct map labels;
    struct shard shards[SHARDS];
};

struct ignore_cache *ignore_cache_open(const char *workspace, struct pins *pins)
{
    struct ignore_cache *cache = aligned_alloc(_Alignof(struct ignore_cache), sizeof(*cache));

    if (!cache)
        out_of_memory();
    *cache = (struct ignore_cache){ .workspace = workspace, .pins = pins, .labels_lock = PTHREAD_MUTEX_INITIALIZER };
    ignore_watch_init(&cache->watch);
    for (size_t i = 0; i < SHARDS; i++)
        pthread_mutex_init(&cache->shards[i].lock, NULL);
    return cache;
}

static struct folder_rules *share(struct folder_rules *rules)
{
    if (rules)
        rules->references++;
    return rules;
}

static void drop_versions(struct ignore_file *file)
{
    for (size_t i = 0; i < file->count; i++)
        ignore_free(&file->versions[i]);
    free(file->versions);
}

void folder_rules_release(struct folder_rules *rules)
{
    if (!rules || --rules->references)
        return;
    for (enum ignore_kind kind = 0; kind < IGNORE_KINDS; kind++)
        drop_versions(&rules->files[kind]);
    free(rules);
}

static void empty_shard(struct shard *shard)
{
    for (struct map_cursor cursor = { 0 }; map_next(&shard->nodes, &cursor);)
        folder_rules_release(((struct node *)cursor.value)->rules);
    map_free(&shard->nodes);
    shard->bytes = 0;
}

void ignore_cache_free(struct ignore_cache *cache)
{
    for (size_t i = 0; i < SHARDS; i++)
        empty_shard(&cache->shards[i]);
    ignore_watch_stop(&cache->watch);
    map_free(&cache->labels);
    free(cache);
}

struct ignore_watch *ignore_cache_watch(struct ignore_cache *cache)
{
    return &cache->watch;
}

static struct stamp look_at(struct ignore_cache *cache, const char *path)
{
    ignore_watch_count_look(&cache->watch);
    return stamp_of(path);
}

/* The lasting copy of `text`. */
static const char *intern(struct ignore_cache *cache, const char *text, bool *ret_is_new)
{
    size_t length = strlen(text);

    LOCK_SCOPE(&cache->labels_lock);
    char *copy = map_put(&cache->labels, text, length, length + 1);
    *ret_is_new = !copy[0];
    if (*ret_is_new)
        memcpy(copy, text, length + 1);
    return copy;
}

static const char *fault_text(int error)
{
    switch (error) {
    case -EFBIG:
        return "it is over 1 MiB";
    case -E2BIG:
        return "it has over 65536 patterns";
    case -EINVAL:
        return "it is not a regular file";
    case -EBADMSG:
        return "the record of its earlier patterns is damaged, which pegg-run trust repairs";
    default:
        return strerrordesc_np(-error);
    }
}

/* `fault` is why the file cannot be used, or NULL. */
static void label_file(struct ignore_cache *cache, const char *path, const char *fault, struct ignore_file *file)
{
    const char *shown = path_below(path, cache->workspace) ?: path;
    AUTO_FREE char *label = xformat("%s%s", fault ? "an unusable " : "", shown);
    bool is_new;

    file->label = intern(cache, label, &is_new);
    if (fault && is_new)
        notice("%s hides all of its folder: %s", shown, fault);
    if (file->count > 1) {
        AUTO_FREE char *earlier = xformat("an earlier %s", shown);

        file->earlier_label = intern(cache, earlier, &is_new);
    }
}

/* The second, empty version leaves it open what the file says, so that no folder passes for a build output by it. */
static void hide_everything(struct ignore_file *file)
{
    static const char everything[] = "?*";

    drop_versions(file);
    file->count = 2;
    file->versions = xcalloc(file->count, sizeof(*file->versions));
    ignore_parse(everything, strlen(everything), &file->versions[0]);
}

/* Returns roughly how much memory the file takes. */
static size_t load_file(struct ignore_cache *cache, const char *path, enum ignore_kind kind, struct ignore_file *file)
{
    AUTO_BUF struct buf content = { 0 };
    AUTO(pin_free) struct pin pin = { 0 };
    int error = pins_read(cache->pins, path, &content, &pin);
    size_t bytes = 0;

    /* It may have come or gone since it was stamped. */
    file->stamp.racy |= content.length != (size_t)file->stamp.size && !error;
    if (!error && !content.length && !pin.count)
        return 0;
    file->count = 1 + pin.count;
    file->versions = xcalloc(file->count, sizeof(*file->versions));
    for (size_t i = 0; i < file->count && !error; i++) {
        const struct buf *text = i ? &pin.versions[i - 1] : &content;

        error = ignore_parse(text->data, text->length, &file->versions[i]);
        bytes += sizeof(*file->versions) + sizeof(struct glob_block) + text->length +
                 file->versions[i].count * (sizeof(struct ignore_rule) + sizeof(struct glob_block) / GLOB_BLOCK_SIZE);
    }
    struct error mistake;
    const char *fault = error ? fault_text(error) : NULL;
    if (!fault && kind == IGNORE_PEGG && ignore_find_mistake(path, &content, &mistake) < 0)
        fault = mistake.text;
    if (fault)
        hide_everything(file);
    /* A shortage of descriptors, say, may pass. */
    file->stamp.racy |= error && error != -EFBIG && error != -E2BIG;
    label_file(cache, path, fault, file);
    return bytes;
}

struct file_path {
    char text[PATH_MAX + sizeof(".peggignore")];
};

static const char *file_in(const char *folder, enum ignore_kind kind, struct file_path *space)
{
    stpcpy(stpcpy(space->text, folder), ignore_file_names[kind]);
    return space->text;
}

static struct folder_rules *load_rules(struct ignore_cache *cache, const char *folder, uint64_t inode,
                                       const struct stamp stamps[])
{
    struct folder_rules *rules = xcalloc(1, sizeof(*rules));
    struct file_path path;
    bool matters = false;

    rules->references = 1;
    for (enum ignore_kind kind = 0; kind < IGNORE_KINDS; kind++) {
        struct ignore_file *file = &rules->files[kind];

        file->stamp = stamps[kind];
        rules->bytes += sizeof(*file);
        file_in(folder, kind, &path);
        if (!stamp_is_absent(file->stamp) || pins_has(cache->pins, path.text, inode))
            rules->bytes += load_file(cache, path.text, kind, file);
        matters |= file->count || file->stamp.inode || file->stamp.racy;
    }
    rules->folds_case = matters && spelling_folder_folds_case(folder);
    if (matters)
        return rules;
    folder_rules_release(rules);
    return NULL;
}

/*
 * Brings `node` up to date. While a folder's stamp is unchanged, no name has come or
 * gone in it, so only the ignore files that it had need a look.
 */
static void refresh(struct ignore_cache *cache, const char *folder, struct node *node)
{
    struct stamp now = look_at(cache, folder), stamps[IGNORE_KINDS] = { 0 };
    bool same_names = stamp_is_unchanged(node->folder, now), same_rules = node->folder.inode == now.inode;
    struct file_path path;

    for (enum ignore_kind kind = 0; kind < IGNORE_KINDS; kind++) {
        struct stamp old = node->rules ? node->rules->files[kind].stamp : (struct stamp){ 0 };

        if (!same_names || old.inode || old.racy)
            stamps[kind] = look_at(cache, file_in(folder, kind, &path));
        same_rules &= stamp_is_unchanged(old, stamps[kind]);
    }
    node->folder = now;
    if (!same_rules || now.inode == 0) {
        folder_rules_release(node->rules);
        node->rules = load_rules(cache, folder, now.inode, stamps);
    }
}

static bool is_settled(const struct folder_rules *rules)
{
    return !rules || !(rules->files[IGNORE_GIT].stamp.racy || rules->files[IGNORE_PEGG].stamp.racy);
}

/* A bit for each kind of ignore file that is there. */
static unsigned files_of(const struct folder_rules *rules)
{
    return rules ? (rules->files[IGNORE_GIT].stamp.inode ? 1U : 0U) | (rules->files[IGNORE_PEGG].stamp.inode ? 2U : 0U)
                 : 0U;
}

static bool watch_folder(struct ignore_cache *cache, const char *folder, bool is_top, unsigned files)
{
    bool is_watched = ignore_watch_add(&cache->watch, folder, is_top);
    struct file_path path;

    for (enum ignore_kind kind = 0; is_watched && kind < IGNORE_KINDS; kind++)
        is_watched = !(files >> kind & 1) || ignore_watch_add(&cache->watch, file_in(folder, kind, &path), false);
    return is_watched;
}

/* One huge file is not counted in full, or its neighbours would push it out again and again. */
static size_t weight(const struct folder_rules *rules)
{
    return !rules ? 0 : rules->bytes < SHARD_BYTES / 2 ? rules->bytes : SHARD_BYTES / 2;
}

static void store(struct shard *shard, const char *folder, size_t length, struct node node)
{
    pthread_mutex_lock(&shard->lock);
    if (shard->bytes > SHARD_BYTES)
        empty_shard(shard);
    size_t count = shard->nodes.count;
    struct node *kept = map_put(&shard->nodes, folder, length, sizeof(node));
    struct folder_rules *old = kept->rules;

    shard->bytes += (shard->nodes.count - count) * (2 * sizeof(node) + length) + weight(node.rules) - weight(old);
    *kept = node;
    share(kept->rules);
    pthread_mutex_unlock(&shard->lock);
    folder_rules_release(old);
}

struct folder_rules *ignore_cache_get(struct ignore_cache *cache, const char *folder, size_t length, bool is_top,
                                      uint64_t *descent)
{
    struct shard *shard = &cache->shards[(hash_bytes(folder, length) >> 32) % SHARDS];
    struct node node = { 0 };

    pthread_mutex_lock(&shard->lock);
    struct node *kept = map_get(&shard->nodes, folder, length);
    bool is_watched = kept && *descent && kept->watched_in == *descent;
    if (kept) {
        kept->uses += !is_watched;
        node = *kept;
        share(node.rules);
    }
    pthread_mutex_unlock(&shard->lock);
    if (is_watched)
        return node.rules;

    /* A watch counts only below watched folders: those would tell if this path came to mean another one. */
    bool try_watch = *descent && node.uses >= (node.folder.racy ? WATCH_BUSY_AFTER_USES : WATCH_AFTER_USES);
    unsigned files = files_of(node.rules);
    is_watched = try_watch && watch_folder(cache, folder, is_top, files);
    refresh(cache, folder, &node);
    if (!is_watched || files != files_of(node.rules) || !is_settled(node.rules))
        *descent = 0;
    node.watched_in = *descent;
    if (try_watch)
        node.uses = 0;
    store(shard, folder, length, node);
    return node.rules;
}
