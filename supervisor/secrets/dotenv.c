#include "secrets/dotenv.h"

#include <ctype.h>

#include "common/text.h"
#include "secrets/credentials.h"

#define BLANKS " \t"
#define WORD_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

enum {
    NAME_LIMIT = 128,
    ENTRY_LIMIT = 4096,
    NESTING_LIMIT = 16,
    SHORTEST_KEY = 16,
    LONGEST_WORD = 24,
};

size_t dotenv_reference_length(const char *text)
{
    return strspn(text, WORD_LETTERS);
}

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, BLANKS);
}

static bool ends_entry(const char *at)
{
    at = skip_blanks(at);
    return !*at || *at == '\n' || *at == '#';
}

/* API, k8s, LogLevel and clientId2 are words. */
static bool is_word(const char *at, size_t length)
{
    bool has_capital = false, has_small = false, is_jumbled = false;

    for (size_t i = 0; i < length; i++) {
        unsigned char now = (unsigned char)at[i], before = i ? (unsigned char)at[i - 1] : 'a';

        has_capital |= isupper(now) != 0;
        has_small |= islower(now) != 0;
        is_jumbled |= (isupper(now) && !islower(before)) || (islower(now) && isdigit(before));
    }
    return has_capital && has_small ? !is_jumbled : length <= LONGEST_WORD;
}

/* A key on a line of its own, or a key's last line, looks like a name with no value: `dGhlIGVuZA9vZiBpdA=`. */
static bool may_be_a_key(struct dotenv_span name)
{
    AUTO_FREE char *text = xstrndup(name.start, name.length);
    bool is_padded = (name.length + 1) % 4 == 0;

    for (const char *at = text; (is_padded || name.length >= SHORTEST_KEY) && *at; at += strspn(at, "_.-")) {
        size_t length = strcspn(at, "_.-");

        if (!is_word(at, length))
            return true;
        at += length;
    }
    return credential_value(text);
}

/* As Node's dotenv finds it: the first that has no backslash before it, or else the last before that one that has. */
static const char *closing_quote(const char *opening)
{
    const char *found = NULL;

    for (const char *at = opening; (at = strchr(at + 1, *opening));) {
        if (ends_entry(at + 1))
            found = at;
        if (at[-1] != '\\')
            break;
    }
    return found;
}

/* What closes the shell's construct that starts at `at`, inside one that `within` closes; or 0 if none starts. */
static char shell_closer(const char *at, char within)
{
    if (within == '\'' || within == '`')
        return 0;
    if (*at == '`' || (within != '"' && (*at == '"' || *at == '\'')))
        return *at;
    if (*at == '(' && (at[-1] == '$' || (within != '"' && (within == ')' || at[-1] == '='))))
        return ')';
    if (*at == '{' && at[-1] == '$')
        return '}';
    return 0;
}

/* What the shell still waits for at `end`, the end of a line, in a value that starts at `at`; or 0. */
static char shell_awaits(const char *at, const char *end)
{
    char open[NESTING_LIMIT + 1] = "";
    size_t depth = 0;

    for (; at < end; at++) {
        char closer = shell_closer(at, open[depth]);

        if (*at == '\\' && open[depth] != '\'') {
            if (++at == end && !depth)
                return '\n';
        } else if (depth && *at == open[depth]) {
            depth--;
        } else if (closer) {
            if (depth == NESTING_LIMIT)
                return '\n';
            open[++depth] = closer;
        } else if (*at == '#' && (!depth || open[depth] == ')') && isblank((unsigned char)at[-1])) {
            at = strchrnul(at, '\n');
        }
    }
    return open[depth];
}

/* In `A=it's`, the value goes on to the next quote in the file. With none, the shell reads no further. */
static bool shell_reads_on(const char *value, const char *line_end)
{
    char awaited = shell_awaits(value, line_end);

    if (awaited == '\n')
        return line_end[strspn(line_end, BLANKS "\n")] != '\0';
    return awaited && strchr(line_end, awaited);
}

/* To the shell, `A=1 B=2` and `A=1;B=2` set two variables. */
static bool holds_assignment(const char *at, const char *end)
{
    for (; at < end; at++) {
        size_t length = strchr(BLANKS ";", *at) ? dotenv_reference_length(at + 1) : 0;

        if (length && at[1 + length] == '=')
            return true;
    }
    return false;
}

static void read_bare(const char *start, struct dotenv_entry *entry)
{
    size_t length = 0;

    for (const char *at = start; *at && *at != '\n' && !(*at == '#' && isblank((unsigned char)at[-1])); at++)
        if (!isblank((unsigned char)*at))
            length = (size_t)(at - start) + 1;
    entry->value = (struct dotenv_span){ start, length };
    /*
     * For Node a comment needs no space before it. For the shell a final backslash takes in the next line, and what
     * follows a # in quotes is no comment.
     */
    entry->is_disputed = memchr(start, '#', length) || holds_assignment(start, start + length) ||
                         (length && start[length - 1] == '\\') ||
                         shell_awaits(start, start + length) != shell_awaits(start, strchrnul(start, '\n'));
}

