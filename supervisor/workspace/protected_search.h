/* Inside protected_aliases.h: its state, and the searches of links and git's config that fill it. */
#pragma once

#include <pthread.h>

#include "common/map.h"
#include "workspace/protected_aliases.h"

enum alias {
    ALIAS_WAY = 1, /* A folder on the way to an alias: it must not become a link. */
    ALIAS_WHOLE,
};

struct protected_aliases {
    const struct config *config;
    const struct git_repo *repo;
    pthread_rwlock_t lock;
    struct map searched; /* Folders. */
    struct map found;    /* Paths to enum alias. */
    bool knows_user;
    struct strlist users_named; /* What the user's config has git run in every repository, relative to each. */
};

/* Call these with the lock held for writing. Each returns whether all of it could be looked at. */
bool protected_search_user(struct protected_aliases *aliases);
bool protected_search_folder(struct protected_aliases *aliases, const char *folder);
bool protected_search_tree(struct protected_aliases *aliases, const char *git_folder, const char *tree);
