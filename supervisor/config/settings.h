/* The `permission`, `policy` and `sandbox` sections, whose shapes have been checked. */
#pragma once

#include "config/document.h"
#include "config/loader.h"

/* Applies all that `object`, a file's root or a profile, says. It may be NULL. */
int settings_apply(struct loader *loader, const struct document *document, const cJSON *object);

/* Applies only what tightens, and adds the keys of the rest to `skipped`. Their mistakes are still errors. */
int settings_tighten(struct loader *loader, const struct document *document, struct strlist *skipped);

/* Applies only the deny rules of the repository at `root`, which encloses the workspace. */
int settings_apply_enclosing(struct loader *loader, const struct document *document, const char *root);

int settings_apply_sandbox(struct loader *loader, const struct document *document, const cJSON *sandbox);

/* Warns of a top-level key that is nearly one of the sections. */
void settings_warn_of_typos(struct loader *loader, const struct document *document);
