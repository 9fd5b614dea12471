/* A command as actions, for the call before it starts, for each exec, and for `check`. */
#pragma once

#include "decide/decide.h"
#include "resolve/resolve.h"

/*
 * Finds `name` as execvp would with this search path, which may be NULL. Sets `ret_called` to the path to run it by.
 * -ENOENT if there is none, -EACCES if it cannot be run.
 */
int command_find(const char *name, const char *search_path, char **ret_called, struct resolved *ret);

/* 0 if the kernel would try to run `program`. */
int command_is_runnable(const struct target *program);

/* Whether the sandbox could write to a program, by the facts for running it. */
bool command_is_writable(const struct decider *decider, const struct path_facts *facts);

/* The run's whole call: its -c line, or `program` with its arguments. It borrows from all three. */
void command_describe_call(struct decider *decider, const char *called, const struct target *program,
                           struct action *ret);
