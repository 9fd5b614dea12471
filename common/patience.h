/*
 * How long pegg-run waits for whoever reads its output. That is for ever, as any writer would, until the run's time is
 * up or a signal asks it to end. From then on a reader that takes nothing for a second is given up. For any thread.
 */
#pragma once

#include "common/util.h"

enum {
    PATIENCE_CHECK_MS = 100, /* How often a thread that waits should ask. */
};

/* `at_ms` is by monotonic_ms(). The earliest that is given holds. */
void patience_end_at(int64_t at_ms);

/* Ends it now, if `signal_number` is one that asks pegg-run to end. */
void patience_note_signal(int signal_number);

/* Whether to give up on a reader that has taken nothing since `moved_at_ms`. */
bool patience_is_over(int64_t moved_at_ms);

/* Writes everything to `fd`, which does not block. -ETIMEDOUT if its reader was given up. */
int patience_write(int fd, const char *bytes, size_t length);
