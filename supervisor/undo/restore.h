/*
 * Carries out a plan, outside the sandbox. No link is followed, and nothing is put at a path that has become protected.
 * Each change goes through a journal first, as a run's does, so that an undo loses nothing and can be undone.
 */
#pragma once

#include "undo/journal.h"
#include "undo/plan.h"

/* Call with the journal entered. Adds to `left` the folders that stay because others' files are in them. */
int restore_apply(struct workspace *workspace, struct journal *journal, const struct plan *plan, struct strlist *left,
                  struct error *error);

/* The same for a plan that takes back a failed undo, which a full journal does not stop. */
int restore_repair(struct workspace *workspace, struct journal *journal, const struct plan *plan, struct error *error);
