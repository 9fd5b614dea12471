/* This process's pipes to the supervisor. Nothing here allocates, locks or changes errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/wire.h"

#define PIPE_NEXT_PART 0 /* As an op, sends nothing. Only a process with one thread may ask for a reply in parts. */

struct question {
    struct wire_request head;
    const void *payload;
    size_t length;
    int socket; /* To send along with WIRE_CONNECT. */

    /* Room for what follows the reply, and then how much of it came. */
    void *extra;
    size_t extra_length;
    int *fds;
    size_t fd_count;
    bool (*take_part)(void); /* If the reply is a WIRE_PART: asks PIPE_NEXT_PART, and says whether one came. */
};

/* False if the caller is to make the plain call. Otherwise `ret` is the call's result, or a new descriptor. */
bool pipe_ask(struct question *question, long *ret);

/* Whether the process has a pipe already. */
bool pipe_is_open(void);

/* From now on, every call is a plain one. */
void pipe_give_up(void);
bool pipe_has_given_up(void);
