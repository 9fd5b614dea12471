/*
 * Narrows many patterns down to the few that could match a text, in time proportional to the text. Each pattern is
 * filed under three consecutive bytes that all its matches contain: the three that the fewest others are filed under.
 */
#pragma once

#include "common/strlist.h"

enum {
    TEXT_INDEX_BUCKETS = 4096
};

struct id_list {
    uint32_t *items;
    size_t count;
};

/* The zero value is empty. */
struct text_index {
    uint16_t slots[TEXT_INDEX_BUCKETS]; /* 1 + a bucket's place in `lists`, or 0. */
    struct id_list *lists;
    size_t list_count;
};

/* A search through one or more texts. Start from the zero value and set `at` to each text in turn. */
struct text_search {
    const char *at;
    uint64_t seen[TEXT_INDEX_BUCKETS / 64];
};

void id_list_add(struct id_list *list, uint32_t id);

/* Files `id` under a part of one of `literals`. False if they are all too short. */
bool text_index_add(struct text_index *index, const struct strlist *literals, uint32_t id);

/* The next list of ids that may match, or NULL at the end of the text. No list comes twice in one search. */
const struct id_list *text_index_next(const struct text_index *index, struct text_search *search);

void text_index_free(struct text_index *index);
