/* The logins in the text of git's files: taking them out, and putting them back. No I/O. */
#pragma once

#include "common/buf.h"

/*
 * Appends `config` without its logins, and returns whether it had any. A URL loses its login, and any other setting
 * with a secret becomes a comment. Spaces keep the length, since libgit2 reads as many bytes as stat() gave.
 */
bool git_logins_hide(const struct buf *config, struct buf *out);

/* The same for a file of plain lines, such as a reflog, in which only URLs count. */
bool git_logins_hide_in_lines(const struct buf *text, struct buf *out);

/*
 * `written` is an edit of `before` as it is shown. Appends it with each login back whose URL or section is unchanged.
 * Returns -EPERM, with that done all the same, if the edit could send a login elsewhere or bring it into view.
 */
int git_logins_restore(const struct buf *before, const struct buf *written, struct buf *out, struct error *why);
