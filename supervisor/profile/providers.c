#include "profile/providers.h"

#include <strings.h>

#include "agents/agents.h"
#include "common/text.h"
#include "config/loader.h"
#include "profile/sources.h"
#include "secrets/credentials.h"

enum {
    SETTINGS_FILES = 3,
};

struct lending {
    struct config *config;
    struct error *error;
    struct source settings[SETTINGS_FILES];
    size_t first_credential; /* Those before it are the user's own. */
    bool has_key;
};

static void lending_free(struct lending *lending)
{
    for (size_t i = 0; i < SETTINGS_FILES; i++)
        source_free(&lending->settings[i]);
}

static const char *variable(const char *name)
{
    const char *value = name ? getenv(name) : NULL;

    return value && value[0] ? value : NULL;
}

/* What the run will have in it, since --env may set it. */
static const char *variable_inside(const struct config *config, const char *name)
{
    for (size_t i = config->env.count; name && i-- > 0;)
        if (str_starts(config->env.items[i], name) && config->env.items[i][strlen(name)] == '=')
            return config->env.items[i] + strlen(name) + 1;
    return variable(name);
}

static char *setting(const struct lending *lending, const char *path, const char *id)
{
    for (size_t i = 0; path && i < SETTINGS_FILES; i++) {
        char *value = source_string(&lending->settings[i], path, id);

        if (value && value[0])
            return value;
        free(value);
    }
    return NULL;
}

static char *table_setting(const struct lending *lending, const char *id, const char *path)
{
    const struct provider_table *table = &lending->config->coding_agent->profile->provider_table;
    AUTO_FREE char *whole = id && table->path ? xformat("%s|@|%s", table->path, path) : NULL;

    return setting(lending, whole, id);
}

/* The NAME in {env:NAME}, as a new string; or NULL. */
static char *referred_variable(const char *text)
{
    const char *name = text && str_starts(text, "{env:") && str_ends(text, "}") ? text + strlen("{env:") : NULL;

    return name ? xstrndup(name, strlen(name) - 1) : NULL;
}

/* HOST:PORT as a new string, or NULL if it is no HTTP or HTTPS URL. */
static char *endpoint_of(const char *url, bool *ret_is_secure)
{
    *ret_is_secure = strncasecmp(url, "https://", strlen("https://")) == 0;
    if (!*ret_is_secure && strncasecmp(url, "http://", strlen("http://")) != 0)
        return NULL;
    const char *start = strstr(url, "://") + strlen("://"), *end = start + strcspn(start, "/?#\\");
    const char *login = memrchr(start, '@', (size_t)(end - start));
    AUTO_FREE char *host =
        login ? xstrndup(login + 1, (size_t)(end - login - 1)) : xstrndup(start, (size_t)(end - start));

    if (!host[0] || strpbrk(host, ",* \t"))
        return NULL;
    return strchr(strrchr(host, ']') ?: host, ':') ? xstrdup(host) : xformat("%s:%d", host, *ret_is_secure ? 443 : 80);
}

/* Whether the user has said what becomes of the variable, with --env or --credential. */
static bool is_settled(const struct lending *lending, const char *name)
{
    const struct config *config = lending->config;

    for (size_t i = 0; i < config->env.count; i++)
        if (str_starts(config->env.items[i], name) && strcspn(config->env.items[i], "=") == strlen(name))
            return true;
    for (size_t i = 0; i < lending->first_credential; i++)
        if (str_eq(config->credentials.items[i].name, name))
            return true;
    return false;
}

static int join_host_list(struct lending *lending, const char *endpoint)
{
    struct policy *policy = &lending->config->policy;

    return policy->hosts ? policy_add_host(policy, endpoint, lending->error) : 0;
}

static int lend(struct lending *lending, const char *name, const char *endpoint, bool is_secure)
{
    AUTO(loader_free) struct loader loader = { .config = lending->config, .error = lending->error };

    if (!variable(name) || is_settled(lending, name))
        return 0;
    if (!is_secure)
        return error_set(lending->error, -EINVAL,
                         "cannot lend %s to http://%s, since only HTTPS takes a credential: use an https URL, or let "
                         "the agent read the key with --env %s",
                         name, endpoint, name);
    AUTO_FREE char *text = xformat("%s@%s", name, endpoint);
    return loader_lend_credential(&loader, &(struct given){ .text = text });
}

