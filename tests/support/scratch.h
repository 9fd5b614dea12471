/* Temp folders, files and seeded randomness for tests. A failure here fails the calling test. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/strlist.h"

/* A new empty folder, by its resolved path. It and the string are removed when the test's process exits. */
const char *scratch_folder(void);

/* Writes `text` to `folder`/`name`, making the folders on the way. */
void scratch_write(const char *folder, const char *name, const char *text);

/* The names in `folder`, sorted; none if it cannot be listed. */
struct strlist scratch_names(const char *folder);

/* The next number below `bound` in the sequence that `*seed` stands at. */
uint32_t random_below(uint64_t *seed, uint32_t bound);

/* Returns once the clock that stamps files has moved on: the next change is over `ms` later than any so far. */
void await_later_file_times(int ms);
