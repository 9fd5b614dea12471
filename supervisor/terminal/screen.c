#include "terminal/screen.h"

#include <stdio.h>

enum {
    ENQ = 0x05,
    BEL = 0x07,
    SO = 0x0e,
    CAN = 0x18,
    SUB = 0x1a,
    ESC = 0x1b,
    MODE_FOCUS = 1004,
    KEY_LEVEL_LIMIT = 64,
};

/* Setting the scroll region homes the cursor, so it is saved around that. */
#define REGION(parameters) "\0337\033[" parameters "r\0338"

static const struct {
    unsigned number;
    bool on_by_default;
    bool alternate;
} modes[] = {
    { .number = 2026 }, /* Synchronized output. */
    { .number = 1049, .alternate = true },
    { .number = 1047, .alternate = true },
    { .number = 47, .alternate = true },
    { .number = 1 },                         /* Application cursor keys. */
    { .number = 5 },                         /* Reverse video. */
    { .number = 6 },                         /* Origin. */
    { .number = 7, .on_by_default = true },  /* Wrapping. */
    { .number = 25, .on_by_default = true }, /* The cursor. */
    { .number = 69 },                        /* Side margins. */
    { .number = MODE_FOCUS },
    { .number = 2004 }, /* Bracketed paste. */
    { .number = 2031 }, /* Reports of the theme and of the size. */
    { .number = 2048 },
    { .number = 9 }, /* The mouse, and its encodings. */
    { .number = 1000 },
    { .number = 1002 },
    { .number = 1003 },
    { .number = 1005 },
    { .number = 1006 },
    { .number = 1015 },
    { .number = 1016 },
};

enum change {
    CHANGE_ATTRIBUTES,
    CHANGE_CHARSET,
    CHANGE_SHIFT,
    CHANGE_INSERT,
    CHANGE_KEYPAD,
    CHANGE_OTHER_KEYS,
    CHANGE_CURSOR_SHAPE,
    CHANGE_COLOURS,
};

static const struct {
    const char *undo;
    const char *redo;
} changes[] = {
    [CHANGE_ATTRIBUTES] = { "\033[m", NULL },
    [CHANGE_CHARSET] = { "\033(B", "\033(0" },
    [CHANGE_SHIFT] = { "\017", "\016" },
    [CHANGE_INSERT] = { "\033[4l", "\033[4h" },
    [CHANGE_KEYPAD] = { "\033>", "\033=" },
    [CHANGE_OTHER_KEYS] = { "\033[>4m", "\033[>4;2m" },
    [CHANGE_CURSOR_SHAPE] = { "\033[0 q", NULL },
    [CHANGE_COLOURS] = { "\033]104\033\\\033]105\033\\\033]110\033\\\033]111\033\\\033]112\033\\", NULL },
};

/* Titles, the folder, links, notifications, the clipboard, resets and shell marks. Any other OSC may set a colour. */
static const char *const colourless_commands[] = { "0",  "1",   "2",   "7",   "8",   "9",   "52",
                                                   "99", "104", "110", "111", "112", "133", "633" };

static void set_bit(uint32_t *bits, size_t bit, bool on)
{
    *bits = on ? *bits | 1U << bit : *bits & ~(1U << bit);
}

void screen_note_colours(struct screen *screen)
{
    set_bit(&screen->changes, CHANGE_COLOURS, true);
}

static void follow_private_modes(struct screen *screen, bool on)
{
    for (char *at = screen->text; *at == '?' || *at == ';';) {
        unsigned long number = strtoul(at + 1, &at, 10);

        screen->focus_turned_off |= number == MODE_FOCUS && !on;
        for (size_t i = 0; i < ARRAY_LEN(modes); i++)
            if (modes[i].number == number)
                set_bit(&screen->modes, i, on != modes[i].on_by_default);
    }
}

static void follow_key_stack(struct screen *screen)
{
    unsigned number = (unsigned)strtoul(screen->text + 1, NULL, 10);

    if (screen->text[0] == '>') {
        screen->key_levels += screen->key_levels < KEY_LEVEL_LIMIT;
        screen->key_flags = number;
    } else {
        number += number == 0;
        screen->key_levels -= number < screen->key_levels ? number : screen->key_levels;
    }
}

