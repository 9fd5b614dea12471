/* The run's map of the disk: the workspace, the baseline, the grants, its temp folder and its caches. */
#pragma once

#include "config/config.h"
#include "resolve/resolve.h"
#include "secrets/login_files.h"

struct places;

enum place_access {
    PLACE_CONSULT, /* Only the supervisor reads here: an enclosing repository's ignore files, say. */
    PLACE_SERVE,   /* The supervisor reads here for the sandbox, which has no right of its own: /proc, folders above. */
    PLACE_READ,    /* The sandbox may also list and execute here by itself. */
    PLACE_WRITE,   /* And the supervisor writes here for it. */
    PLACE_SERVE_WRITE, /* As PLACE_SERVE, and for writing too: /tmp, /dev/pts. */
};

struct place {
    char *path;
    enum place_access access;
};

/* With `for_run` false, as for `check`, nothing is made on disk. `config` must outlive the result. */
int places_open(const struct config *config, bool for_run, struct places **ret, struct error *error);

/* The temp folder; NULL unless the map is for a run. */
const char *places_temp(const struct places *places);

/* The cache that lasts from run to run; NULL if there is none. */
const char *places_cache(const struct places *places);

/* Adds the files that git takes for the user's config, whether or not they exist. No I/O. */
void places_git_configs(const struct config *config, struct strlist *into);

/*
 * Removes the temp folder, and what this process has seen the run make in /tmp and /dev/shm. Call when no sandboxed
 * process is left. Needs no other thread, and may be called in a forked child.
 */
void places_remove_temp(const struct places *places);
void places_free(struct places *places);

/* Puts the program named after -- in the baseline. Call before the sandbox starts. */
void places_add_program(struct places *places, const char *resolved_path);

/* Makes `path` pegg-run's own secret state. Call before the sandbox starts. */
void places_add_ledger(struct places *places, const char *resolved_path);

/* Adds a place that only the Landlock domains need to know of. Call before the sandbox starts. */
void places_add_reach(struct places *places, const char *resolved_path, enum place_access access);

/* What the two Landlock domains are built from. A place may not exist. */
const struct place *places_list(const struct places *places, size_t *ret_count);

/*
 * Fills zone, covered, named (the path itself or its credential store), own_state, credential_store, block_device and
 * routine_probe.
 */
void places_describe(struct places *places, enum file_op op, const struct target *target, struct path_facts *facts);

/* Whether `path`, as it is spelled, lies in a system folder or a toolchain. */
bool places_is_baseline(const struct places *places, const char *path);

/* Whether `path` is in a credential store, or is a file of git's with a login, that no write grant names. */
bool places_is_closed_store(const struct places *places, const char *path);

/* For a settings file, the text without credentials that is read in its place; else NULL. No I/O. */
const char *places_settings_copy(const struct places *places, const char *resolved_path);

/* A settings file's place in the cache acts as a link to the user's own file, if a grant names that. */
int places_follow_stand_in(const struct places *places, struct resolved *file);

struct login_files *places_login_files(const struct places *places);

/* Whether `path` is a file of git's that is to be read without its logins. The run's own folders have none. */
enum login_file places_login_file(const struct places *places, const char *path);

/* Whether a listing of `folder`, which is in ZONE_ABOVE or is a shared temp folder, shows `name`. */
bool places_shows(struct places *places, const char *folder, const char *name);

/* Keeps track of the run's own files in /tmp and /dev/shm; the arguments are workspace_did_change()'s. */
void places_will_change(struct places *places, enum file_op op, const struct target *target, const struct target *to);
void places_did_change(struct places *places, enum file_op op, const struct target *target, const struct target *to);

/* The variables, as NAME=VALUE, that point programs at the temp folder, the caches and the toolchains. */
const struct strlist *places_variables(const struct places *places);

/*
 * Whether bringing something of the file `type` to `path` could send a path that the config names somewhere else. The
 * next run resolves those paths afresh, and cannot tell the user's links from ours.
 */
bool places_redirected_by(const struct config *config, const char *path, mode_t type);

/* Whether `path` is a temp folder that every program shares. A run may make one, but only empty: it outlasts the run.
 */
bool places_is_shared_temp(const struct places *places, const char *path);

/* Whether a call of the session made `path` in /tmp. Slow. */
bool places_session_made(const struct places *places, const char *path);
