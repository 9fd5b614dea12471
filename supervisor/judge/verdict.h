/* Finding the verdict in what a chat model wrote. */
#pragma once

#include "judge/service.h"

/* Takes {"allow": BOOLEAN, "reason": TEXT} bare, in prose or in a code fence. Verdicts that disagree are none. */
int verdict_find(const struct buf *text, struct opinion *ret, struct error *error);
