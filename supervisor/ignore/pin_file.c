#include "ignore/pin_file.h"

#include "common/map.h"
#include "common/text.h"

#define FORMAT "pegg-run pin 2\n"
#define FORMAT_1 "pegg-run pin 1\n"

void pin_free(struct pin *pin)
{
    for (size_t i = 0; i < PIN_MAX_VERSIONS; i++)
        buf_free(&pin->versions[i]);
    buf_free(&pin->left);
    free(pin->path);
    *pin = (struct pin){ 0 };
}

/* Takes a line that holds one number. */
static bool take_number(const char **at, uint64_t *ret)
{
    char *end;

    *ret = strtoull(*at, &end, 10);
    if (end == *at || *end != '\n')
        return false;
    *at = end + 1;
    return true;
}

/* Takes a length, that many bytes and a newline. */
static bool take_bytes(const char **at, const char *end, struct buf *into)
{
    uint64_t length;

    if (!take_number(at, &length) || length >= (uint64_t)(end - *at))
        return false;
    buf_add(into, *at, length);
    *at += length + 1;
    return true;
}

int pin_parse(const struct buf *text, struct pin *ret)
{
    AUTO_BUF struct buf path = { 0 };
    uint64_t is_finished, count;

    ret->is_format_1 = str_starts(buf_str(text), FORMAT_1);
    if (!ret->is_format_1 && !str_starts(buf_str(text), FORMAT))
        return -EBADMSG;
    const char *at = text->data + strlen(FORMAT), *end = text->data + text->length;
    if (!take_bytes(&at, end, &path) || !take_number(&at, &is_finished) ||
        !(ret->is_format_1 ? take_number(&at, &ret->left_hash) : take_bytes(&at, end, &ret->left)) ||
        !take_number(&at, &count) || count > PIN_MAX_VERSIONS)
        return -EBADMSG;
    ret->path = buf_take(&path);
    ret->is_finished = is_finished;
    while (ret->count < count)
        if (!take_bytes(&at, end, &ret->versions[ret->count++]))
            return -EBADMSG;
    return 0;
}

static void add_bytes(struct buf *out, const struct buf *bytes)
{
    buf_format(out, "%zu\n", bytes->length);
    buf_add(out, buf_str(bytes), bytes->length);
    buf_add_char(out, '\n');
}

void pin_format(const struct pin *pin, struct buf *out)
{
    buf_format(out, FORMAT "%zu\n%s\n%d\n", strlen(pin->path), pin->path, pin->is_finished);
    add_bytes(out, &pin->left);
    buf_format(out, "%zu\n", pin->count);
    for (size_t i = 0; i < pin->count; i++)
        add_bytes(out, &pin->versions[i]);
}

static bool is_same(const struct buf *a, const struct buf *b)
{
    return a->length == b->length && memcmp(buf_str(a), buf_str(b), a->length) == 0;
}

void pin_finish(struct pin *pin, const struct buf *content)
{
    pin->is_finished = true;
    pin->is_format_1 = false;
    buf_free(&pin->left);
    buf_add(&pin->left, buf_str(content), content->length);
}

bool pin_was_left(const struct pin *pin, const struct buf *content)
{
    return pin->is_format_1 ? pin->left_hash == hash_bytes(buf_str(content), content->length)
                            : is_same(&pin->left, content);
}

/* Steps `*line` and `*length` to the next line of `text`; start with NULL. */
static bool next_line(const struct buf *text, const char **line, size_t *length)
{
    const char *start = buf_str(text), *end = start + text->length;

    *line = *line ? *line + *length + 1 : start + text_bom_length(start, text->length);
    if (*line >= end)
        return false;
    *length = (size_t)(((const char *)memchr(*line, '\n', (size_t)(end - *line)) ?: end) - *line);
    return true;
}

/* Makes `older` hold the patterns of both, and only the "!" lines that they share. */
static void merge(struct buf *older, const struct buf *newer)
{
    enum {
        IN_OLDER = 1,
        IN_NEWER = 2
    };
    const struct buf *const texts[] = { older, newer };
    struct map lines = { 0 };
    struct buf merged = { 0 };
    size_t length = 0;

    for (size_t i = 0; i < ARRAY_LEN(texts); i++)
        for (const char *line = NULL; next_line(texts[i], &line, &length);)
            *(unsigned *)map_put(&lines, line, length, sizeof(unsigned)) |= i ? IN_NEWER : IN_OLDER;
    for (size_t i = 0; i < ARRAY_LEN(texts); i++)
        for (const char *line = NULL; next_line(texts[i], &line, &length);) {
            bool shared = *(unsigned *)map_get(&lines, line, length) == (IN_OLDER | IN_NEWER);

            if (shared ? i == 0 : line[0] != '!') {
                buf_add(&merged, line, length);
                buf_add_char(&merged, '\n');
            }
        }
    map_free(&lines);
    buf_free(older);
    *older = merged;
}

static size_t count_copies(const struct pin *pin, const struct buf *content)
{
    size_t copies = 0;

    for (size_t i = 0; i < pin->count; i++)
        copies += is_same(&pin->versions[i], content);
    return copies;
}

void pin_add(struct pin *pin, const struct buf *content)
{
    /* An empty version hides nothing. It counts only as the first, where it stops a run's "!" lines. */
    if (pin->count && (!content->length || count_copies(pin, content)))
        return;
    if (pin->count == PIN_MAX_VERSIONS) {
        merge(&pin->versions[1], &pin->versions[2]);
        buf_free(&pin->versions[2]);
        memmove(&pin->versions[2], &pin->versions[3], (PIN_MAX_VERSIONS - 3) * sizeof(struct buf));
        pin->versions[--pin->count] = (struct buf){ 0 };
    }
    buf_add(&pin->versions[pin->count++], buf_str(content), content->length);
}

bool pin_differs(const struct pin *pin, const struct buf *content)
{
    return count_copies(pin, content) < pin->count;
}
