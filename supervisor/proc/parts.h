/* Where pegg-run's own programs are: found relative to the running one. The strings last as long as the process. */
#pragma once

struct parts {
    const char *program; /* pegg-run */
    const char *folder;  /* Holds the two below. */
    const char *shim;
    const char *judge;
};

/* NULL if /proc cannot say. */
const struct parts *parts_locate(void);
