/*
 * pnpm records its store in node_modules, and refuses to work there with another. Runs have a store of their own. So
 * the record on disk always names the user's, and pnpm in a run reads and writes it as if it named the run's.
 */
#pragma once

#include "common/buf.h"
#include "places/places.h"

#define PNPM_RECORD ".modules.yaml"

/* Also true of the temp file that takes the record's place. No I/O. */
bool pnpm_is_record(const char *path);

/* Adds the variables that keep pnpm in the run's store where the user's own would send it elsewhere. */
void pnpm_store_add(struct places *places);

/* These change the store in the text of a record. `before` is the record that it replaces, or "". */
void pnpm_record_for_run(const struct places *places, struct buf *record);
void pnpm_record_for_user(const struct places *places, const char *before, struct buf *record);
