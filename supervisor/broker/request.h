/* One request, whichever transport brought it, and what the operations share. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "broker/broker.h"
#include "broker/calls.h"
#include "broker/headers.h"
#include "common/address.h"
#include "common/wire.h"
#include "workspace/resolve.h"

struct approvals;
struct git_drafts;
struct names_lock;
struct network;

/* A folder that is being looked through before it is renamed. Requests that leave both ends alone go on meanwhile. */
struct walked_move {
    const char *from;
    const char *to;
    const struct names_lock *turn; /* It is held alone, which covers those requests too. */
};

struct broker {
    struct session *session;
    int listener;
    bool wakes_in_place;          /* A trapped call stays on its core. */
    mode_t umask;                 /* The supervisor's, which the command started with. */
    _Atomic uint64_t umask_calls; /* Counted from the first that sets another. */
    atomic_bool finished;
    atomic_bool denied_tool;
    atomic_bool lost_change;
    /* Held to read from resolving a path to acting on it, and to write for a rename, which changes what paths mean. */
    pthread_rwlock_t names;
    /* Taken before `names` is held to write, and kept while a rename lets go of that to walk its folder. */
    pthread_mutex_t renames;
    const struct walked_move *walked; /* That rename, or NULL. Guarded by `names`. */
    /* The same among runs, for changes only. Taken after `names`. */
    struct names_lock *project_names;
    struct names_lock *all_names; /* In its place for a change beyond the project, where any run may be at work. */
    atomic_bool changes_project;
    atomic_bool changes_beyond;
    struct approvals *approvals;
    struct git_drafts *drafts;
    struct headers *headers;
    struct network *network;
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

/* What is slow to look up about a process, kept with its pipe. */
struct acquaintance {
    char *program;        /* Only for the ledger: a pipe that is not the shim's can outlast an exec. */
    uint64_t umask_calls; /* The broker's count when `umask` was read. */
    mode_t umask;
    struct headers_given headers;
};

struct request {
    struct broker *broker;
    enum transport transport;
    uint64_t id; /* The seccomp notification's. */
    struct caller caller;
    struct acquaintance *known; /* NULL without a pipe. */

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
    const char *names; /* From the pipe: names to read ahead or to sift, each with its NUL. */
    size_t names_length;
    bool wants_headers; /* From the pipe: the caller says that it is a compiler. */
    int socket;         /* Our descriptor of the caller's socket, or -1. */

    /* How far it has come. */
    bool holds_names;
    bool holds_renames;
    bool needs_project_names;
    bool needs_all_names;
    struct names_lock *turn; /* The one that it holds, or NULL. */
    bool is_exclusive;       /* It holds the names, or is to, as a rename does. */
    bool is_draft;           /* What the caller writes is checked later, so its path counts as not protected. */
    bool is_outside;
    bool changes_file; /* It makes, writes, moves or removes one; a link can be done without. */
    bool is_granted;   /* A grant covers one of its paths. */
    bool was_allowed;  /* The last verdict let it go ahead. */
    bool is_tentative; /* An allowed verdict is not to be logged: it has been, or will be. */
    struct buf denial;

    /* A descriptor for the caller, or -1; the transport takes it. */
    int reply_fd;
    bool reply_cloexec;
    /* For the pipe: what follows the reply, and the descriptors that were read ahead. */
    struct buf reply;
    int spares[WIRE_SPARE_LIMIT];
    size_t spare_count;
};

void request_init(struct request *request, struct broker *broker, enum transport transport);
void request_free(struct request *request);

/* Decides the request and, if it is allowed, performs it. The result is never OUTCOME_AGAIN or OUTCOME_OUTSIDE. */
int request_serve(struct request *request);

/* 0 if the actions may go ahead on this thread; otherwise what the operation is to return. `ret` may be NULL. */
int request_decide(struct request *request, const struct action actions[], size_t count, struct verdict *ret);

/* The verdict with no gate, ledger or line. */
struct verdict request_peek(struct request *request, const struct action *action);

/* Gathers facts; a failure is a logged denial. */
int request_describe(struct request *request, enum file_op op, const struct target *target, struct action *ret);
int request_fail(struct request *request, const struct action *action, int code);

/* Describes and decides one action. */
int request_allow(struct request *request, enum file_op op, const struct target *target);

/* Resolves `dir` and `path` as the AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH in `flags` say. */
int request_resolve(const struct request *request, int flags, struct resolved *ret);

/* If `file` is read through a copy without its credentials, makes it that copy, which is then decided on as usual. */
int request_take_stand_in(const struct request *request, struct resolved *file);

/* Bracket the walk of a folder that is to be renamed. */
void request_begin_walk(struct request *request, const struct target *from, const struct target *to,
                        struct walked_move *ret);
void request_end_walk(struct request *request);

/* Call before anything that may take long. What was resolved stays the same object, but may be renamed. */
void request_release_names(struct request *request);

/*
 * Calls `attempt` until it returns something other than -EINTR, interrupting it now and then to see whether the caller
 * has died or has a signal to handle. Over the pipe it returns OUTCOME_PROCEED at once.
 */
int request_wait(struct request *request, int (*attempt)(void *context), void *context);

/* Makes `fd`, a descriptor or a negative errno, the reply. */
int request_reply_fd(struct request *request, int fd, bool cloexec);
