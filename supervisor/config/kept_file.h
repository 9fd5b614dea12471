/* The stored form of `pegg-run grants`: options, each as one word, for one workspace. */
#pragma once

#include "config/config.h"

/* Adds the workspace's words to `into`. With none stored this takes one system call. */
int kept_file_read(const struct config *config, struct strlist *into, struct error *error);

/* False if no workspace has ever had any. */
bool kept_file_any(const struct config *config);

/* Returns a descriptor that holds off other writers until it is closed. Readers need none. */
int kept_file_lock(const struct config *config, struct error *error);

/* Makes `words` the workspace's, all at once. With none, a damaged file goes too. Call with the lock. */
int kept_file_write(const struct config *config, const struct strlist *words, struct error *error);
