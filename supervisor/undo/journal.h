/*
 * Keeps what each change could lose, before it is made. A run is cut into steps, and a file is kept once in each. Any
 * thread may call these, and each takes NULL, for a run with no undo.
 */
#pragma once

#include "changes/record.h"
#include "undo/format.h"

struct journal;

/* No I/O. NULL if undo is turned off. Both arguments must outlive the result. */
struct journal *journal_new(const struct config *config, struct workspace *workspace);

/* The same for an undo of the steps `undone`, which is one step and keeps everything. */
struct journal *journal_new_for_undo(const struct config *config, struct workspace *workspace, const char *title,
                                     const struct strlist *undone);
void journal_free(struct journal *journal);

bool journal_is_on(const struct journal *journal);

/* No step ends between these two, which bracket a change from before it is kept until it has been made. The first
 * returns how many have ended. */
uint64_t journal_enter(struct journal *journal);
void journal_leave(struct journal *journal);

/*
 * If this fails the change must be refused, since it would destroy a user's file that cannot be kept: -EFBIG past the
 * step's limit. Without `may_wait`, -EINPROGRESS asks for the same call with it, and with no other lock held.
 */
int journal_will_change(struct journal *journal, const struct change *change, bool may_wait);

/* One of these follows the change. */
void journal_did_change(struct journal *journal, const struct change *change);
void journal_did_not_change(struct journal *journal, const struct change *change);

/* Ends the step. `title`, which may be NULL, says what the next is. Returns the number that the next will have. */
unsigned journal_next_step(struct journal *journal, const char *title);

/* Ends the last step, with these flags. Call when nothing more can change. With STEP_IS_EMPTY the step stays
 * though nothing has changed yet, for outside_change.h. */
void journal_finish(struct journal *journal, enum step_flag flags);

/* Git command number `git` has been undone. */
void journal_forget_losses(struct journal *journal, uint32_t git);

/* Says so, in one line, if the run has done away with work that git has no copy of. */
void journal_tell_of_losses(struct journal *journal);

const char *journal_run_id(const struct journal *journal);
