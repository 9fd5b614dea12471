/* What well-known servers need in the sandbox, so that their usual entries work. */
#pragma once

#include "config/config.h"

/* Sets their variables, where the entry does not. Call after data_folder_open(). */
void known_servers_set_variables(struct config *config);

/* The first time, copies in the file that the server has kept beside its script. `cache` is the server's, or NULL. */
int known_servers_bring_data(const struct config *config, const char *cache, struct error *error);
