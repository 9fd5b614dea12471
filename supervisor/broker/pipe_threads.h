/* The threads that serve pipes. Most processes ask only a few questions, which cost less than a new thread does. */
#pragma once

/*
 * Runs `serve` on a thread of its own in the broker's domain, at the latest when `fd` has a message or has ended. The
 * thread may be held to one core.
 */
int pipe_thread_assign(int fd, void (*serve)(void *context), void *context);
