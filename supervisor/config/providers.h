/* `providers` and the `judge_*` settings: where the judge sends what it sees, so never the workspace's to say. */
#pragma once

#include "config/document.h"
#include "config/loader.h"

/* Applies those of `object`, a file's root or a profile. A list of providers goes before any that was there. */
int providers_apply(struct loader *loader, const struct document *document, const cJSON *object);

/* Whether a file has any. */
bool providers_present(const struct document *document);

void providers_free(struct judge_config *judge);
