/* Answering what pegg-proxy asks about one connection. Every verdict comes from decide/. */
#pragma once

#include "ops/request.h"
#include "proxy/wire.h"

/* What the connections of a run share. */
struct http_clients {
    atomic_uint count;
    _Atomic pid_t last_served; /* The process whose request was the latest. */
};

/* Starts a thread that answers for the request's caller, and returns the proxy's end of its channel. */
int http_questions_start(const struct request *request, const struct proxy_handover *handover,
                         struct http_clients *clients);

/* Whether `host` is known to be at `ip`, which `names` gave. */
bool http_host_is_at(const struct proxy_host *host, const struct in6_addr *ip, const struct strlist *names);
