/* What the shim and the supervisor say to each other over the pipe, a SOCK_SEQPACKET pair. */
#pragma once

#include <stdint.h>

/* openat(WIRE_PIPE_DIR, "", O_CLOEXEC) gives a new pipe. No filter that lets a program open files minds this call. */
#define WIRE_PIPE_DIR (-0x70656767)

enum wire_op {
    WIRE_OPEN = 1, /* The payload is the path. */
    WIRE_UNLINK,   /* The same. */
    WIRE_EXEC,     /* The path, then the arguments. The answer is a denial or WIRE_PLAIN. */
    WIRE_CONNECT,  /* The address; the socket travels with it. */
};

enum {
    WIRE_PAYLOAD_LIMIT = 32 * 1024,
};

/* Followed by the payload. Each string in it ends in a NUL. */
struct wire_request {
    uint32_t op;
    int32_t dir;
    int32_t flags;
    uint32_t mode;
    int32_t cpu; /* Where the caller runs: waking a thread there costs far less than waking one elsewhere. */
};

enum wire_status {
    WIRE_DONE,  /* `result` is the call's. An open's descriptor travels with it. */
    WIRE_PLAIN, /* Nothing was done: make the plain call. */
    WIRE_HOLD,  /* Like WIRE_DONE, but wait for one more reply, sent once the supervisor's copy is closed. */
};

struct wire_reply {
    uint32_t status;
    int32_t result;
};
