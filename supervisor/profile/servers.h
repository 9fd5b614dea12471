/*
 * `pegg-run mcp` inside a whole agent. It can start no sandbox there and read no config, so the outer run leaves what
 * it needs in the temp folder. A run that changes that file gains nothing: it could start any server by itself.
 */
#pragma once

#include "config/config.h"

/* In the outer run, before the sandbox starts. Does nothing unless it is a whole agent's. */
int profile_describe_servers(const struct config *config, const char *temp, struct error *error);

/* Inside: becomes the server that `argv`, the arguments of `mcp`, asks for. Returns only with an error, which is
 * -ENOTSUP if the outer run is no agent's. */
int profile_start_server(char *const argv[], struct error *error);
