/* One client's connection and the server's that goes with it: what connection.c and relay.c share. */
#pragma once

#include "proxy/dial.h"
#include "proxy/loans.h"
#include "proxy/stream.h"

/* What all connections share. It does not change once the run has started. */
struct settings {
    struct loan *loans;
    int64_t head_ms;  /* For a connect, a handshake, or a request's head from its first byte. */
    int64_t stall_ms; /* For any other silence. */
    /* Counts the connections whose client may still have bytes on their way out. */
    _Atomic unsigned sending;
};

struct link {
    struct settings *settings;
    struct proxy_handover handover;
    int channel;
    struct stream client, server;
    bool is_sending; /* It counts in the settings' `sending`. */
    bool has_told_scrubbed;
};

/* The two halves of a round: send what can be sent, and wait. Reading waits until the other side has taken all. */
bool link_move(struct link *link);
bool link_wait(struct link *link, int64_t deadline_ms);

/* Once the client has ended and all that it sent has been taken, ends our side towards the server. */
void link_pass_client_end(struct link *link);

/* Gives the user a line, once for the connection. */
void link_tell_scrubbed(struct link *link, const struct proxy_host *host);

/* Moves bytes both ways until both have ended. With `host` and `swaps`, the server's are WebSocket frames. */
void link_tunnel(struct link *link, const struct proxy_host *host, const struct swaps *swaps);

/* Answers in the server's stead, and asks the client to close. `line` is the body, unless the request was HEAD. */
void link_answer(struct link *link, enum http_status status, const char *line, bool answers_head);

/* Ends the connection so that the client gets all that was written to it. Frees what the link holds. */
void link_finish(struct link *link);
