/* Whether new content for one of git's protected files is inert: it makes git run nothing that it would not before. */
#pragma once

#include "common/buf.h"
#include "workspace/protected.h"

struct git_change {
    enum protected_kind kind; /* One that takes inert content. */
    const char *path;
    const struct buf *before; /* Empty for a new file. */
    const struct buf *after;
};

/* If it is not, `why` says what is wrong: "sets core.fsmonitor". */
bool git_change_is_inert(const struct git_repo *repo, const struct git_change *change, struct error *why);

/*
 * Whether the config at `below` in the folder `from` may go along to `to`. One that is not inert may name paths, which
 * would then be others.
 */
bool git_config_can_move(const char *from, const char *to, const char *below);
