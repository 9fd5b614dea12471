#include "policy/text_index.h"

static bool has_key(const char *text)
{
    return text[0] && text[1] && text[2];
}

static uint32_t bucket_of(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    uint32_t key = (uint32_t)bytes[0] << 16 | (uint32_t)bytes[1] << 8 | bytes[2];

    return key * 0x9e3779b1U / (UINT32_MAX / TEXT_INDEX_BUCKETS + 1);
}

void id_list_add(struct id_list *list, uint32_t id)
{
    if (list->count && list->items[list->count - 1] == id)
        return;
    list->items = array_grow(list->items, list->count, sizeof(*list->items));
    list->items[list->count++] = id;
}

bool text_index_add(struct text_index *index, const struct strlist *literals, uint32_t id)
{
    uint16_t *best = NULL;
    size_t best_load = SIZE_MAX;

    for (size_t i = 0; i < literals->count; i++)
        for (const char *at = literals->items[i]; has_key(at); at++) {
            uint16_t *slot = &index->slots[bucket_of(at)];
            size_t load = *slot ? index->lists[*slot - 1].count : 0;

            if (load <= best_load) {
                best = slot;
                best_load = load;
            }
        }
    if (!best)
        return false;
    if (!*best) {
        index->lists = array_grow(index->lists, index->list_count, sizeof(*index->lists));
        index->lists[index->list_count++] = (struct id_list){ 0 };
        *best = (uint16_t)index->list_count;
    }
    id_list_add(&index->lists[*best - 1], id);
    return true;
}

const struct id_list *text_index_next(const struct text_index *index, struct text_search *search)
{
    for (const char *at = search->at; at && has_key(at); at++) {
        uint32_t bucket = bucket_of(at);
        uint64_t *word = &search->seen[bucket / 64], bit = 1ULL << bucket % 64;

        if (index->slots[bucket] && !(*word & bit)) {
            *word |= bit;
            search->at = at + 1;
            return &index->lists[index->slots[bucket] - 1];
        }
    }
    return NULL;
}

void text_index_free(struct text_index *index)
{
    for (size_t i = 0; i < index->list_count; i++)
        free(index->lists[i].items);
    free(index->lists);
}
