/* What the shim and the supervisor say to each other over the pipe, a SOCK_SEQPACKET pair. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* openat(WIRE_PIPE_DIR, "", O_CLOEXEC) gives a new pipe. No filter that lets a program open files minds this call. */
#define WIRE_PIPE_DIR (-0x70656767)

/*
 * With this as their sixth argument, the filter lets through getdents, and an openat that can only open a folder to
 * read it. Anyone can forge it: all that it gives is the names in folders that Landlock lets the sandbox list.
 */
#define WIRE_MARK 0x6d61726bU
#define WIRE_MARKED_FLAGS (O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK) /* Beside O_DIRECTORY. */

enum wire_op {
    WIRE_OPEN = 1, /* The path. */
    WIRE_UNLINK,   /* The path. */
    WIRE_EXEC,     /* The path, then the arguments. The answer is a denial or WIRE_PLAIN. */
    WIRE_CONNECT,  /* The address; the socket travels with it. */
    WIRE_LIST,     /* Names in the folder `dir`, each after its d_type plus one. `mode` is the name filter's length. */
    WIRE_READ_AHEAD, /* A folder's path, empty for `dir` itself, then the names of files in it. */
    WIRE_MEASURE,    /* The path. The answer is the size of its masked copy, or 0. */
    WIRE_PEER_LINK,  /* The path of a link in /proc. After the reply come a struct stat and the link's text. */
};

enum {
    WIRE_PAYLOAD_LIMIT = 32 * 1024,
    WIRE_PREFETCH_LIMIT = 48,
    WIRE_PART_SIZE = 4,
    WIRE_IN_PARTS = 1, /* As a read-ahead's `mode`: the program goes on meanwhile, and can use the first files early. */
};

/* Followed by the payload. Each string in it ends in a NUL. */
struct wire_request {
    uint32_t op;
    int32_t dir;
    int32_t flags;
    uint32_t mode;
};

enum wire_status {
    WIRE_DONE,  /* `result` is the call's. An open's descriptor travels with it. */
    WIRE_PLAIN, /* Nothing was done: make the plain call. */
    WIRE_PART,  /* The answer for a read-ahead's next few names. More follow. */
};

/*
 * After a read-ahead's reply comes a wire_identity() for each descriptor that travels with it.
 * After a listing's comes a byte for each name, 1 if it is shown; then, if `result` is
 * WIRE_LEASED, the maybe-hidden globs that the shim's name filter lacks.
 */
struct wire_reply {
    uint32_t status;
    int32_t result;
    uint32_t has_idle_core; /* Then both ends spin for a moment before they sleep. */
};

enum {
    WIRE_LEASED = 1, /* Below this folder, every name is shown down to the first that the name filter catches. */
};

/*
 * Whether access(F_OK) on `path` gets the answer of R_OK. Yarn and Vite look for these names in every folder above the
 * workspace, and stop at one that exists and does not open. Told that there is none, they go on.
 */
static inline bool wire_is_read_if_present(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;

    return strcmp(name, ".npmrc") == 0 || strcmp(name, "package.json") == 0;
}

static inline uint64_t wire_identity(uint64_t device, uint64_t inode)
{
    return (inode ^ device * 0x9e3779b97f4a7c15ULL) | 1ULL << 63;
}
