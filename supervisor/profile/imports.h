/* Bringing the user's settings and instructions for an agent into its run. */
#pragma once

#include "config/config.h"

/* Grants what is read where it lies, and guards what a run must not change. Writes nothing. */
void imports_grant(struct config *config);

/* Brings the state folder, which is open as `top`, up to date with the user's files. */
int imports_refresh(const struct config *config, int top, struct error *error);
