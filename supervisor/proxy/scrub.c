#include "proxy/scrub.h"

bool swaps_add(struct swaps *swaps, const char *from, const char *to)
{
    for (size_t i = 0; i < swaps->count; i++)
        if (str_eq(swaps->items[i].from, from))
            return true;
    if (swaps->count == SWAP_LIMIT)
        return false;
    swaps->items[swaps->count++] = (struct swap){ xstrdup(from), xstrdup(to) };
    return true;
}

void swaps_free(struct swaps *swaps)
{
    for (; swaps->count; swaps->count--) {
        free(swaps->items[swaps->count - 1].from);
        free(swaps->items[swaps->count - 1].to);
    }
}

/* The first place from which the rest is the start, and not the whole, of something to replace; or `end`. */
static const char *find_unfinished(const struct swaps *swaps, const char *start, const char *end)
{
    const char *first = end;

    for (size_t i = 0; i < swaps->count; i++) {
        const char *from = swaps->items[i].from;
        size_t longest = strlen(from) - 1;
        const char *at = (size_t)(end - start) > longest ? end - longest : start;

        for (; at < first && (at = memchr(at, from[0], (size_t)(first - at))); at++)
            if (memcmp(at, from, (size_t)(end - at)) == 0)
                first = at;
    }
    return first;
}

/* The first match, and the longest of those; or NULL. `places` keeps what earlier searches of the same text found. */
static const struct swap *find_match(const struct swaps *swaps, const char *start, const char *end,
                                     const char *places[SWAP_LIMIT], const char **ret_at)
{
    const struct swap *best = NULL;

    *ret_at = end;
    for (size_t i = 0; i < swaps->count; i++) {
        const char *from = swaps->items[i].from;

        if (!places[i] || places[i] < start)
            places[i] = memmem(start, (size_t)(end - start), from, strlen(from)) ?: end;
        if (places[i] < *ret_at || (best && places[i] == *ret_at && strlen(from) > strlen(best->from))) {
            best = &swaps->items[i];
            *ret_at = places[i];
        }
    }
    return best;
}

static void add_replacement(const struct scrubber *scrubber, const struct swap *swap, struct buf *out)
{
    size_t length = strlen(scrubber->keeps_length ? swap->from : swap->to), given = strnlen(swap->to, length);

    buf_add(out, swap->to, given);
    for (; given < length; given++)
        buf_add_char(out, '*');
}

static void scrub(struct scrubber *scrubber, const char *bytes, size_t length, bool is_last, struct buf *out)
{
    AUTO_BUF struct buf joined = scrubber->held;
    const char *places[SWAP_LIMIT] = { 0 };

    scrubber->held = (struct buf){ 0 };
    if (joined.length) {
        buf_add(&joined, bytes, length);
        bytes = joined.data;
        length = joined.length;
    }
    const char *end = bytes + length, *unfinished = is_last ? end : find_unfinished(scrubber->swaps, bytes, end);

    for (;;) {
        const char *at;
        const struct swap *swap = find_match(scrubber->swaps, bytes, end, places, &at);

        if (!swap || at >= unfinished)
            break;
        buf_add(out, bytes, (size_t)(at - bytes));
        add_replacement(scrubber, swap, out);
        scrubber->has_hit = true;
        bytes = at + strlen(swap->from);
        if (bytes > unfinished)
            unfinished = find_unfinished(scrubber->swaps, bytes, end);
    }
    buf_add(out, bytes, (size_t)(unfinished - bytes));
    if (unfinished < end)
        buf_add(&scrubber->held, unfinished, (size_t)(end - unfinished));
}

void scrubber_feed(struct scrubber *scrubber, const char *bytes, size_t length, struct buf *out)
{
    scrub(scrubber, bytes, length, false, out);
}

void scrubber_finish(struct scrubber *scrubber, struct buf *out)
{
    scrub(scrubber, "", 0, true, out);
}

void scrubber_free(struct scrubber *scrubber)
{
    buf_free(&scrubber->held);
}

bool scrub_all(const struct swaps *swaps, bool keeps_length, const char *bytes, size_t length, struct buf *out)
{
    struct scrubber scrubber = { swaps, .keeps_length = keeps_length };

    scrub(&scrubber, bytes, length, true, out);
    return scrubber.has_hit;
}
