/*
 * The names that could be hidden somewhere in the workspace, or could change what is: a list that only grows. The shim
 * keeps a copy as its name filter, and under a listing lease lists by itself the folders that have none of them.
 */
#pragma once

#include "common/buf.h"
#include "ignore/stack.h"

struct maybe_hidden;

struct maybe_hidden *maybe_hidden_new(const struct pins *pins);
void maybe_hidden_free(struct maybe_hidden *globs);

/*
 * Whether everything below the stack's folder is shown, down to the first name on each way that matches one of
 * these globs. If so, appends the list from byte `known` on, each glob with its NUL.
 */
bool maybe_hidden_lease(struct maybe_hidden *globs, const struct ignore_stack *stack, size_t known, struct buf *ret);
