/* Writes one step's files. It has no lock, and may be called from a broker thread. Errors are negative. */
#pragma once

#include <stdatomic.h>

#include "common/buf.h"
#include "resolve/target.h"
#include "undo/format.h"

/* Larger content gets a file of its own. */
#define WRITER_SMALL_BYTES (256 * 1024)

struct writer {
    const char *folder;
    struct step_name name;
    struct step_head head;
    struct buf strings;
    int file, outputs;  /* -1 until something has to be written. */
    struct buf pending; /* Records that are yet to be. */
    uint64_t length, outputs_length;
    atomic_bool has_no_home; /* The file could not be made, for a reason that will not pass. */
};

/* No I/O. `strings` are those that follow the head, and `folder` must outlive the writer. */
void writer_start(struct writer *writer, const char *folder, const char *name, uint32_t flags,
                  const struct strlist *strings);

/* Adds to what is pending. `path` may be NULL. */
void writer_add(struct writer *writer, struct record record, const char *path);
void writer_add_attributes(struct writer *writer, uint32_t file, const struct buf *list);

/* Writes what is pending. After a failure it still is, and the file is as it was. */
int writer_flush(struct writer *writer);

/* Keeps the content of `target`, a link or a small file, as that of file number `file`, and flushes. */
int writer_keep_small(struct writer *writer, uint32_t file, const struct target *target, bool is_output,
                      struct kept_content *ret);

/* How a large file may be kept. A copy that shares the file's blocks is always tried. */
struct large_file {
    const struct target *target;
    struct kept_content content; /* Where it is to go. */
    uint32_t link_number;        /* If its only name is about to go, the number that it gets if it is linked; else 0. */
    bool may_copy;
    bool was_linked, was_copied;
};

/* Changes nothing in the writer, so several threads may be inside. -EFBIG if it would take a copy. */
int writer_keep_large(const struct writer *writer, struct large_file *file);
void writer_drop_large(const struct writer *writer, const struct kept_content *content);

/* Ends the step, with these further flags, or removes all trace of it. */
int writer_end(struct writer *writer, uint32_t flags);
void writer_discard(struct writer *writer);

/* Adds one record to a step that has ended. */
int writer_amend(const char *folder, const char *name, struct record record);
