/* The masked copy of a dotenv file: no comments, and a placeholder for each value that could be a secret. */
#pragma once

#include "secrets/dotenv.h"
#include "secrets/lent.h"

struct masking {
    const struct strlist *whole; /* The names whose values are given as they are. */
    const struct lent *lent;
    size_t size; /* Of the file. A program may read just as many bytes as stat() gave. */
};

struct masked_names {
    struct strlist all;
    struct strlist not_as_lent; /* Those that are lent from .env, and have another value in this file. */
};

#define AUTO_MASKED_NAMES AUTO(masked_names_free)

void masked_names_free(struct masked_names *names);

/*
 * Appends the copy, and adds to `names`. The copy has the file's size if it can. If it has to be longer, the
 * placeholders come last, and no variable lies across the place where the file ends.
 */
void dotenv_mask(const struct dotenv *dotenv, const struct masking *masking, struct buf *out,
                 struct masked_names *names);
