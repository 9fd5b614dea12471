/* This process's pipe to the supervisor. Nothing here allocates, locks or changes errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/wire.h"

struct question {
    struct wire_request head;
    const void *payload;
    size_t length;
    int fd; /* To send along, or -1. */
};

/* False if the caller is to make the plain call. Otherwise `ret` is the call's result, or a new descriptor. */
bool pipe_ask(struct question *question, long *ret);

/* Whether the process has a pipe already. */
bool pipe_is_open(void);

/* From now on, every call is a plain one. */
void pipe_give_up(void);
bool pipe_has_given_up(void);
