/* The agent's conversation, cut down to what the judge may see. */
#pragma once

#include "judge/request.h"

/*
 * Appends `,"omitted_messages":N,"history":[...]`: the newest messages that fit in `budget` bytes, each as its role,
 * its text and its tool calls. Tool outputs and attachments are left out, and secrets are redacted.
 */
int history_add(struct buf *out, const struct request *request, size_t budget, struct error *error);
