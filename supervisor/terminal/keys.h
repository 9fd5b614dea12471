/* Tells keys from the terminal's own reports, in the bytes that it sends. No I/O. */
#pragma once

#include "common/util.h"

enum key_kind {
    KEY_NONE, /* Part of something longer. */
    KEY_BYTE, /* `value` is the byte. */
    KEY_ESC,
    KEY_PREVIOUS, /* Left, up or Shift-Tab. */
    KEY_NEXT,     /* Right or down. */
    KEY_OTHER,    /* Alt with a key, pasted text, or a sequence that broke off. */
    KEY_FOCUS,    /* `value` is 1 if it was gained. */
    KEY_POSITION, /* A cursor position report; `value` is the column. */
    KEY_REPORT,   /* Any other whole sequence. */
};

struct key {
    enum key_kind kind;
    unsigned value;
};

/* The zero value stands between keys. */
struct keys {
    enum {
        KEYS_GROUND,
        KEYS_ESCAPE,
        KEYS_SEQUENCE,
        KEYS_STRING,
        KEYS_STRING_ESCAPE,
        KEYS_MOUSE
    } state;
    unsigned numbers[2];
    unsigned index;
    unsigned owed; /* Bytes left of a UTF-8 character or a mouse report. */
    bool marked;   /* The sequence holds more than plain numbers, as no key does. */
    bool pasting;
};

struct key keys_feed(struct keys *keys, unsigned char byte);

/* How many milliseconds of silence end what has begun, or -1 between keys. After that long, call keys_expire(). */
int keys_patience(const struct keys *keys);
struct key keys_expire(struct keys *keys);
