/* The variables that the client set for the server's entry: those of ours that its own environment does not have. */
#pragma once

#include "config/config.h"

struct entry {
    char *home; /* The HOME that it sets, which is the server's alone; else NULL. */
    struct strlist names;
    bool is_unknown; /* The client's environment cannot be read. */
};

/*
 * Call before anything reads the environment. HOME and the entry's PEGG_ variables get the client's values back. Fails
 * if the entry would move pegg-run's workspace, or leads to a config that would then be skipped.
 */
int entry_read(struct entry *ret, struct error *error);
