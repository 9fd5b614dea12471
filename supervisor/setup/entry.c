#include "setup/entry.h"

#include "common/text.h"
#include "config/document.h"

void entry_tree_clear(struct entry_tree *source)
{
    while (source->all) {
        struct entry *entry = source->all;

        source->all = entry->next_of_all;
        free(entry->key);
        free(entry);
    }
    source->root = NULL;
    buf_free(&source->plain);
}

void entry_tree_free(struct entry_tree *source)
{
    entry_tree_clear(source);
    buf_free(&source->text);
}

size_t entry_tree_skip(const struct entry_tree *source, size_t at, bool in_line)
{
    const char *text = buf_str(&source->text);
    bool is_json = source->syntax == SYNTAX_JSON;

    for (;;) {
        at += strspn(text + at, in_line ? " \t" : " \t\r\n");
        const char *close = is_json && str_starts(text + at, "/*") ? strstr(text + at + 2, "*/") : NULL;

        if (close)
            at = (size_t)(close + 2 - text);
        else if (str_starts(text + at, is_json ? "//" : "#"))
            at += strcspn(text + at, "\r\n");
        else
            return at;
    }
}

enum json_extra entry_tree_find_extra(const struct entry_tree *source, enum json_extra taken, size_t *ret_line)
{
    const char *text = buf_str(&source->text);

    *ret_line = 1;
    if (source->plain.length && text_bom_length(text, source->text.length) && !(taken & JSON_EXTRA_BOM))
        return JSON_EXTRA_BOM;
    for (size_t at = 0; at < source->plain.length; at++) {
        if (text[at] == source->plain.data[at])
            continue;
        enum json_extra extra = text[at] == ',' ? JSON_EXTRA_COMMA : JSON_EXTRA_COMMENT;

        if (!(taken & extra)) {
            *ret_line = json_line_at(text, at);
            return extra;
        }
        if (extra == JSON_EXTRA_COMMENT)
            at = entry_tree_skip(source, at, false) - 1;
    }
    return JSON_EXTRA_NONE;
}

struct entry *entry_new(struct entry_tree *source, struct entry *parent, char *key)
{
    struct entry *entry = xcalloc(1, sizeof(*entry));

    entry->source = source;
    entry->key = key;
    entry->parent = parent;
    entry->next_of_all = source->all;
    source->all = entry;
    if (!parent)
        return source->root = entry;
    *(parent->last ? &parent->last->next : &parent->first) = entry;
    return parent->last = entry;
}

void entry_enclose(struct entry *entry, struct entry *around)
{
    entry->around = around;
    entry->written_before = around->written_last;
    around->written_last = entry;
}

static struct entry *add_json(struct entry_tree *source, struct entry *parent, struct json_cursor member)
{
    enum json_type type = json_type(member.value);
    struct buf key = { 0 };
    bool has_key = entry_is(parent, ENTRY_TABLE);

    if (has_key)
        json_string_decode(member.key, &key);
    /* Cut at a NUL, "hooks\u0000x" would pass for "hooks". */
    for (size_t i = 0; i < key.length; i++)
        if (!key.data[i])
            key.data[i] = '\xff';
    struct entry *entry = entry_new(source, parent, has_key ? buf_take(&key) : NULL);

    entry->type = type == JSON_OBJECT   ? ENTRY_TABLE
                  : type == JSON_ARRAY  ? ENTRY_LIST
                  : type == JSON_STRING ? ENTRY_STRING
                                        : ENTRY_OTHER;
    entry->value = (size_t)(member.value.text - source->plain.data);
    entry->end = entry->value + member.value.length;
    entry->start = entry->own_key = has_key ? (size_t)(member.key.text - source->plain.data) : entry->value;
    return entry;
}

int entry_tree_read_json(struct entry_tree *source, const char *name, struct error *error)
{
    buf_add(&source->plain, buf_str(&source->text), source->text.length);

    size_t bom = text_bom_length(buf_str(&source->plain), source->plain.length), length = source->plain.length - bom;
    struct json_cursor root = { 0 };

    int result = document_check_text(source->plain.data + bom, length, JSON_PLAIN, name, &root.value, error);
    if (result == 0)
        add_json(source, NULL, root);
    return result == -ENODATA ? 0 : result;
}

/* ~/.claude.json can hold megabytes of history, so a JSON value's children are made only when they are asked for. */
struct entry *entry_first(struct entry *parent)
{
    if (!parent)
        return NULL;
    if (!parent->first && parent->source->syntax == SYNTAX_JSON) {
        struct json span = { parent->source->plain.data + parent->value, parent->end - parent->value };

        for (struct json_cursor member = { 0 }; json_next(span, &member);)
            entry_enclose(add_json(parent->source, parent, member), parent);
    }
    return parent->first;
}

struct entry *entry_get(struct entry *table, const char *key)
{
    if (entry_is(table, ENTRY_TABLE))
        ENTRY_FOR_EACH(child, table)
    if (str_eq(child->key, key))
        return child;
    return NULL;
}

struct entry *entry_find(struct entry *table, const char *const path[])
{
    for (; *path; path++)
        table = entry_get(table, *path);
    return table;
}

char *entry_written(const struct entry *entry)
{
    return xstrndup(entry->source->text.data + entry->value, entry->end - entry->value);
}

bool entry_is_word(const struct entry *entry, const char *word)
{
    return entry_is(entry, ENTRY_OTHER) && entry->end - entry->value == strlen(word) &&
           str_starts(entry->source->text.data + entry->value, word);
}

/* TOML's strings in double quotes are JSON's, bar a few rare escapes. */
char *entry_string(const struct entry *entry)
{
    if (!entry_is(entry, ENTRY_STRING))
        return NULL;

    const char *text = entry->source->text.data + entry->value;
    size_t length = entry->end - entry->value;
    struct json string;

    if (text[0] == '\'')
        return length > 2 && text[1] == '\'' ? NULL : xstrndup(text + 1, length - 2);
    return json_validate(text, length, JSON_PLAIN, &string, NULL) == 0 ? json_string_dup(string) : NULL;
}

bool entry_string_is(const struct entry *entry, const char *text)
{
    AUTO_FREE char *string = entry_string(entry);

    return string && str_eq(string, text);
}

size_t entry_line(const struct entry *entry)
{
    return json_line_at(buf_str(&entry->source->text), entry->start);
}
