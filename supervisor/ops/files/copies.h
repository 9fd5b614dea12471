/* Opens that do not lead to the file itself. */
#pragma once

#include "ops/request.h"

/* ROUTE_COPY: returns a descriptor of a sealed file in memory that holds the text of `target` without its logins. */
int copies_open(struct request *request, const struct target *target);

/* The same for ROUTE_MASKED and ROUTE_AUTHORITY. */
int copies_open_masked(struct request *request, const struct target *target);
int copies_open_trust_store(struct request *request, const struct target *target);

/* ROUTE_OWN_STORE: the same for pnpm's record. */
int copies_open_record(struct request *request, const struct target *target);
