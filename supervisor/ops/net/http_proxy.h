/* The supervisor's side of pegg-proxy: its life, and handing it connections. NULL stands for a run that has none. */
#pragma once

#include "ops/request.h"

/* Starts it if the policy needs one, and sets the decider's `http_proxy`. Call it on the main thread. */
int http_proxy_start(struct decider *decider, struct error *error);

/* Lets it send on what the run's programs left with it, and waits for its end. */
void http_proxy_finish(struct http_proxy *proxy);

/* The run's CA in PEM, or NULL. */
const char *http_proxy_certificate(const struct http_proxy *proxy);

/* Whether this is a proxy that the user's variables name. `names` are those that gave its address. */
bool http_proxy_is_upstream(const struct http_proxy *proxy, const struct endpoint *endpoint,
                            const struct strlist *names);

/*
 * A connection is handed over in two steps, and between them the caller's socket is connected to `ret_door`. The
 * listener that the first returns lasts for this one call, and the second takes no other's connection from it.
 */
int http_proxy_listen(const struct request *request, const struct endpoint *endpoint, struct address *ret_door);
int http_proxy_hand_over(const struct request *request, int listener, const struct endpoint *endpoint,
                         enum route route);
