/*
 * The keeper: a small process between the supervisor and the command. It leads the run's session, adopts orphans, and
 * ends them all when the command ends or the supervisor dies. If the keeper dies, the supervisor does the same. With
 * --session, what the command leaves running goes on until the session ends.
 */
#pragma once

#include <signal.h>

#include "facts/workspace.h"
#include "terminal/terminal.h"

struct launch {
    const char *program;
    char *const *argv;
    char *const *environment;
    int input, output; /* To stand in for descriptors 0 and 1, or -1. */
    int kept_fd;       /* One more that the command inherits, or 0. */
    sigset_t mask;     /* The signal state that pegg-run itself was started with. */
    bool ignores_children;
    int ruleset;
    unsigned filter_variant;
    const struct terminal *terminal;
    const struct workspace *workspace;
    int control; /* Carries orders and reports. */
    int handoff; /* Carries the seccomp listener one way, and what the keeper inherits the other. */
};

/* To the keeper. */
struct order {
    enum {
        ORDER_SIGNAL_COMMAND,
        ORDER_SIGNAL_GROUP,
        ORDER_END,    /* Ask everything to end, and then end it. */
        ORDER_LET_GO, /* After REPORT_RETURNED: the user's terminal is no longer ours. */
        ORDER_LEAVE,  /* After REPORT_ENDED: the supervisor has cleaned up. */
    } kind;
    int signal_number;
};

/* From the keeper. */
struct report {
    enum {
        REPORT_STOPPED,        /* `value` is the signal. */
        REPORT_SIGNALLED,      /* Every process has been asked to end. */
        REPORT_CANNOT_CONFINE, /* `value` is an errno. */
        REPORT_CANNOT_EXECUTE, /* The same. */
        REPORT_RETURNED,       /* `value` is the wait status. Other processes go on, in the session. */
        REPORT_ENDED,          /* `value` is the wait status. No process is left. */
    } kind;
    int value;
    unsigned continue_count; /* REPORT_STOPPED: how many orders to send SIGCONT had been obeyed by then. */
    char leftovers[200];     /* REPORT_ENDED: the processes that outlived the command, or "". */
};

/* The keeper's whole life, in a child just forked. */
_Noreturn void keeper_run(const struct launch *launch);
