/* Hosts as requests name them. */
#pragma once

#include "common/util.h"
#include "proxy/wire.h"

/* Reads HOST[:PORT]: one name or address. With no port in `text`, it is `usual_port`. */
bool proxy_host_parse(const char *text, uint16_t usual_port, struct proxy_host *ret);
bool proxy_host_equal(const struct proxy_host *a, const struct proxy_host *b);

struct host_text {
    char text[272];
};

/* As HOST:PORT, and without the port or brackets. */
struct host_text proxy_host_text(const struct proxy_host *host);
struct host_text proxy_host_bare(const struct proxy_host *host);
