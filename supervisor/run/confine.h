/* What the kernel offers, and the two Landlock domains. */
#pragma once

#include "places/places.h"

enum {
    LANDLOCK_ABI_NEEDED = 2,
    LANDLOCK_ABI_TRUNCATE = 3,
    LANDLOCK_ABI_SCOPES = 6,
};

/* The Landlock ABI to use: the kernel's, or the lower one that PEGG_LANDLOCK_ABI names. Or a negative errno. */
int confine_landlock_abi(void);

/* Fails, with what to do about it, if a layer is missing or this process cannot be a supervisor. */
int confine_check(struct error *error);

/* Whether this process is itself inside a run. */
bool confine_is_nested(void);

/* Leaves the calling thread, and those that it starts, with no capability but root's rights over files. */
int confine_drop_capabilities(void);

struct domains {
    int broker; /* Landlock rulesets. */
    int sandbox;
    bool scopes_signals; /* If not, the filter must send them to the supervisor. */
};

/* Whether Landlock can keep signals inside a run. Some kernels report ABI 6 and cannot. */
bool confine_can_scope_signals(void);

/* The places stay open in this process for good. */
int confine_build(const struct places *places, bool lifted, struct domains *ret, struct error *error);

/* Puts the calling thread in the domain for good. Makes only system calls. */
int confine_enter(int ruleset);

/* Installs the filter for this set of enum filter_variant, and returns its listener. Makes only system calls. */
int confine_install_filter(unsigned variant);
