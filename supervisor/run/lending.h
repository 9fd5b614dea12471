/* What a run needs in order to use the credentials that it borrows. */
#pragma once

#include "decide/decide.h"

/* Fails if the run could read the file that a value came from. */
int lending_check(struct decider *decider, struct error *error);

/* Adds the NAME=VALUE entries to set: the placeholders, and the settings by which git finds them. */
void lending_variables(const struct lent *lent, const char *git_config_count, struct strlist *into);
