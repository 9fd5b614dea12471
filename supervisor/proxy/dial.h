/* Connecting to a server with libcurl, which resolves the name, races its addresses, and goes through upstream proxies.
 */
#pragma once

#include "common/util.h"
#include "proxy/wire.h"

/* Call once. Fills in the upstream proxies that the variables name, and a remark if one cannot be followed. */
bool dial_open(struct proxy_ready *ready);

enum dial_way {
    DIAL_AS_DECIDED,  /* To an address that has its verdict. */
    DIAL_DIRECT,      /* Each address is put to the supervisor first. */
    DIAL_BY_VARIABLES /* The same, unless https_proxy and no_proxy say to go through an upstream proxy. */
};

/* Returns a connected socket. -EACCES if the supervisor refused, with its denial line in `error`. */
int dial(const struct proxy_host *host, enum dial_way way, int channel, int64_t timeout_ms, struct error *error);
