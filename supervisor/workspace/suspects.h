/*
 * The names that could be hidden somewhere in the workspace, or could change what is: a list that only grows. The shim
 * keeps a copy, and lists by itself the folders that hold none of them.
 */
#pragma once

#include "common/buf.h"
#include "workspace/ignore_trail.h"

struct suspects;

struct suspects *suspects_new(const struct pins *pins);
void suspects_free(struct suspects *suspects);

/*
 * Whether everything below the trail's folder is shown, down to the first suspect name on each way. If so, appends the
 * list from byte `known` on, each glob with its NUL.
 */
bool suspects_vouch(struct suspects *suspects, const struct trail *trail, size_t known, struct buf *ret);
