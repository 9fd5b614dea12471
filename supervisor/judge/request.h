/* What pegg-run asks of the judge, read from stdin. */
#pragma once

#include "common/json_scan.h"
#include "common/strlist.h"
#include "judge/wire.h"

struct service {
    enum protocol protocol;
    char *url;
    char *model;
    char *key; /* May be NULL. */
    struct strlist headers;
};

struct request {
    struct buf input;
    int64_t deadline_ms;
    double threshold;
    struct service services[JUDGE_MAX_ENGINES];
    size_t service_count;
    struct strlist secrets; /* Every configured provider's, to be redacted. */
    struct json call;
    const char *history; /* Not yet validated. */
    size_t history_length;
};

/* Free `ret` whatever the result. */
int request_read(int fd, struct request *ret, struct error *error);
void request_free(struct request *request);
