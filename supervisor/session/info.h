/*
 * What a session keeps in ~/.pegg/sessions/v1/NAME: the file `info`, which its holder keeps locked and touches at each
 * call, the holder's socket, and the record of session/names.h.
 */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "common/util.h"

#define SESSION_INFO "info"
#define SESSION_SOCKET "socket"

enum {
    SESSION_NAME_LIMIT = 128,
};

struct session_info {
    char *workspace;
    char *temp;
};

#define AUTO_SESSION_INFO AUTO(session_info_free)
void session_info_free(struct session_info *info);

/* A name becomes a folder's, so only plain ones pass. */
int session_check_name(const char *name, struct error *error);

/* New strings: the folder of all sessions, and that of one. */
char *sessions_folder(const char *pegg_home);
char *session_folder(const char *pegg_home, const char *name);

/* Opens a session's folder, for the calls that take `dir`. */
int session_open_folder(const char *pegg_home, const char *name);

/* Returns the file, open and locked. The session is alive until that is closed. */
int session_info_write(int dir, const struct session_info *info);

/* Returns whether the session is alive, or a negative errno. */
int session_info_read(int dir, struct session_info *ret);

/* If the session is alive, fills `ret` and returns its open folder; else a negative errno. */
int session_find(const char *pegg_home, const char *name, struct session_info *ret);
