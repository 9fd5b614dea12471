/*
 * Clients often pass on their own stderr. If that is their terminal, the server must not get it: it could read the
 * keys, change the modes, or paint over the client's questions. So it gets a pipe, and what comes is shown as text.
 */
#pragma once

/* If stderr is a terminal, puts a pipe in its place and starts a thread. Notices still go straight to the terminal. */
int server_log_start(void);

/* Once no sandboxed process remains: shows the rest, and gives stderr back. */
void server_log_finish(void);
