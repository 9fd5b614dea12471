/* Denial lines on stderr: each is printed once, and only so many are. */
#pragma once

#include <stdbool.h>

struct buf;
struct denials;

struct denials *denials_new(bool quiet);
void denials_free(struct denials *denials);

/* Has `hear` called with every line, printed or not, which it may add to. Call before the sandbox starts. */
void denials_listen(struct denials *denials, void (*hear)(void *context, struct buf *line), void *context);

void denials_print(struct denials *denials, const char *line);

/* Says how many were left out, if any were. */
void denials_finish(struct denials *denials);
