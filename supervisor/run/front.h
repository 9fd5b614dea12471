/*
 * In a session the supervisor may outlast its call, so the process that the caller waits for is a front for it. The
 * front passes on signals, stops and ends as the supervisor does, and relays stdout and stderr where they are pipes:
 * the caller would otherwise wait for their end as long as a background process held them.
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

/* Sends a blocked signal to `whom`, as kill() takes that, and lets it act on this process. */
void front_raise(pid_t whom, int number);

/*
 * Whether a SIGCONT waits to be read. It is passed on then and only then, since a second could cancel the next Ctrl-Z.
 * None follows a stop that the kernel drops, as it does in a job that has no shell.
 */
bool front_is_continued(void);

/* Ends this process in that way. */
_Noreturn void front_end(struct ending ending);
