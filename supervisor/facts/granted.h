/* What a grant opens besides the path that it names. */
#pragma once

#include "facts/hidden.h"

/* Amends `facts`, which are otherwise complete, for the companions of a granted file and for --allow-delete. */
void granted_describe(struct subject *subject, enum file_op op, struct path_facts *facts);

/* Whether --allow-delete names `path`, which has `status`, or a hidden folder that it is in. */
bool granted_deletion(const struct workspace *workspace, const char *path, const struct ignore_status *status);
