/* git's user config, and the files that it names: git stops at an included file that it cannot read. */
#include "common/path.h"
#include "workspace/git_config.h"
#include "workspace/places_map.h"

/* git nests includes ten deep; this also ends a loop, and files that each include many others. */
enum {
    MAX_CONFIGS = 64
};

static const char *const configs[] = { "~/.gitconfig", "~/.config/git/config" };
static const char *const other_files[] = { "~/.config/git/ignore", "~/.config/git/attributes" };
static const char *const file_names[] = {
    "core.excludesfile", "core.attributesfile", "core.hookspath", "commit.template",
    "init.templatedir",  "http.sslcainfo",      "http.sslcapath", "gpg.ssh.allowedsignersfile",
};

static bool is_include(const char *name)
{
    return str_eq(name, "include.path") || (str_starts(name, "includeif.") && str_ends(name, ".path"));
}

static void add_config(struct places *places, const char *path, struct strlist *queue)
{
    AUTO_FREE char *resolved = regions_resolve(places, path);
    AUTO_GIT_CONFIG struct git_config config = { 0 };

    if (!resolved || regions_writable(places, resolved))
        return;
    int result = git_config_read(resolved, &config);
    /* With a mistake in it, git's own message is the useful one. */
    if (result < 0 && result != -EINVAL)
        return;
    regions_offer(places, resolved, PLACE_SERVE);

    AUTO_FREE char *folder = path_parent(path);
    for (size_t i = 0; i < config.count; i++) {
        const struct git_setting *setting = &config.settings[i];

        if (!setting->value)
            continue;
        AUTO_FREE char *named = regions_expand(places, setting->value);
        AUTO_FREE char *beside = named[0] == '/' ? xstrdup(named) : path_join(folder, named);

        if (STR_IN(setting->name, file_names))
            regions_offer(places, named, PLACE_READ);
        else if (is_include(setting->name) && !strlist_has(queue, beside) && queue->count < MAX_CONFIGS)
            strlist_add(queue, beside);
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
