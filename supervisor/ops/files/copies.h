/* Opens that do not lead to the file itself. */
#pragma once

#include "ops/request.h"

bool copies_has_route(enum route route);

/* For such a route: returns a descriptor of a sealed file in memory, which holds what the caller may read of `target`.
 */
int copies_open(struct request *request, const struct target *target, enum route route);
