/* A connection's HTTP requests and their replies, one at a time. */
#pragma once

#include "proxy/link.h"
#include "proxy/request.h"

/* Returns when the connection is to be finished. `lent` has a bit for each credential that the host may have. */
void relay_serve(struct link *link, const struct request_context *context, enum dial_way way, uint64_t lent);
