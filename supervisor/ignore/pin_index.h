/* The numbers that begin the names in the folder of pins. A walk asks about each folder, and hardly any has a pin. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "state/stamp.h"

struct pin_index;

/* Does no I/O. */
struct pin_index *pin_index_open(const char *folder);
void pin_index_free(struct pin_index *index);

/* Of the folder, at this moment. */
struct stamp pin_index_stamp(const struct pin_index *index);

/* True only if, at this moment, no name there begins with one of the numbers. Any thread may ask. */
bool pin_index_lacks(struct pin_index *index, const uint64_t numbers[], size_t count);
