/* A change that another program makes, after a step that was finished with STEP_IS_EMPTY has kept its files. */
#pragma once

#include "config/config.h"

/* Records how the step's paths now are, and has it listed if any has changed. A step that is not there is no error. */
int outside_change_record(const struct config *config, const char *name, struct error *error);