static void read_quoted(const char *opening, const char *closing, struct dotenv_entry *entry)
{
    /* Some loaders end the value at an escaped quote or at the end of its line, and some know no backticks. */
    const char *agreed = *opening == '`' ? opening : opening + 1 + strcspn(opening + 1, (char[]){ *opening, '\n', 0 });
    size_t rest = (size_t)(closing - agreed);

    entry->quote = *opening;
    entry->value = (struct dotenv_span){ opening + 1, (size_t)(closing - opening - 1) };
    entry->is_disputed = memchr(agreed, '#', rest) || memchr(agreed, '=', rest);
}

/* This and the next return what is wrong, or NULL. They leave `*cursor` at the end of the entry's last line. */
static const char *read_value(const char **cursor, struct dotenv_entry *entry)
{
    const char *start = skip_blanks(*cursor), *line_end = strchrnul(start, '\n');
    bool is_quoted = *start && strchr("'\"`", *start);
    const char *closing = is_quoted ? closing_quote(start) : NULL;

    if (closing) {
        read_quoted(start, closing, entry);
        line_end = strchrnul(closing, '\n');
    } else if (is_quoted) {
        /* Such as "{"a":1}", which stays on its line unless its last quote is escaped. */
        const char *last = memrchr(start, *start, (size_t)(line_end - start));

        if (last == start || last[-1] == '\\')
            return "has a quote that is not closed at the end of a value";
        read_bare(start, entry);
    } else {
        read_bare(start, entry);
    }
    if (shell_reads_on(start, line_end))
        return "has a value that the shell would read on into the next line: put it in quotes";
    *cursor = line_end;
    return NULL;
}

static const char *read_entry(const char **cursor, struct dotenv_entry *entry)
{
    const char *at = *cursor, *after_export = str_starts(at, "export") ? at + strlen("export") : NULL;

    entry->is_exported = after_export && isblank((unsigned char)*after_export) && *skip_blanks(after_export) != '=';
    if (entry->is_exported)
        at = skip_blanks(after_export);
    entry->name = (struct dotenv_span){ at, strspn(at, WORD_LETTERS ".-") };
    at = skip_blanks(at + entry->name.length);
    if (!entry->name.length || entry->name.length > NAME_LIMIT || *at != '=' ||
        (at[1] == '=' && ends_entry(at + strspn(at, "="))))
        return "is not NAME=VALUE";
    if (ends_entry(at + 1) && may_be_a_key(entry->name))
        return "looks like a key with no name: if it is an empty variable, end it with =\"\"";
    *cursor = at + 1;
    return read_value(cursor, entry);
}

static void drop_carriage_returns(struct buf *text)
{
    size_t length = 0;

    for (size_t i = 0; i < text->length; i++)
        if (text->data[i] != '\r' || text->data[i + 1] != '\n')
            text->data[length++] = text->data[i];
    if (length < text->length)
        buf_set_length(text, length);
}

static int blame(const char *text, const char *at, const char *what, struct dotenv_mistake *ret)
{
    *ret = (struct dotenv_mistake){ what, 1 };
    for (; text < at; text++)
        ret->line += *text == '\n';
    return -EINVAL;
}

int dotenv_parse(struct buf *text, struct dotenv *ret, struct dotenv_mistake *ret_mistake)
{
    *ret = (struct dotenv){ 0 };
    drop_carriage_returns(text);

    const char *start = buf_str(text), *odd = start + strcspn(start, "\r");
    const char *at = start + text_bom_length(start, text->length);
    if (odd < start + text->length)
        return blame(start, odd, *odd ? "ends in a CR with no LF" : "has a NUL: save the file as UTF-8", ret_mistake);
    while (*(at += strspn(at, BLANKS "\n"))) {
        const char *line = at;
        struct dotenv_entry entry = { 0 };

        if (*line == '#') {
            at = strchrnul(line, '\n');
            continue;
        }
        const char *what = ret->count == ENTRY_LIMIT ? "is past the limit of 4,096 variables" : read_entry(&at, &entry);
        if (what)
            return blame(start, line, what, ret_mistake);
        ret->entries = array_grow(ret->entries, ret->count, sizeof(entry));
        ret->entries[ret->count++] = entry;
    }
    return 0;
}

void dotenv_free(struct dotenv *dotenv)
{
    free(dotenv->entries);
    *dotenv = (struct dotenv){ 0 };
}

const struct dotenv_entry *dotenv_find(const struct dotenv *dotenv, size_t count, struct dotenv_span name)
{
    while (count-- > 0) {
        const struct dotenv_entry *entry = &dotenv->entries[count];

        if (entry->name.length == name.length && memcmp(entry->name.start, name.start, name.length) == 0)
            return entry;
    }
    return NULL;
}

struct dotenv_span dotenv_alias(const struct dotenv_entry *entry)
{
    const char *value = entry->value.start;
    size_t length = entry->quote != '\'' && str_starts(value, "${") ? dotenv_reference_length(value + 2) : 0;
    bool is_alias = length && entry->value.length == length + strlen("${}") && value[2 + length] == '}';

    return is_alias ? (struct dotenv_span){ value + 2, length } : (struct dotenv_span){ value, 0 };
}