static void follow_sequence(struct screen *screen, unsigned char final)
{
    const char *text = screen->text;
    bool numeric = text[strspn(text, "0123456789;:")] == '\0';

    if ((final == 'h' || final == 'l') && text[0] == '?')
        follow_private_modes(screen, final == 'h');
    else if ((final == 'h' || final == 'l') && str_eq(text, "4"))
        set_bit(&screen->changes, CHANGE_INSERT, final == 'h');
    else if (final == 'm' && numeric)
        set_bit(&screen->changes, CHANGE_ATTRIBUTES, text[strspn(text, "0;")] != '\0');
    else if (final == 'm' && str_starts(text, ">4"))
        set_bit(&screen->changes, CHANGE_OTHER_KEYS, str_ends(text, ";1") || str_ends(text, ";2"));
    else if (final == 'q' && str_ends(text, " "))
        set_bit(&screen->changes, CHANGE_CURSOR_SHAPE, text[strspn(text, "0 ")] != '\0');
    else if (final == 'r' && numeric)
        snprintf(screen->region, sizeof(screen->region), "%.15s", text);
    else if (final == 'u' && (text[0] == '>' || text[0] == '<'))
        follow_key_stack(screen);
    screen->was_erased |= final == 'J';
    screen->mid_line |= strchr("ABCDEFGHdfu", final) != NULL;
}

static void follow_escape(struct screen *screen, unsigned char final)
{
    if (screen->text[0] == '(') {
        set_bit(&screen->changes, CHANGE_CHARSET, final != 'B');
    } else if (screen->text[0] == '%') {
        /* Out of UTF-8, the terminal obeys 8-bit controls that are not followed here. */
        screen_note_colours(screen);
    } else if (screen->length) {
        return;
    } else if (final == '=' || final == '>') {
        set_bit(&screen->changes, CHANGE_KEYPAD, final == '=');
    } else if (final == 'c') {
        *screen = (struct screen){ .changes = screen->changes & 1U << CHANGE_COLOURS, .focus_turned_off = true };
    } else if (strchr("[]P_^Xk", final)) {
        screen->state = final == '[' ? SCREEN_SEQUENCE : final == ']' ? SCREEN_COMMAND : SCREEN_STRING;
    }
}

/* An OSC, judged by its start: "11;?" and "4;1;?" only ask. */
static bool may_set_colour(const struct screen *screen)
{
    size_t digits = strcspn(screen->text, ";");
    AUTO_FREE char *number = xstrndup(screen->text, digits);
    const char *value = screen->text + digits;

    if (str_eq(number, "4") && *value)
        value += 1 + strspn(value + 1, "0123456789");
    return !STR_IN(number, colourless_commands) && (!str_eq(value, ";?") || screen->length == sizeof(screen->text) - 1);
}

static bool command_sets_colour(const struct screen *screen)
{
    return screen->state == SCREEN_COMMAND && may_set_colour(screen);
}

static void end_and_enter(struct screen *screen, bool escape)
{
    if (command_sets_colour(screen))
        screen_note_colours(screen);
    screen->state = escape ? SCREEN_ESCAPE : SCREEN_GROUND;
    screen->length = 0;
    screen->text[0] = '\0';
}

static void follow_byte(struct screen *screen, unsigned char byte)
{
    bool in_string = screen->state == SCREEN_COMMAND || screen->state == SCREEN_STRING;

    /* Terminals differ on an 8-bit OSC, so it is taken at its worst. */
    if (byte == 0x9d && screen->last == 0xc2)
        screen_note_colours(screen);

    if (byte == ESC || byte == CAN || byte == SUB || (byte == BEL && screen->state == SCREEN_COMMAND)) {
        end_and_enter(screen, byte == ESC);
    } else if (byte < ' ' && !in_string) {
        if (byte == SO || byte == SO + 1)
            set_bit(&screen->changes, CHANGE_SHIFT, byte == SO);
        screen->mid_line &= byte != '\n';
    } else if (screen->state == SCREEN_GROUND) {
        screen->mid_line = true;
    } else if (screen->state == SCREEN_ESCAPE && byte >= '0') {
        screen->state = SCREEN_GROUND;
        follow_escape(screen, byte);
    } else if (screen->state == SCREEN_SEQUENCE && byte >= '@') {
        screen->state = SCREEN_GROUND;
        follow_sequence(screen, byte);
    } else if (byte >= ' ' && screen->length < sizeof(screen->text) - 1) {
        screen->text[screen->length++] = (char)byte;
        screen->text[screen->length] = '\0';
    }
    screen->last = byte;
}

