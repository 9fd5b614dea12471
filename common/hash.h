#pragma once

#include <stddef.h>
#include <stdint.h>

/* A fast hash that is the same in every release. It is not collision resistant. */
uint64_t hash_bytes(const void *bytes, size_t length);
