/* The stdio MCP servers in an agent's settings: `pegg-run mcp --env A NAME --` goes before each one's command. */
#pragma once

#include "setup/setup.h"

/* Wraps those that are not, and brings up to date those that setup wrapped. */
int wrapping_add(struct setup *setup, struct settings_file *file);

/* Leaves those that the user wrapped. */
int wrapping_remove(struct setup *setup, struct settings_file *file);
