/* Narrower hosts, imitated for the calling process and all that it starts. Both return 0 or a negative errno. */
#pragma once

/* Makes system call `number` fail with `error`, as on a kernel that lacks it. */
int outer_refuse(long number, int error);

/* Refuses what Docker's default profile does, and keeps only its default capabilities. */
int outer_like_docker(void);
