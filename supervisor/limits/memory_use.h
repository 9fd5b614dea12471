/* How much memory a set of processes takes from the machine: what they have touched, and no file holds for them. */
#pragma once

#include "proc/tree.h"

/* The machine's shared memory, tmpfs included, in bytes. */
uint64_t memory_use_of_all_shared(void);

/*
 * In bytes, with a page that several map counted once. Counting so is slow, so a result that is not above `limit` may
 * be a rougher, higher one. `shared_growth` is by how much memory_use_of_all_shared() has grown since the first
 * started.
 */
uint64_t memory_use_measure(const struct pids *pids, uint64_t shared_growth, uint64_t limit);
