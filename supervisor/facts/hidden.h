/* Inside workspace.h: its state, and what the exceptions and the delete rule say of one path. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "common/map.h"
#include "facts/workspace.h"
#include "ignore/stack.h"
#include "protect/protection.h"
#include "state/made.h"

struct workspace {
    const struct config *config;
    struct places *places;
    char *project;
    struct git_repo *repo;
    struct protection *protection;
    struct made *made;
    struct pins *pins;
    struct ignore_scope scope;
    struct maybe_hidden *globs;
    enum ignored_kind first_shown; /* The run has this kind in view, and those after it. */
    atomic_bool git_has_run;
    atomic_bool told_of_pins;
    pthread_mutex_t voiding;
    struct map voided_indexes; /* A working tree's path, to the stamp of the index whose markers have been voided. */
};

/* One path under judgement. Leave the fields after `status` zero. */
struct subject {
    struct workspace *workspace;
    const struct caller *caller;
    const struct target *target;
    struct ignore_status status;
    bool is_listed;  /* Only its name is asked for. */
    bool is_leaving; /* It is to be removed. */
    bool knows_made, knows_tracked, is_tracked;
    struct made_facts made;
};

/* Finds the target's status. */
int subject_open(struct workspace *workspace, const struct caller *caller, const struct target *target,
                 struct subject *ret);

/* workspace_facts() for a subject whose status is known, or is found if `knows_status` is false. */
int subject_facts(struct subject *subject, bool knows_status, enum file_op op, struct path_facts *ret);

/* Makes the target for the name that `stack` judged last, which is in `folder`. The caller closes its `fd`. */
int subject_target_at(const struct ignore_stack *stack, int folder, struct target *ret);

struct made_facts subject_made(struct subject *subject);
bool subject_is_tracked(struct subject *subject);
enum keeping subject_keeping(struct subject *subject);
/* For the fact of that name. `facts` must have the subject's hiding and keeping. */
bool subject_undo_excuses_delete(const struct subject *subject, const struct path_facts *facts);
struct made_facts folder_made_facts(const struct workspace *workspace, const char *path);

/* `ret_named` receives the widest grant that names the path or the hidden folder that it is in. */
struct hiding subject_hiding(struct subject *subject, enum file_op op, enum grant *ret_named);

/* The same for a path that would have `status`, with no exception. */
enum grant ignore_status_named(const struct workspace *workspace, const char *path, const struct ignore_status *status);

/* The length of the part of `path` that a grant has to name to lift `exclusion`. */
size_t exclusion_naming_root(const struct workspace *workspace, const char *path, const struct exclusion *exclusion);

/* Whether a path of that status is in view for its kind, whatever file it is. */
bool ignore_status_shows_by_kind(const struct workspace *workspace, const struct ignore_status *status);

/* Whether the subject is a dependency or a build output, in view or not, by every version of the ignore files. */
bool subject_is_built(const struct subject *subject);

/* Whether the subject is a private key that is not the run's own. */
bool subject_is_key(struct subject *subject);

/* Whether removing the subject is not a delete, for its caller. */
bool subject_is_disposable(struct subject *subject);

/* Remembers that a run gave the user's `file` a further name, and forgets it when that name goes. */
void own_link_add(struct workspace *workspace, const struct target *file, const struct target *name);
void own_link_remove(struct workspace *workspace, const struct target *target);
