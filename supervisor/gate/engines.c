#include "gate/engines.h"

#define DECISION_PROVIDER "openrouter"
#define DECISION_MODEL "typesafe/jev-1.13"

static const struct known_provider {
    const char *name;
    const char *driver;
    const char *base_url;
} known_providers[] = {
    { "openai", "openai", "https://api.openai.com/v1" },
    { "openrouter", "openai", "https://openrouter.ai/api/v1" },
    { "groq", "openai", "https://api.groq.com/openai/v1" },
    { "deepseek", "openai", "https://api.deepseek.com/v1" },
    { "mistral", "openai", "https://api.mistral.ai/v1" },
    { "xai", "openai", "https://api.x.ai/v1" },
    { "anthropic", "claude", "https://api.anthropic.com" },
    { "google", "gemini", "https://generativelanguage.googleapis.com" },
};

/* A base may already end in some of `root`: Google's docs give one with all of it, and its own SDKs one with none. */
static const struct driver {
    const char *name;
    enum protocol protocol;
    const char *root;
    const char *endpoint;
} drivers[] = {
    { "openai", PROTOCOL_OPENAI, "", "/chat/completions" },
    { "claude", PROTOCOL_CLAUDE, "/v1", "/messages" },
    { "gemini", PROTOCOL_OPENAI, "/v1beta/openai", "/chat/completions" },
};

static bool given(const char *text)
{
    return text && text[0];
}

/* The provider's driver and base, its own settings first. NULL, with the problem set, if it cannot be used. */
static const struct driver *locate(const struct provider *provider, const char **ret_base, struct error *problem)
{
    struct known_provider found = { 0 };

    for (size_t i = 0; i < ARRAY_LEN(known_providers); i++)
        if (str_eq(provider->name, known_providers[i].name))
            found = known_providers[i];
    const char *driver = given(provider->driver) ? provider->driver : found.driver;
    *ret_base = given(provider->base_url) ? provider->base_url : found.base_url;

    if (!driver || !*ret_base) {
        error_set(problem, -EINVAL, "provider \"%s\" needs a driver and a base_url", provider->name);
        return NULL;
    }
    if (!given(provider->api_key) && !given(provider->base_url)) {
        error_set(problem, -EINVAL, "provider \"%s\" has no api_key", provider->name);
        return NULL;
    }
    for (size_t i = 0; i < ARRAY_LEN(drivers); i++)
        if (str_eq(driver, drivers[i].name))
            return &drivers[i];
    error_set(problem, -EINVAL, "provider \"%s\": the driver must be openai, claude or gemini", provider->name);
    return NULL;
}

static bool is_reachable(const struct provider *provider)
{
    struct error unused;
    const char *base;

    return locate(provider, &base, &unused) != NULL;
}

/* Both of the user's files may list a name: the first entry that can be reached counts. */
static const struct provider *find_provider(const struct judge_config *judge, const char *name, size_t length)
{
    const struct provider *found = NULL;

    for (size_t i = judge->provider_count; i--;) {
        const struct provider *provider = &judge->providers[i];

        if (strlen(provider->name) == length && strncmp(provider->name, name, length) == 0 &&
            (!found || is_reachable(provider)))
            found = provider;
    }
    return found;
}

static char *chat_url(const struct driver *driver, const char *base)
{
    size_t length = strlen(base), shared = strlen(driver->root);

    while (length > 0 && base[length - 1] == '/')
        length--;
    while (shared > length || memcmp(base + length - shared, driver->root, shared) != 0)
        shared--;
    return xformat("%.*s%s%s", (int)length, base, driver->root + shared, driver->endpoint);
}

static char *decision_url(const char *base)
{
    const char *scheme_end = strstr(base, "://");
    const char *host = scheme_end ? scheme_end + 3 : base;

    return xformat("%.*s/api/alpha/decisions", (int)(host + strcspn(host, "/?#") - base), base);
}

static void add_engine(struct engines *engines, const struct provider *provider, const char *model, bool decision)
{
    const char *base;
    const struct driver *driver = locate(provider, &base, &engines->problem);

    if (driver && !given(model))
        error_set(&engines->problem, -EINVAL,
                  "no model is named for provider \"%s\": set judge_provider and judge_model", provider->name);
    else if (driver)
        engines->items[engines->count++] = (struct engine){
            .protocol = decision ? PROTOCOL_DECISION : driver->protocol,
            .provider = provider,
            .model = model,
            .url = decision ? decision_url(base) : chat_url(driver, base),
        };
}

/* The provider that --model names, if it is configured. */
static const struct provider *agent_provider(const struct config *config, const char **ret_model)
{
    const char *slash = config->model ? strchr(config->model, '/') : NULL;

    *ret_model = slash ? slash + 1 : NULL;
    return slash ? find_provider(&config->judge, config->model, (size_t)(slash - config->model)) : NULL;
}

/* Pegg lists providers that only it can reach, and gives none a model. The problem kept is that of the nearest miss. */
static void add_first_usable(const struct judge_config *judge, struct engines *engines)
{
    const struct provider *nearest = NULL;

    for (size_t i = 0; i < judge->provider_count && !(nearest && given(nearest->model)); i++)
        if (is_reachable(&judge->providers[i]) && (!nearest || given(judge->providers[i].model)))
            nearest = &judge->providers[i];
    nearest = nearest ? nearest : &judge->providers[0];
    add_engine(engines, nearest, nearest->model, false);
}

static void add_agent_model(const struct config *config, struct engines *engines)
{
    const char *model;
    const struct provider *provider = agent_provider(config, &model);

    if (provider && is_reachable(provider))
        add_engine(engines, provider, model, false);
    else if (config->model && !provider)
        error_set(&engines->problem, -ENOENT, "--model %s names no configured provider", config->model);
    else
        add_first_usable(&config->judge, engines);
}

void engines_choose(const struct config *config, struct engines *ret)
{
    const struct judge_config *judge = &config->judge;
    bool named = given(judge->provider);
    const char *name = named ? judge->provider : DECISION_PROVIDER;
    const struct provider *provider = find_provider(judge, name, strlen(name));

    *ret = (struct engines){ 0 };
    if (named && !provider) {
        error_set(&ret->problem, -ENOENT, "judge_provider \"%s\" is not among the providers", name);
    } else if (!str_eq(name, DECISION_PROVIDER)) {
        const char *model;

        if (agent_provider(config, &model) != provider)
            model = provider->model;
        add_engine(ret, provider, given(judge->model) ? judge->model : model, false);
    } else if (judge->provider_count > 0) {
        if (provider && (named || given(provider->api_key)))
            add_engine(ret, provider, given(judge->model) ? judge->model : DECISION_MODEL, true);
        add_agent_model(config, ret);
    }
}

void engines_free(struct engines *engines)
{
    for (size_t i = 0; i < engines->count; i++)
        free(engines->items[i].url);
}
