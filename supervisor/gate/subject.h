/* What a question is about. Two questions are the same when their tool and their arguments are. */
#pragma once

#include "gate/gate.h"

struct subject {
    const char *tool;
    const char *workdir;    /* Where the answer holds: a command's working folder, else the workspace. */
    struct buf arguments;   /* Canonical JSON. */
    struct buf key;         /* The tool and the arguments. */
    struct buf description; /* read /srv/data/x.csv */
    struct buf command;     /* A command's shell line; empty for anything else. */
    const char *access;     /* For a path: "read", "write", "delete", ... Otherwise NULL. */
    char *folder;           /* What an answer about a path may be widened to, or NULL. */
    bool only_rejects;      /* In a list: an approval of it does not cover the question. */
};

/* The subject borrows from `question`. No I/O. */
void subject_of(const struct config *config, const struct question *question, struct subject *ret);
void subject_free(struct subject *subject);

/* Every subject whose answer covers `question`: its own, then the same access to its folder and to each one above. */
struct subject *subject_list(const struct config *config, const struct question *question, size_t *ret_count);
void subject_list_free(struct subject *subjects, size_t count);

/* Appends the question as one JSON object, for the approver and the judge. */
void subject_add_json(struct buf *out, const struct config *config, const struct question *question,
                      const struct subject *subject);
