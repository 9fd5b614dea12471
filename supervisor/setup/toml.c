#include "setup/toml.h"

#include "common/map.h"
#include "common/text.h"

#define BARE_KEY "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
#define MAX_DEPTH 64

struct reader {
    struct entry_tree *source;
    const char *text;
    size_t at;
    struct map children; /* A table's address and a key, to the entry: a table may have thousands. */
    const char *problem;
};

static bool fail(struct reader *r, const char *problem)
{
    r->problem = problem;
    return false;
}

static bool take(struct reader *r, const char *token)
{
    bool is_there = str_starts(r->text + r->at, token);

    r->at += is_there ? strlen(token) : 0;
    return is_there;
}

static void skip_blanks(struct reader *r)
{
    r->at += strspn(r->text + r->at, " \t");
}

static bool read_string(struct reader *r)
{
    char quote = r->text[r->at];
    const char *triple = quote == '"' ? "\"\"\"" : "'''";
    bool is_long = take(r, triple);

    for (r->at += !is_long; !take(r, is_long ? triple : triple + 2); r->at++) {
        r->at += quote == '"' && r->text[r->at] == '\\';
        if (!r->text[r->at] || (!is_long && r->text[r->at] == '\n'))
            return fail(r, "a string is never closed");
    }
    /* """a"""" ends in a quote of its own. */
    for (int i = 0; is_long && i < 2; i++)
        take(r, triple + 2);
    return true;
}

static char *read_key_part(struct reader *r)
{
    struct entry quoted = { .source = r->source, .type = ENTRY_STRING, .value = r->at };
    size_t bare = strspn(r->text + r->at, BARE_KEY);

    r->at += bare;
    if (bare)
        return xstrndup(r->text + quoted.value, bare);
    if ((r->text[r->at] != '"' && r->text[r->at] != '\'') || !read_string(r))
        return NULL;
    quoted.end = r->at;
    return entry_string(&quoted);
}

/* The child of that name, which is made as an implied table if it is new. Takes `key`. */
static struct entry *child_of(struct reader *r, struct entry *table, char *key, bool *ret_is_new)
{
    AUTO_FREE char *name = xformat("%p %s", (void *)table, key);
    struct entry **known = map_put(&r->children, name, strlen(name), sizeof(struct entry *));

    *ret_is_new = !*known;
    if (*known) {
        free(key);
        return *known;
    }
    *known = entry_new(r->source, table, key);
    (*known)->type = ENTRY_TABLE;
    (*known)->form = FORM_IMPLIED;
    (*known)->start = r->at;
    return *known;
}

/* Reads a.b.c below `*entry`, and leaves `*entry` at c. */
static bool read_key(struct reader *r, struct entry **entry, bool *ret_is_new)
{
    for (unsigned depth = 0; depth < MAX_DEPTH; depth++) {
        skip_blanks(r);
        size_t start = r->at;
        char *key = read_key_part(r);

        if (!key)
            return fail(r, "expected a key");
        *entry = child_of(r, *entry, key, ret_is_new);
        if (*ret_is_new) {
            (*entry)->own_key = start;
            (*entry)->own_key_end = r->at;
        }
        skip_blanks(r);
        if (!take(r, "."))
            return true;
        if ((*entry)->form == FORM_VALUE)
            return fail(r, "this key has a value already, so nothing can be put below it");
        if ((*entry)->type == ENTRY_LIST)
            *entry = (*entry)->last;
    }
    return fail(r, "nested more than 64 deep");
}

static bool read_value(struct reader *r, struct entry *entry, unsigned depth);

static bool read_pair(struct reader *r, struct entry *table, struct entry *around, unsigned depth)
{
    size_t start = r->at;
    struct entry *entry = table;
    bool is_new;

    if (!read_key(r, &entry, &is_new))
        return false;
    if (!is_new)
        return fail(r, "duplicate key");
    if (!take(r, "="))
        return fail(r, "expected '='");
    skip_blanks(r);
    entry->start = start;
    if (around)
        entry_enclose(entry, around);
    return read_value(r, entry, depth);
}

static bool read_element(struct reader *r, struct entry *list, unsigned depth)
{
    struct entry *entry = entry_new(r->source, list, NULL);

    entry->start = entry->own_key = r->at;
    entry_enclose(entry, list);
    return read_value(r, entry, depth);
}

