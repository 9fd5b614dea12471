#include "config/providers.h"

#include <ctype.h>

#include "config/expand.h"
#include "config/secret_words.h"
#include "config/shape.h"

/* A shorter key is a placeholder for a local server, and would match ordinary text. */
#define SHORTEST_KEY 8

static void provider_free(struct provider *provider)
{
    free(provider->name);
    free(provider->driver);
    free(provider->api_key);
    free(provider->base_url);
    free(provider->model);
    strlist_free(&provider->headers);
}

void providers_free(struct judge_config *judge)
{
    for (size_t i = 0; i < judge->provider_count; i++)
        provider_free(&judge->providers[i]);
    free(judge->providers);
    free(judge->provider);
    free(judge->model);
    strlist_free(&judge->keys);
}

/*
 * Leaves `*ret` NULL for an empty value. So it does for a `credential` whose variable is unset: a shell without the
 * key has no judge, but still runs commands. An address in that state is an error, or the default one would be used.
 */
static int read_value(struct loader *loader, const struct document *document, const cJSON *node, bool credential,
                      char **ret)
{
    int result = node ? expand_path_variables(node->valuestring, ret, loader->error) : 0;

    if (result < 0 && !(result == -ENOENT && credential))
        return document_blame(document, node, loader->error);
    for (const char *at = *ret; at && *at; at++)
        if (iscntrl((unsigned char)*at))
            return document_fail(document, node, loader->error, "expected no line end or other control character");
    if (*ret && !**ret)
        replace_string(ret, NULL);
    return 0;
}

static bool is_header_name(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("!#$%&'*+-.^_`|~", *at))
            return false;
    return name[0] != '\0';
}

static void note_key(struct loader *loader, const char *key)
{
    if (key && strlen(key) >= SHORTEST_KEY)
        strlist_add(&loader->config->judge.keys, key);
}

static void note_header(struct loader *loader, const char *name, const char *value)
{
    const char *scheme_end = strchr(value, ' ');

    if (credential_name(name, strlen(name)))
        note_key(loader, scheme_end ? scheme_end + 1 : value);
}

static int read_provider(struct loader *loader, const struct document *document, const cJSON *node,
                         struct provider *ret)
{
    const struct {
        const char *key;
        char **into;
    } values[] = {
        { "provider", &ret->name },     { "driver", &ret->driver }, { "api_key", &ret->api_key },
        { "base_url", &ret->base_url }, { "model", &ret->model },
    };
    const cJSON *timeout = node_get(node, "timeout");

    for (size_t i = 0; i < ARRAY_LEN(values); i++)
        if (read_value(loader, document, node_get(node, values[i].key), values[i].into == &ret->api_key,
                       values[i].into) < 0)
            return -EINVAL;
    if (!ret->name)
        return document_fail(document, node, loader->error, "expected a \"provider\" key with the provider's name");
    note_key(loader, ret->api_key);
    ret->timeout_seconds = timeout ? timeout->valuedouble : 0;
    NODE_FOR_EACH(header, node_get(node, "headers")) {
        AUTO_FREE char *value = NULL;

        if (!is_header_name(header->string))
            return document_fail(document, header, loader->error, "expected the name of an HTTP header");
        if (read_value(loader, document, header, true, &value) < 0)
            return -EINVAL;
        if (!value)
            continue;
        note_header(loader, header->string, value);
        strlist_take(&ret->headers, xformat("%s: %s", header->string, value));
    }
    return 0;
}

static int add_providers(struct loader *loader, const struct document *document, const cJSON *list)
{
    struct judge_config *judge = &loader->config->judge;
    size_t count = 0;

    for (const cJSON *item = node_first(list); item; item = item->next)
        count++;
    judge->providers = xresize(judge->providers, judge->provider_count + count, sizeof(struct provider));
    memmove(judge->providers + count, judge->providers, judge->provider_count * sizeof(struct provider));
    memset(judge->providers, 0, count * sizeof(struct provider));
    judge->provider_count += count;

    struct provider *next = judge->providers;
    NODE_FOR_EACH(node, list)
        if (read_provider(loader, document, node, next++) < 0)
            return -EINVAL;
    return 0;
}

int providers_apply(struct loader *loader, const struct document *document, const cJSON *object)
{
    struct judge_config *judge = &loader->config->judge;
    const cJSON *permission = node_get(object, "permission"), *list = node_get(object, "providers");
    const cJSON *threshold = node_get(permission, "judge_threshold");
    const char *provider = node_word(permission, "judge_provider"), *model = node_word(permission, "judge_model");

    if (provider)
        replace_string(&judge->provider, xstrdup(provider));
    if (model)
        replace_string(&judge->model, xstrdup(model));
    if (threshold)
        judge->threshold = threshold->valuedouble;
    if (shape_check(document, list, &shape_providers, loader->error) < 0)
        return -EINVAL;
    return list ? add_providers(loader, document, list) : 0;
}

bool providers_present(const struct document *document)
{
    NODE_FOR_EACH(setting, node_get(document->root, "permission"))
        if (str_starts(setting->string, "judge_"))
            return true;
    return node_first(node_get(document->root, "providers")) != NULL;
}
