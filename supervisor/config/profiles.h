/* --profile: an array of options, or an object with `options` and the sections of a config file. */
#pragma once

#include "config/document.h"
#include "config/options.h"

/* Adds to `into` the options of each profile that `typed` names. They borrow from `words`. */
int profiles_expand(struct loader *loader, const struct user_files *user, const struct command_line *typed,
                    struct strlist *words, struct command_line *into);

/* Applies those profiles' sections. */
int profiles_apply(struct loader *loader, const struct user_files *user, const struct command_line *typed);
