/* Counts of like events, in the order in which they first came. A full tally only counts the events that it misses. */
#pragma once

#include "common/buf.h"
#include "common/map.h"

#define TALLY_MAX_ROWS 10000
#define TALLY_MAX_BYTES (1536 * 1024)
#define ROW_MAX_TEXTS 10

struct row {
    uint64_t count;
    uint64_t marked; /* How many of them were of some kind that the tally's user cares about. */
    unsigned flags;
    const char *texts[ROW_MAX_TEXTS];
};

struct tally {
    struct map index;
    struct row **rows;
    size_t count;
    size_t bytes;
    uint64_t events;
    uint64_t unlisted; /* Events that have no row. */
    struct buf key;
};

struct tally_event {
    const char *texts[ROW_MAX_TEXTS]; /* NULL stands for "". */
    size_t key_texts;                 /* How many of them make events alike. A row keeps the rest from its first. */
    bool urgent;                      /* May use room that is kept back, so that a flood does not crowd it out. */
};

/* Counts one event. Returns its row, or NULL if there is no room for a new one. */
struct row *tally_add(struct tally *tally, const struct tally_event *event);

/* The row whose key is `texts`, or NULL. */
struct row *tally_find(const struct tally *tally, const char *const texts[], size_t count);

void tally_free(struct tally *tally);
