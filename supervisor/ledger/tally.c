#include "ledger/tally.h"

static void join(struct buf *out, const char *const texts[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        buf_add(out, texts[i] ? texts[i] : "", texts[i] ? strlen(texts[i]) + 1 : 1);
}

static struct row *add_row(struct tally *tally, const struct tally_event *event)
{
    size_t key_length = tally->key.length, share = event->urgent ? 5 : 4;

    if (tally->count >= TALLY_MAX_ROWS / 4 * share || tally->bytes >= TALLY_MAX_BYTES / 4 * share)
        return NULL;
    join(&tally->key, event->texts + event->key_texts, ROW_MAX_TEXTS - event->key_texts);

    struct row *row = map_put(&tally->index, tally->key.data, key_length, sizeof(*row) + tally->key.length);
    const char *text = memcpy(row + 1, tally->key.data, tally->key.length);
    for (size_t i = 0; i < ROW_MAX_TEXTS; i++, text += strlen(text) + 1)
        row->texts[i] = text;
    tally->bytes += tally->key.length;
    tally->rows = array_grow(tally->rows, tally->count, sizeof(struct row *));
    tally->rows[tally->count++] = row;
    return row;
}

struct row *tally_add(struct tally *tally, const struct tally_event *event)
{
    buf_set_length(&tally->key, 0);
    join(&tally->key, event->texts, event->key_texts);

    struct row *row = map_get(&tally->index, tally->key.data, tally->key.length);
    if (!row)
        row = add_row(tally, event);
    tally->events++;
    ++*(row ? &row->count : &tally->unlisted);
    return row;
}

struct row *tally_find(const struct tally *tally, const char *const texts[], size_t count)
{
    AUTO_BUF struct buf key = { 0 };

    join(&key, texts, count);
    return map_get(&tally->index, key.data, key.length);
}

void tally_free(struct tally *tally)
{
    map_free(&tally->index);
    free(tally->rows);
    buf_free(&tally->key);
}
