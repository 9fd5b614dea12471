/*
 * In a session the supervisor may outlast its call, so the process that the caller waits for is a front for it. The
 * front passes on signals, stops in the supervisor's place, ends as it does, and relays stdout and stderr where they
 * are pipes: the caller would otherwise wait for their end as long as a background process held them.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum {
    SIGNAL_STATUS = 128, /* Plus the signal's number, as in a shell. */
};

/* How a call ends. */
struct ending {
    int status;
    int signal_number; /* If not 0, pegg-run dies of it. */
    bool is_for_job;   /* The rest of our process group is owed that signal too. */
};

/* How a call stops, so that the shell that started it learns that the command has. */
struct stop {
    int signal_number;
    bool is_for_job;
    unsigned continue_count; /* How many SIGCONTs the command had been sent by then. One more ends the stop. */
};

struct front_news {
    enum {
        FRONT_SIGNALLED,
        FRONT_LEFT, /* After front_return(). */
        FRONT_DIED,
    } kind;
    int signal_number;
    bool from_kernel;
};

/* Forks, and returns in the child alone: its socket to the front. `signals` is a signalfd of those to pass on. */
int front_split(int signals);

/* In the supervisor, when that socket is readable. Once the front has left, what it relayed is discarded. */
struct front_news front_read(int socket);

/* In the supervisor: has the front exit. */
void front_return(int socket, struct ending ending);

/* In the supervisor: has the front stop. A SIGCONT is among its news afterwards. */
void front_ask_to_stop(int socket, struct stop stop);

/*
 * Stops this process until a SIGCONT, unless one has come already or the job has no shell. It uses that signal up, and
 * the caller passes on exactly one: a second could cancel the next Ctrl-Z.
 */
void front_stop(struct stop stop);

/* Ends this process in that way. */
_Noreturn void front_end(struct ending ending);
