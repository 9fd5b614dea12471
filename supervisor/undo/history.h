/* All the steps in the journal, and choosing among them. */
#pragma once

#include "undo/step.h"

struct history {
    int folder;
    struct step *steps; /* Oldest first. One whose head is damaged has no workspace. */
    size_t count;
};

/* Some of them, oldest first. */
struct steps {
    struct step **items;
    size_t count;
};

#define AUTO_HISTORY AUTO(history_free)
#define AUTO_STEPS AUTO(steps_free)

/* Reads the heads of the steps whose names start with `prefix`. Free `ret` whatever the result. */
int history_load(const struct config *config, const char *prefix, struct history *ret, struct error *error);
void history_free(struct history *history);

void steps_add(struct steps *steps, struct step *step);
void steps_free(struct steps *steps);

bool step_is_in(const struct step *step, const char *workspace);
bool steps_share_run(const struct step *a, const struct step *b);

/* The steps of the run `id`, as k3f9a2, or the one step, as k3f9a2.2. */
int history_find(const struct history *history, const char *id, struct steps *ret, struct error *error);

/* Those of `workspace` that started at `time` or later. */
int history_since(const struct history *history, const char *workspace, int64_t time, struct steps *ret,
                  struct error *error);

/* The newest run of `workspace` that is neither undone nor an undo; of a server, its newest such step. */
int history_newest(const struct history *history, const char *workspace, struct steps *ret, struct error *error);

/* Leaves out the steps that are undone, and adds each undo of the others that was cut short. */
void history_settle(const struct history *history, struct steps *steps);
