/* What a call and its session's holder say to each other, over a packet socket: a head, and then perhaps some bytes. */
#pragma once

#include <stdint.h>

enum {
    SESSION_MESSAGE_LIMIT = 128 * 1024,
};

/* The holder has no other way to say that the session is over than to shut the socket. */
struct session_message {
    enum session_message_kind {
        /* Each of these gets a message of the same kind back. */
        SESSION_JOIN,         /* With the text of holder/rights.h. `number` is the sender's id, as it knows it. */
        SESSION_PROCESS,      /* What may the call do to process `number`? An enum peer_access comes back. */
        SESSION_SOCKET_OWN,   /* A key, whose value is `number`. Once answered, every other call can find it. */
        SESSION_SOCKET_KNOWN, /* May it connect to the socket with this key? Its value comes back, or 0. */
        SESSION_LIST,         /* A struct session_summary comes back, and then the ids of the keepers. */
        SESSION_STOP,         /* The answer comes when nothing is left. */
        /* These get no answer. */
        SESSION_OWNER,    /* With a pidfd of process `number`. */
        SESSION_KEEPER,   /* The same, from the keeper, once its command runs. */
        SESSION_RETURNED, /* The call has returned, and has left something running. */
        SESSION_SWEEP,    /* A note about a temp file; see places/sweeper.h. */
    } kind;
    uint32_t unused;
    int64_t number;
};

struct session_summary {
    int64_t started, last_call; /* In seconds since 1970. */
    int32_t holder, owner;
    uint32_t calls; /* Those that have not returned. */
};

/* What a call may do to a process of another call. Each includes those before it. */
enum peer_access {
    PEER_NOT,    /* It is no such process. */
    PEER_LIST,   /* See it in ps. */
    PEER_END,    /* Send the signals that end, stop or continue it. */
    PEER_SIGNAL, /* Send any. */
};
