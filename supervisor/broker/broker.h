/* The broker: it takes the sandbox's requests, has them decided, and performs those that are allowed. */
#pragma once

#include "decide/decide.h"

struct broker;

/* `umask` is the supervisor's own. `approved` if the call's approval holds for all that it starts. */
struct broker *broker_new(struct decider *decider, mode_t umask, bool approved);

/* Serves `listener` on the calling thread, which must be in the broker's Landlock domain, and on threads it starts. */
void broker_serve(struct broker *broker, int listener);

/* Refuses all later requests, and returns whether none is still under way. Call when no sandboxed process is left. */
bool broker_finish(struct broker *broker);

/* These three are those of ops/locks.h. They let the supervisor stop when it holds no lock that other runs take. */
void broker_hold_back(struct broker *broker, bool is_wanted);
bool broker_pause(struct broker *broker);
void broker_resume(struct broker *broker);

/* Whether the program that the run was to start, or one of its interpreters, was denied. */
bool broker_denied_tool(const struct broker *broker);

/* Whether a change was refused that the command may take for done: one of git's, or a write that was checked late. */
bool broker_lost_change(const struct broker *broker);

/* Whether a git that was refused has been ended, and its changes undone. */
bool broker_took_back(const struct broker *broker);
