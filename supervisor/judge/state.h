/* All that the judge is shown, as one JSON text: whatever a command or a message says stays inside its string. */
#pragma once

#include "judge/request.h"

/* Fails for a call that cannot be shown whole: a verdict on part of it would be no verdict. */
int state_build(const struct request *request, struct buf *ret, struct error *error);
