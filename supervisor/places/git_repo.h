/*
 * What git knows: the repository around the workspace, tracked files, and the system's git itself. Any thread may call
 * these. Paths are absolute and resolved. Whatever cannot be read or understood counts as "no".
 */
#pragma once

#include "config/config.h"
#include "proc/caller.h"
#include "resolve/target.h"

struct git_repo;
struct places;

/*
 * Finds the repository that holds the workspace, in a few system calls, and registers with `places` what git needs of
 * it outside the workspace. Never fails. `config` and `places` must outlive the result.
 */
struct git_repo *git_repo_open(const struct config *config, struct places *places);
void git_repo_free(struct git_repo *repo);

/* The top of the working tree, which is the workspace or a folder above it; NULL outside a repository. */
const char *git_repo_top(const struct git_repo *repo);

/* Whether the run reaches `git_folder` only by a write grant. */
bool git_repo_is_granted(const struct git_repo *repo, const char *git_folder);

/* Whether `path` is in the workspace. */
bool git_repo_in_workspace(const struct git_repo *repo, const char *path);

/*
 * Call after places_describe(), for every path. Makes `zone` ZONE_WORKSPACE for what git needs outside the workspace,
 * and sets routine_probe for what git tries and survives.
 */
void git_repo_describe(struct git_repo *repo, const struct caller *caller, enum file_op op, const struct target *target,
                       struct path_facts *facts);

/* Whether the index of the nearest repository names `path`. The sandbox can forge this: use it for listings only. */
bool git_repo_tracks(struct git_repo *repo, const char *path);

/* The same for anything below `folder`, a submodule at `folder` included. */
bool git_repo_tracks_below(struct git_repo *repo, const char *folder);

/*
 * Whether `target`, a file or a symbolic link, is tracked and holds what git has for it. A forged index gains only what
 * its author already knew: the whole content. The answer is cached by inode and times.
 */
bool git_repo_has_content(struct git_repo *repo, const struct target *target);

/* Git's programs, where the sandbox cannot write them. */
enum system_program {
    SYSTEM_OTHER,
    SYSTEM_GIT,
    SYSTEM_GIT_REMOTE, /* The part of git that talks to a server. */
    SYSTEM_GIT_LFS,
};

enum system_program git_repo_program_at(struct git_repo *repo, const char *program);
enum system_program git_repo_program(struct git_repo *repo, const struct caller *caller);

/* Whether it is SYSTEM_GIT or SYSTEM_GIT_REMOTE. */
bool git_repo_is_system_git(struct git_repo *repo, const struct caller *caller);

/* Git takes a working tree apart in any order: call before `target` is removed, in case it is a tree's .git. */
void git_repo_will_remove(struct git_repo *repo, const struct target *target);

/* Whether the caller is the system's git and `target` is its to remove, so that doing so is not a delete. */
bool git_repo_may_remove(struct git_repo *repo, const struct caller *caller, const struct target *target);

/* Whether `path` is in the workspace, its git folders, the run's temp folder and caches, or a grant of `access`. */
bool git_repo_in_bounds(const struct git_repo *repo, const char *path, enum grant access);

/*
 * Whether `error`, an errno from reading `path`, leaves its content unknown. A run can take the permissions off what it
 * may write and the user owns. Elsewhere, as in a container's data, EACCES only means that we have no business there.
 */
bool git_repo_error_hides(const struct git_repo *repo, const char *path, int error);

/* Whether `path` is in the run's temp folder, which nothing outlives. */
bool git_repo_in_temp(const struct git_repo *repo, const char *path);

/* Whether `path` is in the cache that the workspace's runs share, or in the run's data folder. */
bool git_repo_in_cache(const struct git_repo *repo, const char *path);

/* Whether `git_folder` is in a whole agent's state folder, and `tree` is the workspace. */
bool git_repo_is_agents_snapshot(const struct git_repo *repo, const char *git_folder, const char *tree);
