#include "config/loader.h"

#include "common/path.h"
#include "common/text.h"
#include "config/roots.h"
#include "policy/http_pattern.h"
#include <fcntl.h>
#include <limits.h>

void loader_free(struct loader *loader)
{
    strlist_free(&loader->warnings);
    strlist_free(&loader->hosts);
    strlist_free(&loader->outer_hosts);
    strlist_free(&loader->links);
    map_free(&loader->permissions);
    free(loader->mode_setting);
    free(loader->default_permission_setting);
}

void replace_string(char **place, char *text)
{
    free(*place);
    *place = text;
}

const char *loader_base(const struct loader *loader)
{
    return loader->config->workspace ? loader->config->workspace : loader->config->cwd;
}

void loader_set_mode(struct loader *loader, enum policy_mode mode, char *setting)
{
    loader->config->policy.mode = mode;
    loader->config->policy.mode_is_untrusted = false;
    replace_string(&loader->mode_setting, setting);
}

void loader_set_permission(struct loader *loader, const char *tool, enum permission_mode mode, const char *origin)
{
    struct policy *policy = &loader->config->policy;
    size_t *place = map_put(&loader->permissions, tool, strlen(tool), sizeof(*place));

    if (!*place) {
        policy->permissions = array_grow(policy->permissions, policy->permission_count, sizeof(*policy->permissions));
        policy->permissions[policy->permission_count] = (struct tool_permission){ .tool = xstrdup(tool) };
        *place = ++policy->permission_count;
    }
    policy->permissions[*place - 1].mode = mode;
    replace_string(&policy->permissions[*place - 1].origin, xstrdup(origin));
}

static int refuse_link(const struct loader *loader, const char *link, const char *place, const char *meant)
{
    return error_set(
        loader->error, -ELOOP,
        "%s is a symbolic link in %s, where a sandboxed program can redirect it; if you mean %s, name that", link,
        place, meant);
}

int loader_resolve(struct loader *loader, const char *base, const char *path, char **ret)
{
    const char *workspace = loader->config->workspace;
    size_t first = loader->links.count;

    if (!path[0] || strlen(path) >= PATH_MAX)
        return error_set(loader->error, -EINVAL, "expected a path of 1 to %d bytes", PATH_MAX - 1);
    AUTO_FREE char *resolved = roots_trace(loader->config, base, path, &loader->links);

    for (size_t i = first; workspace && i < loader->links.count; i++)
        if (path_within(loader->links.items[i], workspace))
            return refuse_link(loader, loader->links.items[i], "the workspace", resolved);
    *ret = xstrdup(resolved);
    return 0;
}

int loader_check_links(const struct loader *loader)
{
    for (size_t i = 0; i < loader->links.count; i++) {
        const char *link = loader->links.items[i];

        if (!path_within_any(link, &loader->config->write_grants))
            continue;
        AUTO_FREE char *target = roots_resolve(loader->config, "/", link);
        return refuse_link(loader, link, "a write grant", target);
    }
    return 0;
}

