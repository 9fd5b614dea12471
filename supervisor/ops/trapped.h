/* Reaching a caller that waits in a trapped system call. */
#pragma once

#include "ops/request.h"

/* Whether the caller still waits. Only then are the bytes that were read, and its thread id, known to be its own. */
bool trapped_is_live(const struct request *request);

/* Writes to the caller's memory. */
int trapped_write(const struct request *request, uint64_t address, const void *bytes, size_t length);

/* Gives the caller a duplicate of `fd`, at the lowest free number, and returns that number. */
int trapped_add_fd(const struct request *request, int fd, bool cloexec);

/* Puts a duplicate of `fd` in the place of the caller's `number`. */
int trapped_replace_fd(const struct request *request, int fd, int number, bool cloexec);
