/*
 * Folders that the shim may open and list by itself for a moment: the supervisor vouched for one above, and no name on
 * the way down is one that its sieve catches. None of this is enforcement; it keeps listings the same without asking.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* To be taken before the question whose answer is kept. */
struct moment {
    uint32_t changes;       /* How often this process may have changed what is hidden. */
    uint32_t filter_length; /* A longer sieve may catch a subfolder that passed before. */
    uint32_t ms;
};

struct moment lease_now(void);
void lease_forget(void);

/* Whether what the supervisor said at `then` may still be used. */
bool lease_is_recent(struct moment then, struct moment now);

bool lease_has(const struct stat *folder, struct moment now);

/* For a listing, call the first if the supervisor has just vouched for the folder, and the second if lease_has(). */
void lease_renew(const struct stat *folder, struct moment now);
void lease_inherit(const struct stat *folder, struct moment now);

/* Then call this for each subfolder that the sieve does not catch. */
void lease_add(const struct stat *folder, ino_t subfolder, struct moment now);

bool lease_filter_catches(const char *name);

/* Takes the globs that the supervisor sent for the sieve of `then`, and adds their length. False if some are lost. */
bool lease_filter_extend(struct moment *then, const char *globs, size_t length);
