/* Reading a ledger a line at a time, in memory that does not grow with it. */
#pragma once

#include "common/json_scan.h"
#include "ledger/format.h"

/* The members of a line and of its payload that a summary uses, roughly in the order in which they are written. */
enum field {
    FIELD_EVENT_ID,
    FIELD_RUN_ID,
    FIELD_TIMESTAMP,
    FIELD_TYPE,
    FIELD_PAYLOAD,
    FIELD_DECISION,
    FIELD_ACTION,
    FIELD_VERB,
    FIELD_TARGET,
    FIELD_MESSAGE,
    FIELD_RULES,
    FIELD_RISK,
    FIELD_TOOL,
    FIELD_PROBE,
    FIELD_REMEDY,
    FIELD_REMEDY_VALUE,
    FIELD_ALSO,
    FIELD_SUGGEST,
    FIELD_QUESTION,
    FIELD_ALLOWED,
    FIELD_BY,
    FIELD_REASON,
    FIELD_VERSION,
    FIELD_COMMAND,
    FIELD_WORKSPACE,
    FIELD_MODE,
    FIELD_AGENT,
    FIELD_FAILED,
    FIELD_EXIT_CODE,
    FIELD_SIGNAL,
    FIELD_DURATION,
    FIELD_COUNT,
};

/* The zero value, with `fd` set, stands at the start. */
struct ledger_reader {
    int fd;
    struct buf bytes;
    size_t next; /* Where in `bytes` the next line starts. */
    bool at_end;
    bool started;
    bool after_cut; /* The last line was the start of an event. */

    uint64_t cut_lines;     /* Lines that a run began as it was killed. */
    uint64_t damaged_lines; /* Other lines that are not events. */

    /* The current event. */
    enum event_type type; /* EVENT_TYPE_COUNT if it is not one of ours. */
    uint64_t number;
    struct json fields[FIELD_COUNT];
    struct buf texts[FIELD_COUNT];
};

/* Steps to the next event: 1, 0 at the end, or a negative errno. */
int reader_next(struct ledger_reader *reader);
void reader_free(struct ledger_reader *reader);

/* A string field of the current event, or the first of an array; "" if there is none. It lasts until the next step. */
const char *reader_text(struct ledger_reader *reader, enum field field);
int64_t reader_number(const struct ledger_reader *reader, enum field field);
bool reader_is(const struct ledger_reader *reader, enum field field, const char *text);
bool reader_is_true(const struct ledger_reader *reader, enum field field);
