#include "config/servers.h"

#include "common/path.h"
#include "config/expand.h"
#include "config/settings.h"
#include "config/shape.h"

static const char *const list_keys[] = { "mcpServers", "mcp_servers" };

void servers_register(struct loader *loader, const struct document *document)
{
    for (size_t i = 0; i < ARRAY_LEN(list_keys); i++)
        NODE_FOR_EACH(entry, node_get(document->root, list_keys[i]))
            if (!node_is(entry, cJSON_NULL))
                strlist_add(&loader->config->policy.registered_servers, entry->string);
}

const cJSON *servers_find(const struct document *document, const char *name)
{
    const cJSON *entry = NULL;

    for (size_t i = 0; !entry && i < ARRAY_LEN(list_keys); i++)
        entry = node_get(node_get(document->root, list_keys[i]), name);
    return entry;
}

bool servers_any(const struct document *document)
{
    for (size_t i = 0; i < ARRAY_LEN(list_keys); i++)
        if (node_first(node_get(document->root, list_keys[i])))
            return true;
    return false;
}

static int add_word(struct loader *loader, const struct document *document, const cJSON *node, struct strlist *words)
{
    AUTO_FREE char *word = NULL;

    if (expand_variables(node->valuestring, &word, loader->error) < 0)
        return document_blame(document, node, loader->error);
    strlist_take(words, str_starts(word, "~/") ? path_join(loader->config->home, word + 2) : xstrdup(word));
    return 0;
}

/* Takes pegg-run off the front of `words`, which may leave none. */
static int unwrap(struct strlist *words, struct strlist *wrapper_options, struct error *error)
{
    while (words->count && str_eq(path_base(words->items[0]), "pegg-run")) {
        bool is_mcp = words->count > 1 && str_eq(words->items[1], "mcp");
        AUTO_COMMAND_LINE struct command_line line = { 0 };

        if (options_parse(is_mcp ? CONFIG_FOR_MCP : CONFIG_FOR_RUN, words->items + 1 + is_mcp, &line, error) < 0)
            return -EINVAL;
        for (size_t i = 0; i < line.count; i++)
            strlist_take(wrapper_options, choice_word(&line.choices[i]));

        struct strlist outer = *words;
        *words = line.command;
        line.command = outer;
    }
    return 0;
}

static int read_command(struct loader *loader, const struct document *document, const cJSON *entry,
                        struct strlist *wrapper_options)
{
    struct strlist *command = &loader->config->command;
    AUTO_STRLIST struct strlist words = { 0 };

    if (!node_word(entry, "command") && node_word(entry, "url"))
        return document_fail(document, entry, loader->error,
                             "a remote server (it has a url) runs elsewhere, so there is nothing to sandbox");
    if (!node_word(entry, "command"))
        return document_fail(document, entry, loader->error, "expected a \"command\", or one after --");
    if (add_word(loader, document, node_get(entry, "command"), &words) < 0)
        return -EINVAL;
    NODE_FOR_EACH(argument, node_get(entry, "args"))
        if (add_word(loader, document, argument, &words) < 0)
            return -EINVAL;
    if (unwrap(&words, wrapper_options, loader->error) < 0)
        return document_blame(document, entry, loader->error);
    for (size_t i = 0; i < words.count; i++)
        strlist_add(command, words.items[i]);
    if (!command->count)
        return document_fail(document, entry, loader->error,
                             "it starts pegg-run with no command after --, and no other entry has one");
    return 0;
}

static int apply_entry(struct loader *loader, const struct document *document, const cJSON *entry)
{
    NODE_FOR_EACH(variable, node_get(entry, "env")) {
        AUTO_FREE char *value = NULL;

        if (!variable->string[0] || strchr(variable->string, '='))
            return document_fail(document, variable, loader->error, "expected the name of a variable");
        if (expand_variables(variable->valuestring, &value, loader->error) < 0)
            return document_blame(document, variable, loader->error);
        strlist_take(&loader->config->env, xformat("%s=%s", variable->string, value));
    }
    return settings_apply_sandbox(loader, document, node_get(entry, "sandbox"));
}

bool servers_entry_only_refers(const cJSON *entry)
{
    const char *command = node_word(entry, "command");
    const cJSON *first = node_first(node_get(entry, "args"));

    for (const cJSON *argument = first; argument; argument = argument->next)
        if (str_eq(argument->valuestring ?: "", "--"))
            return false;
    return command && str_eq(path_base(command), "pegg-run") && first && str_eq(first->valuestring ?: "", "mcp");
}

int servers_apply(struct loader *loader, const struct document *const documents[], size_t count,
                  struct strlist *wrapper_options)
{
    const struct config *config = loader->config;

    for (; count && !servers_find(documents[0], config->server); count--)
        documents++;
    if (!count)
        return 0;

    const cJSON *entry = servers_find(documents[0], config->server);
    if (shape_check(documents[0], entry, &shape_server, loader->error) < 0)
        return -EINVAL;
    if (servers_entry_only_refers(entry) && servers_apply(loader, documents + 1, count - 1, wrapper_options) < 0)
        return -EINVAL;
    if (wrapper_options && read_command(loader, documents[0], entry, wrapper_options) < 0)
        return -EINVAL;
    return apply_entry(loader, documents[0], entry);
}
