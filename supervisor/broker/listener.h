/* The seccomp transport. */
#pragma once

#include <linux/seccomp.h>

#include "broker/request.h"

/* Copies a notification's arguments and serves it. All that is left is to send the response. */
struct seccomp_notif_resp listener_serve(struct broker *broker, const struct seccomp_notif *notification);

/* Whether the caller still waits. Only then are the bytes that were read, and its thread id, known to be its own. */
bool listener_is_live(const struct request *request);

/* Writes to the caller's memory. */
int listener_write(const struct request *request, uint64_t address, const void *bytes, size_t length);

/* Gives the caller a duplicate of `fd`, at the lowest free number, and returns that number. */
int listener_add_fd(const struct request *request, int fd, bool cloexec);

/* Puts a duplicate of `fd` in the place of the caller's `number`. */
int listener_replace_fd(const struct request *request, int fd, int number, bool cloexec);
