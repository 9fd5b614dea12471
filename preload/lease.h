/*
 * The listing lease. With its answer about src/, the supervisor sends globs for every name that may be hidden below it,
 * and the shim adds them to its name filter. For 20 ms the shim then opens and lists src/a/, src/a/b/ and so on by
 * itself, and asks again at the first name that the filter catches. This enforces nothing: it only saves questions.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* To be taken before the question whose answer is kept. */
struct moment {
    uint32_t changes;       /* How often this process may have changed what is hidden. */
    uint32_t filter_length; /* A longer filter may catch a subfolder that passed before. */
    uint32_t ms;
};

struct moment lease_now(void);
void lease_forget(void);

/* Whether what the supervisor said at `then` may still be used. */
bool lease_is_recent(struct moment then, struct moment now);

bool lease_has(const struct stat *folder, struct moment now);

/* Enough to climb back to it by "..", as find and rm do at every level. To list it again takes a lease. */
bool lease_has_had(const struct stat *folder);

/* For a listing, call the first if the supervisor has just leased the folder, and the second if lease_has(). */
void lease_renew(const struct stat *folder, struct moment now);
void lease_inherit(const struct stat *folder, struct moment now);

/* Then call this for each subfolder that the filter does not catch. */
void lease_add(const struct stat *folder, ino_t subfolder, struct moment now);

bool lease_filter_catches(const char *name);

/* Takes the globs that the supervisor sent for the filter of `then`, and adds their length. False if some are lost. */
bool lease_filter_extend(struct moment *then, const char *globs, size_t length);
