/* Keeps a change from giving a marker or a build file a say that the user did not give it. Any thread may call these.
 */
#pragma once

#include "changes/record.h"

/* Call before the change, and refuse it if this fails. */
int distrusting_will_change(struct workspace *workspace, const struct change *change);

/* For each name that an undo will bring back: the first before it changes anything, the second just before that name.
 */
int distrusting_plans_restore(struct workspace *workspace, const char *path);
int distrusting_will_restore(struct workspace *workspace, const char *path);
