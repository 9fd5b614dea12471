/*
 * The git commands that a run starts: each has a step of undo's, and one that is refused a change to its working tree
 * is ended and undone, so that no checkout is left half done. Any thread may call these.
 */
#pragma once

#include "ops/request.h"

struct rollback *rollback_new(void);

/* Process `pid` may start `program`. Lets go of the request's locks. */
void rollback_will_execute(struct request *request, pid_t pid, const char *program, const struct strlist *argv);

/* The number of the git command that the caller is or works for, or 0. Call with no lock held. */
uint32_t rollback_git_of(const struct request *request);

/* Git number `git` was refused `action`. It goes on for now, so that all the grants it needs become known. */
void rollback_note_refusal(struct broker *broker, uint32_t git, const struct action *action);

/* Whether the change must not be made, since a refused git is about to put its work on record. */
bool rollback_stops(const struct request *request, const struct path_facts *facts);

/* Whether the caller is `git worktree`; and whether it is a refused git that would give up at a failed removal. */
bool rollback_removes_worktree(const struct request *request);
bool rollback_lets_removal_go_on(const struct request *request);

/* Whether the caller is a git that may write a file although it has the text already. */
bool rollback_restores_files(const struct request *request);

/* Undoes each refused git that was stopped or has ended, or with `all` every one. Call with no lock held. */
void rollback_settle(struct broker *broker, bool all);

bool rollback_has_happened(const struct rollback *rollback);
