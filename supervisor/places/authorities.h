/* How the programs of a run come to trust its certificate authority, with no file of the machine's changed. */
#pragma once

#include "places/places.h"

/* Notes a file of authorities that the user's settings name, and makes it readable. */
void authorities_offer(struct places *places, const char *path, enum place_access access);

/*
 * Has the files that programs look in read with `certificate`, which is PEM and must outlive `places`. For programs
 * with roots of their own it writes bundles to the temp folder, and adds variables. Call before the sandbox starts.
 */
int authorities_add_own(struct places *places, const char *certificate, struct error *error);

/* The run's certificate, or NULL. */
const char *authorities_own(const struct places *places);

/* Whether `path` is a PEM file of authorities: the system's, or one that the user's settings or variables name. */
bool authorities_is_bundle(const struct places *places, const char *path);
