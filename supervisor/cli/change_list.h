/* Changes as lines for a person, which `changes` and `undo` both print. */
#pragma once

#include "ledger/paint.h"
#include "undo/net.h"

/* `path` as it is typed in `workspace`, as a new string. */
char *change_list_path(const char *workspace, const char *path);

/* One line for each of the first `limit` files, and one each for git's files and for the outputs. */
void change_list_paint(const struct screen *screen, const char *workspace, const struct net *net, size_t limit);
