#include "secrets/dotenv_mask.h"

#include <ctype.h>

#include "common/map.h"
#include "secrets/credentials.h"
#include "secrets/harmless_values.h"
#include "secrets/placeholder.h"

enum {
    EXPANSION_LIMIT = 1024,
};

enum shortening {
    SHORTEN_NONE,
    SHORTEN_ALL_BUT_KEYS, /* Programs refuse a signing key that is short, or is the same as another. */
};

struct line {
    const struct dotenv_entry *entry;
    char *name, *value;
    const char *meant;   /* `value`, or for ${OTHER} what that line means; NULL if the file does not say. */
    const char *lent_as; /* The placeholder of a lent credential, or NULL. */
    bool is_other_key;   /* Its name is lent from .env, where it has another value. */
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

/* The test key in .env.test must not turn into the live one that is lent from .env under the same name. */
static void match_lent(const struct copy *copy, const struct lent *lent, struct line *line)
{
    struct dotenv_span alias = dotenv_alias(line->entry);
    AUTO_FREE char *other = xstrndup(alias.start, alias.length);
    struct line **aliased = map_get(&copy->latest, other, alias.length);
    const struct lent_secret *named = lent_find(lent, line->name), *found = named ?: lent_find(lent, other);

    line->meant = aliased ? (*aliased)->meant : alias.length ? NULL : line->value;
    line->is_other_key = named && named->is_from_dotenv &&
                         !(line->meant ? str_eq(line->meant, named->value) : str_eq(other, line->name));
    for (size_t i = 0; !found && i < lent->count; i++)
        if (str_eq(line->value, lent->items[i].value))
            found = &lent->items[i];
    line->lent_as = found && !line->is_other_key ? found->placeholder : NULL;
}

static void judge(const struct copy *copy, const struct masking *masking, struct line *line)
{
    match_lent(copy, masking->lent, line);
    if (line->lent_as || line->is_other_key || lent_held_in(masking->lent, line->value))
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

static void add_line(const struct line *line, enum shortening shortening, struct buf *out)
{
    bool is_key = strcasestr(line->name, "secret") || strcasestr(line->name, "key");
    /* The long placeholder for a lent name is the one that the proxy replaces. */
    bool is_long = (shortening == SHORTEN_NONE || is_key) && !line->is_other_key;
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

static bool add_if_it_fits(const struct copy *copy, enum shortening shortening, size_t size, struct buf *out)
{
    AUTO_BUF struct buf text = { 0 };

    for (size_t i = 0; i < copy->count; i++)
        add_line(&copy->lines[i], shortening, &text);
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
    return !line->is_kept && !line->must_stay;
}

/* A program that stops after `size` bytes must not find PORT=30 in place of PORT=3000. */
static void add_uncut(const struct line *line, size_t size, struct buf *out)
{
    AUTO_BUF struct buf text = { 0 };

    add_line(line, SHORTEN_ALL_BUT_KEYS, &text);
    if (out->length + text.length > size + 1)
        while (out->length < size)
            buf_add_char(out, '\n');
    buf_add(out, text.data, text.length);
}

static void add_copy(const struct copy *copy, size_t size, struct buf *out)
{
    size_t end = out->length + size;

    if (add_if_it_fits(copy, SHORTEN_NONE, size, out) || add_if_it_fits(copy, SHORTEN_ALL_BUT_KEYS, size, out))
        return;
    for (size_t i = 0; i < copy->count; i++)
        if (!goes_last(&copy->lines[i]))
            add_uncut(&copy->lines[i], end, out);
    for (size_t i = 0; i < copy->count; i++)
        if (goes_last(&copy->lines[i]))
            add_uncut(&copy->lines[i], end, out);
}

void masked_names_free(struct masked_names *names)
{
    strlist_free(&names->all);
    strlist_free(&names->not_as_lent);
}

void dotenv_mask(const struct dotenv *dotenv, const struct masking *masking, struct buf *out,
                 struct masked_names *names)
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
        if (!line->is_kept && (!earlier || !strlist_has(&names->all, line->name)))
            strlist_add(&names->all, line->name);
        *(struct line **)map_put(&copy.latest, line->name, entry->name.length, sizeof(struct line *)) = line;
    }
    add_copy(&copy, masking->size, out);
    for (size_t i = 0; i < masking->lent->count; i++) {
        const char *name = masking->lent->items[i].credential->name;
        const struct line *last = refer_to(&copy, name, strlen(name));

        if (last && last->is_other_key)
            strlist_add(&names->not_as_lent, name);
    }
    for (size_t i = 0; i < copy.count; i++) {
        free(copy.lines[i].name);
        free(copy.lines[i].value);
        free(copy.lines[i].expanded);
    }
    free(copy.lines);
    map_free(&copy.latest);
}
