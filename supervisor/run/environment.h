/* The environment that the command starts with. */
#pragma once

#include "config/config.h"
#include "places/places.h"
#include "secrets/lent.h"

/* `inherited` less credentials and handles, plus --env, the places' variables and, unless it is NULL, `shim`. */
void environment_build(const struct config *config, const struct places *places, char *const inherited[],
                       const char *shim, struct strlist *ret);

/* Then sets the placeholders, and has git use them. */
void environment_lend(const struct lent *lent, struct strlist *environment);

/* The names in `inherited` that `built` lacks. */
void environment_removed(char *const inherited[], const struct strlist *built, struct strlist *ret);
