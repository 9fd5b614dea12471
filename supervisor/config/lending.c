#include "config/lending.h"

#include <ctype.h>

#include "config/loader.h"

enum {
    ADDRESS_BITS = 128,
    NAME_LIMIT = 128,
};

static bool is_variable_name(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (!isalnum((unsigned char)text[i]) && text[i] != '_')
            return false;
    return length > 0 && length <= NAME_LIMIT && !isdigit((unsigned char)text[0]);
}

static struct credential *find_or_add(struct credential_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (str_eq(list->items[i].name, name))
            return &list->items[i];
    if (list->count == CREDENTIAL_LIMIT)
        return NULL;
    list->items = array_grow(list->items, list->count, sizeof(*list->items));
    list->items[list->count] = (struct credential){ .name = xstrdup(name) };
    return &list->items[list->count++];
}

static int add_host(struct credential *credential, const char *text, struct error *error)
{
    struct host_pattern host;
    int result = host_pattern_parse(text, &host, error);

    if (result < 0)
        return result;
    if (host.form == HOST_BLOCK && host.bits != ADDRESS_BITS)
        return error_set(error, -EINVAL, "\"%.300s\" is a block of addresses; a credential needs a name or one address",
                         text);
    if (!host.port)
        host.port = CREDENTIAL_DEFAULT_PORT;
    credential->hosts = array_grow(credential->hosts, credential->host_count, sizeof(host));
    credential->hosts[credential->host_count++] = host;
    return 0;
}

int loader_lend_credential(struct loader *loader, const struct given *given)
{
    AUTO_FREE char *name = xstrdup(given->text);
    char *hosts = strchr(name, '@');

    /* The text is not repeated: it may be the secret itself, typed in the place of its name. */
    if (!hosts || !hosts[1] || !is_variable_name(name, (size_t)(hosts - name)))
        return error_set(loader->error, -EINVAL,
                         "expected a variable's name and a host, as in GITHUB_TOKEN@github.com,api.github.com");
    *hosts++ = '\0';

    struct credential *credential = find_or_add(&loader->config->credentials, name);
    if (!credential)
        return error_set(loader->error, -E2BIG, "a run can borrow up to %d credentials", CREDENTIAL_LIMIT);
    for (char *host; (host = strsep(&hosts, ","));)
        if (add_host(credential, host, loader->error) < 0)
            return -EINVAL;
    return 0;
}

void credential_list_free(struct credential_list *list)
{
    for (struct credential *credential = list->items; list->count > 0; list->count--, credential++) {
        for (size_t i = 0; i < credential->host_count; i++)
            host_pattern_free(&credential->hosts[i]);
        free(credential->hosts);
        free(credential->name);
    }
    free(list->items);
    list->items = NULL;
}
