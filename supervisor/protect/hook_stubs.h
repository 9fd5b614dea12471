/* The files that husky generates beside a project's hooks. They only start those hooks, and are known by their text. */
#pragma once

#include "common/buf.h"

#define HOOK_STUBS_FOLDER "_"
#define HOOK_STUB_SPARE "husky.sh"

/* Whether a release of husky writes `text` to the file called `name`. */
bool hook_stub_is_known(const char *name, const struct buf *text);
