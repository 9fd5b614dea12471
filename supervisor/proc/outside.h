/*
 * The broker's threads live in a Landlock domain that holds only what the sandbox may be given. Work that needs more
 * (the gate, pegg-run's own state, a path that a person approved) is handed to a thread outside that domain.
 */
#pragma once

/* Runs `work` outside, where it may block without delaying other jobs. From a thread outside, this is a plain call. */
int outside_call(int (*work)(void *context), void *context);

/* Marks the calling thread as one inside the broker's domain. */
void outside_leave(void);

/* A descriptor that is readable while jobs wait; an outside thread then calls outside_serve(). Or a negative errno. */
int outside_open(void);
void outside_serve(void);
