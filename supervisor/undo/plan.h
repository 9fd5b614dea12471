/* What it takes to put the tree back as it was before some steps. Making a plan changes nothing. */
#pragma once

#include "common/map.h"
#include "undo/history.h"

struct item;

/* Where a file that is to come back is to be had. Hard links share one. */
struct source {
    struct file_state state;        /* As it is to be. */
    const struct buf *attributes;   /* The same; or NULL, to leave them. */
    struct item *origin;            /* The path at which it is now; or NULL, and then: */
    const struct step *step;        /* the step that has it, */
    struct kept_content content;    /* and where. */
    enum protected_kind protection; /* What protected that content where the step found it. */
    char *placed;                   /* For the restorer: a name that it has by now, */
    bool is_parked;                 /* and whether that is only for the meantime. */
    struct source *next;
};

struct item {
    const char *path;
    struct file_state present;
    struct source *as_it_is; /* NULL if there is no such name. */
    struct source *wanted;   /* NULL if there is to be none. */
    struct file_state left;  /* As the newest of the steps left it. */
    enum keeping keeping;
    enum protected_kind protection; /* What protected the path when it was as is wanted. */
    bool is_touched;
    bool has_new_attributes;
    bool has_changed_since;
    bool is_not_kept;
    bool is_chosen;
};

struct plan {
    struct map by_path;  /* To struct item. */
    struct item **items; /* By path, so that a folder comes before what is in it. */
    size_t count;
    struct strlist not_kept; /* Dependency folders. */
    struct source *sources;
};

#define AUTO_PLAN AUTO(plan_free)

/* With `git` other than 0, only for the changes of that git command. Free `ret` whatever the result. */
int plan_make(const struct history *history, const struct steps *steps, uint32_t git, struct plan *ret,
              struct error *error);
void plan_free(struct plan *plan);

/* Chooses only `paths` and what is in them, with the other ends of their moves and the folders that they need. */
int plan_narrow(struct plan *plan, const struct strlist *paths, struct error *error);

struct item *plan_find(const struct plan *plan, const char *path, size_t length);

/* Whether the item is chosen, and differs from what is wanted. */
bool item_has_work(const struct item *item);

bool item_is_in_conflict(const struct item *item);

/* Appends the content of a regular file or the text of a link. */
int source_load(const struct source *source, struct buf *into);
