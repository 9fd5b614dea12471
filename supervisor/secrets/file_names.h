/* The built-in list of names that hold secrets. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* How the name starts that a file has while undo is moving it, whatever hid it before. */
#define SECRET_PARKED_PREFIX ".pegg-parked-"

bool secret_is_named(const char *name, bool is_folder);

/* Whether it is one of those that hold variables: .env, .env.local, prod.env. */
bool secret_is_dotenv(const char *name);

/* Every secret's name matches one of these, case aside. */
void secret_each_glob(void (*visit)(const char *glob, size_t length, void *context), void *context);
