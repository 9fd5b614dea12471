/* An answer, with who gave it and why. */
#pragma once

#include "common/util.h"

enum outcome {
    OUTCOME_NONE, /* This source had no answer. */
    OUTCOME_DISMISSED,
    OUTCOME_REJECT,
    OUTCOME_ALLOW,
    OUTCOME_ALLOW_ALL,
};

enum source {
    SOURCE_NOBODY,
    SOURCE_REMEMBERED,
    SOURCE_JUDGE,
    SOURCE_APPROVER,
    SOURCE_USER,
};

/* The zero value denies. */
struct ruling {
    enum outcome outcome;
    enum source source;
    bool widened;   /* It is about the subject's folder. */
    bool only_once; /* The next to put the question gets an answer of their own. */
    char reason[256];
};

struct ruling ruling_make(enum source source, enum outcome outcome, const char *format, ...) PRINTF_LIKE(3, 4);

static inline bool ruling_allows(const struct ruling *ruling)
{
    return ruling->outcome == OUTCOME_ALLOW || ruling->outcome == OUTCOME_ALLOW_ALL;
}
