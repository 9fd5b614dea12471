/* Someone who follows a page: a home with a small project in it, and pegg-run on PATH. */
#pragma once

#include "tests/support/run.h"

/* The home is the pages' /home/me. It holds taxes.csv, bin/ for stand-ins, and the workspace, project/. */
struct world *reader_world(void);

/* A page's text, with the reader's home in it. */
const char *reader_text(const char *text);

/* That block of a section, counting from 0, with the reader's home in it. It must be in `language`. */
const char *reader_block(const char *page, const char *section, size_t index, const char *language);

/* Runs shell text in the project, to its first failure. `variable` is one more NAME=VALUE, or NULL. */
struct run *reader_start(const struct world *world, const char *text, const char *variable);
#define FOLLOW(world, text) run_wait(reader_start(world, text, NULL))

/* Expects the page's blocks to be these, as "SECTION:LANGUAGE ...", so that a new one does not go untested. */
void expect_blocks(const char *page, const char *blocks);
