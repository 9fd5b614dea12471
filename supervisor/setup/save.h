/* Writes the edits to the disk: all of them, or none. */
#pragma once

#include "setup/setup.h"

/* -EAGAIN if a file has changed since it was read: start again. */
int save_setup(struct setup *setup);

/* The same, and then the record goes. */
int save_removal(struct setup *setup);
