/* Follows what the command's output does to the terminal, so that it can be undone and done again. No I/O. */
#pragma once

#include "common/buf.h"

/* Ends any unfinished sequence or string. */
#define SCREEN_BREAK "\030\033\\"
#define SCREEN_ASIDE "\033[?1049h\033[H\033[J"
#define SCREEN_BACK "\033[?1049l"
#define SCREEN_FOCUS_ON "\033[?1004h"
#define SCREEN_FOCUS_OFF "\033[?1004l"

/* The zero value is a terminal as a shell leaves it. */
struct screen {
    enum {
        SCREEN_GROUND,
        SCREEN_ESCAPE,
        SCREEN_SEQUENCE,
        SCREEN_COMMAND,
        SCREEN_STRING
    } state;
    char text[64]; /* The start of the sequence that is under way. */
    size_t length;
    unsigned char last;
    uint32_t modes;        /* A bit for each private mode that differs from its default. */
    uint32_t changes;      /* A bit for each other kind of setting that does. */
    char region[16];       /* The scroll region's parameters. */
    unsigned key_levels;   /* Pushes on the kitty keyboard stack. */
    unsigned key_flags;    /* The last value pushed there. */
    bool mid_line;         /* The cursor may not be at the start of an empty line. */
    bool was_erased;       /* Set when the output erases the screen, or the rest of it; the reader clears it. */
    bool focus_turned_off; /* Set when the output ends focus reports; the reader clears it. */
};

/* Follows `bytes`, and removes from them each ENQ, whose reply would look like typing. Returns the new length. */
size_t screen_follow(struct screen *screen, char *bytes, size_t length);

/* Notes that the palette may have been changed. */
void screen_note_colours(struct screen *screen);

/* Whether bytes of ours can be put in here without breaking a sequence or a character. */
bool screen_at_rest(const struct screen *screen);
bool screen_is_alternate(const struct screen *screen);
bool screen_wants_focus(const struct screen *screen);

/* Appends what puts the terminal back as it was found: nothing, if the output left it so. */
void screen_add_undo(const struct screen *screen, struct buf *out);

/* Appends what makes text legible at the start of a line, trusting as little as it can to what was followed.
 * With `aside` that is on the alternate screen, until SCREEN_BACK. */
void screen_add_legible(const struct screen *screen, bool aside, struct buf *out);

/* After either of those, appends what gives the command its modes back. Colours and text attributes stay reset. */
void screen_add_redo(struct screen *screen, struct buf *out);
