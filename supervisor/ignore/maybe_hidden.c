#include "ignore/maybe_hidden.h"

#include <pthread.h>

#include "common/glob.h"
#include "common/map.h"
#include "common/name_filter.h"
#include "common/path.h"
#include "secrets/editor_copy.h"
#include "secrets/file_names.h"

struct maybe_hidden {
    pthread_mutex_t lock;
    const struct pins *pins;
    struct stamp pins_seen;
    bool is_full;
    struct map seen;
    struct name_filter *filter; /* Made on first need. */
};

struct maybe_hidden *maybe_hidden_new(const struct pins *pins)
{
    struct maybe_hidden *globs = xcalloc(1, sizeof(*globs));

    globs->pins = pins;
    pthread_mutex_init(&globs->lock, NULL);
    return globs;
}

void maybe_hidden_free(struct maybe_hidden *globs)
{
    map_free(&globs->seen);
    free(globs->filter);
    free(globs);
}

static void add(const char *glob, size_t length, void *context)
{
    struct maybe_hidden *globs = context;

    if (globs->is_full || map_get(&globs->seen, glob, length))
        return;
    map_put(&globs->seen, glob, length, 0);
    globs->is_full = !name_filter_add(globs->filter, glob, length);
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
static bool list_allows_lease(struct maybe_hidden *globs, const struct ignore_list *list, bool is_new,
                              const char *folder)
{
    bool is_allowed = true;

    for (const struct ignore_rule *rule = list->rules; rule < list->rules + list->count; rule++) {
        size_t length = 0;

        if (rule->negated || (!is_new && !rule->anchored && !rule->catch_all))
            continue;
        const char *segment = telling_segment(rule, &length);
        if (is_new && length)
            add(segment, length, globs);
        /* A rule for all that a folder holds needs no further name once we are in that folder. */
        if (!length || (rule->catch_all && has_component(folder, segment, length)))
            is_allowed = false;
    }
    return is_allowed;
}

/* If a run removed app/.gitignore, its pin still applies. No name in app shows that, so "app" becomes a glob. */
static bool add_bare_folders(struct maybe_hidden *globs)
{
    AUTO_STRLIST struct strlist folders = { 0 };
    int result = pins_find_bare_folders(globs->pins, &globs->pins_seen, &folders);

    for (size_t i = 0; i < folders.count; i++) {
        const char *name = path_base(folders.items[i]);

        for (char *special = folders.items[i]; (special = strpbrk(special, "*[\\"));)
            *special = '?';
        add(name, strlen(name), globs);
    }
    return result == 0;
}

static bool stack_allows_lease(struct maybe_hidden *globs, const struct ignore_stack *stack)
{
    AUTO_FREE char *path = xstrndup(stack->path, stack->place.length);
    bool is_allowed = true;

    if (!globs->filter) {
        globs->filter = xcalloc(1, sizeof(*globs->filter));
        secret_each_glob(add, globs);
        editor_copy_each_glob(add, globs);
        add(IGNORE_BYTECODE_FOLDER, strlen(IGNORE_BYTECODE_FOLDER), globs);
        for (size_t kind = 0; kind < IGNORE_KINDS; kind++)
            add(ignore_file_names[kind], strlen(ignore_file_names[kind]), globs);
    }
    for (const struct ignore_level *level = stack->levels; level < stack->levels + stack->place.level_count; level++) {
        bool is_new = !level->rules->has_globs_listed;

        level->rules->has_globs_listed = true;
        for (const struct ignore_file *file = level->rules->files; file < level->rules->files + IGNORE_KINDS; file++)
            for (size_t i = 0; i < file->count; i++)
                is_allowed &= list_allows_lease(globs, &file->versions[i], is_new, path + level->base);
    }
    return is_allowed && add_bare_folders(globs) && !globs->is_full;
}

bool maybe_hidden_lease(struct maybe_hidden *globs, const struct ignore_stack *stack, size_t known, struct buf *ret)
{
    if (!stack->inside || ignore_status_hides(&stack->place.status))
        return false;
    LOCK_SCOPE(&globs->lock);
    bool is_allowed = stack_allows_lease(globs, stack) && known <= globs->filter->length;
    if (is_allowed)
        buf_add(ret, globs->filter->text + known, globs->filter->length - known);
    return is_allowed;
}
