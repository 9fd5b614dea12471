/*
 * The line that Claude Code gives its shell prefix for a command of the model's:
 *   source SNAPSHOT ... && eval 'COMMAND' < /dev/null && pwd -P >| /tmp/claude-1f3a-cwd
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Both strings are NULL for a line of another shape. */
struct claude_line {
    char *command;
    char *cwd_file;
    size_t redirect_at; /* Where the ">|" is. */
};

/* Whether Claude Code's own text is in `line`, which the model cannot take out. */
bool claude_line_has_wrapping(const char *line);

void claude_line_read(const char *line, struct claude_line *ret);
void claude_line_free(struct claude_line *line);
