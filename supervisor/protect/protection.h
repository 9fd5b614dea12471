/*
 * Paths that would run code outside the sandbox later, or loosen it: settings, what is in git folders, and what the
 * workspace's config and links name. Any thread may call these.
 */
#pragma once

#include "places/git_repo.h"
#include "protect/match.h"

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

/* Why it is protected to put something of `type` at `target`, which lies in `zone`. */
struct protected_match protection_match(struct protection *protection, const struct target *target, enum zone zone,
                                        mode_t type);

/* Whether `target` is a hook, or one of a hook manager's files. Both are skipped with no word if they are hidden. */
bool protection_is_hook(struct protection *protection, const struct target *target);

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
 * true makes the destination protected. Then, for a folder, ask with the relative path of everything in it: true
 * refuses the move. `type` is that of what `below` names.
 */
bool protection_forbids_move(struct protection *protection, const struct protected_move *move, const char *below,
                             mode_t type);
