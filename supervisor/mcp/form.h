/* The form that the client shows for one of the gate's questions, and what its answers mean. No I/O. */
#pragma once

#include "gate/ruling.h"
#include "gate/subject.h"
#include "mcp/questions.h"

/* Appends the `params` of an `elicitation/create`. `calls` names the calls that the server is working on. */
void form_add(struct buf *out, const struct config *config, const struct question *question,
              const struct subject *subject, const char *calls);

struct ruling form_read(const struct reply *reply, const struct subject *subject);
