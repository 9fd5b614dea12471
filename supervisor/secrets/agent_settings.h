/* A coding agent's settings without their credentials. */
#pragma once

#include "common/json_scan.h"
#include "common/strlist.h"

struct stripping {
    const struct strlist *passed; /* What --env names stays, unless its name or its look says that it is a secret. */
    struct strlist left_out;      /* Names. */
};

#define AUTO_STRIPPING AUTO(stripping_free)

void stripping_free(struct stripping *stripping);

/* Names what `what` has lost, if anything, in a notice that is given only once. */
void stripping_tell(const struct stripping *stripping, const char *what);

/* Blanks the comments in `text`, which `ret` then borrows from. An empty text is an empty object. */
int agent_settings_parse(struct buf *text, struct json *ret, struct json_fault *fault);

/* Whether `text` has a lent value, or a key of a well-known shape. */
bool agent_settings_have_key(const char *text);

/*
 * Each appends the settings with their credentials left out or masked, and adds the names of those to `left_out`. What
 * only refers to a variable stays, as do the rules that deny.
 */
void agent_settings_strip_json(struct json value, struct buf *out, struct stripping *stripping);
void agent_settings_strip_toml(const char *text, struct buf *out, struct stripping *stripping);

/* The same for the content of the file `path`, whatever it is. Returns whether it had a credential. */
bool agent_settings_strip(const char *path, const char *text, struct buf *out, struct stripping *stripping);
