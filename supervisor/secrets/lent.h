/* The values of the credentials that a run borrows, and the placeholders that it sees in their stead. */
#pragma once

#include "config/config.h"

enum {
    LENT_VALUE_SHORTEST = 8,
    LENT_VALUE_LONGEST = 16384,
};

struct lent_secret {
    const struct credential *credential; /* The name and the hosts. */
    const char *value;                   /* No control character. A forked child finds zeros here. */
    char *placeholder;                   /* Letters, digits and "-_."; none is part of another. */
};

/* In the order of the config's credentials. The zero value is empty. */
struct lent {
    struct lent_secret *items;
    size_t count;
};

/* Finds each value. Call it before any fork. `config` must outlive `ret`, which lasts as long as the process. */
int lent_load(const struct config *config, struct lent *ret, struct error *error);