/* `keys` ends in NULL. A provider that has no key here is reached only if it `is_chosen`. */
static int add_provider(struct lending *lending, const char *url, const char *const keys[], bool is_chosen)
{
    if (!url)
        return 0;
    AUTO_FREE char *referred = referred_variable(url);
    bool is_secure, has_key = false;
    AUTO_FREE char *endpoint = endpoint_of(variable_inside(lending->config, referred) ?: url, &is_secure);

    for (; *keys; keys++) {
        if (!variable(*keys) && !is_settled(lending, *keys))
            continue;
        has_key = lending->has_key = true;
        if (!endpoint && !is_settled(lending, *keys))
            return error_set(lending->error, -EINVAL, "cannot lend %s: its provider's base URL is not an https URL",
                             *keys);
        if (lend(lending, *keys, endpoint, is_secure) < 0)
            return -EINVAL;
    }
    return endpoint && (has_key || is_chosen) ? join_host_list(lending, endpoint) : 0;
}

static int add_known(struct lending *lending, const struct model_provider *provider, struct strlist *arguments)
{
    const struct agent_profile *profile = lending->config->coding_agent->profile;
    AUTO_FREE char *set = setting(lending, provider->url_setting, NULL)
                              ?: table_setting(lending, provider->id, profile->provider_table.url);
    const char *given = set ?: variable_inside(lending->config, provider->url_variable);

    if (given && !set && provider->url_is_option) {
        AUTO_BUF struct buf url = { 0 };
        struct buf option = { 0 };

        buf_format(&option, "%s=", provider->url_setting);
        credential_strip_logins(given, &url);
        text_add_json(&option, buf_str(&url), url.length);
        strlist_add(arguments, "-c");
        strlist_take(arguments, buf_take(&option));
    }
    return add_provider(lending, given ?: provider->url, provider->keys, given || provider == profile->providers);
}

static int add_described(struct lending *lending, const char *id)
{
    const struct agent_profile *profile = lending->config->coding_agent->profile;
    AUTO_FREE char *url = table_setting(lending, id, profile->provider_table.url);
    AUTO_FREE char *key = table_setting(lending, id, profile->provider_table.key);
    AUTO_FREE char *referred = referred_variable(key);
    const char *usual = NULL;

    for (const struct model_provider *known = profile->providers; known->keys; known++)
        if (known->id && str_eq(known->id, id))
            usual = variable_inside(lending->config, known->url_variable) ?: known->url;
    return add_provider(lending, url ?: usual, (const char *[]){ referred ?: key, NULL }, true);
}

int providers_lend(struct config *config, struct strlist *arguments, struct error *error)
{
    const struct agent_profile *profile = config->coding_agent->profile;
    AUTO(lending_free) struct lending lending = { config, error, .first_credential = config->credentials.count };
    AUTO_STRLIST struct strlist described = { 0 };
    /* The explorer has no network but what is listed, and an agent is nothing without its model. */
    int result = config->policy.agent == AGENT_EXPLORER ? policy_add_host(&config->policy, NULL, error) : 0;

    for (size_t i = 0; result == 0 && profile->settings && i < SETTINGS_FILES && profile->settings[i]; i++) {
        result = source_read(config, profile->settings[i], &lending.settings[i], error);
        if (result == 0 && profile->provider_table.path)
            source_names(&lending.settings[i], profile->provider_table.path, &described);
    }
    for (size_t i = 0; result == 0 && i < described.count; i++)
        result = add_described(&lending, described.items[i]);
    /* A key that the user's settings give to a gateway is the gateway's, whatever it is called. */
    size_t users = lending.first_credential;
    lending.first_credential = config->credentials.count;
    for (const struct model_provider *provider = profile->providers; result == 0 && provider->keys; provider++)
        result = add_known(&lending, provider, arguments);
    for (const char *const *host = profile->login_hosts; result == 0 && !lending.has_key && *host; host++)
        result = join_host_list(&lending, *host);
    for (size_t i = users; i < config->credentials.count; i++)
        for (size_t host = 0; host < config->credentials.items[i].host_count; host++)
            policy_add_lent_host(&config->policy, &config->credentials.items[i].hosts[host]);
    return result;
}
