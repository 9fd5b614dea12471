/* Stands between an MCP client, on our stdin and stdout, and its server, on two pipes. */
#pragma once

#include "decide/decide.h"

struct proxy;

/*
 * Takes over `to_server` and `from_server`, and starts its threads. `stop` is called, on one of them, when the server
 * is of no more use and has not ended by itself: the client has gone, or the server has closed its output.
 */
int proxy_start(struct decider *decider, int to_server, int from_server, void (*stop)(void *context), void *context,
                struct proxy **ret);

/* Once no sandboxed process remains: passes on the server's last output, and fails the open requests with `why`. */
void proxy_finish(struct proxy *proxy, const char *why);
