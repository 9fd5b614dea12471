/* An event's members as a line of JSON text. Whatever came from outside is redacted and capped on its way in. */
#pragma once

#include "common/buf.h"
#include "config/config.h"

#define PAYLOAD_MAX_CHARACTERS 4096
#define PAYLOAD_MAX_ITEMS 1000

struct payload {
    const struct judge_config *judge; /* Its keys are secrets whatever they look like. */
    struct buf text;
    struct buf scratch;
};

#define AUTO_PAYLOAD AUTO(payload_free)

struct payload payload_start(const struct judge_config *judge);
void payload_free(struct payload *payload);

/* One of our own names, which needs no care. NULL adds nothing, here and in payload_add_text(). */
void payload_add_name(struct payload *payload, const char *key, const char *name);
void payload_add_names(struct payload *payload, const char *key, const char *only_name);
/* Returns whether all of `text` is in the payload as it was. */
bool payload_add_text(struct payload *payload, const char *key, const char *text);
/* An array, of up to PAYLOAD_MAX_ITEMS. Returns the same. */
bool payload_add_texts(struct payload *payload, const char *key, const struct strlist *texts);
void payload_add_number(struct payload *payload, const char *key, int64_t number);
void payload_add_bool(struct payload *payload, const char *key, bool value);

/* Writes `number` so that it ends just before `end`, and returns where it starts. */
char *decimal_before(char *end, uint64_t number);
