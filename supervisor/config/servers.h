/* MCP server entries. */
#pragma once

#include "config/document.h"
#include "config/options.h"

/* Adds the names of all of a trusted file's servers to registered_servers. */
void servers_register(struct loader *loader, const struct document *document);

/* The entry for `name` in a file, or NULL. */
const cJSON *servers_find(const struct document *document, const char *name);

/* Whether the entry only says `pegg-run mcp NAME`, as a client's does when the server is registered elsewhere. */
bool servers_entry_only_refers(const cJSON *entry);

/* Whether a file has any entry. */
bool servers_any(const struct document *document);

/*
 * Applies the entry for the run's server from `documents`, which are trusted and in falling order of precedence. Unless
 * `wrapper_options` is NULL its command is taken too; if that is pegg-run wrapping another, the list gets the options
 * that pegg-run was given.
 */
int servers_apply(struct loader *loader, const struct document *const documents[], size_t count,
                  struct strlist *wrapper_options);
