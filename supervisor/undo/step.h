/* One step, read back from the journal. */
#pragma once

#include "common/buf.h"
#include "policy/types.h"
#include "protect/match.h"
#include "undo/format.h"

enum step_end {
    STEP_ENDED,
    STEP_IS_OPEN,
    STEP_WAS_KILLED,
};

struct step_file {
    struct file_state state;
    struct kept_content content;
    struct buf attributes;
};

struct step_path {
    char *path;
    uint32_t file; /* Its place in the step's files. The first of those stands for a name that was not there. */
    uint32_t git;
    enum keeping keeping;
    enum protected_kind protection;
    bool has_after;
    enum after_mark marks;
    struct file_state after;
};

struct step {
    int folder; /* The journal's, which it borrows. */
    struct step_name name;
    unsigned number;
    struct step_head head;
    enum step_end end;
    int64_t last_written;
    char *strings;
    const char *workspace, *command, *title; /* NULL if the head is damaged. */
    struct strlist undone;
    bool is_undone; /* Set by the history. */

    /* Once step_read() has been called. */
    bool is_read;
    struct step_file *files;
    struct step_path *paths;
    size_t file_count, path_count;
    struct strlist not_kept;
};

/* The length of the step's name, such as k3f9a2.1, that `name` starts with; or 0. */
size_t step_name_length(const char *name);

/* Reads only the head. -EBADMSG if that is damaged, and -ENODATA if there is none yet. Free `ret` in any case. */
int step_open(int folder, const char *name, struct step *ret);

/* Reads the records, unless that has been done. */
int step_read(struct step *step, struct error *error);
void step_free(struct step *step);

/* Adds the dependency folders that the step changed, unless they are there. */
void step_add_not_kept(const struct step *step, struct strlist *folders);

/* The extended attributes that `path` had before the step, or NULL if they were not kept. */
const struct buf *step_attributes(const struct step *step, const struct step_path *path);

/* Whether the step changed `path`. In doubt, yes. */
bool step_changed(const struct step *step, const struct step_path *path);

/* Gives `content` back: appends it to `text` if that is not NULL, and writes it to `out` if that is not -1. */
int step_load_content(const struct step *step, const struct kept_content *content, struct buf *text, int out);
