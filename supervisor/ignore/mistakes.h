/* Lines of a .peggignore that are valid for git, and cannot mean what their author typed: they would hide nothing. */
#pragma once

#include "common/buf.h"

/* For the `content` of the file at `path`. -EINVAL, with "line 3: ..." and the cause in `error`, at the first mistake.
 */
int ignore_find_mistake(const char *path, const struct buf *content, struct error *error);
