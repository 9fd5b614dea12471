/* Facts about paths. Gathering them changes nothing. Any thread may call these, and many do at once. */
#pragma once

#include "common/buf.h"
#include "config/config.h"
#include "proc/caller.h"
#include "protect/match.h"
#include "resolve/target.h"

struct workspace;
struct places;
struct git_repo;

/* Takes the same time whatever the workspace holds. `places` and `config` must outlive it. */
struct workspace *workspace_open(const struct config *config, struct places *places);

/* Fails if a .peggignore at or above the top of the workspace has a mistake, so that no run starts on it. */
int workspace_check(const struct workspace *workspace, struct error *error);

/* Call when no sandboxed process is left: any later change is the user's. Other threads may still be inside. */
void workspace_finish(struct workspace *workspace);
/* The keeper does the most urgent part if the supervisor is killed. Each has one end of a socket pair. */
void workspace_set_keeper(struct workspace *workspace, int socket);
void workspace_finish_in_keeper(const struct workspace *workspace, int socket);
void workspace_free(struct workspace *workspace);

/* The outermost folder with a .git or a .pegg around the workspace, or else the workspace; NULL if there is none. */
const char *workspace_project(const struct workspace *workspace);

struct git_repo *workspace_repo(const struct workspace *workspace);

/* Adds the workspace, its git folder if that is elsewhere, and the write grants. */
void workspace_writable_folders(const struct workspace *workspace, struct strlist *into);

/* The thread is about to serve a request that moves nothing: see state/recent_folders.h. */
void workspace_begin_request(struct workspace *workspace);

enum author {
    AUTHOR_USER,
    AUTHOR_EITHER, /* Git has checked it out, or it is a backup such as notes.md~. */
    AUTHOR_RUN,
};

enum author workspace_author(struct workspace *workspace, const struct target *target, bool is_leaving);

/* What would protect something of the type in `target`'s st_mode at its path. */
enum protected_kind workspace_protection_of(struct workspace *workspace, const struct target *target);

/* The length of the part of `path` that names a folder of packages, or 0. */
size_t workspace_dependency_length(const struct workspace *workspace, const char *path);

/* New content for a protected file, as it was read and judged. The zero value is empty. */
struct checked_content {
    struct buf text;
    mode_t mode;
    struct error objection;
};

#define AUTO_CHECKED AUTO(checked_content_free)

static inline void checked_content_free(struct checked_content *checked)
{
    buf_free(&checked->text);
}

/* What a call would do to one path. The facts may borrow from `checked`. */
struct file_call {
    const struct caller *caller;
    enum file_op op;
    const struct target *target;
    bool opens_for_writing;
    bool is_draft;                   /* `checked` holds what the caller has written. */
    const char *link_text;           /* For a new symbolic link. */
    struct checked_content *checked; /* Receives what ROUTE_ADOPTION installs. Without it there is no such route. */
};

/* Everything that the policy needs to decide the call. Changes nothing. */
int workspace_facts(struct workspace *workspace, const struct file_call *call, struct path_facts *ret);

/* A rename or a hard link. */
struct move_call {
    const struct caller *caller;
    enum file_op op; /* FILE_MOVE_AWAY or FILE_LINK_FROM. */
    const struct target *from, *to;
    struct checked_content *checked; /* Receives what ROUTE_CHECKED or ROUTE_ADOPTION installs. May be NULL. */
};

/* Completes the facts about the two ends with what follows from both. Walks a folder. */
int workspace_move_facts(struct workspace *workspace, const struct move_call *move, struct path_facts *from_facts,
                         struct path_facts *to_facts);

/* What is shown in one folder, checked against the disk once, for any number of names. It borrows the folder's
 * descriptor. */
struct listing;
int workspace_list(struct workspace *workspace, const struct caller *caller, const struct target *folder,
                   struct listing **ret);
/* `type` is a dirent's d_type, and may be DT_UNKNOWN. */
bool listing_shows(struct listing *listing, const char *name, unsigned char type);
/* workspace_facts() for a file in the folder. */
int listing_facts(struct listing *listing, enum file_op op, const struct target *target, struct path_facts *ret);
/* As maybe_hidden_lease(), and only where no rule or place tells one folder from another. */
bool listing_grants_lease(struct listing *listing, size_t known, struct buf *ret);
void listing_free(struct listing *listing);
