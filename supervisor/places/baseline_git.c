/* git's user config, and the files that it names: git stops at an included file that it cannot read. */
#include <fcntl.h>

#include "common/file.h"
#include "common/path.h"
#include "git/config.h"
#include "places/authorities.h"
#include "places/places_map.h"
#include "secrets/credentials.h"
#include "secrets/git_logins.h"

/* git nests includes ten deep; this also ends a loop, and files that each include many others. */
enum {
    MAX_CONFIGS = 64
};

static const char *const other_files[] = { "~/.config/git/ignore", "~/.config/git/attributes" };
static const char *const file_names[] = {
    "core.excludesfile", "core.attributesfile",        "core.hookspath", "commit.template", "init.templatedir",
    "http.sslcapath",    "gpg.ssh.allowedsignersfile",
};

static void offer_config(struct places *places, const char *resolved, const struct buf *text)
{
    AUTO_BUF struct buf clean = { 0 };

    if (!git_logins_hide(text, &clean)) {
        regions_offer(places, resolved, PLACE_SERVE);
    } else if (!credential_store_length(places->stores, resolved, true)) {
        /* The hooks and includes that it names are still to be protected. */
        places_add_reach(places, resolved, PLACE_CONSULT);
        registries_add_copy(places, resolved, buf_str(&clean));
    }
}

static void add_config(struct places *places, const char *path, bool is_included, struct strlist *queue)
{
    AUTO_FREE char *resolved = regions_resolve(places, path);
    AUTO_GIT_CONFIG struct git_config config = { 0 };
    AUTO_BUF struct buf text = { 0 };

    if (!resolved || regions_writable(places, resolved))
        return;
    int result = file_read_at(AT_FDCWD, resolved, 0, GIT_CONFIG_MAX_BYTES, &text);
    if (result < 0)
        return;
    result = git_config_parse(buf_str(&text), text.length, &config);
    /* With a mistake in it, git's own message is the useful one. An included file may be no config at all. */
    if (result < 0 && (result != -EINVAL || is_included))
        return;
    offer_config(places, resolved, &text);

    AUTO_FREE char *folder = path_parent(path);
    for (size_t i = 0; i < config.count; i++) {
        const struct git_setting *setting = &config.settings[i];

        if (!setting->value)
            continue;
        AUTO_FREE char *named = git_setting_path(setting, places->config->home);
        AUTO_FREE char *beside = named[0] == '/' ? xstrdup(named) : path_join(folder, named);

        if (str_starts(setting->name, "http.") && str_ends(setting->name, ".sslcainfo"))
            authorities_offer(places, named, PLACE_READ);
        else if (STR_IN(setting->name, file_names))
            regions_offer(places, named, PLACE_READ);
        else if (git_setting_is_include(setting) && !strlist_has(queue, beside) && queue->count < MAX_CONFIGS)
            strlist_add(queue, beside);
    }
}

void places_git_configs(const struct config *config, struct strlist *into)
{
    const char *chosen = variable_path("GIT_CONFIG_GLOBAL"), *config_home = variable_path("XDG_CONFIG_HOME");

    if (chosen)
        strlist_add(into, chosen);
    strlist_take(into, path_join(config->home, ".gitconfig"));
    strlist_take(into,
                 config_home ? path_clean(config_home, "git/config") : path_join(config->home, ".config/git/config"));
}

void baseline_git_add(struct places *places)
{
    AUTO_STRLIST struct strlist queue = { 0 };

    places_git_configs(places->config, &queue);
    for (size_t i = 0, first_included = queue.count; i < queue.count; i++)
        add_config(places, queue.items[i], i >= first_included, &queue);
    for (size_t i = 0; i < ARRAY_LEN(other_files); i++) {
        AUTO_FREE char *path = regions_expand(places, other_files[i]);

        regions_offer(places, path, PLACE_SERVE);
    }
}
