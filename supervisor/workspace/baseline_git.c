/* git's user config, and the files that it names: git stops at an included file that it cannot read. */
#include "common/path.h"
#include "workspace/places_map.h"
#include "workspace/settings_text.h"

/* git nests includes ten deep; this also ends a loop, and files that each include many others. */
enum {
    MAX_CONFIGS = 64
};

static const char *const configs[] = { "~/.gitconfig", "~/.config/git/config" };
static const char *const other_files[] = { "~/.config/git/ignore", "~/.config/git/attributes" };
static const char *const include_keys[] = { "path" };
static const char *const file_keys[] = { "excludesFile", "attributesFile", "template",  "templateDir",
                                         "hooksPath",    "sslCAInfo",      "sslCAPath", "allowedSignersFile" };

static void add_config(struct places *places, const char *path, struct strlist *queue)
{
    AUTO_FREE char *resolved = regions_resolve(places, path);
    AUTO_BUF struct buf text = { 0 };

    if (!resolved || regions_writable(places, resolved) || settings_read(resolved, &text) < 0)
        return;
    regions_offer(places, resolved, PLACE_SERVE);

    AUTO_FREE char *folder = path_parent(path);
    const char *cursor = buf_str(&text);
    for (char *value; (value = settings_next_value(&cursor, include_keys, ARRAY_LEN(include_keys))); free(value)) {
        AUTO_FREE char *included =
            value[0] == '/' || value[0] == '~' ? regions_expand(places, value) : path_join(folder, value);

        if (!strlist_has(queue, included) && queue->count < MAX_CONFIGS)
            strlist_add(queue, included);
    }
    cursor = buf_str(&text);
    for (char *value; (value = settings_next_value(&cursor, file_keys, ARRAY_LEN(file_keys))); free(value)) {
        AUTO_FREE char *named = regions_expand(places, value);

        regions_offer(places, named, PLACE_READ);
    }
}

void baseline_git_add(struct places *places)
{
    AUTO_STRLIST struct strlist queue = { 0 };
    const char *chosen = variable_path("GIT_CONFIG_GLOBAL");

    if (chosen)
        strlist_add(&queue, chosen);
    for (size_t i = 0; i < ARRAY_LEN(configs); i++)
        strlist_take(&queue, regions_expand(places, configs[i]));
    for (size_t i = 0; i < queue.count; i++)
        add_config(places, queue.items[i], &queue);
    for (size_t i = 0; i < ARRAY_LEN(other_files); i++) {
        AUTO_FREE char *path = regions_expand(places, other_files[i]);

        regions_offer(places, path, PLACE_SERVE);
    }
}
