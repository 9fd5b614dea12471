#include "profile/copies.h"

#include "common/path.h"
#include "profile/json_path.h"
#include "profile/sources.h"
#include "profile/state_folder.h"
#include "secrets/agent_settings.h"
#include "secrets/toml_tokens.h"

struct copying {
    const struct config *config;
    const struct import *import;
    struct source user;
    struct buf own; /* What the state folder has. */
    struct buf out;
    struct stripping *stripping;
};

static void copying_free(struct copying *copying)
{
    source_free(&copying->user);
    buf_free(&copying->own);
    buf_free(&copying->out);
}

static void take_key(struct copying *copying, const char *path, const char *at_sign)
{
    struct json value = json_at(copying->user.root, path, at_sign);
    AUTO_BUF struct buf stripped = { 0 };

    /* A question that is still open outside may have been answered inside. */
    if (json_type(value) == JSON_MISSING || json_type(value) == JSON_FALSE)
        return;
    agent_settings_strip_json(value, &stripped, copying->stripping);
    json_put(&copying->out, path, at_sign, (struct json){ stripped.data, stripped.length });
}

static void take_keys(struct copying *copying)
{
    buf_add(&copying->out, buf_str(&copying->own), copying->own.length);
    for (const char *const *key = copying->import->keys; *key; key++) {
        if (!str_eq(*key, "*"))
            take_key(copying, *key, copying->config->workspace);
        for (struct json_cursor at = { 0 }; str_eq(*key, "*") && json_next(copying->user.root, &at);) {
            AUTO_FREE char *name = json_string_dup(at.key);

            take_key(copying, "@", name ?: "");
        }
    }
}

static void copy_json(struct copying *copying)
{
    const char *workspace = copying->config->workspace;
    struct json own;

    if (copying->user.exists)
        agent_settings_strip_json(copying->user.root, &copying->out, copying->stripping);
    if (agent_settings_parse(&copying->own, &own, NULL) < 0)
        return;
    for (const char *const *key = copying->import->keys; key && *key; key++)
        if (json_at(own, *key, workspace).text && !json_at(copying->user.root, *key, workspace).text)
            json_put(&copying->out, *key, workspace, json_at(own, *key, workspace));
}

/* Codex records its trust in a hook under the name of the file that has it, as "FILE:EVENT". */
static void name_copies(struct copying *copying, const char *place)
{
    AUTO_FREE char *user = source_path(copying->config, ".");
    AUTO_FREE char *parent = path_parent(place);
    AUTO_FREE char *old = xformat("[hooks.state.\"%s/", user);
    AUTO_FREE char *text = buf_take(&copying->out);
    const char *rest = text;

    for (const char *at; (at = strstr(rest, old)); rest = at + strlen(old))
        buf_format(&copying->out, "%.*s[hooks.state.\"%s/%s/", (int)(at - rest), rest, copying->config->data_folder,
                   parent);
    buf_add_str(&copying->out, rest);
}

/* Whether `text` has the table `names` or something in it, or leaves no way to add it. */
static bool has_table(const char *text, const struct strlist *names)
{
    AUTO_TOML struct toml_cursor at = { .rest = text };

    while (toml_next(&at)) {
        size_t shared = 0;

        while (shared < at.path.count && shared < names->count && str_eq(at.path.items[shared], names->items[shared]))
            shared++;
        if (shared == names->count || (shared == at.path.count && at.text[0] == '{'))
            return true;
    }
    return false;
}

static bool is_kept_table(const struct copying *copying, const struct toml_cursor *header, const char *users)
{
    for (const char *const *start = copying->import->keys; start && *start; start++)
        if (str_starts(header->text + 1, *start))
            return !has_table(users, &header->path);
    return false;
}

static void copy_toml(struct copying *copying, const char *place)
{
    AUTO_TOML struct toml_cursor at = { .rest = buf_str(&copying->own) };
    const struct import *import = copying->import;
    AUTO_FREE char *users_own = import->default_name ? source_string(&copying->user, import->default_name, NULL) : NULL;
    bool is_kept = false;

    if (import->default_name && !users_own)
        buf_format(&copying->out, "%s = '%s'\n", import->default_name, import->default_text);
    agent_settings_strip_toml(buf_str(&copying->user.text), &copying->out, copying->stripping);
    name_copies(copying, place);
    if (copying->out.length && !str_ends(copying->out.data, "\n"))
        buf_add_char(&copying->out, '\n');
    AUTO_FREE char *users = xstrdup(buf_str(&copying->out));

    while (toml_next(&at)) {
        if (at.kind == TOML_HEADER)
            is_kept = is_kept_table(copying, &at, users);
        if (is_kept)
            buf_add(&copying->out, at.text, at.length);
    }
}

int copies_refresh(const struct config *config, const struct import *import, int top, const char *place,
                   struct stripping *stripping, struct error *error)
{
    AUTO(copying_free) struct copying copying = { config, import, .stripping = stripping };

    if (str_starts(import->from, "~/") && source_folder_is_moved(config))
        return 0;
    int result = source_read(config, import->from, &copying.user, error);
    if (result < 0 || (import->way == IMPORT_KEYS && !copying.user.exists))
        return result;
    state_read(top, place, &copying.own);
    if (import->way == IMPORT_KEYS)
        take_keys(&copying);
    else if (str_ends(place, ".toml"))
        copy_toml(&copying, place);
    else
        copy_json(&copying);
    result = copying.out.length ? state_write(top, place, &copying.out) : state_remove(top, place);
    return result < 0
               ? error_set(error, result, "cannot write %s in %s: %s", place, config->data_folder, strerror(-result))
               : 0;
}
