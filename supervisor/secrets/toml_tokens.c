#include "secrets/toml_tokens.h"

#define BARE_KEY "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

static size_t quote_length(const char *text)
{
    if (text[0] != '"' && text[0] != '\'')
        return 0;
    return text[1] == text[0] && text[2] == text[0] ? 3 : 1;
}

/* Of the string or the bare word that `text` starts with; 0 if there is none. */
static size_t word_length(const char *text)
{
    size_t quote = quote_length(text), at = quote;

    if (!quote)
        return strspn(text, BARE_KEY);
    for (; text[at] && (quote > 1 || text[at] != '\n'); at++) {
        if (text[0] == '"' && text[at] == '\\' && text[at + 1])
            at++;
        else if (strncmp(text + at, text, quote) == 0 && (quote == 1 || text[at + quote] != text[0]))
            return at + quote;
    }
    return at;
}

static char *unquoted(const char *text, size_t length)
{
    size_t quote = quote_length(text);

    return xstrndup(text + quote, length >= 2 * quote ? length - 2 * quote : 0);
}

static void cut_path(struct toml_cursor *cursor, size_t count)
{
    for (struct strlist *path = &cursor->path; path->count > count; path->items[path->count] = NULL)
        free(path->items[--path->count]);
}

static size_t read_header(struct toml_cursor *cursor)
{
    const char *text = cursor->rest;
    size_t at = 0;

    cut_path(cursor, 0);
    while (text[at] && text[at] != ']' && text[at] != '\n') {
        size_t length = word_length(text + at);

        if (length)
            strlist_take(&cursor->path, unquoted(text + at, length));
        at += length ?: 1;
    }
    cursor->outer[0] = cursor->path.count;
    return at + strspn(text + at, "]");
}

static void follow_mark(struct toml_cursor *cursor, char mark)
{
    if (mark == '=') {
        cursor->is_in_value = true;
    } else if ((mark == '[' || mark == '{') && cursor->depth + 1 < ARRAY_LEN(cursor->outer)) {
        cursor->outer[++cursor->depth] = cursor->path.count;
        cursor->is_in_value = cursor->is_array[cursor->depth] = mark == '[';
    } else if ((mark == ']' || mark == '}') && cursor->depth) {
        cut_path(cursor, cursor->outer[cursor->depth--]);
        cursor->is_in_value = true;
    } else if (cursor->depth ? mark == ',' : mark == '\n') {
        cut_path(cursor, cursor->outer[cursor->depth]);
        cursor->is_in_value = cursor->is_array[cursor->depth];
    }
}

bool toml_next(struct toml_cursor *cursor)
{
    const char *text = cursor->text = cursor->rest;
    size_t length = word_length(text);

    if (!*text)
        return false;
    cursor->kind = TOML_OTHER;
    if (*text == '#') {
        cursor->kind = TOML_COMMENT;
        length = strcspn(text, "\r\n");
    } else if (*text == '[' && !cursor->is_in_value && !cursor->depth) {
        cursor->kind = TOML_HEADER;
        length = read_header(cursor);
    } else if (!length) {
        follow_mark(cursor, *text);
        length = 1;
    } else if (!cursor->is_in_value) {
        strlist_take(&cursor->path, unquoted(text, length));
    } else if (quote_length(text)) {
        cursor->kind = TOML_STRING;
    }
    cursor->length = length;
    cursor->rest += length;
    return true;
}

char *toml_string(const struct toml_cursor *cursor)
{
    return unquoted(cursor->text, cursor->length);
}

void toml_cursor_free(struct toml_cursor *cursor)
{
    strlist_free(&cursor->path);
}
