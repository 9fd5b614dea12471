#include "terminal/keys.h"

enum {
    BEL = 0x07,
    ETX = 0x03,
    ESC = 0x1b,
    C1_OFFSET = 0x40, /* An 8-bit control is ESC and the byte this far below it. */
    C1_ST = 0x9c,
    ESC_PATIENCE_MS = 50,
    REPORT_PATIENCE_MS = 3000,
    PASTE_BEGIN = 200,
    PASTE_END = 201,
    NUMBER_LIMIT = 100000,
};

static struct key finish(struct keys *keys, enum key_kind kind, unsigned value)
{
    *keys = (struct keys){ .pasting = keys->pasting };
    return (struct key){ keys->pasting ? KEY_OTHER : kind, value };
}

static struct key after_escape(struct keys *keys, unsigned char byte)
{
    struct key key = { KEY_NONE, 0 };

    if (byte == ESC) {
        key = finish(keys, KEY_ESC, 0);
        keys->state = KEYS_ESCAPE;
    } else if (byte == '[' || byte == 'O' || byte == '/') {
        keys->state = KEYS_SEQUENCE;
        keys->marked = byte == '/'; /* A VT52 says what it is. */
    } else if (byte && strchr("]P_^X", byte)) {
        keys->state = KEYS_STRING;
    } else {
        key = finish(keys, KEY_OTHER, 0);
    }
    return key;
}

static struct key end_sequence(struct keys *keys, unsigned char final)
{
    unsigned first = keys->numbers[0];
    bool bare = first == 0 && keys->index == 0;

    if (keys->marked)
        return finish(keys, KEY_REPORT, 0);
    if (final == 'M' && bare) {
        /* The oldest mouse report goes on with three bytes that look like letters. */
        keys->state = KEYS_MOUSE;
        keys->owed = 3;
        return (struct key){ KEY_NONE, 0 };
    }
    if (final == '~' && (first == PASTE_BEGIN || first == PASTE_END)) {
        keys->pasting = first == PASTE_BEGIN;
        return finish(keys, KEY_OTHER, 0);
    }
    if (final == 'R' && keys->index == 1)
        return finish(keys, KEY_POSITION, keys->numbers[1]);
    if (final == 'u' && first == ESC) /* The kitty keyboard protocol. */
        return finish(keys, KEY_ESC, 0);
    if (bare && (final == 'I' || final == 'O'))
        return finish(keys, KEY_FOCUS, final == 'I');
    if (bare && strchr("ADZBC", final))
        return finish(keys, final == 'B' || final == 'C' ? KEY_NEXT : KEY_PREVIOUS, 0);
    return finish(keys, KEY_REPORT, 0);
}

static struct key in_sequence(struct keys *keys, unsigned char byte)
{
    if (byte < ' ' || byte > '~') {
        struct key key = finish(keys, KEY_OTHER, 0);

        keys->state = byte == ESC ? KEYS_ESCAPE : KEYS_GROUND;
        return key;
    }
    if (byte >= '@' && byte != '[') /* The Linux console's F1 is ESC [ [ A. */
        return end_sequence(keys, byte);
    if (byte >= '0' && byte <= '9' && keys->numbers[keys->index] < NUMBER_LIMIT)
        keys->numbers[keys->index] = keys->numbers[keys->index] * 10 + (unsigned)(byte - '0');
    else if (byte == ';' && keys->index == 0)
        keys->index = 1;
    else
        keys->marked = true;
    return (struct key){ KEY_NONE, 0 };
}

/* Whether `byte` is an 8-bit control, bare or as UTF-8, and not the tail of some other character. */
static bool is_c1(struct keys *keys, unsigned char byte)
{
    if (keys->owed && (byte & 0xc0) == 0x80) {
        keys->owed--;
        return false;
    }
    keys->owed = byte >= 0xf0 ? 3 : byte >= 0xe0 ? 2 : byte > 0xc2 ? 1 : 0;
    return byte >= 0x80 && byte <= 0x9f;
}

static struct key in_string(struct keys *keys, unsigned char byte)
{
    bool escaped = keys->state == KEYS_STRING_ESCAPE;

    /* No report holds these, so they are the way out for someone who typed Alt-]. */
    if (byte == ETX)
        return finish(keys, KEY_BYTE, byte);
    if (escaped && byte == ESC)
        return after_escape(keys, byte);
    if ((is_c1(keys, byte) && byte == C1_ST) || byte == BEL || (escaped && byte == '\\'))
        return finish(keys, KEY_REPORT, 0);
    keys->state = byte == ESC ? KEYS_STRING_ESCAPE : KEYS_STRING;
    return (struct key){ KEY_NONE, 0 };
}

struct key keys_feed(struct keys *keys, unsigned char byte)
{
    switch (keys->state) {
    case KEYS_ESCAPE:
        return after_escape(keys, byte);
    case KEYS_SEQUENCE:
        return in_sequence(keys, byte);
    case KEYS_STRING:
    case KEYS_STRING_ESCAPE:
        return in_string(keys, byte);
    case KEYS_MOUSE:
        return --keys->owed ? (struct key){ KEY_NONE, 0 } : finish(keys, KEY_REPORT, 0);
    case KEYS_GROUND:
        break;
    }
    if (is_c1(keys, byte))
        return after_escape(keys, (unsigned char)(byte - C1_OFFSET));
    if (byte != ESC)
        return (struct key){ keys->pasting ? KEY_OTHER : KEY_BYTE, byte };
    keys->state = KEYS_ESCAPE;
    return (struct key){ KEY_NONE, 0 };
}

int keys_patience(const struct keys *keys)
{
    if (keys->state == KEYS_ESCAPE && !keys->pasting)
        return ESC_PATIENCE_MS;
    return keys->state != KEYS_GROUND || keys->pasting ? REPORT_PATIENCE_MS : -1;
}

struct key keys_expire(struct keys *keys)
{
    keys->pasting = false;
    return finish(keys, keys->state == KEYS_ESCAPE ? KEY_ESC : KEY_OTHER, 0);
}
