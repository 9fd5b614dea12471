/* Reading JSON-RPC messages, and writing the few that the proxy sends of its own. No I/O. */
#pragma once

#include "common/json_scan.h"

#define MCP_NAME_LIMIT 1000 /* Bytes in an id or a tool's name. */

enum rpc_error {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_INTERNAL_ERROR = -32603,
};

enum message_kind {
    MESSAGE_REFUSED, /* The server might read it otherwise than we do. */
    MESSAGE_RESPONSE,
    MESSAGE_INITIALIZE,
    MESSAGE_CALL,
    MESSAGE_LIST,
    MESSAGE_CANCEL,
    MESSAGE_OTHER,
};

/* The spans point into the text that was read. */
struct message {
    enum message_kind kind;
    const char *problem; /* MESSAGE_REFUSED */
    struct json id;      /* As message_id() gives it; for MESSAGE_CANCEL, that of the request to cancel. */
    struct json name;    /* MESSAGE_CALL: a string. */
    struct json arguments;
    struct json params;
    struct json result; /* MESSAGE_RESPONSE, unless it has an error. */
};

/* Checks a client's line, LF included. Returns NULL or what is wrong. A blank line gives a missing value. */
const char *message_parse(const char *text, size_t length, struct json *ret);

/* Reads one value of a line that message_parse() has passed. */
struct message message_read(struct json value);

/* The id, if it is a string or a number within the limit. */
struct json message_id(struct json value);
bool message_is_response(struct json value);

/* Appends an id in one spelling, which is itself JSON: a server may escape a string otherwise than the client did. */
void message_add_key(struct buf *out, struct json id);

/* Whether the client can show a form, by the capabilities in an `initialize` or in a later revision's request. */
bool message_offers_forms(const struct message *request);

/* These append one response, with no LF. The id is echoed as it was written; a missing one as null. */
void message_add_error(struct buf *out, struct json id, enum rpc_error code, const char *text);
void message_add_denial(struct buf *out, struct json id, const char *line, bool with_result_type);
