/* Which values of a dotenv file are settings, not secrets. */
#pragma once

#include <stdbool.h>

/* Whether the variable's prefix says that a bundler hands it to every browser, and its value hides no login or key. */
bool value_is_public(const char *name, const char *value);

/* Whether it is a path from the root or the home folder, or a web address with no login, query or token in it. */
bool value_is_location(const char *value);

/* Whether it is empty, a boolean, a listed word, a port, a small number, a relative path, or a file or loopback URL. */
bool value_is_harmless(const char *name, const char *value);
