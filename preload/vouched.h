/*
 * Folders that the shim may open and list by itself for a moment: the supervisor vouched for one above, and no name on
 * the way down is one that its sieve catches. None of this is enforcement; it keeps listings the same without asking.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Changes every few milliseconds, and whenever this process may have changed what is hidden. */
uint64_t vouched_moment(void);
void vouched_forget(void);

/* Folders are named by wire_identity(). */
void vouched_add(uint64_t folder, uint64_t moment);
bool vouched_has(uint64_t folder, uint64_t moment);

bool vouched_sieve_catches(const char *name);
uint32_t vouched_sieve_length(void);

/* Takes the globs that the supervisor sent for a sieve of length `known`. False if ours is not whole afterwards. */
bool vouched_sieve_extend(uint32_t known, const char *globs, size_t length);
