/* How a prompt looks. No I/O. */
#pragma once

#include "common/buf.h"
#include "terminal/prompt.h"

enum choice {
    CHOICE_ALLOW,
    CHOICE_ALLOW_ALL,
    CHOICE_REJECT,
    CHOICE_COUNT,
};

enum {
    CODE_DIGITS = 4,
};

struct view {
    const struct prompt *prompt;
    unsigned columns, rows;
    bool unicode, colour;
    bool armed;   /* Keys count, so the choices are shown. */
    bool leaving; /* Esc was pressed once. */
    bool widened;
    enum choice choice;
    unsigned page;              /* Of a request that is taller than the screen; it wraps around. */
    char code[CODE_DIGITS + 1]; /* What has to be typed before the choices appear; or empty. */
    unsigned typed;             /* How much of it has been. */
};

/* Appends the prompt, from the start of a line, and returns how many lines it has. The last one is not ended. */
unsigned view_draw(const struct view *view, struct buf *out);

/* Appends the one line that stays when the prompt has gone. */
void view_draw_outcome(const struct view *view, enum prompt_answer answer, struct buf *out);
