/* What the files behind places.h share. The map is filled before the sandbox starts, and only read afterwards. */
#pragma once

#include "config/link_memo.h"
#include "places/places.h"
#include "places/shared_temp.h"
#include "secrets/login_files.h"

/* Of two regions with one path, the later kind here wins. */
enum region_kind {
    REGION_CLOSED,      /* Out of bounds, whatever lies around it. */
    REGION_READ,        /* Read-only baseline. */
    REGION_PUBLIC,      /* The same, for what everyone may read. */
    REGION_DEVICE,      /* Can be read and written, and nothing else. */
    REGION_SHARED_TEMP, /* The run has only the names that it made. */
    REGION_SCRATCH,
    REGION_WORKSPACE,
};

struct region {
    char *path;
    size_t length;
    enum region_kind kind;
};

struct places {
    const struct config *config;
    bool is_for_run;        /* Else nothing is made on disk. */
    struct region *regions; /* Longest first. */
    size_t region_count;
    struct place *list;
    size_t list_count;
    struct strlist variables;
    struct strlist stand_ins;       /* Pairs of a path in the cache and the granted file that is opened for it. */
    struct strlist copies;          /* Pairs of a settings file and the text that is read in its place. */
    struct strlist secret_state;    /* Ledgers. */
    struct strlist readable_state;  /* Config files and programs. */
    struct strlist authority_files; /* The files of certificates that the user's settings name. */
    struct strlist bundles;         /* Those that are read with `own_authority` added, resolved. */
    const char *own_authority;
    struct link_memo *links;
    struct credential_stores *stores;
    struct login_files *login_files;
    char *session_temp; /* With --session it is TMPDIR, and `temp` holds only what pegg-run writes for this call. */
    struct shared_temp *shared_temp;
    char *config_home; /* XDG_CONFIG_HOME or its default. */
    char *skills;
    char *temp;   /* NULL unless it was made. */
    char *caches; /* The folder of all lasting caches, once it is known. */
    char *cache;  /* NULL if the run has no lasting one. */
};

/* own_temp.c: makes `temp` for a run that has none yet. Most calls in a session never need it. */
int own_temp_add(struct places *places, struct error *error);

/* regions.c */

/* The innermost region around `path`, or NULL. */
const struct region *regions_find(const struct places *places, const char *path);
void regions_add(struct places *places, const char *path, enum region_kind kind);
/* Adds a region, and the Landlock place that it needs. */
void regions_open(struct places *places, const char *path, enum region_kind kind, enum place_access access);

/* Whether this run, or an earlier one like it, can change what is at `path`. */
bool regions_writable(const struct places *places, const char *path);
/* Whether `path` lies in what another run would take for its workspace. */
bool regions_in_project(const struct places *places, const char *path);

/* `path` resolved, as a new string. NULL if it is relative or missing, or takes a link that a sandbox could have made.
 */
char *regions_resolve(const struct places *places, const char *path);

/* Whether `resolved` holds too much to be one tool's: a home folder, the workspace, all of ~/.local. */
bool regions_too_wide(const struct places *places, const char *resolved);

/* Makes a path from the user's environment or settings read-only baseline, if it exists and is safe to. */
void regions_offer(struct places *places, const char *path, enum place_access access);

/* A table's path, in which "~/" is the home folder and "~/.config/" follows XDG_CONFIG_HOME, as a new string. */
char *regions_expand(const struct places *places, const char *path);

/* The value of the variable `name` if it is an absolute path, else NULL. */
const char *variable_path(const char *name);

/* Each of these adds one family of places, and is in the file of its name. */
void baseline_add(struct places *places);
void baseline_git_add(struct places *places);
void toolchains_add(struct places *places);
void server_packages_add(struct places *places);
int caches_add(struct places *places, struct error *error);
/* With no `cache`, nothing is written. */
int registries_add(struct places *places, const char *cache, struct error *error);

/* registries.c: has `original`, a file with a login, read as `text`, unless the run is to have it whole. */
void registries_add_copy(struct places *places, const char *original, const char *text);

/* probes.c: whether programs try this by themselves and go on without it. */
bool probe_is_routine(const struct places *places, enum file_op op, const char *path, enum zone zone);
/* Whether programs list this folder by themselves, and stop if they cannot. */
bool probe_lists_folder(const struct places *places, const char *path);
