/* A verdict in words, for denial lines, prompts, `check` and the ledger. The text is not escaped. */
#pragma once

#include "common/buf.h"
#include "policy/fix.h"
#include "policy/policy.h"

struct explanation {
    struct buf rule;   /* config:deny[0] */
    const char *verb;  /* read */
    struct buf target; /* config/local.yml: a path in the workspace is relative to it. */
    struct buf reason; /* ignored by .gitignore:7 */
    struct fix fix;
    bool guards_secret; /* The fix would open a secret, so it is shown but never suggested. */
};

extern const char *const decision_names[3];
extern const char *const risk_names[4];

void policy_explain(const struct policy *policy, const struct action *action, const struct verdict *verdict,
                    struct explanation *ret);
/* Adds to the fix what a file action takes that is part of the same call. False if nothing would allow it. */
bool explanation_fix_file(const struct policy *policy, const struct action *action, struct explanation *into);
void explanation_free(struct explanation *explanation);

/* Whether a denial for this cause can have a fix. */
bool cause_has_fix(enum cause cause);

/* Appends `path` as an explanation shows it. */
void explain_path(const struct policy *policy, const char *path, struct buf *out);
