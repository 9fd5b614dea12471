/* A change that another program makes, after a step that was finished with STEP_IS_EMPTY has kept its files. */
#pragma once

#include "undo/step.h"

/* Records how the step's paths now are, and has it listed if any has changed. A step that is not there is no error. */
int outside_change_record(const struct config *config, const char *name, struct error *error);

/* If that was never called for `step` and its paths have changed, it counts as killed. Later steps follow it, to `end`.
 */
void outside_change_infer(struct step *step, const struct step *end);
