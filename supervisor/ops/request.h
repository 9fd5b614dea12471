/* One request, whichever transport brought it, and what the operations share. */
#pragma once

#include <stdatomic.h>

#include "common/wire.h"
#include "decide/decide.h"
#include "ops/address.h"
#include "ops/locks.h"
#include "ops/op.h"
#include "resolve/resolve.h"

struct approvals;
struct drafts;
struct network;
struct rollback;

/* What the requests of one run share. */
struct broker {
    struct decider *decider;
    int listener;
    mode_t umask;                 /* The supervisor's, which the command started with. */
    _Atomic uint64_t umask_calls; /* Counted from the first that sets another. */
    atomic_bool finished;
    atomic_bool denied_tool;
    atomic_bool lost_change;
    struct path_locks *locks;
    struct approvals *approvals;
    struct drafts *drafts;
    struct network *network;
    struct rollback *rollback;
};

/* An operation's result is the call's own, a negative errno, or one of these. */
enum outcome {
    OUTCOME_PROCEED = -5000, /* Let the kernel make the call. Over the pipe: the shim is to make the plain call. */
    OUTCOME_AGAIN = -5001,   /* Nothing was done, and something has changed: start over. */
    OUTCOME_OUTSIDE = -5002, /* Nothing was done: start over on a thread outside the broker's Landlock domain. */
};

enum transport {
    TRANSPORT_SECCOMP,
    TRANSPORT_PIPE, /* Never waits: what would have to is sent back as OUTCOME_PROCEED, and comes again by seccomp. */
};

enum stage {
    STAGE_INSIDE,           /* On a broker thread. */
    STAGE_ALLOWED_BY_GRANT, /* The same, and allowed at a path that a grant covers. */
    STAGE_OUTSIDE,          /* On a thread outside the broker's Landlock domain. */
};

/* What is slow to look up about a process, kept with its pipe. */
struct process_cache {
    uint64_t umask_calls; /* The broker's count when `umask` was read. */
    mode_t umask;
};

struct request {
    struct broker *broker;
    enum transport transport;
    uint64_t id; /* The seccomp notification's. */
    struct caller caller;
    struct process_cache *known; /* NULL without a pipe. */

    /* The arguments, copied once. */
    enum op op;
    enum form form;
    int dir, dir2;     /* Descriptors of the caller's, or AT_FDCWD. */
    const char *path;  /* NULL: the call is about `dir` itself. */
    const char *path2; /* A second path, a link's text or an attribute's name. */
    int flags;
    mode_t mode;
    uint64_t data[5]; /* The operation's own arguments, as they were in the registers. */
    struct strlist argv;
    struct buf bytes; /* An attribute's value or a datagram. */
    struct timespec times[2];
    struct address address;
    const char *names; /* From the pipe: names to read ahead or to filter, each with its NUL. */
    size_t names_length;
    int socket; /* Our descriptor of the caller's socket, or -1. */

    /* How far it has come. */
    enum stage stage;
    struct lock_need needs, held;
    bool is_tentative; /* Only for the ledger, which leaves out an allowed verdict: it has it already, or will. */
    uint32_t git;      /* Which of the run's git commands asks for this change, or 0. */
    struct buf denial;

    /* A descriptor for the caller, or -1; the transport takes it. */
    int reply_fd;
    bool reply_cloexec;
    int spent_fd; /* Of a small removed file, or -1. Closing it frees the file, so that comes after the reply. */
    /* For the pipe: what follows the reply, and the descriptors that were read ahead. */
    struct buf reply;
    int prefetched[WIRE_PREFETCH_LIMIT];
    size_t prefetched_count;
    int pipe;
    bool has_idle_core;
};

void request_init(struct request *request, struct broker *broker, enum transport transport);
void request_free(struct request *request);

/* Resolves `dir` and `path` as the AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH in `flags` say. */
int request_resolve(const struct request *request, int flags, struct resolved *ret);

/* Call before anything that may take long. What was resolved stays the same object, but may be renamed. */
void request_unlock(struct request *request);

/* Makes `fd`, a descriptor or a negative errno, the reply. */
int request_reply_fd(struct request *request, int fd, bool cloexec);

/* Sends the pipe what has been gathered for the reply. Never waits. */
int request_send(struct request *request, enum wire_status status, int result);
