/* The masked copy of a dotenv file: no comments, and a placeholder for each value that could be a secret. */
#pragma once

#include "secrets/dotenv.h"
#include "secrets/lent.h"

struct masking {
    const struct strlist *whole; /* The names whose values are given as they are. */
    const struct lent *lent;
    size_t size; /* Of the file. A program may read just as many bytes as stat() gave. */
};

/*
 * Appends the copy, and adds the name of each masked variable to `masked`. The copy has the file's size if it can. If
 * it has to be longer, the placeholders come last.
 */
void dotenv_mask(const struct dotenv *dotenv, const struct masking *masking, struct buf *out, struct strlist *masked);
