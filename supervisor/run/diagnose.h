/* Why a run failed, where the host is to blame. A healthy start does none of this. */
#pragma once

#include "common/util.h"

/* Fails, with the cause and the cure, if the host refuses a system call that runs need. */
int diagnose_calls(struct error *error);

/* The cause and the cure, for the errno with which the command could not be put in the sandbox. */
void diagnose_confinement(int code, struct error *ret);
