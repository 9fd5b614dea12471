#include "secrets/settings_text.h"

#include <fcntl.h>
#include <strings.h>

#include "common/file.h"
#include "common/text.h"
#include "secrets/credentials.h"

#define BLANKS " \t\r"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-."

/* Maven's logins, and the setting that would send it back to the user's own repository. */
static const char *const dropped_elements[] = { "servers", "username", "localRepository" };

int settings_read(const char *path, struct buf *into)
{
    AUTO_BUF struct buf raw = { 0 };
    int result = file_read_at(AT_FDCWD, path, 0, SETTINGS_MAX_SIZE, &raw);

    if (result == 0)
        buf_add_str(into, buf_str(&raw) + text_bom_length(buf_str(&raw), raw.length));
    return result;
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

static char *value_at(const char *text)
{
    text += strspn(text, BLANKS);
    if (*text == '"' || *text == '\'')
        return xstrndup(text + 1, strcspn(text + 1, *text == '"' ? "\"\n" : "'\n"));
    size_t length = strcspn(text, "#;\n");
    while (length && strchr(BLANKS, text[length - 1]))
        length--;
    return xstrndup(text, length);
}

char *settings_next_value(const char **cursor, const char *const keys[], size_t key_count)
{
    while (**cursor) {
        const char *key = *cursor + strspn(*cursor, BLANKS);

        *cursor = next_line(key);
        size_t length = strspn(key, NAME_CHARACTERS);
        const char *sign = key + length + strspn(key + length, BLANKS);
        for (size_t i = 0; i < key_count && (*sign == '=' || *sign == ':'); i++)
            if (strlen(keys[i]) == length && strncasecmp(key, keys[i], length) == 0)
                return value_at(sign + 1);
    }
    return NULL;
}

/* Whether the line's first word, or any later one that is given a value, is the name of a secret. */
static bool sets_secret(const char *line)
{
    bool first = true;

    for (size_t length; *(line += strcspn(line, NAME_CHARACTERS)); line += length, first = false) {
        length = strspn(line, NAME_CHARACTERS);
        char after = line[length + strspn(line + length, BLANKS "\"'[]")];

        if ((first || after == '=' || after == ':') && credential_name(line, length))
            return true;
    }
    return false;
}

/* Where the setting on `line` ends: its value may go on in triple quotes, after a backslash or by indentation. */
static const char *setting_end(const char *line)
{
    size_t indent = strspn(line, BLANKS), length = strcspn(line, "\r\n");
    const char *quotes = memmem(line, length, "\"\"\"", 3) ?: memmem(line, length, "'''", 3);

    if (quotes) {
        const char *closing = strstr(quotes + 3, *quotes == '"' ? "\"\"\"" : "'''");

        return closing ? next_line(closing) : line + strlen(line);
    }
    for (;;) {
        const char *next = next_line(line);

        length = strcspn(line, "\r\n");
        if (!*next || !((length && line[length - 1] == '\\') || strspn(next, BLANKS) > indent || *next == ']'))
            return next;
        line = next;
    }
}

bool settings_filter_lines(const char *text, struct buf *out)
{
    bool had_login = false;

    while (*text) {
        AUTO_FREE char *line = xstrndup(text, strcspn(text, "\r\n"));
        char first = line[strspn(line, BLANKS)];
        bool comment = first == '#' || first == ';';
        bool secret = !comment && first != '[' && (sets_secret(line) || credential_value(line));

        had_login |= secret || credential_has_login(line) || (comment && (sets_secret(line) || credential_value(line)));
        if (!secret && !comment) {
            credential_strip_logins(line, out);
            buf_add_char(out, '\n');
        }
        text = secret ? setting_end(text) : next_line(text);
    }
    return had_login;
}

static const char *skip_past(const char *text, const char *mark)
{
    const char *found = strstr(text, mark);

    return found ? found + strlen(mark) : text + strlen(text);
}

/* What follows the comment or the unwanted element that starts at `tag`; `tag` itself if it is neither. */
static const char *skip_unwanted(const char *tag)
{
    if (str_starts(tag, "<!--"))
        return skip_past(tag, "-->");
    AUTO_FREE char *name = xstrndup(tag + 1, strspn(tag + 1, NAME_CHARACTERS));
    if (!STR_IN(name, dropped_elements) && !credential_name(name, strlen(name)))
        return tag;
    const char *content = skip_past(tag, ">");
    AUTO_FREE char *closing = xformat("</%s", name);
    return content[-2] == '/' ? content : skip_past(skip_past(content, closing), ">");
}

bool settings_filter_xml(const char *text, struct buf *out)
{
    size_t whole_length = out->length + strlen(text);
    AUTO_BUF struct buf kept = { 0 };

    while (*text) {
        const char *after = *text == '<' ? skip_unwanted(text) : text;

        if (after == text) {
            after += 1 + strcspn(text + 1, "<");
            buf_add(&kept, text, (size_t)(after - text));
        }
        text = after;
    }
    credential_strip_logins(buf_str(&kept), out);
    return out->length != whole_length;
}