/* A pattern that the shell left alone would be taken for a name, and open nothing. */
static int check_not_pattern(const struct loader *loader, const struct given *given, const char *path)
{
    const char *star = path && strchr(given->text, '*') ? strrchr(path, '*') : NULL;
    AUTO_FREE char *name = star ? xstrndup(path, (size_t)(strchrnul(star, '/') - path)) : NULL;

    if (!name || faccessat(AT_FDCWD, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
        return 0;
    return error_set(loader->error, -ENOENT,
                     "%.512s names nothing: a grant is a path, not a pattern, so name each file or their folder",
                     given->text);
}

static int grant(struct loader *loader, const struct given *given, struct strlist *grants)
{
    /* With no workspace, a file's "." would come to mean the home folder or "/". */
    if (!loader->config->workspace && !given->typed && given->text[0] != '/' && !path_within(given->text, "~"))
        return 0;

    AUTO_FREE char *path = NULL;
    int result = loader_resolve(loader, given->base, given->text, &path);

    if (result < 0 || (result = check_not_pattern(loader, given, path)) < 0)
        return result;
    strlist_add(grants, path);
    return 0;
}

int loader_grant_read(struct loader *loader, const struct given *given)
{
    return grant(loader, given, &loader->config->read_grants);
}

int loader_grant_write(struct loader *loader, const struct given *given)
{
    return grant(loader, given, &loader->config->write_grants);
}

int loader_grant_socket(struct loader *loader, const struct given *given)
{
    if (given->text[0] != '@')
        return grant(loader, given, &loader->config->socket_grants);
    strlist_add(&loader->config->socket_grants, given->text);
    return 0;
}

int loader_allow_host(struct loader *loader, const struct given *given)
{
    /* A later file may still empty the list, so the entry is only checked here, while its place is known. */
    AUTO(policy_free) struct policy trial = { 0 };

    loader->has_hosts = true;
    strlist_add(&loader->hosts, given->text);
    return policy_add_host(&trial, given->text, loader->error);
}

int loader_allow_http(struct loader *loader, const struct given *given)
{
    AUTO(http_words_free) struct http_words words;

    return http_words_split(given->text, &words, loader->error) < 0 ? -EINVAL : loader_allow_host(loader, given);
}

int loader_pass_variable(struct loader *loader, const struct given *given)
{
    size_t length = strcspn(given->text, "=");

    if (length == 0 || strcspn(given->text, " \t\r\n") < length)
        return error_set(loader->error, -EINVAL, "expected NAME or NAME=VALUE");
    strlist_add(&loader->config->env, given->text);
    return 0;
}

char *loader_command_file(const struct loader *loader, const struct given *prefix)
{
    const char *start = prefix->text + strspn(prefix->text, " \t");
    AUTO_FREE char *first = xstrndup(start, strcspn(start, " \t"));

    return strchr(first, '/') ? roots_resolve(loader->config, prefix->base, first) : NULL;
}

static int allow(struct loader *loader, const struct given *given, struct rule_text rule)
{
    const char *field;

    rule.has_kind = true;
    rule.origin = given->origin;
    return policy_add_rule(&loader->config->policy, DECISION_ALLOW, &rule, &field, loader->error);
}

int loader_allow_command(struct loader *loader, const struct given *given)
{
    AUTO_FREE char *file = loader_command_file(loader, given);

    return allow(loader, given,
                 (struct rule_text){ .kind = ACTION_SHELL, .command_prefix = given->text, .command_file = file });
}

/* Removing a link removes the link, so the last name is not followed unless a slash ends it. */
static int resolve_removed(struct loader *loader, const struct given *given, char **ret)
{
    const char *name = path_base(given->text);
    bool whole = str_eq(given->text, "~") || !name[0];
    AUTO_FREE char *parent = whole ? xstrdup(given->text) : path_parent(given->text);
    AUTO_FREE char *folder = NULL;
    int result = loader_resolve(loader, given->base, parent, &folder);

    if (result == 0)
        *ret = path_clean(folder, whole ? "." : name);
    return result;
}

int loader_allow_delete(struct loader *loader, const struct given *given)
{
    AUTO_FREE char *path = NULL;
    AUTO_BUF struct buf itself = { 0 };
    int result = resolve_removed(loader, given, &path);

    if (result < 0 || (result = check_not_pattern(loader, given, path)) < 0)
        return result;
    strlist_add(&loader->config->delete_grants, path);
    text_add_glob_literal(&itself, path);
    AUTO_FREE char *below = path_join(itself.data, "**");
    result = allow(loader, given, (struct rule_text){ .kind = ACTION_DELETE_FILE, .path_pattern = itself.data });
    if (result < 0)
        return result;
    return allow(loader, given, (struct rule_text){ .kind = ACTION_DELETE_FILE, .path_pattern = below });
}

int loader_finish_policy(struct loader *loader)
{
    struct policy *policy = &loader->config->policy;
    int result = loader->has_hosts ? policy_add_host(policy, NULL, loader->error) : 0;

    for (size_t i = 0; result == 0 && i < loader->hosts.count; i++)
        result = policy_add_host(policy, loader->hosts.items[i], loader->error);
    for (size_t i = 0; i < loader->config->credentials.count; i++) {
        const struct credential *credential = &loader->config->credentials.items[i];

        for (size_t host = 0; host < credential->host_count; host++)
            policy_add_lent_host(policy, &credential->hosts[host]);
    }
    return result;
}
