/* pegg-run's own lines to the user. */
#pragma once

#include "common/util.h"

/* Writes "pegg-run: TEXT" as one line, in one write, with control characters escaped. */
void notice(const char *format, ...) PRINTF_LIKE(1, 2);

/* Sends later lines to `fd` in place of stderr: to the run's pty, they keep their order among the command's output. */
void notice_redirect(int fd);
