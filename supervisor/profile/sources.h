/* The user's own files for an agent: where they are, and what they say. */
#pragma once

#include "agents/profiles.h"
#include "common/json_scan.h"
#include "config/config.h"

/* Where `from`, as a struct import has it, is spelled on this machine, as a new string. */
char *source_path(const struct config *config, const char *from);

/* Whether the user's variable has moved the agent's folder, and with it what otherwise lies beside that folder. */
bool source_folder_is_moved(const struct config *config);

/* `path` resolved, as a new string. NULL if it is missing, or takes a link that a run could have made. */
char *source_resolve(const struct config *config, const char *path);

/* A file of settings. */
struct source {
    char *shown; /* Its name, for messages. */
    struct buf text;
    struct json root; /* Missing for TOML, and if there is no such file. */
    bool exists;
};

#define AUTO_SOURCE AUTO(source_free)

/* Free `ret` whatever the result. */
int source_read(const struct config *config, const char *from, struct source *ret, struct error *error);
void source_free(struct source *source);

/* The string at `path`, which has '|' between its names, as a new string; or NULL. `at_sign` is what "@" stands for. */
char *source_string(const struct source *source, const char *path, const char *at_sign);

/* Adds the names in the top-level table `table` that the list lacks. */
void source_names(const struct source *source, const char *table, struct strlist *into);
