/* The shim's transport: one pipe for each process that asks for one, and one thread for each pipe. */
#pragma once

#include "ops/request.h"

/* Answers the trapped call by which the shim asks for its pipe. */
int pipes_open(struct request *request);

/* Fills `request` from one message, which it then points into. -EINVAL if the shim would not have sent that. */
int pipes_decode(const char *message, size_t length, struct request *request);
