/* The folders that a run is measured from, and paths given in terms of them. */
#pragma once

#include "config/config.h"
#include "config/link_memo.h"

#define PROJECT_CONFIG "tsforge.config.json"
#define PROJECT_SERVERS ".mcp.json"

/* A variable of the environment; NULL if it is empty too. */
const char *roots_variable(const char *name);

/* Sets cwd, home and pegg_home. */
int roots_find_user(struct config *config, struct error *error);

/* Sets the workspace from `option`, which may be NULL, the environment or a search. It may stay NULL for a server. */
int roots_find_workspace(struct config *config, const char *option, bool may_lack, struct error *error);

/* Whether `folder` is the home folder, /tmp or /, where a .git or a config file says nothing about what lies below. */
bool roots_is_shared(const struct config *config, const char *folder);

/* The nearest folder at or above `folder` that has .git or .pegg, as a new string; or NULL. */
char *roots_repository_of(const struct config *config, const char *folder);

/* `path`, with ~/ expanded, made absolute against the resolved folder `base` and resolved as far as it exists. */
char *roots_resolve(const struct config *config, const char *base, const char *path);

/* The same, and each link that it follows is added to `links`. */
char *roots_trace(const struct config *config, const char *base, const char *path, struct strlist *links);

/* The same for a path in which ~ is a name like any other. `memo` may be NULL. */
char *roots_follow(struct link_memo *memo, const char *base, const char *path, struct strlist *links);

/* `path` as short as the workspace or the home folder makes it, as a new string. */
char *roots_shorten(const struct config *config, const char *path);
