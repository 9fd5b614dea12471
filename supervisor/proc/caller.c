#include "proc/caller.h"

#include <stdio.h>

#include "common/util.h"

int caller_program(const struct caller *caller, char ret[PATH_MAX])
{
    char link[32];

    snprintf(link, sizeof(link), "/proc/%d/exe", caller->tid);
    ssize_t length = readlink(link, ret, PATH_MAX - 1);
    if (length < 0)
        return -errno;
    ret[length] = '\0';
    return 0;
}
