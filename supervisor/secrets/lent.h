/* The values of the credentials that a run borrows, and the placeholders that it sees in their stead. */
#pragma once

#include "common/buf.h"
#include "config/config.h"

enum {
    LENT_VALUE_SHORTEST = 8,
    LENT_VALUE_LONGEST = 16384,
};

struct lent_secret {
    const struct credential *credential; /* The name and the hosts. */
    const char *value;                   /* No control character. A forked child finds zeros here. */
    char *placeholder;                   /* Letters, digits and "-_."; none is part of another. */
    bool is_from_dotenv;
};

/* In the order of the config's credentials. The zero value is empty. */
struct lent {
    struct lent_secret *items;
    size_t count;
};

/*
 * Finds each value, has it redacted, and puts its placeholder wherever this process's environment has it. Call it
 * before any fork or thread. `config` must outlive `ret`, which lasts as long as the process.
 */
int lent_load(const struct config *config, struct lent *ret, struct error *error);

/* The secret of that name, or one whose value is part of `text`; or NULL. */
const struct lent_secret *lent_find(const struct lent *lent, const char *name);
const struct lent_secret *lent_held_in(const struct lent *lent, const char *text);

/* Appends the lines of an .npmrc that give a registry a lent variable, as in `//host/:_authToken=${NPM_TOKEN}`. */
void lent_add_npm_logins(const struct credential_list *credentials, const char *npmrc, struct buf *out);
