#include "profile/sources.h"

#include <fcntl.h>

#include "agents/agents.h"
#include "common/file.h"
#include "common/path.h"
#include "config/roots.h"
#include "profile/json_path.h"
#include "secrets/agent_settings.h"
#include "secrets/toml_tokens.h"

/* Claude Code's own file grows with use. */
#define SOURCE_MAX_BYTES (64 << 20)

bool source_folder_is_moved(const struct config *config)
{
    const char *value = getenv(config->coding_agent->profile->user_variable);

    return value && value[0];
}

static char *expand(const struct config *config, const char *base, const char *path)
{
    return str_starts(path, "~/") ? path_clean(config->home, path + 2) : path_clean(base, path);
}

char *source_path(const struct config *config, const char *from)
{
    const struct agent_profile *profile = config->coding_agent->profile;
    bool is_moved = source_folder_is_moved(config);
    AUTO_FREE char *base =
        expand(config, config->cwd, is_moved ? getenv(profile->user_variable) ?: "" : profile->user_folder);
    AUTO_FREE char *folder = path_clean(base, is_moved && profile->user_suffix ? profile->user_suffix : ".");

    return expand(config, folder, from);
}

/* A link in a repository is trusted only to lead to another place in it, as in a repository of dotfiles. */
static bool is_users_link(const struct config *config, const char *link, const char *end)
{
    AUTO_FREE char *folder = path_parent(link);
    AUTO_FREE char *repository = roots_repository_of(config, folder);

    if (path_within(link, config->workspace) || path_within_any(link, &config->write_grants))
        return false;
    return !repository || roots_is_shared(config, repository) || path_within(end, repository);
}

char *source_resolve(const struct config *config, const char *path)
{
    AUTO_STRLIST struct strlist links = { 0 };
    AUTO_FREE char *resolved = roots_trace(config, "/", path, &links);

    for (size_t i = 0; i < links.count; i++)
        if (!is_users_link(config, links.items[i], resolved))
            return NULL;
    return access(resolved, F_OK) == 0 && !path_within(config->home, resolved) ? xstrdup(resolved) : NULL;
}

int source_read(const struct config *config, const char *from, struct source *ret, struct error *error)
{
    AUTO_FREE char *path = source_path(config, from);
    struct json_fault fault;

    *ret = (struct source){ .shown = roots_shorten(config, path) };
    if (access(path, F_OK) < 0 && (errno == ENOENT || errno == ENOTDIR))
        return 0;
    AUTO_FREE char *resolved = source_resolve(config, path);
    int result = resolved ? file_read_at(AT_FDCWD, resolved, O_NOFOLLOW, SOURCE_MAX_BYTES, &ret->text) : -ELOOP;

    /* To go on without the file would drop the user's rules. */
    if (result < 0)
        return error_set(error, result, "cannot read %s: %s", ret->shown,
                         !resolved           ? "the way to it is closed, or has a link that a run could have made"
                         : result == -EFBIG  ? "it is over 64 MiB"
                         : result == -EINVAL ? "it is not a regular file"
                                             : strerror(-result));
    ret->exists = true;
    if (!str_ends(from, ".toml") && agent_settings_parse(&ret->text, &ret->root, &fault) < 0)
        return error_set(error, -EINVAL, "%s:%zu:%zu: bad JSON: %s", ret->shown, fault.line, fault.column,
                         fault.problem);
    return 0;
}

void source_free(struct source *source)
{
    free(source->shown);
    buf_free(&source->text);
}

static bool is_path(const struct strlist *names, const char *path, const char *at_sign)
{
    AUTO_FREE char *wanted = xstrdup(path);
    char *rest = wanted;

    for (size_t i = 0; i < names->count; i++) {
        const char *name = strsep(&rest, "|");

        if (!name || !str_eq(names->items[i], str_eq(name, "@") ? at_sign : name))
            return false;
    }
    return !rest;
}

char *source_string(const struct source *source, const char *path, const char *at_sign)
{
    AUTO_TOML struct toml_cursor at = { .rest = buf_str(&source->text) };

    if (source->root.text)
        return json_string_dup(json_at(source->root, path, at_sign));
    while (toml_next(&at))
        if (at.kind == TOML_STRING && is_path(&at.path, path, at_sign))
            return toml_string(&at);
    return NULL;
}

void source_names(const struct source *source, const char *table, struct strlist *into)
{
    AUTO_TOML struct toml_cursor at = { .rest = source->root.text ? "" : buf_str(&source->text) };
    struct json members = json_member(source->root, table);

    for (struct json_cursor member = { 0 }; json_next(members, &member);) {
        AUTO_FREE char *name = json_string_dup(member.key);

        if (name && !strlist_has(into, name))
            strlist_add(into, name);
    }
    while (toml_next(&at))
        if (at.path.count > 1 && str_eq(at.path.items[0], table) && !strlist_has(into, at.path.items[1]))
            strlist_add(into, at.path.items[1]);
}