size_t screen_follow(struct screen *screen, char *bytes, size_t length)
{
    size_t kept = 0;

    for (size_t at = 0; at < length; at++) {
        if (bytes[at] == ENQ)
            continue;
        follow_byte(screen, (unsigned char)bytes[at]);
        bytes[kept++] = bytes[at];
    }
    return kept;
}

bool screen_at_rest(const struct screen *screen)
{
    return screen->state == SCREEN_GROUND && screen->last < 0x80;
}

bool screen_is_alternate(const struct screen *screen)
{
    for (size_t i = 0; i < ARRAY_LEN(modes); i++)
        if (modes[i].alternate && screen->modes >> i & 1)
            return true;
    return false;
}

bool screen_wants_focus(const struct screen *screen)
{
    for (size_t i = 0; i < ARRAY_LEN(modes); i++)
        if (modes[i].number == MODE_FOCUS)
            return screen->modes >> i & 1;
    return false;
}

static void add_modes(const struct screen *screen, bool to_default, struct buf *out)
{
    for (size_t i = 0; i < ARRAY_LEN(modes); i++)
        if (screen->modes >> i & 1)
            buf_format(out, "\033[?%u%c", modes[i].number, modes[i].on_by_default == to_default ? 'h' : 'l');
}

void screen_add_undo(const struct screen *screen, struct buf *out)
{
    uint32_t changed = screen->changes | (uint32_t)command_sets_colour(screen) << CHANGE_COLOURS;

    if (screen->state != SCREEN_GROUND)
        buf_add_str(out, SCREEN_BREAK);
    if (screen->key_levels)
        buf_format(out, "\033[<%uu", screen->key_levels);
    add_modes(screen, true, out);
    if (screen->region[0])
        buf_add_str(out, REGION(""));
    for (size_t i = 0; i < ARRAY_LEN(changes); i++)
        if (changed >> i & 1)
            buf_add_str(out, changes[i].undo);
}

void screen_add_legible(const struct screen *screen, bool aside, struct buf *out)
{
    /* First the states in which a terminal ignores the rest: a string, printing, Tektronix and VT52. */
    buf_add_str(out, SCREEN_BREAK "\033[4i\033\003\030\033<");
    screen_add_undo(screen, out);
    buf_add_str(out, "\033[?2026l\033[?69l\033[?7h" REGION(""));
    /* Attributes, character set, insertion, a locked keyboard, an open link, and mouse reports. */
    buf_add_str(out, "\033[m\033(B\017\033[4l\033[2l\033]8;;\033\\\033[?9l\033[?1000l\033[?1002l\033[?1003l");
    buf_add_str(out, aside ? SCREEN_ASIDE : screen->mid_line && !screen_is_alternate(screen) ? "\r\n" : "\r");
}

void screen_add_redo(struct screen *screen, struct buf *out)
{
    end_and_enter(screen, false);
    screen->mid_line = false;
    screen->focus_turned_off = true;
    add_modes(screen, false, out);
    if (screen->region[0])
        buf_format(out, REGION("%s"), screen->region);
    screen->key_levels = screen->key_levels > 0;
    if (screen->key_levels)
        buf_format(out, "\033[>%uu", screen->key_flags);
    for (size_t i = 0; i < ARRAY_LEN(changes); i++) {
        if (!changes[i].redo)
            set_bit(&screen->changes, i, false);
        else if (screen->changes >> i & 1)
            buf_add_str(out, changes[i].redo);
    }
}
