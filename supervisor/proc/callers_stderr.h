/* Writing a line to a sandboxed process's stderr. */
#pragma once

#include "proc/caller.h"

/*
 * Never waits, and writes only where the caller could: to a pipe, a Unix stream, a plain file or a pty that the run
 * has made. False if the line was not written, as when that stderr is the run's own or its terminal.
 */
bool callers_stderr_write(const struct caller *caller, const char *line);

/* Whether the caller has the run's own stderr, as the command does and what it starts for a model does not. */
bool callers_stderr_is_runs(const struct caller *caller);

/* Names the run's terminal, before the sandbox starts. */
void callers_stderr_spare(int terminal);
