/* This process's connection to its session's holder. Any thread may call these. With no session they do nothing. */
#pragma once

#include <sys/types.h>

#include "common/buf.h"
#include "session/wire.h"

/* Connects to the holder of the session whose folder is `dir`; and the holder's side of that. */
int session_connect(int dir);
int session_listen(int dir);

/* One exchange on `socket`. Returns the answer's number, or a negative errno. `ret_bytes` may be NULL. */
int64_t session_ask(int socket, struct session_message message, const void *bytes, size_t length,
                    struct buf *ret_bytes);

/* Sends `message`, which gets no answer, with a pidfd of the process that it names. */
int session_tell_of_process(int socket, struct session_message message);

/* Call before there are threads. */
void link_set(int socket);

/* The socket, or -1. POLLRDHUP on it means that the session is over. */
int link_socket(void);

enum peer_access link_access_to(pid_t pid);

/* Offers the other calls a socket of this one's. `value` is not 0. */
void link_offer_socket(const void *key, size_t length, uint64_t value);
/* The value that another call has offered under `key`, if this one may connect to that call; else 0. */
uint64_t link_find_socket(const void *key, size_t length);

void link_tell_sweeper(const void *note, size_t length);

/* The call has returned, and what it left running goes on; and whether that has been told. */
void link_tell_of_return(void);
bool link_has_returned(void);
