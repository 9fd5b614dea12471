/* Whether a control group limits this process's CPU time, as in many containers. */
#pragma once

#include <stdbool.h>

/* `groups` is the text of /proc/self/cgroup, and `mount` is /sys/fs/cgroup. */
bool cpu_quota_applies(const char *groups, const char *mount);
