/* Keeps the records of what runs made from growing with the number of runs or of workspaces. */
#pragma once

#include <stdint.h>

/* Takes a slot for this run, freeing those of ended runs when it has to, and sharing a live one's as a last resort.
 * Call with both store_lock() and made_table_lock() held. */
int made_claim_slot(int fd, uint64_t runner);

/* Removes the tables in `folder` whose workspaces are gone. */
void made_drop_orphans(const char *folder);
