/* Undo runs outside the sandbox, so these keep it to what the run could have done, as the tree is now. */
#pragma once

#include "facts/workspace.h"
#include "resolve/resolve.h"
#include "undo/plan.h"

/* Whether all of it can be done. Changes nothing. */
int guard_check_plan(struct workspace *workspace, const struct plan *plan, struct error *error);

/* A name that is about to change, with no link on the way to it. */
int guard_find_name(const char *path, struct resolved *ret);

/* Whether what is wanted may be put at `name`. If `ret` is PROTECTED_NEW_GIT_FOLDER, the config must be adopted first.
 */
bool guard_may_put(struct workspace *workspace, const struct item *item, const struct target *name,
                   enum protected_kind *ret);
int guard_refuse_protected(const struct item *item, struct error *error);
