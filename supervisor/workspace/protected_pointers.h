/*
 * A link on the way from a checkout's .git file to its git folder would give the checkout another repository's config,
 * and so make hooks of files that it holds. The pointer cannot be found from the place of such a link, so its way must
 * be firm, whatever a run's workspace is: the git folder is kept by a checkout around this one, or is held in place by
 * its `gitdir` file, the anchor, which stays for as long as the checkout does.
 */
#pragma once

#include "workspace/git_repo.h"

/* Whether a .git in `tree` that holds `text` leads, with no link on the way, to a git folder that is kept. */
bool protected_pointer_is_kept(const char *tree, const char *text);

/* Whether the run could put a link on the way that such a .git leads. */
bool protected_pointer_is_loose(const struct git_repo *repo, const char *tree, const char *text);

/*
 * Whether some checkout's way depends on `path`, which is or is to be of `type`: an anchor or, where the worktree has
 * submodules, its .git, its `modules` folder or a link in that. In doubt, yes. No I/O for other names.
 */
bool protected_pointer_holds_way(const struct git_repo *repo, const char *path, mode_t type);
