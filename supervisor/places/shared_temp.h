/* The run's own names in the folders that every program shares, /tmp and /dev/shm. Any thread may call these. */
#pragma once

#include "policy/types.h"
#include "resolve/target.h"

struct shared_temp;

struct shared_temp *shared_temp_open(void);
/* From now on, new names in /tmp are the session's. Takes `dir`, its folder; with -1 they go with the run. */
void shared_temp_join(struct shared_temp *shared, int dir);
void shared_temp_free(struct shared_temp *shared);

/* Whether `target`, which is `folder` or lies in it, is the run's own, or a fresh private name that it may make. */
bool shared_temp_allows(struct shared_temp *shared, const char *folder, enum file_op op, const struct target *target);

/* For a change to `target` that is out of bounds. */
enum tmp_refusal shared_temp_refusal(const struct shared_temp *shared, const struct target *target);

/* Whether the run made `path`, a name directly in a shared folder, and it has not been replaced since. */
bool shared_temp_holds(struct shared_temp *shared, const char *path);

/* Call before `made` is, with the same arguments as the next. */
void shared_temp_expect(struct shared_temp *shared, const char *folder, const struct target *made);
/* Call once `made`, as resolved before, exists. It is kept only if shared_temp_allows() is what let it be made. */
void shared_temp_record(struct shared_temp *shared, const char *folder, const struct target *made);
/* What is at `path`, at any depth of a shared folder, was never the user's, so a session's end may remove it. */
void shared_temp_note_new(const struct shared_temp *shared, const char *path);
/* Whether it was so noted. This reads the whole record. */
bool shared_temp_was_new(const struct shared_temp *shared, const char *path);
void shared_temp_forget(struct shared_temp *shared, const char *path);

/* Removes what the run left, so that nothing planted there waits for a program outside. */
void shared_temp_remove_all(struct shared_temp *shared);
