/* Putting the question to one service, in its own protocol. */
#pragma once

#include "judge/request.h"

/* The zero value denies. */
struct opinion {
    bool allow;
    struct buf reason; /* May quote the service, so it is redacted before it goes anywhere. */
};

int service_ask(const struct request *request, const struct service *service, const struct buf *state,
                int64_t deadline_ms, struct opinion *ret, struct error *error);
