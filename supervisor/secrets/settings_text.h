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

/* Append `text` without comments and credentials, and return whether it may have had a credential. */
bool settings_filter_lines(const char *text, struct buf *out); /* INI, TOML, YAML, properties. */
bool settings_filter_xml(const char *text, struct buf *out);
