/* UDP. While the network is restricted the sandbox's sockets receive but cannot send, and we send for them. */
#pragma once

#include "ops/net/network.h"

/* Connects the request's UDP socket to `endpoint`, which is not a resolver. */
int datagrams_connect(struct request *request, const struct endpoint *endpoint);
