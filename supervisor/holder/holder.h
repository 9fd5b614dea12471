/*
 * The holder: one small process for each session, which answers its calls' questions about each other, ends it, and
 * cleans up. If the holder dies, every call's keeper ends its processes.
 */
#pragma once

#include "common/util.h"

struct holding {
    const char *pegg_home;
    const char *name;
    const char *temp;
    int dir;  /* The session's folder, locked. */
    int info; /* From session_info_write(). */
    int listener;
};

/* The holder's whole life, in a child just forked. */
_Noreturn void holder_run(const struct holding *holding);
