/* Answers that outlast the run: looking them up by hash, and adding to them. Any outside thread may call these. */
#pragma once

#include <pthread.h>
#include <sys/stat.h>

#include "common/map.h"
#include "gate/decisions.h"
#include "gate/ruling.h"
#include "gate/subject.h"

/* The file's entries, read again whenever it changes. Start with `config` and `lock` set, and the rest zero. */
struct remembered {
    const struct config *config;
    pthread_mutex_t lock;
    struct stat seen;
    struct decisions file;
    struct map entries[DECISIONS_LIST_COUNT]; /* From key to struct json. */
    bool complained;
};

/*
 * A rejection of any of `subjects`, else an approval of any, else OUTCOME_NONE. A negative errno, reported once, means
 * that the file could hold a rejection that cannot be read.
 */
int remembered_find(struct remembered *remembered, const struct subject subjects[], size_t count, struct ruling *ret);

/* Stores an Allow All or a Reject. A failure is reported; the answer then holds for this run only. */
void remembered_add(struct remembered *remembered, const struct subject *subject, const struct ruling *ruling);

void remembered_free(struct remembered *remembered);
