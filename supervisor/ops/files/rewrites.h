/*
 * Git restores a file by removing it and making it anew, even one that was only touched. So its removal of a protected
 * file is put off until its next change. If that makes the file again, it is a write, whose text can be judged.
 */
#pragma once

#include "ops/request.h"

/* Whether the request's removal of `target` is put off, with no verdict yet. */
bool rewrites_put_off(const struct request *request, const struct target *target, const struct path_facts *facts);

/*
 * Call before each change of a git command, with no lock held. It turns `request` into that write, or has `serve`
 * decide on the removal and make it. Returns 0 or OUTCOME_PROCEED.
 */
int rewrites_settle(struct request *request, int (*serve)(struct request *removal));
