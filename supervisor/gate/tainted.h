/* Keeping what the sandbox could have written away from programs that run outside it. */
#pragma once

#include "config/config.h"

/* Whether the absolute `path`, or any folder or link on the way to it, lies in the workspace or a write grant. */
bool tainted_path(const struct config *config, const char *path);

/* The first program called `name` on PATH, tainted entries aside. A new string, or NULL. */
char *tainted_find_program(const struct config *config, const char *name);

/* Our environment, with no relative or tainted entry left in PATH, PYTHONPATH and their kin. */
void tainted_clean_environment(const struct config *config, struct strlist *ret);
