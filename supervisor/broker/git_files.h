/*
 * Inert content for git's protected files, where it can be read before it takes effect: in the file that is renamed
 * into place, or in the config of a folder that is about to become a git folder. The caller may have kept a descriptor
 * or a hard link, so what was read is installed as a new file.
 */
#pragma once

#include "broker/request.h"

enum git_review_outcome {
    GIT_REVIEW_NOTHING,
    GIT_REVIEW_REPLACEMENT, /* `text` is to take the place of the rename. */
    GIT_REVIEW_ADOPTION,    /* `text` is to replace the config beside the new name, before that is made. */
};

struct git_review {
    enum git_review_outcome outcome;
    struct buf text;
    mode_t mode;
    struct error objection;
};

#define AUTO_GIT_REVIEW AUTO(git_review_free)

void git_review_free(struct git_review *review);

/*
 * Lifts the protection from `arrival`, the action that puts something at `to`, if what arrives is inert; else says
 * there why not. A new link is judged by its text, and can gain protection. `renamed` is the source of a rename, or
 * NULL. The action then borrows from `review`.
 */
void git_review_arrival(struct request *request, const struct target *renamed, const struct target *to,
                        struct action *arrival, struct git_review *review);

/* Call once making `to` is allowed, and before it is made. Does nothing unless the review ended in an adoption. */
int git_review_adopt(struct request *request, const struct target *to, const struct git_review *review);

/* Performs an allowed rename whose review ended in a replacement. */
int git_review_replace(struct request *request, const struct target *from, const struct target *to,
                       const struct git_review *review);
