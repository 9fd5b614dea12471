/* Threads that nobody joins. */
#pragma once

/* Starts a detached thread in the caller's Landlock domain, with its signal mask. */
int thread_start(void *(*body)(void *context), void *context);
