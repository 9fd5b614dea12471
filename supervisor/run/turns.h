/*
 * Short turns on the processor. Since Linux 6.12 a thread that asks for them gets its share sooner, though no more of
 * it. On a busy machine every hand-over would otherwise wait for the end of someone else's turn.
 */
#pragma once

#include "common/kernel.h"

/* For the calling thread and all that it starts. Only speed is lost where the kernel refuses. */
void turns_shorten(struct kernel_sched_attr *ret_before);

/* For the calling thread. Makes only system calls. */
void turns_restore(const struct kernel_sched_attr *before);
