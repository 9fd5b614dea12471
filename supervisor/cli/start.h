/* How the subcommands that take a run's options begin. */
#pragma once

#include "config/config.h"

/*
 * Loads the config and, if a sandbox is to start, checks the kernel. False if there is no more to do, because of an
 * error, --help or --version: that has been printed, and `ret_status` is the exit status.
 */
bool start_load(enum config_use use, char *const argv[], const char *usage, struct config *ret, int *ret_status);
