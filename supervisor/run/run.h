/* One sandboxed command, from set-up to exit status. A process has one run, and its main thread drives it. */
#pragma once

#include "decide/decide.h"

struct run;

/* Call first of all in main(): keeps descriptors 0 to 2 from being reused, should any be closed. */
void run_hold_standard_fds(void);

/*
 * Readies the run; no process or thread is started. From here on, signals come to run_wait(). An MCP server has no
 * terminal. Returns 0, or the status to exit with once the cause has been printed.
 */
int run_open(const struct config *config, struct run **ret);

struct decider *run_decider(struct run *run);

/* Gives the command these as its stdin and stdout. The run closes them once it has started. */
void run_redirect(struct run *run, int input, int output);

/* Lets the command inherit `fd` too, under its number. */
void run_keep_fd(struct run *run, int fd);

/* Has the call decided, starts it, and returns when no sandboxed process is left. */
void run_wait(struct run *run);

/* After run_wait(): how the command ended, as waitpid() tells it. */
int run_outcome(const struct run *run);

/* From any thread: asks the command to end, and then ends it. */
void run_stop(struct run *run);

/* Closes the ledger and leaves as the command did, by its status or its signal. */
_Noreturn void run_exit(struct run *run);
