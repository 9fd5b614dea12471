/*
 * Inert content for git's protected files that are written in place. The caller gets a draft in memory, and the file
 * stays as it was, or empty if it is new. Once the draft is closed it is checked and copied in, before any other
 * request is served.
 */
#pragma once

#include "broker/request.h"

struct git_drafts;

struct git_drafts *git_drafts_new(void);

/* Whether opening `file` for writing is to give a draft. */
bool git_drafts_apply(struct request *request, const struct resolved *file);

/* Has `open_file` decide on and open the file for us, and returns a descriptor of its draft for the caller. */
int git_drafts_open(struct request *request, struct resolved *file,
                    int (*open_file)(struct request *request, struct resolved *file));

/* Settles the drafts that have been closed, or with `all` every one. It may wait for a person: hold no lock. */
void git_drafts_settle(struct broker *broker, bool all);
