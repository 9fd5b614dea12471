/* Network and mount namespaces of the test's own, with a loopback device and no route to anywhere else. */
#pragma once

#include "tests/support/run.h"

/* A copy of the world in which commands run as whoever runs the tests, with no filter. */
struct world *world_unconfined(const struct world *world);

/*
 * Starts the shell line in new namespaces, which last as long as it does, and waits until it prints the line "ready".
 * They have these resolvers and hosts. Skips the test if the kernel gives no namespaces.
 */
struct run *namespace_start(const struct world *world, const char *resolv_conf, const char *hosts, const char *line);

/* For a command's prepare(): joins the namespaces of `holder`, and stays in the same folder. */
void namespace_enter(const struct run *holder);

/* After that, in a mount namespace of this command's alone: puts the folder `from` in the place of `onto`. */
void namespace_cover(const char *from, const char *onto);
