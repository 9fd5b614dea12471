/* Which of a repository's files are read without their logins. Paths are resolved. Any thread may call these. */
#pragma once

#include "common/buf.h"
#include "config/config.h"

enum login_file {
    LOGIN_FILE_NOT,
    LOGIN_FILE_LINES,        /* It records URLs: a reflog, FETCH_HEAD. */
    LOGIN_FILE_CONFIG,       /* A repository's config, a backup of it, or a file that it includes. */
    LOGIN_FILE_MAYBE_CONFIG, /* It is called `config`, outside a git folder: its content tells. */
    LOGIN_FILE_UNKNOWN,      /* A config that cannot be read may include it. If it has a login, it is refused. */
    LOGIN_FILE_LOCK,         /* A config on its way in. Its writer may not be done, so it counts as holding a login. */
};

static inline bool login_file_is_config(enum login_file kind)
{
    return kind == LOGIN_FILE_CONFIG || kind == LOGIN_FILE_MAYBE_CONFIG;
}

struct login_files;

struct login_files *login_files_open(const struct config *config);
void login_files_free(struct login_files *files);

/* Learns what the workspace's repository and those around `path` include. Each folder is looked at once. False if some
 * of that cannot be read. */
bool login_files_search_above(struct login_files *files, const char *path);

/* Changes nothing, and looks at the disk only for a path with one of git's names in it. A granted file is none. */
enum login_file login_file_kind(struct login_files *files, const char *path);

/*
 * Reads the file at `path` through `source`, which is that path or another way to it. Returns 1 and appends the text
 * without its logins, 0 if it can be read as it is, or a negative errno.
 */
int login_file_copy(struct login_files *files, enum login_file kind, const char *path, const char *source,
                    struct buf *out);

/* Whether the file would be read through a copy. In doubt, yes. */
bool login_file_holds_login(struct login_files *files, enum login_file kind, const char *path);

/* This run wrote all of `text` at `path`, and so may read it back. */
void login_files_note_written(struct login_files *files, const char *path, const struct buf *text);
