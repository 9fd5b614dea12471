#include "secrets/dotenv_mask.h"

#include <ctype.h>

#include "common/map.h"
#include "secrets/credentials.h"
#include "secrets/harmless_values.h"
#include "secrets/placeholder.h"

enum {
    EXPANSION_LIMIT = 1024,
};

/* Which placeholders are long. Each choice is tried in turn, until the copy is no longer than the file. */
enum room {
    LONG_FOR_ALL,
    LONG_FOR_KEYS,
    LONG_FOR_NONE,
    ROOM_COUNT,
};

struct line {
    const struct dotenv_entry *entry;
    char *name, *value;
    const char *lent_as; /* The placeholder of a lent credential, or NULL. */
    bool is_kept;
    bool must_stay; /* A later line has the same name, or refers to it. */
    char *expanded; /* A kept value with its references replaced, or NULL. */
};

struct copy {
    struct line *lines;
    size_t count;
    struct map latest; /* A name to its last line so far. */
};

static struct line *refer_to(const struct copy *copy, const char *name, size_t length)
{
    struct line **found = map_get(&copy->latest, name, length);

    if (found)
        (*found)->must_stay = true;
    return found ? *found : NULL;
}

static bool has_small_letter(const char *text, size_t length)
{
    while (length && !islower((unsigned char)text[length - 1]))
        length--;
    return length > 0;
}

/* Appends what $NAME, ${NAME} or ${NAME:-DEFAULT} at `at` stands for, and returns its end. NULL if it may be a secret.
 */
static const char *expand_reference(const struct copy *copy, const char *at, struct buf *out)
{
    bool has_braces = at[1] == '{';
    const char *start = at + 1 + has_braces, *end = start + dotenv_reference_length(start);
    AUTO_FREE char *name = xstrndup(start, (size_t)(end - start)), *fallback = NULL;
    const struct line *known = refer_to(copy, name, strlen(name));

    /* To a loader that expands nothing, pa$sword and ${Hunter2} are values like any other. */
    if (!known && (!has_braces || !*name || has_small_letter(name, strlen(name))))
        return NULL;
    if (has_braces && (*end == '-' || str_starts(end, ":-"))) {
        start = strchr(end, '-') + 1;
        end = strchrnul(start, '}');
        fallback = xstrndup(start, (size_t)(end - start));
        if (credential_name(name, strlen(name)) || !value_is_harmless(name, fallback))
            return NULL;
    }
    /* What is masked or not known passes for a folder in ${PWD}/data, and for a number in localhost:${PORT}. */
    buf_add_str(out, (known ? known->expanded : fallback) ?: out->length ? "1" : ".");
    return !has_braces ? end : *end == '}' ? end + 1 : NULL;
}

/* A new string, or NULL. Every reference is visited even so, since a public value is kept whatever they are. */
static char *expand(const struct copy *copy, const struct line *line)
{
    AUTO_BUF struct buf out = { 0 };
    bool is_understood = true;

    for (const char *at = line->value; *at;) {
        if (*at != '$' || line->entry->quote == '\'') {
            buf_add_char(&out, *at++);
            continue;
        }
        const char *next = out.length > EXPANSION_LIMIT ? NULL : expand_reference(copy, at, &out);

        is_understood &= next != NULL;
        at = next ?: at + 1;
    }
    return is_understood && out.length <= EXPANSION_LIMIT ? buf_take(&out) : NULL;
}

static const char *lent_placeholder(const struct lent *lent, const struct line *line)
{
    struct dotenv_span alias = dotenv_alias(line->entry);
    AUTO_FREE char *other = xstrndup(alias.start, alias.length);

    return (lent_find(lent, line->name) ?: lent_find(lent, other) ?: &(struct lent_secret){ 0 })->placeholder;
}

static void judge(const struct copy *copy, const struct masking *masking, struct line *line)
{
    line->lent_as = lent_placeholder(masking->lent, line);
    if (line->lent_as || lent_held_in(masking->lent, line->value))
        return;
    bool is_whole = strlist_has(masking->whole, line->name);

    if (!is_whole && (line->entry->is_disputed || credential_name(line->name, strlen(line->name))))
        return;
    AUTO_FREE char *expanded = expand(copy, line);
    line->is_kept =
        is_whole || value_is_public(line->name, line->value) || (expanded && value_is_harmless(line->name, expanded));
    if (line->is_kept && expanded)
        line->expanded = xstrdup(expanded);
}

static void add_line(const struct line *line, enum room room, struct buf *out)
{
    bool is_key = strcasestr(line->name, "secret") || strcasestr(line->name, "key");
    bool is_long = room == LONG_FOR_ALL || (room == LONG_FOR_KEYS && is_key);
    const char quote[] = { line->entry->quote, '\0' };

    buf_format(out, "%s%s=", line->entry->is_exported ? "export " : "", line->name);
    if (line->is_kept)
        buf_format(out, "%s%s%s", quote, line->value, quote);
    else if (line->lent_as)
        buf_add_str(out, line->lent_as);
    else
        placeholder_add(out, line->name, line->value, is_long ? PLACEHOLDER_LONG : PLACEHOLDER_SHORT);
    buf_add_char(out, '\n');
}

static bool add_if_it_fits(const struct copy *copy, enum room room, size_t size, struct buf *out)
{
    AUTO_BUF struct buf text = { 0 };

    for (size_t i = 0; i < copy->count; i++)
        add_line(&copy->lines[i], room, &text);
    /* The last line needs no end. */
    if (text.length > size + 1)
        return false;
    while (text.length < size)
        buf_add_char(&text, '\n');
    buf_add(out, buf_str(&text), size);
    return true;
}

static bool goes_last(const struct line *line)
{
    return !line->is_kept && !line->lent_as && !line->must_stay;
}

static void add_copy(const struct copy *copy, size_t size, struct buf *out)
{
    for (enum room room = LONG_FOR_ALL; room < ROOM_COUNT; room++)
        if (add_if_it_fits(copy, room, size, out))
            return;
    for (size_t i = 0; i < copy->count; i++)
        if (!goes_last(&copy->lines[i]))
            add_line(&copy->lines[i], LONG_FOR_NONE, out);
    for (size_t i = 0; i < copy->count; i++)
        if (goes_last(&copy->lines[i]))
            add_line(&copy->lines[i], LONG_FOR_KEYS, out);
}

void dotenv_mask(const struct dotenv *dotenv, const struct masking *masking, struct buf *out, struct strlist *masked)
{
    struct copy copy = { .lines = xcalloc(dotenv->count + 1, sizeof(struct line)), .count = dotenv->count };

    for (size_t i = 0; i < copy.count; i++) {
        const struct dotenv_entry *entry = &dotenv->entries[i];
        struct line *line = &copy.lines[i];

        *line = (struct line){ .entry = entry,
                               .name = xstrndup(entry->name.start, entry->name.length),
                               .value = xstrndup(entry->value.start, entry->value.length) };
        judge(&copy, masking, line);
        const struct line *earlier = refer_to(&copy, line->name, entry->name.length);
        if (!line->is_kept && (!earlier || !strlist_has(masked, line->name)))
            strlist_add(masked, line->name);
        *(struct line **)map_put(&copy.latest, line->name, entry->name.length, sizeof(struct line *)) = line;
    }
    add_copy(&copy, masking->size, out);
    for (size_t i = 0; i < copy.count; i++) {
        free(copy.lines[i].name);
        free(copy.lines[i].value);
        free(copy.lines[i].expanded);
    }
    free(copy.lines);
    map_free(&copy.latest);
}
