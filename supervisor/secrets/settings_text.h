/* The settings files of other programs, read just far enough to find a path in them or to leave a secret out. */
#pragma once

#include "common/buf.h"

enum {
    SETTINGS_MAX_SIZE = 1024 * 1024
};

/* Appends the file, less any byte order mark. */
int settings_read(const char *path, struct buf *into);

/* The value, as a new string, of the next `KEY = VALUE` line at or after `*cursor` with one of `keys`; else NULL. */
char *settings_next_value(const char **cursor, const char *const keys[], size_t key_count);

/* Appends `text` without comments and credentials, and returns whether it may have had a credential. */
typedef bool settings_filter(const char *text, struct buf *out);

bool settings_filter_lines(const char *text, struct buf *out); /* INI, TOML, YAML, properties. */
bool settings_filter_xml(const char *text, struct buf *out);
bool settings_filter_bundler(const char *text, struct buf *out);

/* The filter for a file that a project ignores because it may hold a login, and that its tool needs; else NULL. */
settings_filter *settings_filter_of_project_file(const char *path);
