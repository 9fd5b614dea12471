/* This process's own descriptors. */
#pragma once

#include <stddef.h>

/* Makes only system calls. A number of -1 in `kept` is passed over. */
void descriptors_close_all_but(const int kept[], size_t count);

/* Puts /dev/null in the place of `fd`, so that a thread that still uses the number gets no other file. */
void descriptors_void(int fd);

/* Does that to each descriptor that the process was started with. */
void descriptors_void_inherited(void);

/* Takes as many as the hard limit allows. */
void descriptors_raise_limit(void);

/* Starts a thread that reads `fd`, which does not block, and throws away what comes. */
void descriptors_drain(int fd);
