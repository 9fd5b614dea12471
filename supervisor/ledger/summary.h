/* What a ledger comes to, in bounded memory, and the three ways of printing it. */
#pragma once

#include "ledger/format.h"
#include "ledger/tally.h"

#define SUMMARY_MAX_RUNS 200

struct run_summary {
    char *id, *started, *command, *tool, *workspace, *mode, *agent, *reason; /* "" where the ledger has none. */
    bool finished;
    int64_t exit_code, signal_number, duration_ms;
};

/* The texts of each tally's rows. */
enum denial_text {
    DENIAL_VERB,
    DENIAL_TARGET,
    DENIAL_RULE,
    DENIAL_REASON,
    DENIAL_ACTION,
    DENIAL_REMEDY, /* One of remedy_names, or "". */
    DENIAL_REMEDY_VALUE,
    DENIAL_TOOL,
    DENIAL_ALSO, /* The fix's further parts, as a JSON array; or "". */
    DENIAL_BASE, /* What its paths are relative to, if not the first run's workspace; or "". */
};

enum question_text {
    QUESTION_TEXT,
    QUESTION_OUTCOME, /* "allowed" or "denied". */
    QUESTION_BY,
    QUESTION_REASON,
};

enum plain_text {
    PLAIN_NAME,   /* A program, a path, an address or a tool. */
    PLAIN_DETAIL, /* A program's first command; a change's group; the verb for an address. */
};

enum row_flags {
    DENIAL_CRITICAL = 1,
    DENIAL_SUGGESTED = 2,
    CHANGE_NEW = 1,     /* The first thing done to the name was to create it. */
    CHANGE_DELETED = 2, /* And the last was one of these two. */
    CHANGE_MOVED = 4,
};

struct summary {
    struct run_summary runs[SUMMARY_MAX_RUNS]; /* The latest, as a ring: see summary_run(). */
    uint64_t run_count, failed_runs;

    uint64_t events;
    uint64_t missing_lines; /* Gaps in a run's numbers. */
    uint64_t damaged_lines; /* Not events, or out of order. */
    uint64_t cut_lines;

    uint64_t allowed, reads, probes;
    struct tally denials, questions;
    struct tally programs;
    struct tally changes;
    struct tally change_groups; /* By top-level folder; `marked` counts the events that `changes` had no room for. */
    struct tally outside_reads;
    struct tally network;
    struct tally tools; /* `marked` counts the calls that failed. */
};

/* Free `ret` whatever the result. `name` is for messages. */
int summary_read(int fd, const char *name, struct summary *ret, struct error *error);
void summary_free(struct summary *summary);

/* Run `number`, from 0, if it is among the latest SUMMARY_MAX_RUNS; else NULL. */
const struct run_summary *summary_run(const struct summary *summary, uint64_t number);

/* "created", "edited", "deleted", "moved" (away), or "temporary" for what was created and is gone again. */
const char *summary_change_name(const struct row *change);

void summary_fix(const struct row *denial, struct fix *ret);

/* Appends the flags that would allow a denied action, ready for a shell. False if it takes none, or a rule too. */
bool summary_add_flag(struct buf *out, const struct row *denial);

struct screen_shape {
    size_t columns, lines;
    bool colour;
};

void summary_print_screen(const struct summary *summary, struct screen_shape shape, struct buf *out);
void summary_print_json(const struct summary *summary, struct buf *out);

/* Returns how many denied actions the config leaves denied. */
uint64_t summary_print_suggestion(const struct summary *summary, struct buf *out);
