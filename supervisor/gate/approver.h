/* Asking the command given with --approver. */
#pragma once

#include "gate/child.h"
#include "gate/ruling.h"
#include "gate/subject.h"

/* Anything but a clean `allow`, `allow_all` or `reject` is OUTCOME_DISMISSED. */
struct ruling approver_ask(const struct config *config, struct children *children, const struct question *question,
                           const struct subject *subject);
