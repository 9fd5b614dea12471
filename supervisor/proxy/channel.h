/* The questions that one connection puts to the supervisor. If that has gone, each answer is a denial. */
#pragma once

#include "common/util.h"
#include "proxy/wire.h"

/* `path` may be NULL. Returns whether it is allowed. */
bool channel_ask(int channel, const struct proxy_question *question, const char *path, struct proxy_answer *ret);

/* Has "HOST:PORT: TEXT" shown to the user, and returns once it has been. */
void channel_tell(int channel, enum proxy_question_kind kind, const struct proxy_host *host, const char *text);
