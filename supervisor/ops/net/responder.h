/* DNS while the network is restricted: a denied name is never sent anywhere, and an allowed one's addresses are learnt.
 */
#pragma once

#include "ops/net/network.h"

/*
 * The caller is addressing a resolver. Puts a socket that leads to us in the place of its own, and answers the queries
 * that come on it.
 */
int responder_start(struct request *request);
