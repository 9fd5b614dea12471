#include "proxy/host.h"

#include <stdio.h>

#include "policy/host_pattern.h"

bool proxy_host_parse(const char *text, uint16_t usual_port, struct proxy_host *ret)
{
    AUTO(host_pattern_free) struct host_pattern pattern = { 0 };
    struct error unused;

    if (strpbrk(text, "*/") || host_pattern_parse(text, &pattern, &unused) < 0)
        return false;
    *ret = (struct proxy_host){ .address = pattern.block, .port = pattern.port ? pattern.port : usual_port };
    snprintf(ret->name, sizeof(ret->name), "%s", pattern.name ? pattern.name : "");
    return true;
}

bool proxy_host_equal(const struct proxy_host *a, const struct proxy_host *b)
{
    return a->port == b->port && str_eq(a->name, b->name) &&
           (a->name[0] || IN6_ARE_ADDR_EQUAL(&a->address, &b->address));
}

static struct host_text spell(const struct proxy_host *host, uint16_t port)
{
    AUTO_BUF struct buf text = { 0 };
    struct host_text result;

    network_add_endpoint(&text, host->name[0] ? host->name : NULL,
                         &(struct network_action){ .address = host->address, .port = port });
    snprintf(result.text, sizeof(result.text), "%s", text.data);
    return result;
}

struct host_text proxy_host_text(const struct proxy_host *host)
{
    return spell(host, host->port);
}

struct host_text proxy_host_bare(const struct proxy_host *host)
{
    return spell(host, 0);
}
