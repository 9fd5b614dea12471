/* The critical denies among commands. */
#pragma once

#include "policy/policy.h"

enum danger {
    DANGER_NONE,
    DANGER_REMOVES_TREE,
    DANGER_WIPES_FILESYSTEM,
    DANGER_RUNS_DOWNLOAD,
    DANGER_TOO_DEEP,
};

enum danger critical_find(const struct policy *policy, const struct shell_action *shell);
