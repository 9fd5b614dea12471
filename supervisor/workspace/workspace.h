/* Facts about paths, and the record of what the run did to them. Any thread may call these, and many do at once. */
#pragma once

#include "common/buf.h"
#include "config/config.h"
#include "proc/caller.h"
#include "workspace/target.h"

struct workspace;
struct places;
struct git_repo;
struct protection;

/* Takes the same time whatever the workspace holds. `places` and `config` must outlive it. */
struct workspace *workspace_open(const struct config *config, struct places *places);

/* Fails if a .peggignore at or above the top of the workspace has a mistake, so that no run starts on it. */
int workspace_check(const struct workspace *workspace, struct error *error);

/* Call when no sandboxed process is left: what the run made is sealed as of now. Other threads may still be inside. */
void workspace_finish(struct workspace *workspace);
/* Its most urgent part can be done by a forked child, should this process be killed. Each has one end of a socket pair.
 */
void workspace_name_heir(struct workspace *workspace, int socket);
void workspace_finish_as_heir(const struct workspace *workspace, int socket);
void workspace_free(struct workspace *workspace);

/* The outermost folder with a .git or a .pegg around the workspace, or else the workspace; NULL if there is none. */
const char *workspace_project(const struct workspace *workspace);

/* The parts that the broker needs for the content of git's files. */
struct git_repo *workspace_repo(const struct workspace *workspace);
struct protection *workspace_protection(const struct workspace *workspace);

/* Everything that the policy needs to decide `op` on `target`. Changes nothing. */
int workspace_facts(struct workspace *workspace, const struct caller *caller, enum file_op op,
                    const struct target *target, struct path_facts *ret);

/*
 * Adds leaves_view and reclassifies to `from_facts`, and corrects `to_facts`, for moving or hard-linking `from` to
 * `to`. Walks a folder; the broker holds its exclusive lock meanwhile.
 */
int workspace_move_facts(struct workspace *workspace, const struct caller *caller, const struct target *from,
                         const struct target *to, struct path_facts *from_facts, struct path_facts *to_facts);

/* What is shown in one folder, checked against the disk once, for any number of names. It borrows the folder's
 * descriptor. */
struct listing;
int workspace_list(struct workspace *workspace, const struct caller *caller, const struct target *folder,
                   struct listing **ret);
/* `type` is a dirent's d_type, and may be DT_UNKNOWN. */
bool listing_shows(struct listing *listing, const char *name, unsigned char type);
/* workspace_facts() for a file in the folder. */
int listing_facts(struct listing *listing, enum file_op op, const struct target *target, struct path_facts *ret);
/* As suspects_vouch(), and only where no rule or place tells one folder from another. */
bool listing_vouches(struct listing *listing, size_t known, struct buf *ret);
void listing_free(struct listing *listing);

/*
 * The broker brackets each allowed change with these. `op` is neither a read nor a connect; `to` is the new name of a
 * FILE_MOVE_AWAY or a FILE_LINK_FROM, and NULL otherwise. The targets are as resolved before the change. If the first
 * fails, the change is refused: -EXDEV is an answer for the caller, who can copy, and no denial. The second comes only
 * after success, before the caller resumes.
 */
int workspace_will_change(struct workspace *workspace, enum file_op op, const struct target *target,
                          const struct target *to);
void workspace_did_change(struct workspace *workspace, const struct caller *caller, enum file_op op,
                          const struct target *target, const struct target *to);

/* The same for RENAME_EXCHANGE, after workspace_will_change() for both directions. */
void workspace_did_exchange(struct workspace *workspace, const struct target *a, const struct target *b);

/* Before a file whose facts say `is_backup` is removed: its successor becomes the user's. False if it has none. */
bool workspace_retire_backup(struct workspace *workspace, const struct target *backup);

/* The same for `keeps_place`: what git makes at that path next, as by a checkout or `stash pop`, is the user's. */
void workspace_keep_place(struct workspace *workspace, const struct target *target);

/* The run is about to decide on running `program`, called by the base name `name`. It may bring build outputs into
 * view. */
void workspace_will_execute(struct workspace *workspace, const char *name, const struct target *program);
