/* Read-ahead: with one file of a folder, a search program gets the next ones that it is allowed to read. */
#pragma once

#include "broker/request.h"

/* Opens the request's `names`, which lie beside `file`. Those that would need a prompt or a denial are passed over. */
void spares_open(struct request *request, const struct target *file);
