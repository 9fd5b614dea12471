/* What the files of run/ share about a run. */
#pragma once

#include <stdatomic.h>

#include "broker/broker.h"
#include "resolve/resolve.h"
#include "run/confine.h"
#include "run/keeper.h"
#include "run/run.h"
#include "secrets/lent.h"

struct run {
    const struct config *config;
    struct lent lent;
    struct decider decider;
    struct terminal *terminal;
    struct launch launch;
    struct domains domains;
    struct resolved program;
    char *called;
    struct strlist argv;
    struct strlist environment;
    mode_t umask;

    int signals; /* A signalfd. */
    int front;   /* In a session, until the call has returned: the socket to the front. Else -1. */
    int jobs;    /* For outside_serve(). */
    int control; /* Our end of the keeper's socket. */
    int wake;    /* An eventfd, by which other threads have the main one look at the next two. */
    atomic_bool stop_wanted;
    atomic_bool cancel_wanted;

    _Atomic(struct broker *) broker;
    _Atomic pid_t keeper;
    atomic_int own_status; /* If not 0, pegg-run's own exit status, which goes before the command's. */
    int wait_status;
    bool has_returned; /* The call has, and what it left running goes on. */
    int64_t started_ms;
};

/* Keeps the first status that is set. */
void run_set_own_status(struct run *run, int status);

/* When --timeout ends the run, by monotonic_ms(); or 0. */
int64_t run_deadline_ms(const struct run *run);

/* The command has ended and other processes go on: does what the call's end takes, and has the front exit. */
void run_return(struct run *run);

/* After a failure: if the host refuses calls that runs need, says so and returns true. */
bool run_blame_host(void);

/* The body of the thread that has the call decided, starts the keeper and becomes the broker. */
void *launcher_run(void *context);
