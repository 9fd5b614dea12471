/* Paths that would run code outside the sandbox later, or loosen it. Any thread may call these. */
#pragma once

#include "workspace/git_repo.h"
#include "workspace/protected_names.h"

struct git_change;
struct protection;

/* Does no I/O. `config` and `repo` must outlive the result. */
struct protection *protection_open(const struct config *config, struct git_repo *repo);
void protection_free(struct protection *protection);

/*
 * Call once `zone` is known, for every path. Sets is_protected if `op` changes a protected path, and raises `named`
 * where a write grant names its protected folder. For FILE_CREATE, st_mode must hold the type of what is to be made.
 */
void protection_describe(struct protection *protection, enum file_op op, const struct target *target,
                         struct path_facts *facts);

/*
 * Call if that found nothing, for a change to anything but a build output or git's own files: looks for what names the
 * target from another part of the workspace. With `was_there`, it is from before this run.
 */
void protection_describe_distant(struct protection *protection, enum file_op op, const struct target *target,
                                 bool was_there, struct path_facts *facts);

/*
 * Protects the new link at `path`, and returns true, if all that is wrong with it is its `text`: it would show the
 * settings in a package or a cache as a project's.
 */
bool protection_describe_link(const struct protection *protection, const char *path, const char *text,
                              struct path_facts *facts);

/* Whether `target` is a hook, or one of a hook manager's files. Git and those skip what they cannot see, with no word.
 */
bool protection_is_hook(struct protection *protection, const struct target *target);

/* Why it is protected to put something of `type` at `target`, which lies in `zone`. */
struct protected_match protection_match(struct protection *protection, const struct target *target, enum zone zone,
                                        mode_t type);

/* As git_change_is_inert(), and a pointer must not make hooks of what its checkout holds already. */
bool protection_change_is_inert(struct protection *protection, const struct git_change *change, struct error *why);

/*
 * Whether a change that was described since the last call makes, moves or configures a repository. What every run in
 * the project remembers is then out of date: see names_lock_era().
 */
bool protection_take_rearranged(struct protection *protection);

/* Forgets what was found in any other era. */
void protection_enter_era(struct protection *protection, unsigned era);

/* A rename or a hard link, before it happens. */
struct protected_move {
    const struct caller *caller;
    const struct target *from;
    const struct target *to;
    enum zone from_zone;
    enum zone to_zone;
};

/*
 * Whether the move takes a protected path along or puts one in place. Ask with `below` "" for the moved object itself:
 * true makes the destination is_protected. Then, for a folder, ask with the relative path of everything in it: true
 * makes the source's `reclassifies` true. `type` is the S_IFMT bits of what `below` names.
 */
bool protection_forbids_move(struct protection *protection, const struct protected_move *move, const char *below,
                             mode_t type);
