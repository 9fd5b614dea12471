/* Asking the person at the terminal. */
#pragma once

#include "gate/ruling.h"
#include "gate/subject.h"

/* OUTCOME_NONE if the prompt could not be shown. */
struct ruling user_ask(const struct config *config, struct terminal *terminal, const struct question *question,
                       const struct subject *subject);
