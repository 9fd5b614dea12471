/* A file that holds a login is read through a copy without it: a sealed file in memory, made at the open. */
#pragma once

#include "broker/request.h"

enum {
    COPY_NOT_NEEDED = -5100,
};

/* Decides on reading the settings file `target` as one in the baseline, and returns a descriptor that gives `text`. */
int copies_open_settings(struct request *request, const struct target *target, const char *text);

/* For an open for reading that has been allowed: a descriptor, COPY_NOT_NEEDED, or a negative errno. */
int copies_open_git_file(struct request *request, const struct target *target, bool also_writes);

/* Whether `target` is a file of git's that the run would read through a copy. In doubt, yes. */
bool copies_hide_login(const struct request *request, const struct target *target);

/* Whether renaming or linking `from` to `to` would let its logins be read. */
bool copies_move_shows_login(const struct request *request, const struct target *from, const struct target *to);
