#pragma once

#include <stddef.h>
#include <stdint.h>

/* A fast hash that is the same in every release. It may choose a place to look, but anyone can make two inputs collide:
 * for a value that stands for a name, see hash_keyed.h. */
uint64_t hash_bytes(const void *bytes, size_t length);
