/* The deny, allow and ask rules, compiled and indexed. */
#pragma once

#include "policy/http_pattern.h"
#include "policy/path_pattern.h"
#include "policy/policy.h"
#include "policy/regex.h"
#include "policy/text_index.h"

#define KIND(kind) (1U << (kind))

/* A rule's id is its list's rank and then its place in the list, so the lowest id that matches wins. */
enum {
    RANK_SHIFT = 28,
    PLACE_MASK = (1 << RANK_SHIFT) - 1,
    RANK_COUNT = 3
};

static const uint32_t rank_of[] = { [DECISION_DENY] = 0, [DECISION_ALLOW] = 1, [DECISION_ASK] = 2 };

struct rule {
    enum decision decision;
    unsigned kinds; /* Those that it can match, given all its fields. */
    bool has_path, has_endpoint, is_http, untrusted_ask;
    struct strlist tools, servers; /* Globs; none if the field is left out. */
    char *origin;
    struct path_pattern path;
    char *path_root;
    char *prefix, *command_file;
    struct regex *regex;
    struct host_pattern endpoint;
    struct http_pattern http;
};

struct rule_set {
    struct rule *lists[RANK_COUNT];
    size_t counts[RANK_COUNT];
    size_t glob_bytes;
    struct text_index index;
    struct id_list unindexed[ACTION_KIND_COUNT];
    struct id_list http;
};

void rules_free(struct rule_set *rules);
