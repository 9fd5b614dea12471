/*
 * Changing an agent's state folder from outside. Runs write there, one of them perhaps at this moment, so each name is
 * opened from the folder before it, no link is followed, and no file is written in place. `path` is relative to `top`.
 */
#pragma once

#include "common/buf.h"

/* Opens the folder, making it and those above it. What is in the way is moved aside. */
int state_open_folder(int top, const char *path);

/* Appends a regular file that has no other name. Anything else counts as empty. */
void state_read(int top, const char *path, struct buf *into);

/* Each leaves `path` alone if it is so already. */
int state_write(int top, const char *path, const struct buf *text);
int state_link(int top, const char *path, const char *target);
int state_remove(int top, const char *path);
