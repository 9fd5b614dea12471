/* The limits on memory and processes, from flags and from a config's `sandbox`. */
#pragma once

#include "config/document.h"
#include "config/loader.h"

int bounds_set_memory(struct loader *loader, const struct given *given);
int bounds_set_processes(struct loader *loader, const struct given *given);

/* Whether a member of `sandbox` is one of the limits. */
bool bounds_has_key(const char *key);

/* Applies such a member. With `only_tighten`, returns 1 for one that would loosen its limit, and leaves it out. */
int bounds_apply(struct loader *loader, const struct document *document, const cJSON *setting, bool only_tighten);

/* As "512 MiB", in a new string. */
char *bounds_size_text(uint64_t bytes);
