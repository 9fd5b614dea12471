/* A verdict in words, for denial lines, prompts, `check` and the ledger. The text is not escaped. */
#pragma once

#include "common/buf.h"
#include "policy/policy.h"

/* What would allow a denied action. */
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

struct explanation {
    struct buf rule;   /* config:deny[0] */
    const char *verb;  /* read */
    struct buf target; /* config/local.yml: a path in the workspace is relative to it. */
    struct buf reason; /* ignored by .gitignore:7 */
    enum remedy remedy;
    struct buf remedy_value; /* The flag's argument, not quoted for a shell. */
    const char *remedy_base; /* What that is relative to, if a flag would take it from another folder; or NULL. */
    bool guards_secret;      /* The remedy would open a secret, so it is shown but never suggested. */
};

extern const char *const decision_names[3];
extern const char *const risk_names[4];
/* "--allow-read" and so on; NULL where there is no flag. */
extern const char *const remedy_flags[REMEDY_COUNT];

void policy_explain(const struct policy *policy, const struct action *action, const struct verdict *verdict,
                    struct explanation *ret);
/* Appends " (allow with FLAG VALUE)", ready to paste into a shell, or the like for a rule; if there is a remedy. */
void explanation_add_remedy(struct buf *out, const struct explanation *explanation);
/* What follows the remedy's flag, as a new string that is not quoted. */
char *explanation_flag_value(const struct explanation *explanation);
void explanation_free(struct explanation *explanation);

/* Appends `path` as an explanation shows it. */
void explain_path(const struct policy *policy, const char *path, struct buf *out);
