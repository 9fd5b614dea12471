/*
 * One prompt from first draw to answer: which keys count, and when. No I/O; times are in milliseconds.
 *
 * The request is shown first, without its choices. They appear once the terminal has echoed a random series of cursor
 * positions, which shows that it has replied to all that the sandbox asked of it, and the keyboard has been quiet.
 */
#pragma once

#include "terminal/keys.h"
#include "terminal/view.h"

enum {
    DIALOG_QUIET_MS = 400,
    DIALOG_ECHO_MS = 700, /* How long to wait on a terminal that reports nothing. */
    DOUBLE_ESC_MS = 2000,
};

struct dialog {
    struct view view;
    bool shown;
    bool stale;      /* It has changed since it was drawn. */
    unsigned height; /* The lines on the screen. */
    uint32_t nonce, echoed;
    int64_t echo_deadline, quiet_deadline, dismiss_deadline;
    enum prompt_answer answer; /* Anything but PROMPT_UNAVAILABLE ends it, once the keys read with it have been fed. */
};

/* Call before dialog_show(). The choices then come only after a code, made from `random`, has been typed. */
void dialog_lock(struct dialog *dialog, uint32_t random);

/* Each of these appends to `out` what the terminal is to be sent. */
void dialog_show(struct dialog *dialog, uint32_t nonce, int64_t now, struct buf *out);
void dialog_hide(struct dialog *dialog, struct buf *out);

/* Acts on the time and redraws. Returns when to call again, or INT64_MAX. */
int64_t dialog_advance(struct dialog *dialog, int64_t now, struct buf *out);

/* Starts the waits afresh: the terminal has not yet taken what was drawn. */
void dialog_delay(struct dialog *dialog, int64_t now);

void dialog_key(struct dialog *dialog, struct key key, int64_t now);
