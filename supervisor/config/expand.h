/* ${NAME} and ${NAME:-DEFAULT} in config values. $${ stands for a plain ${. */
#pragma once

#include "common/util.h"

/* `text` with its variables replaced, as a new string. -ENOENT if one is unset and has no default. */
int expand_variables(const char *text, char **ret, struct error *error);

/* The same, where an empty variable counts as unset: "${DATA}/" must never come to mean "/". */
int expand_path_variables(const char *text, char **ret, struct error *error);
