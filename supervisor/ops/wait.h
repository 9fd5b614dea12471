/* Blocking on the caller's behalf, and giving up when the kernel would have. */
#pragma once

#include "ops/request.h"

/*
 * Calls `attempt` until it returns something other than -EINTR, interrupting it now and then to see whether the caller
 * has died or has a signal to handle. Over the pipe it returns OUTCOME_PROCEED at once.
 */
int request_wait(struct request *request, int (*attempt)(void *context), void *context);
