/* A fix must hold the next time too, so for some denied paths it names another: a temp file's folder, say. */
#pragma once

#include "decide/decide.h"

enum stand_in_reason {
    STAND_IN_NONE,
    STAND_IN_PLAIN,      /* The denied path is worth showing. */
    STAND_IN_FOR_RANDOM, /* It will never be seen again. */
};

struct stand_in {
    enum stand_in_reason reason;
    bool is_folder;
    bool cannot_help;     /* No grant of it would open the denied path. */
    struct action action; /* The one to fix. It borrows `path`. */
    char path[PATH_MAX];
};

/* Reads the caller's command line, so it is only for a denial. With STAND_IN_NONE, the action is the one given. */
void stand_in_find(struct decider *decider, const struct asker *asker, const struct action *action,
                   struct stand_in *ret);
