/* From a request, whichever transport brought it, to the operation that serves it. */
#pragma once

#include "ops/request.h"

/* Decides the request and, if it is allowed, performs it. The result is never OUTCOME_AGAIN or OUTCOME_OUTSIDE. */
int dispatch_serve(struct request *request);
