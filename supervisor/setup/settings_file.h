/* One of an agent's files: read, edited in memory, and written back as the same file, behind the same links. */
#pragma once

#include <sys/stat.h>

#include "setup/edit.h"

struct settings_file {
    char *path;
    char *name; /* For messages: ~/.claude/settings.json */
    bool existed;
    bool is_to_go; /* Saving removes it. */
    struct stat st;
    struct buf before;
    struct editor editor;
};

/* Reads the bytes of a file that need not exist. Free `file` whatever the result. */
int settings_file_load(struct settings_file *file, const char *path, const char *home, struct error *error);
void settings_file_free(struct settings_file *file);

bool settings_file_differs(const struct settings_file *file);

/* Whether it could be saved now. -EAGAIN if someone has changed it since it was read. */
int settings_file_check(const struct settings_file *file, struct error *error);

/* Its folder must exist. */
int settings_file_save(const struct settings_file *file, struct error *error);

/* Takes back a save, as far as it can. */
void settings_file_restore(const struct settings_file *file);

/* Takes the lock that Claude Code holds while it rewrites the file: a folder, which the caller removes. NULL if none.
 */
char *settings_file_lock(const char *path);

/* `path` with ~ for the home folder, as a new string. */
char *path_for_user(const char *path, const char *home);
