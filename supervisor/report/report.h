/*
 * --report: one JSON object that says how the call ended. A process makes one call, so it has one report. Any thread
 * may call these, and they do nothing if no report is open.
 */
#pragma once

#include "config/config.h"
#include "policy/explain.h"

struct journal;

struct call_end {
    int status;
    bool is_own;           /* pegg-run set the status, which is then one of enum exit_status. */
    int signal_number;     /* If not 0, pegg-run is about to die of it, as the command did. */
    bool ran_without_undo; /* So its changes are not known. */
};

/* Does nothing if `config`, which must last, asks for no report. It may be one that failed to load whole. */
int report_open(const struct config *config, bool is_config_whole, struct error *error);
bool report_is_open(void);

/* The file that must be closed to the sandbox, or NULL. */
const char *report_path(void);

/* Adds a denial, unless one with this line is there. `verdict` and `explanation` are NULL if it has only a line. */
void report_denial(const char *line, const struct verdict *verdict, const struct explanation *explanation);
void report_removed_variables(const struct strlist *names);

/* Names the option whose limit was passed. */
void report_limit(const char *option);

/* Writes the report and closes it. Call once the step of `journal`, which may be NULL, has ended. */
void report_write(const struct call_end *end, const struct journal *journal);
