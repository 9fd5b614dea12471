/* Every system call, and what becomes of it. The one table drives both the filter and the dispatcher. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "ops/op.h"

/* The filter is compiled once for each set of these. */
enum filter_variant {
    FILTER_NO_SIGNAL_SCOPE = 1, /* Landlock is too old to keep signals inside the run. */
    FILTER_LIMITED_LOOKUPS = 2, /* The network is restricted, and the supervisor answers DNS queries. */
    FILTER_IN_SESSION = 4,      /* A signal may be for another call, which Landlock would refuse. */
    FILTER_VARIANTS = 8,
    FILTER_TRAPS_REFUSALS = FILTER_VARIANTS, /* Any of those, with its refusals left to the supervisor. */
};

enum handling {
    CALL_REFUSED,
    CALL_ALLOWED,
    CALL_BROKERED,
};

/* Arguments count from 1, so that 0 is one that the call lacks. */
#define ARG(index) ((index) + 1)

enum comparison {
    MASKED_EQUAL,
    NOT_EQUAL,
};

struct condition {
    uint8_t arg;
    enum comparison comparison;
    uint64_t mask;
    uint64_t value;
};

/*
 * A call's rows with conditions never overlap, and come before its one row without, which takes the rest. A row that
 * names a variant comes before the row that it replaces there.
 */
struct call {
    int number;
    enum handling handling;
    int error; /* CALL_REFUSED; 0 reports success. */
    enum filter_variant variant;
    struct condition when[2];

    enum op op;
    enum form form;
    int implied_flags;
    uint8_t dir, path, dir2, path2, flags, mode;
    uint8_t data; /* The first of the arguments that are the operation's own. */

    char title[24]; /* Its name, unless it is allowed. Not a pointer, which each start would have to relocate. */
};

extern const struct call call_table[];
extern const size_t call_count;

/* The brokered row for a system call, or NULL. */
const struct call *call_find(int number);
