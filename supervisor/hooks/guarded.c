#include "hooks/guarded.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/path.h"
#include "config/roots.h"
#include "secrets/agent_settings.h"
#include "secrets/toml_tokens.h"

#define SETTINGS_MAX_BYTES (4 << 20)

static const char *const files_with_hooks[] = { "config.toml", "hooks.json", "settings.json" };

/* The settings that hold shell lines. An MCP server is not among them: it is wrapped, and may be the project itself. */
static const char *const line_settings[] = { "apiKeyHelper", "hooks", "notify", "statusLine" };

static const char *const home_spellings[] = { "~/", "$HOME/", "${HOME}/" };

static void guard(struct guarding *guarding, const char *path, bool is_everywhere)
{
    struct config *config = guarding->config;
    AUTO_STRLIST struct strlist way = { 0 };
    const char *below = path_below(path, config->home);

    strlist_take(&way, roots_follow(&guarding->links, config->home, below && *below != '/' ? below : path, &way));
    const char *inside = config->workspace ? path_below(config->workspace, way.items[way.count - 1]) : NULL;

    /* To start an agent in one plugin's own folder is to ask for work on it. */
    for (size_t i = 0; !(inside && *inside) && i < way.count; i++)
        if ((is_everywhere || (config->workspace && path_within(way.items[i], config->workspace))) &&
            !strlist_has(&config->files, way.items[i]))
            strlist_add(&config->files, way.items[i]);
}

static void guard_if_script(struct guarding *guarding, const char *word)
{
    AUTO_FREE char *path = STR_STARTS_ANY(word, home_spellings)
                               ? path_join(guarding->config->home, strchr(word, '/') + 1)
                           : word[0] == '/' ? xstrdup(word)
                                            : NULL;
    struct stat st;

    if (path && stat(path, &st) == 0 && S_ISREG(st.st_mode))
        guard(guarding, path, false);
}

static void guard_scripts_in_line(struct guarding *guarding, const char *line)
{
    AUTO_BUF struct buf word = { 0 };
    char quote = '\0';

    for (const char *at = line; at == line || at[-1]; at++) {
        if (!*at || (!quote && strchr(" \t\n;|&()=", *at))) {
            guard_if_script(guarding, buf_str(&word));
            buf_set_length(&word, 0);
        } else if (quote ? *at == quote : *at == '"' || *at == '\'') {
            quote = (char)(quote ? '\0' : *at);
        } else {
            buf_add_char(&word, *at);
        }
    }
}

static void guard_scripts_in_json(struct guarding *guarding, struct json value)
{
    AUTO_FREE char *line = json_string_dup(value);

    if (line)
        guard_scripts_in_line(guarding, line);
    for (struct json_cursor at = { 0 }; !line && json_next(value, &at);)
        guard_scripts_in_json(guarding, at.value);
}

static void guard_scripts_in_toml(struct guarding *guarding, const char *text)
{
    AUTO_TOML struct toml_cursor at = { .rest = text };

    while (toml_next(&at)) {
        bool is_line = at.kind == TOML_STRING && at.path.count && STR_IN(at.path.items[0], line_settings);
        AUTO_FREE char *line = is_line ? toml_string(&at) : NULL;

        if (line)
            guard_scripts_in_line(guarding, line);
    }
}

void guarded_add(struct guarding *guarding, const char *path, bool is_own)
{
    AUTO_BUF struct buf text = { 0 };
    struct json root;

    guard(guarding, path, is_own);
    if (!STR_IN(path_base(path), files_with_hooks) || file_read_at(AT_FDCWD, path, 0, SETTINGS_MAX_BYTES, &text) < 0)
        return;
    if (str_ends(path, ".toml"))
        guard_scripts_in_toml(guarding, buf_str(&text));
    else if (agent_settings_parse(&text, &root, NULL) == 0)
        for (size_t i = 0; i < ARRAY_LEN(line_settings); i++)
            guard_scripts_in_json(guarding, json_member(root, line_settings[i]));
}
