/*
 * A server's data folder, which is its home folder. What the user has in the real one is there too, as links, so the
 * server finds the user's settings and its own earlier files, or is denied them with a line. Only new names are its
 * own.
 */
#pragma once

#include "config/config.h"

/* Makes the folder, and sets `data_folder` and the variables that lead there. Without one, the server has HOME as it
 * is. */
void data_folder_open(struct config *config);

/* Whether --env or the config gives the server a value for `name`. */
bool server_is_given(const struct config *config, const char *name);
