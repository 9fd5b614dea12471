/* The keys and tokens that well-known services issue. */
#pragma once

#include "common/util.h"

/* Whether `word`, which is all letters, digits, "_" and "-", is one. */
bool is_service_key(const char *word, size_t length);
