/* The screen's list of changed files, folded by top-level folder where it is too long. */
#pragma once

#include "ledger/paint.h"

/* How many lines it takes when nothing is folded for lack of room. */
size_t changes_count_lines(const struct summary *summary);

/* Draws up to `room` lines, and returns how many events they stand for. */
uint64_t changes_draw(const struct screen *screen, size_t room);
