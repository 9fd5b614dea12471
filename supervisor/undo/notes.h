/* What one step knows of the paths that it has changed, and keeps of them. Any thread may call these. */
#pragma once

#include <pthread.h>

#include "changes/record.h"
#include "common/map.h"
#include "undo/links.h"
#include "undo/writer.h"

/* A file as it was when the step first met it. Hard links share one. */
struct noted_file {
    uint32_t number;
    struct file_state state;
    struct kept_content content;
    struct buf attributes;
    bool may_have_new_attributes;
    bool is_linked;       /* Its content is kept by a link, which must not outlast a removal that fails. */
    bool would_be_missed; /* It is the user's. Known once it is kept. */
    bool may_be_written;
    enum file_fate {
        FATE_STAYS,
        FATE_REPLACED,  /* By a file that a run made, as an editor does. */
        FATE_DISPLACED, /* By another that was there before. */
        FATE_REMOVED,
    } fate;
};

struct noted_path {
    uint32_t number;
    uint32_t git;
    enum keeping keeping;
    bool is_shared;          /* Not only `git` has changed it. */
    bool is_leaving;         /* The last change to it removes the name. */
    bool has_left;           /* And that change was made. */
    bool was_opened;         /* For writing, perhaps. */
    struct noted_file *file; /* NULL if there was no such name. */
    struct noted_file own;   /* The room for that, unless another name has it. */
};

struct notes {
    struct workspace *workspace;
    bool keeps_all; /* For an undo: whatever it is, whoever made it, however large. */
    pthread_mutex_t lock;
    struct writer writer;
    struct map paths;   /* To struct noted_path. */
    struct map inodes;  /* To a struct noted_file's address. */
    struct map skipped; /* Dependency folders. */
    struct links links;
    bool has_unwritten; /* A change went ahead, though its record could not be written. */
    uint32_t path_count, file_count, large_count;
    uint64_t copied_bytes, large_bytes;
};

/* The journal's own refusals. */
#define NOTES_OVER_LIMIT (-EFBIG)
#define NOTES_WOULD_WAIT (-EINPROGRESS)

/* Whether the change needs nothing on disk yet. */
bool notes_can_wait_unwritten(const struct change *change);

/* As journal_will_change(). */
int notes_take(struct notes *notes, const struct change *change, bool may_wait);
void notes_take_back(struct notes *notes, const struct change *change);

/* After a removal: forgets a name that the step itself made, so that temp files take no memory. */
void notes_forget_passing(struct notes *notes, const char *name);

/* Forgets the step. Its writer must have ended. */
void notes_clear(struct notes *notes);
