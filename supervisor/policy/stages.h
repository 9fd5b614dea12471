/* The parts of policy_decide(), one for each family of action. They leave the risk and the mode's last word to it. */
#pragma once

#include "policy/rules.h"

struct verdict file_decide(const struct policy *policy, const struct action *action);
/* Its two halves, which are lifted by a grant and by a rule. */
struct verdict file_decide_by_place(const struct policy *policy, const struct file_action *file);
struct verdict file_decide_by_rules(const struct policy *policy, const struct action *action);
struct verdict command_decide(const struct policy *policy, const struct action *action);
struct verdict network_decide(const struct policy *policy, const struct action *action);

/* Why a request is refused as ambiguous, or NULL. */
const char *network_request_flaw(const struct policy *policy, const struct action *action);

/* Whether the question that `verdict` puts is about the name as a whole: its look-up, and then every port. */
bool network_asks_by_name(const struct policy *policy, const struct action *action, const struct verdict *verdict);

/* The mode table's cell. For `shell` in plan mode it is a denial, which a read-only command escapes. */
struct verdict mode_decide(const struct policy *policy, enum action_kind kind);

/* Whether the tool's permission mode sends a call that the policy has allowed to the gate. */
bool permission_gates_call(const struct policy *policy, const struct action *action, const struct verdict *allowed);

void hosts_free(struct host_list *hosts);

static inline struct verdict verdict_of(enum decision decision, enum cause cause)
{
    return (struct verdict){ .decision = decision, .cause = cause };
}

/* The stricter of two, and `first` if they agree. One question stands for both, so a person answers if either says. */
static inline struct verdict verdict_stricter(struct verdict first, struct verdict second)
{
    if (first.decision == DECISION_ASK && second.decision == DECISION_ASK) {
        first.needs_person |= second.needs_person;
        first.passes_on |= second.passes_on;
    }
    return second.decision < first.decision ? second : first;
}
