/* The one sequence from request to verdict: facts, policy, gate, ledger, denial line. Any thread may call it. */
#pragma once

#include "config/config.h"
#include "facts/workspace.h"
#include "gate/gate.h"
#include "places/places.h"

struct denials;
struct http_proxy;
struct journal;
struct lent;

/* What the decisions of one run share. */
struct decider {
    const struct config *config;
    struct places *places;
    struct workspace *workspace;
    struct journal *journal; /* NULL without undo. */
    struct ledger *ledger;
    struct gate *gate;
    const struct lent *lent; /* The values of the credentials. NULL outside a run. */
    struct denials *denials;
    struct http_proxy *http_proxy; /* NULL unless a run has a credential or an HTTP rule. */
    int stop_fd; /* An eventfd that becomes readable when the run must stop: its ledger cannot be written. */
};

/* With `for_run` false nothing is made on disk and nothing is logged. Free `ret` whatever the result. */
int decider_open(const struct config *config, bool for_run, struct terminal *terminal, struct decider *ret,
                 struct error *error);
void decider_free(struct decider *decider);

enum patience {
    ASK_AND_WAIT,  /* Put an `ask` to the gate. */
    ASK_LATER,     /* Return DECISION_ASK, having done nothing, unless the run has its answer already. */
    ASK_ELSEWHERE, /* The same, and for an approval too: this thread could not act on it. */
    ASK_NEVER,     /* Only look: no gate, no ledger and no line. For `check`, `access` and `tools/list`. */
};

/* What a call that makes a new name makes, for the wording of its denial. */
enum making {
    MAKES_NOTHING,
    MAKES_FILE,
    MAKES_PRIVATE_FILE, /* Exclusively and for its owner alone, as mkstemp does. */
    MAKES_FOLDER,
    MAKES_PRIVATE_FOLDER,
    MAKES_LINK,
};

/* Who asks, and how. */
struct asker {
    struct caller caller;
    const char *via; /* For the ledger: "pipe", "seccomp" or NULL. */
    enum patience patience;
    enum making makes;
    uint64_t held_call; /* For the gate's question. */
    bool tentative;     /* Nothing is done if it is allowed, so only a denial is logged. */
    struct buf *denial; /* If set, receives the denial line, which is then not printed. */
};

enum {
    DECIDE_AT_ONCE = 4,
};

/*
 * Up to DECIDE_AT_ONCE actions, with complete facts, that one call needs together. The verdict is the first denial,
 * else the first ask, else that of the last action that takes a route, else the last action's.
 */
struct verdict decide_actions(struct decider *decider, const struct asker *asker, const struct action actions[],
                              size_t count);

static inline struct verdict decide_action(struct decider *decider, const struct asker *asker,
                                           const struct action *action)
{
    return decide_actions(decider, asker, action, 1);
}

/* Puts the actions' open questions to the gate, for a caller that then decides afresh. False is a final denial. */
bool decide_await(struct decider *decider, const struct asker *asker, const struct action actions[], size_t count);

/* A whole tool call before it runs, with its permission mode. */
struct verdict decide_call(struct decider *decider, const struct asker *asker, const struct action *action);

/* Gathers the facts for `call`. The action borrows the target's path. */
int decide_describe_file(struct decider *decider, const struct file_call *call, struct action *ret);

/* Denies an action for CAUSE_ERROR or CAUSE_NOT_KEPT, and the reason `code`, a negative errno. */
void decide_failed(struct decider *decider, const struct asker *asker, const struct action *action, enum cause cause,
                   int code);
