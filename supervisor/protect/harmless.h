/* Whether new content for one of git's protected files is harmless: it makes git run nothing that it would not before.
 */
#pragma once

#include "common/buf.h"
#include "places/git_repo.h"
#include "protect/match.h"

struct git_change {
    enum protected_kind kind; /* One that takes harmless content. */
    const char *path;
    const struct buf *before; /* Empty for a new file. */
    const struct buf *after;
};

/* If it is not, `why` says what is wrong: "sets core.fsmonitor". */
bool git_change_is_harmless(const struct git_repo *repo, const struct git_change *change, struct error *why);

/* Whether that objection is all that keeps a hook manager from being installed. */
bool git_objection_is_to_hooks(const char *why);

/*
 * Whether the config at `below` in the folder `from` may go along to `to`. One that is not harmless may name paths,
 * which would then be others.
 */
bool git_config_can_move(const char *from, const char *to, const char *below);
