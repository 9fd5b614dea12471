/*
 * Read-ahead for compilers. Each one in a build opens much the same system headers in much the same order, so with one
 * of them it gets those that followed it the first time.
 */
#pragma once

#include <stdint.h>

enum {
    HEADER_LIMIT = 2048, /* How many a run remembers. */
};

struct headers;
struct request;

/* Which of them a process has been given. */
struct headers_given {
    uint64_t bits[HEADER_LIMIT / 64];
};

struct headers *headers_new(void);

/* For an open over the pipe that has succeeded. Each spare is a request of its own, decided like any other. */
void headers_add_spares(struct request *request);
