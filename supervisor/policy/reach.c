#include "policy/reach.h"

void reach_free(struct reach *reach)
{
    strlist_free(&reach->hosts);
    strlist_free(&reach->more);
    strlist_free(&reach->less);
}

void reach_add(struct strlist *lines, const struct host_pattern *host, const struct http_pattern *http)
{
    struct buf line = { 0 };

    buf_format(&line, "%d %s ", host->form, host->name ?: "");
    for (size_t i = 0; i < sizeof(host->block); i++)
        buf_format(&line, "%02x", host->block.s6_addr[i]);
    buf_format(&line, "/%u:%u %s", host->bits, host->port, http ? http->method ?: "*" : "");
    for (size_t i = 0; http && i < http->paths.count; i++)
        buf_format(&line, " %zu:%s", strlen(http->paths.items[i]), http->paths.items[i]);
    strlist_take(lines, buf_take(&line));
}
