/* A tracked marker does not count, and a run can make git forget that it is tracked. */
#pragma once

#include "facts/workspace.h"

/* Call before a run changes `path`, which is git's: the markers that are tracked now stay void. */
int tracked_markers_void(struct workspace *workspace, const char *path);
