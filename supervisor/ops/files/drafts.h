/*
 * ROUTE_DRAFT: a protected file that is written in place, and may take harmless content. The caller gets a draft in
 * memory, and the file stays as it was, or empty if it is new. Once the draft is closed it is decided on and copied in,
 * before any other request is served.
 */
#pragma once

#include "ops/request.h"

struct drafts *drafts_new(void);

/* Takes `file`, our descriptor of `target` for reading and writing, and returns one of its draft for the caller. */
int drafts_open(struct request *request, struct target *target, int file);

/*
 * The same for a link that the request makes, with the empty `file` in its place for now. Git gives up a whole checkout
 * when one link fails.
 */
int drafts_add_link(struct request *request, struct target *target, int file);

/* Settles the drafts that have been closed, or with `all` every one. It may wait for a person: hold no lock. */
void drafts_settle(struct broker *broker, bool all);
