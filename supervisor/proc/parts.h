/* Where pegg-run's own programs are: found relative to the running one. The strings last as long as the process. */
#pragma once

#include <stdbool.h>

struct parts {
    const char *program; /* pegg-run */
    const char *folder;  /* Holds the three below. */
    const char *shim;
    const char *judge;
    const char *proxy;
    bool can_preload; /* LD_PRELOAD cannot spell a path with a space or a colon. */
};

/* NULL if /proc cannot say. */
const struct parts *parts_locate(void);
