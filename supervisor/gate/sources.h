/* Those whom the gate can ask: pegg-judge, the approver and the user. */
#pragma once

#include "gate/child.h"
#include "gate/ruling.h"
#include "gate/subject.h"

/* The conversation, as it was before the sandbox started, where the file could not be trusted or read later. */
struct history {
    bool kept;
    int result;
    struct buf text;
};

/* Call before the sandbox starts. Does nothing without --history and a provider. */
void judge_keep_history(const struct config *config, struct history *ret);

/* Whether the config names a provider at all. */
bool judge_is_set_up(const struct config *config);

/* OUTCOME_NONE if there is no verdict: the reason then says what failed. */
struct ruling judge_ask(const struct config *config, struct children *children, const struct history *history,
                        const struct question *question, const struct subject *subject);

/* approver.c: asking the command given with --approver. */

/* Anything but a clean `allow`, `allow_all` or `reject` is OUTCOME_DISMISSED. */
struct ruling approver_ask(const struct config *config, struct children *children, const struct question *question,
                           const struct subject *subject);

/* user.c: asking the person at the terminal. */

/* OUTCOME_NONE if the prompt could not be shown. */
struct ruling user_ask(const struct config *config, struct terminal *terminal, const struct question *question,
                       const struct subject *subject);
