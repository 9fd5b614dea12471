/* What would allow a denied call: options and rules that work only together. */
#pragma once

#include "common/buf.h"
#include "policy/types.h"

enum remedy {
    REMEDY_NONE,
    REMEDY_ALLOW_READ,
    REMEDY_ALLOW_WRITE,
    REMEDY_ALLOW_SOCKET,
    REMEDY_ALLOW_DELETE,
    REMEDY_ALLOW_COMMAND,
    REMEDY_ALLOW_HOST,
    REMEDY_ALLOW_HTTP,
    REMEDY_ALLOW_RULE, /* An allow rule for this kind and target, which has no flag. */
    REMEDY_COUNT,
};

/* "--allow-read" and so on; NULL where there is no flag. */
extern const char *const remedy_flags[REMEDY_COUNT];

enum {
    FIX_MAX_PARTS = 12, /* A grant and two rules for each of a call's actions. */
};

struct fix_part {
    enum remedy remedy;
    enum action_kind kind; /* What a rule would be for. */
    char *value;           /* The flag's argument or the rule's target, not quoted. */
};

/* The zero value is no fix. */
struct fix {
    struct fix_part parts[FIX_MAX_PARTS];
    size_t count;
    const char *base; /* What its paths are relative to, if a flag would take them from another folder; or NULL. */
};

#define AUTO_FIX AUTO(fix_free)

void fix_free(struct fix *fix);

/* Adds a part, unless one that is there takes it in. */
void fix_add(struct fix *fix, enum remedy remedy, enum action_kind kind, const char *value);

bool fix_has_rule(const struct fix *fix);

/* What follows the part's flag, as a new string that is not quoted. */
char *fix_flag_value(const struct fix *fix, const struct fix_part *part);

/* Appends the parts that have a flag, ready for a shell. */
void fix_add_flags(const struct fix *fix, struct buf *out);

/* Appends " (allow with ...)", with the flags and the text of the rules; or nothing if there is no fix. */
void fix_describe(const struct fix *fix, struct buf *out);

/* Appends `,"fix":{"options":[...],"rules":[...]}` to a JSON object; or nothing if there is no fix. */
void fix_add_json(const struct fix *fix, struct buf *out);

/* Returns the field that a rule for the part's kind and value has, and appends its text. NULL if there is no such rule.
 */
const char *fix_rule_field(const struct fix_part *part, struct buf *text);

/* Appends what fix_rule_field() gave as JSON members, each after a comma. `space` follows each comma and colon. */
void fix_add_rule_members(struct buf *out, const char *field, const char *text, const char *space);

/* A program can ask for a name such as "*.com" or "0.0.0.0/0", which in a config would mean far more. */
bool fix_is_one_host(const char *value);