static bool read_children(struct reader *r, struct entry *entry, unsigned depth)
{
    bool is_list = r->text[r->at++] == '[';

    entry->type = is_list ? ENTRY_LIST : ENTRY_TABLE;
    for (bool may_go_on = true;; may_go_on = take(r, ",")) {
        r->at = entry_tree_skip(r->source, r->at, false);
        if (take(r, is_list ? "]" : "}"))
            return true;
        if (!may_go_on)
            return fail(r, is_list ? "expected ',' or ']'" : "expected ',' or '}'");
        if (!(is_list ? read_element(r, entry, depth + 1) : read_pair(r, entry, entry, depth + 1)))
            return false;
        r->at = entry_tree_skip(r->source, r->at, false);
    }
}

static bool read_word(struct reader *r)
{
    const char *word = r->text + r->at;
    size_t length = strspn(word, BARE_KEY "+.:");
    AUTO_FREE char *name = xstrndup(word, length);
    static const char *const names[] = { "true", "false", "inf", "nan" };

    if (!length || !(strchr("+-0123456789", word[0]) || STR_IN(name, names)))
        return fail(r, "expected a value");
    /* 1979-05-27 07:32:00 */
    if (length == 10 && word[4] == '-' && word[10] == ' ' && word[11] >= '0' && word[11] <= '9')
        length += 1 + strspn(word + 11, BARE_KEY "+.:");
    r->at += length;
    return true;
}

static bool read_value(struct reader *r, struct entry *entry, unsigned depth)
{
    char first = r->text[r->at];
    bool is_string = first == '"' || first == '\'';

    if (depth == MAX_DEPTH)
        return fail(r, "nested more than 64 deep");
    entry->form = FORM_VALUE;
    entry->type = is_string ? ENTRY_STRING : ENTRY_OTHER;
    entry->value = r->at;
    if (!(is_string ? read_string(r) : first == '[' || first == '{' ? read_children(r, entry, depth) : read_word(r)))
        return false;
    entry->end = r->at;
    return true;
}

static bool read_header(struct reader *r, struct entry **ret)
{
    size_t start = r->at;
    bool is_repeated = take(r, "[["), is_new;
    struct entry *entry = r->source->root;

    r->at += !is_repeated;
    if (!read_key(r, &entry, &is_new))
        return false;
    if (!take(r, is_repeated ? "]]" : "]"))
        return fail(r, "expected ']'");
    if (is_repeated && is_new)
        entry->type = ENTRY_LIST;
    if (entry->form != FORM_IMPLIED || (entry->type == ENTRY_LIST) != is_repeated)
        return fail(r, "duplicate key");
    if (is_repeated)
        entry = entry_new(r->source, entry, NULL);
    entry->type = ENTRY_TABLE;
    entry->form = FORM_SECTION;
    entry->start = entry->value = start;
    entry->end = r->at;
    *ret = entry;
    return true;
}

static bool read_lines(struct reader *r)
{
    struct entry *section = entry_new(r->source, NULL, NULL);

    section->type = ENTRY_TABLE;
    section->form = FORM_IMPLIED;
    while ((r->at = entry_tree_skip(r->source, r->at, false)) < r->source->text.length) {
        if (!(r->text[r->at] == '[' ? read_header(r, &section) : read_pair(r, section, NULL, 0)))
            return false;
        r->at = entry_tree_skip(r->source, r->at, true);
        if (r->at < r->source->text.length && !take(r, "\n") && !take(r, "\r\n"))
            return fail(r, "expected the end of the line");
    }
    return true;
}

int toml_read(struct entry_tree *source, const char *name, struct error *error)
{
    const char *text = buf_str(&source->text);
    struct reader r = { source, text, .at = text_bom_length(text, source->text.length) };
    bool is_read = read_lines(&r);

    map_free(&r.children);
    return is_read ? 0 : error_set(error, -EINVAL, "%s:%zu: bad TOML: %s", name, json_line_at(text, r.at), r.problem);
}

void toml_add_key(struct buf *out, const char *key)
{
    if (key[0] && !key[strspn(key, BARE_KEY)])
        buf_add_str(out, key);
    else
        text_add_json(out, key, strlen(key));
}
