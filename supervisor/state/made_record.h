/* Inside made.h: when a file's record counts, and how it changes. */
#pragma once

#include "state/made_run.h"

/* In a record, beside enum made_mark: see WATCH_IN_DOUBT. The marks count only if nobody has the file open to write. */
#define IN_DOUBT 8U

/* A change to a record, with the fields that only the watch sets. */
struct made_edit {
    struct made_change change;
    bool needs_record; /* The edit does nothing unless the file has one. */
    bool starts_work;
    bool opens;
    bool ends_work;
    bool doubts;
};

bool made_record_find(int table, uint64_t inode, struct made_record *ret);

/* Whether the file's last change fell within the time that a run was working on it. */
bool made_record_is_current(const struct made *made, int table, const struct made_record *record,
                            const struct identity *file);
bool made_record_is_by_this_run(struct made *made, int table, const struct made_record *record);

/*
 * The watch guards marks. A record with only a count of links is about the user's file, which the run may have opened
 * any number of times before it linked it. So the run counts as working on such a file until it ends.
 */
static inline bool made_record_is_watchable(const struct made_record *record)
{
    return record->marks & MADE_ALL_MARKS;
}

int made_record_edit(struct made *made, const struct identity *file, struct made_edit edit);
