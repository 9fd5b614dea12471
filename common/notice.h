/* pegg-run's own lines to the user. */
#pragma once

#include "common/util.h"

/*
 * Writes "pegg-run: TEXT" as one line, in one write, with control characters escaped. If stderr is full the line is
 * queued and this returns at once, so any thread may call it, under any lock.
 */
void notice(const char *format, ...) PRINTF_LIKE(1, 2);

/* The text of the latest line, as a new string; or NULL. */
char *notice_last(void);

/* Sends later lines to `fd` in place of stderr: to the run's pty, they keep their order among the command's output. */
void notice_redirect(int fd);

/* The same for a pty, but while a program reads single keys there, lines are held until the next redirect. */
void notice_redirect_sparing_screen(int fd);

/* Call last before _exit(); exit() does so itself. Lines that the reader has yet to take are left to a child. */
void notice_finish(void);
