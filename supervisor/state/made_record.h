/* Inside made.h: when a file's record counts, and how it changes. */
#pragma once

#include "state/made_run.h"

/* In a record, beside enum made_mark: see WATCH_IN_DOUBT. The marks count only if nobody has the file open to write. */
#define IN_DOUBT 8U

enum watch_news {
    WATCH_CHANGING,      /* The run is about to change the file. */
    WATCH_OPENING,       /* The same, by opening it for writing. */
    WATCH_IN_DOUBT,      /* As many writers have closed it as the run had, but one may have been an outsider. */
    WATCH_SETTLED,       /* The run is done with it, as of `changed`. */
    WATCH_OUTSIDE_WRITE, /* It is the user's. */
    WATCH_LOST,          /* It cannot be watched. */
};

/* What the record of a file says of other runs. */
struct watch_others {
    bool is_present; /* Another live run works on the file. */
    int64_t stamp;   /* Grows by one whenever a run opens it for writing. */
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

/* Records a file that the run has just created, and is still working on. */
int made_record_create(struct made *made, const struct identity *file, unsigned marks);
/* Does nothing to a file with no record. For WATCH_IN_DOUBT, `changed` is the stamp that the doubt rests on. */
int made_record_report(struct made *made, const struct identity *file, enum watch_news news);
struct watch_others made_record_other_runs(const struct made *made, const struct identity *file);
