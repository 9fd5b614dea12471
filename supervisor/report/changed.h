/* What steps changed, as JSON: for `changes --json` and for a call's report. */
#pragma once

#include "undo/net.h"

struct journal;

/* Appends the members "files" and "not_kept", each after a comma. Returns false if some did not fit in about `room`. */
bool changed_add_lists(const struct net *net, size_t room, struct buf *out);

/* Appends "undo", those two and "more_files" for the run that has `journal`, which may be NULL. */
void changed_add_json(const struct config *config, const struct journal *journal, bool are_unknown, struct buf *out);
