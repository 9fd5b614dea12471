#include "config/profiles.h"

#include "agents/agents.h"
#include "common/nearest.h"
#include "config/expand.h"
#include "config/providers.h"
#include "config/settings.h"
#include "config/shape.h"

static const cJSON *find_profile(const struct document *user, const char *name)
{
    return node_get(node_get(user->root, "profiles"), name);
}

/* The file whose profile of that name counts, if either has one. */
static const struct document *file_of(const struct user_files *user, const char *name)
{
    return find_profile(&user->own, name) ? &user->own : &user->shared;
}

static int explain_missing(const struct user_files *user, const char *name, struct error *error)
{
    const struct document *const files[] = { &user->own, &user->shared };
    AUTO_FREE char *places = user->own.name ? xformat("%s or %s", user->own.name, user->shared.name) : NULL;
    const char *where = places ? places : user->shared.name;
    AUTO_STRLIST struct strlist names = { 0 };
    AUTO_BUF struct buf hint = { 0 };

    for (size_t i = 0; i < ARRAY_LEN(files); i++)
        NODE_FOR_EACH(profile, node_get(files[i]->root, "profiles"))
            if (!node_is(profile, cJSON_NULL))
                strlist_add(&names, profile->string);
    bool has_own = names.count > 0;

    for (size_t i = 0; i < coding_agent_count; i++)
        if (!strlist_has(&names, coding_agents[i].name))
            strlist_add(&names, coding_agents[i].name);
    nearest_explain(&hint, name, (const char *const *)names.items, names.count);
    if (!has_own)
        return error_set(error, -ENOENT, "--profile %s: there are no \"profiles\" in %s; %s", name, where, hint.data);
    return error_set(error, -ENOENT, "--profile %s: no such profile in %s; %s", name, where, hint.data);
}

/* profile/ does the rest, once the config is whole. */
static int choose_built_in(struct loader *loader, const struct coding_agent *agent)
{
    struct config *config = loader->config;

    if (loader->use == CONFIG_FOR_MCP)
        return error_set(loader->error, -EINVAL, "--profile %s is for running %s, not an MCP server", agent->name,
                         agent->title);
    if (config->is_whole_agent && config->coding_agent != agent)
        return error_set(loader->error, -EINVAL, "--profile %s and --profile %s: a run can be only one agent",
                         config->coding_agent->name, agent->name);
    config->coding_agent = agent;
    config->is_whole_agent = true;
    return 0;
}

static int expand_profile(struct loader *loader, const struct user_files *files, const char *name,
                          struct strlist *words, struct command_line *into)
{
    const struct document *user = file_of(files, name);
    const cJSON *profile = find_profile(user, name);
    size_t first = words->count;

    if (!profile && coding_agent_named(name))
        return choose_built_in(loader, coding_agent_named(name));
    if (!profile)
        return explain_missing(files, name, loader->error);
    if (shape_check(user, profile, node_is(profile, cJSON_Array) ? &shape_words : &shape_profile, loader->error) < 0)
        return -EINVAL;

    const cJSON *options = node_is(profile, cJSON_Array) ? profile : node_get(profile, "options");
    NODE_FOR_EACH(option, options) {
        char *word;

        if (expand_path_variables(option->valuestring, &word, loader->error) < 0)
            return document_blame(user, option, loader->error);
        strlist_take(words, word);
    }
    if (words->count > first && options_parse_profile(name, words->items + first, into, loader->error) < 0)
        return document_blame(user, options, loader->error);
    return 0;
}

int profiles_expand(struct loader *loader, const struct user_files *user, const struct command_line *typed,
                    struct strlist *words, struct command_line *into)
{
    for (size_t i = 0; i < typed->count; i++)
        if (choice_is(&typed->choices[i], "--profile") &&
            expand_profile(loader, user, typed->choices[i].value, words, into) < 0)
            return -EINVAL;
    return 0;
}

int profiles_apply(struct loader *loader, const struct user_files *user, const struct command_line *typed)
{
    for (size_t i = 0; i < typed->count; i++) {
        if (!choice_is(&typed->choices[i], "--profile"))
            continue;
        const struct document *file = file_of(user, typed->choices[i].value);
        const cJSON *profile = find_profile(file, typed->choices[i].value);

        if (providers_apply(loader, file, profile) < 0 || settings_apply(loader, file, profile) < 0)
            return -EINVAL;
    }
    return 0;
}
