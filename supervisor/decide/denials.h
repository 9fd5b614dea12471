/* Denial lines on stderr: each is printed once, and only so many are. */
#pragma once

#include <stdbool.h>

struct denials;

struct denials *denials_new(bool quiet);
void denials_free(struct denials *denials);

void denials_print(struct denials *denials, const char *line);

/* Says how many were left out, if any were. */
void denials_finish(struct denials *denials);
