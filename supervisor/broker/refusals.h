/* --show-refused: the filter sends us what it would refuse, and each refusal that has no denial line gets a line. */
#pragma once

#include <linux/seccomp.h>

#include "ops/request.h"

/* The negative errno that the filter would have given the call, or 0 for one that is brokered. */
int refusal_of(const struct seccomp_data *data);

/* Says so, once, if `result` is a refusal that nothing else has told of. */
void refusal_show(const struct request *request, const struct seccomp_data *data, int result);
