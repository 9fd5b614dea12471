#include "workspace/suspects.h"

#include <pthread.h>

#include "common/glob.h"
#include "common/map.h"
#include "common/path.h"
#include "common/sieve.h"
#include "workspace/editor_copy.h"
#include "workspace/secrets.h"

struct suspects {
    pthread_mutex_t lock;
    const struct pins *pins;
    struct stamp pins_seen;
    bool is_full;
    struct map seen;
    struct sieve *sieve; /* Made on first need. */
};

struct suspects *suspects_new(const struct pins *pins)
{
    struct suspects *suspects = xcalloc(1, sizeof(*suspects));

    suspects->pins = pins;
    pthread_mutex_init(&suspects->lock, NULL);
    return suspects;
}

void suspects_free(struct suspects *suspects)
{
    map_free(&suspects->seen);
    free(suspects->sieve);
    free(suspects);
}

static void add(const char *glob, size_t length, void *context)
{
    struct suspects *suspects = context;

    if (suspects->is_full || map_get(&suspects->seen, glob, length))
        return;
    map_put(&suspects->seen, glob, length, 0);
    suspects->is_full = !sieve_add(suspects->sieve, glob, length);
}

/* A rule's last segment that is more than stars: no match lacks such a name. Empty if there is none that we can use. */
static const char *telling_segment(const struct ignore_rule *rule, size_t *ret_length)
{
    size_t end = rule->length;

    for (;;) {
        const char *slash = memrchr(rule->glob, '/', end), *segment = slash ? slash + 1 : rule->glob;
        size_t start = (size_t)(segment - rule->glob), length = end - start;

        /* That slash may be inside a set, or quoted. */
        bool is_doubtful =
            slash && (strcspn(rule->glob, "[\\") < start) && (slash[-1] == '\\' || memchr(segment, ']', length));
        if (strspn(segment, "*") < length || !slash || is_doubtful) {
            *ret_length = strspn(segment, "*") < length && !is_doubtful ? length : 0;
            return segment;
        }
        end = start - 1;
    }
}

static bool has_component(const char *path, const char *glob, size_t length)
{
    AUTO_FREE char *anywhere = xformat("**/%.*s/**", (int)length, glob);

    return glob_match(anywhere, path, GLOB_PLAIN);
}

/* `folder` is relative to the list's own, and ends in a slash unless it is empty. */
static bool vouch_for_list(struct suspects *suspects, const struct ignore_list *list, bool is_new, const char *folder)
{
    bool holds = true;

    for (const struct ignore_rule *rule = list->rules; rule < list->rules + list->count; rule++) {
        size_t length = 0;

        if (rule->negated || (!is_new && !rule->anchored && !rule->catch_all))
            continue;
        const char *segment = telling_segment(rule, &length);
        if (is_new && length)
            add(segment, length, suspects);
        /* A rule for all that a folder holds needs no further name once we are in that folder. */
        if (!length || (rule->catch_all && has_component(folder, segment, length)))
            holds = false;
    }
    return holds;
}

/* Nothing in the listing of such a folder shows that it has rules, so its own name has to. */
static bool add_bare_folders(struct suspects *suspects)
{
    AUTO_STRLIST struct strlist folders = { 0 };
    int result = pins_find_bare_folders(suspects->pins, &suspects->pins_seen, &folders);

    for (size_t i = 0; i < folders.count; i++) {
        const char *name = path_base(folders.items[i]);

        for (char *special = folders.items[i]; (special = strpbrk(special, "*[\\"));)
            *special = '?';
        add(name, strlen(name), suspects);
    }
    return result == 0;
}

static bool vouch_locked(struct suspects *suspects, const struct trail *trail)
{
    AUTO_FREE char *path = xstrndup(trail->path, trail->place.length);
    bool holds = true;

    if (!suspects->sieve) {
        suspects->sieve = xcalloc(1, sizeof(*suspects->sieve));
        secret_each_glob(add, suspects);
        editor_copy_each_glob(add, suspects);
        for (size_t kind = 0; kind < IGNORE_KINDS; kind++)
            add(ignore_file_names[kind], strlen(ignore_file_names[kind]), suspects);
    }
    for (const struct trail_level *level = trail->levels; level < trail->levels + trail->place.level_count; level++) {
        bool is_new = !level->rules->has_suspects_listed;

        level->rules->has_suspects_listed = true;
        for (const struct ignore_file *file = level->rules->files; file < level->rules->files + IGNORE_KINDS; file++)
            for (size_t i = 0; i < file->count; i++)
                holds &= vouch_for_list(suspects, &file->versions[i], is_new, path + level->base);
    }
    return holds && add_bare_folders(suspects) && !suspects->is_full;
}

bool suspects_vouch(struct suspects *suspects, const struct trail *trail, size_t known, struct buf *ret)
{
    if (!trail->inside || standing_hides(&trail->place.standing))
        return false;
    pthread_mutex_lock(&suspects->lock);
    bool holds = vouch_locked(suspects, trail) && known <= suspects->sieve->length;
    if (holds)
        buf_add(ret, suspects->sieve->text + known, suspects->sieve->length - known);
    pthread_mutex_unlock(&suspects->lock);
    return holds;
}
