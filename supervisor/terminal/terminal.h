/*
 * The command never holds the user's terminal: it gets a pty, and this relays between the two. The relay has a thread
 * of its own, outside the broker's domain. Every function takes NULL, which is a run with no terminal.
 */
#pragma once

#include "common/util.h"

struct terminal;

/* If any of descriptors 0, 1 and 2 is a terminal, makes the pty; otherwise `*ret` is NULL. Starts no thread. */
int terminal_open(struct terminal **ret, struct error *error);

/*
 * Call before terminal_start() if the command is a coding agent. While that reads single keys, the user may be typing
 * to it at any moment, and it draws only what has changed. So a prompt then takes a code first, and leaves no trace.
 */
void terminal_expect_agent(struct terminal *terminal);

/* The pty's slave side, or -1. */
int terminal_slave(const struct terminal *terminal);

/* The descriptor of the user's terminal, which terminal_rescue() needs; or -1. */
int terminal_device(const struct terminal *terminal);

/*
 * In the keeper, a forked child that leads a new session: makes the pty its controlling terminal, puts it in the place
 * of each standard descriptor that was a terminal, and closes the master. A piped stdout may be replaced too. Makes
 * only system calls.
 */
int terminal_attach(const struct terminal *terminal);

/* In the keeper, when the supervisor has died: puts the user's terminal back as it was. Makes only system calls. */
void terminal_rescue(const struct terminal *terminal);

/* Starts relaying. `cancel` is called on the relay's thread for Esc Esc, and must lead to prompt_cancel(). */
int terminal_start(struct terminal *terminal, void (*cancel)(void *context), void *context);

/* For the supervisor's main thread: before it stops itself, on SIGCONT, and on SIGWINCH. */
void terminal_suspend(struct terminal *terminal);
void terminal_resume(struct terminal *terminal);
void terminal_resize(struct terminal *terminal);

/* Dismisses any prompt, passes on the remaining output and restores the terminal. Later prompts are unavailable. False
 * if a stalled reader was given up. */
bool terminal_finish(struct terminal *terminal);

/* The same while processes go on. Lets go of the user's terminal, and discards what they write to the pty later. */
void terminal_leave(struct terminal *terminal);

/*
 * Whether the key for `signal` (INT, QUIT or TSTP) was the last key to be relayed. Only the command got that one,
 * so if it dies or stops of it, the signal is still owed to the rest of our job: the calling script, or the pipeline.
 */
bool terminal_took_signal(struct terminal *terminal, int signal);
