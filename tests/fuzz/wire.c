/* A message from the shim. The input is a byte that says whether a socket came with it, then the message. */
#include <fcntl.h>
#include <limits.h>

#include "broker/pipes.h"
#include "tests/fuzz/fuzz.h"

/* Spells the payload again from the request, by the lengths that the operations will trust. */
static void add_payload(struct buf *out, const struct request *request)
{
    if (request->path) {
        REQUIRE(strlen(request->path) < PATH_MAX);
        buf_add(out, request->path, strlen(request->path) + 1);
    }
    if (request->op == OP_CONNECT) {
        REQUIRE(request->socket >= 0 && request->address.length <= sizeof(request->address.storage));
        buf_add(out, &request->address.storage, request->address.length);
    } else if (request->op == OP_EXEC) {
        for (size_t i = 0; i < request->argv.count; i++)
            buf_add(out, request->argv.items[i], strlen(request->argv.items[i]) + 1);
    } else {
        for (size_t at = 0; at < request->names_length; at += strlen(request->names + at) + 1)
            buf_add(out, request->names + at, strlen(request->names + at) + 1);
    }
}

static uint32_t wire_op_of(const struct request *request)
{
    static const uint32_t wire_ops[OP_COUNT] = {
        [OP_OPEN] = WIRE_OPEN,       [OP_REMOVE] = WIRE_UNLINK,       [OP_EXEC] = WIRE_EXEC,
        [OP_CONNECT] = WIRE_CONNECT, [OP_FILTER_NAMES] = WIRE_LIST,   [OP_READ_AHEAD] = WIRE_READ_AHEAD,
        [OP_MEASURE] = WIRE_MEASURE, [OP_PEER_LINK] = WIRE_PEER_LINK,
    };

    REQUIRE(wire_ops[request->op]);
    return wire_ops[request->op];
}

/* An accepted message is one that the shim may send, and the request holds all of it and nothing else. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = { (const char *)data, size };
    struct request request = { .socket = input_byte(&input) & 1 ? STDIN_FILENO : -1 };
    AUTO_BUF struct buf again = { 0 };
    int result = pipes_decode(input.bytes, input.length, &request);

    REQUIRE(result == 0 || result == -EINVAL);
    if (result == 0) {
        struct wire_request head = { wire_op_of(&request), request.dir, request.flags, request.mode };

        buf_add(&again, &head, sizeof(head));
        add_payload(&again, &request);
        REQUIRE(buf_holds(&again, input.bytes, input.length));
        REQUIRE(request.op != OP_OPEN || !(request.flags & O_PATH));
        REQUIRE(request.stage == STAGE_INSIDE);
        REQUIRE(request.is_tentative == (request.op == OP_EXEC));
    }
    strlist_free(&request.argv);
    return 0;
}
