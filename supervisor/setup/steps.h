/* All the edits of `pegg-run setup`, and of `--remove`, after setup_read(). */
#pragma once

#include "setup/setup.h"

int setup_add(struct setup *setup);
int setup_remove(struct setup *setup);
