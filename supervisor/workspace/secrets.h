/* The built-in list of names that hold secrets. */
#pragma once

#include <stdbool.h>

bool secret_is_named(const char *name, bool is_folder);
