/* The earlier patterns of ignore files that a run changed. */
#pragma once

#include "config/config.h"

/* For `pegg-run trust`: the workspace's ignore files count as they stand. Returns how many were pinned, or -errno. */
int pins_release(const struct config *config);
