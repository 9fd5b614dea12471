/* One pin, and the text that it is stored as. Nothing here touches the disk. */
#pragma once

#include "common/buf.h"

#define PIN_MAX_VERSIONS 8

/* The zero value is no pin. */
struct pin {
    char *path;         /* Of the ignore file. */
    bool is_finished;   /* The runs that changed the file have ended, */
    struct buf left;    /* and this is what they left. */
    bool is_format_1;   /* Format 1 has, in place of `left`, */
    uint64_t left_hash; /* its hash_bytes(). */
    size_t count;
    struct buf versions[PIN_MAX_VERSIONS]; /* The first is the user's own. */
};

void pin_free(struct pin *pin);

/* -EBADMSG if `text` is not a whole pin in a known format. */
int pin_parse(const struct buf *text, struct pin *ret);
void pin_format(const struct pin *pin, struct buf *out);

/* Adds a version, unless it is there. To make room, the two oldest that runs wrote become one. */
void pin_add(struct pin *pin, const struct buf *content);

/* Notes `content` as what the runs left, and says whether it still is. */
void pin_finish(struct pin *pin, const struct buf *content);
bool pin_was_left(const struct pin *pin, const struct buf *content);

/* Whether any version differs from `content`. */
bool pin_differs(const struct pin *pin, const struct buf *content);
