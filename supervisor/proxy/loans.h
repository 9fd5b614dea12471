/* Putting the values of credentials in the place of their placeholders. No I/O. */
#pragma once

#include "proxy/reader.h"
#include "proxy/scrub.h"

struct loan {
    const char *name;
    const char *placeholder;
    const char *value;
};

/* What is lent on one connection. The zero value lends nothing. */
struct loans {
    const struct loan *all; /* The run's. */
    uint64_t lent;          /* A bit for each of those that the host may have. */
    struct swaps outgoing;  /* Placeholder to value. */
    struct swaps incoming;  /* The other way, and the same for the latest Basic logins as they were encoded. */
};

void loans_start(struct loans *loans, const struct loan all[], uint64_t lent);
void loans_free(struct loans *loans);

/* Before each request: may forget the Basic logins of earlier ones. */
void loans_make_room(struct loans *loans);

/* A bit for each credential whose placeholder is in `text`. */
uint64_t loans_find(const struct loans *loans, const char *text);

bool loans_go_in_header(const char *name);

/* Writes the header, with the values if it is one that carries credentials. Returns a bit for each that it put in. */
uint64_t loans_write_header(struct loans *loans, struct header header, struct buf *out);
