#include "common/json_scan.h"

#include <math.h>

#include "common/text.h"

/* A key of an open object. One with escapes is unescaped into the scanner's `names`; the rest stay in the text. */
struct key {
    uint32_t offset; /* Of its opening quote. */
    uint32_t name;
    uint32_t name_length;
    bool escaped;
};

struct scanner {
    const char *start;
    const char *at;
    const char *end;
    enum json_flags flags;
    struct buf keys; /* struct key, as a stack. */
    struct buf names;
    const char *problem;
    struct json repeated;
};

static bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\t' || c == '\r';
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_surrogate(uint32_t code)
{
    return code >= 0xd800 && code <= 0xdfff;
}

static bool read_unit(const char *at, const char *end, uint32_t *ret)
{
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u')
        return false;
    *ret = 0;
    for (int i = 2; i < 6; i++) {
        int lower = at[i] | 0x20;

        if (!is_digit(at[i]) && (lower < 'a' || lower > 'f'))
            return false;
        *ret = *ret << 4 | (uint32_t)(is_digit(at[i]) ? at[i] - '0' : lower - 'a' + 10);
    }
    return true;
}

/* The length of the escape at `at`, or 0 if it is not one. A surrogate pair counts as one. */
static size_t read_escape(const char *at, const char *end, uint32_t *ret_code)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = end - at >= 2 ? memchr(letters, at[1], sizeof(letters) - 1) : NULL;
    uint32_t low;

    if (letter) {
        *ret_code = (uint32_t)meanings[letter - letters];
        return 2;
    }
    if (!read_unit(at, end, ret_code))
        return 0;
    if ((*ret_code & 0xfc00) != 0xd800 || !read_unit(at + 6, end, &low) || (low & 0xfc00) != 0xdc00)
        return 6;
    *ret_code = 0x10000 + ((*ret_code & 0x3ff) << 10 | (low & 0x3ff));
    return 12;
}

static bool fail(struct scanner *s, const char *problem)
{
    s->problem = s->at == s->end ? "the text ends too soon" : problem;
    return false;
}

static bool take(struct scanner *s, char c)
{
    if (s->at == s->end || *s->at != c)
        return false;
    s->at++;
    return true;
}

static void skip_space(struct scanner *s)
{
    while (s->at < s->end && is_space(*s->at))
        s->at++;
}

/* Past the printable ASCII that needs no escape: nearly all of most strings, so it goes a word at a time. */
static const char *skip_plain(const char *at, const char *end)
{
    const uint64_t ones = 0x0101010101010101ULL;

    for (uint64_t word; end - at >= 8; at += 8) {
        memcpy(&word, at, 8);
        if ((word | (word - ones * 0x20) | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones)) & ones * 0x80)
            break;
    }
    while (at < end && (signed char)*at >= 0x20 && *at != '"' && *at != '\\')
        at++;
    return at;
}

static bool scan_string(struct scanner *s)
{
    for (s->at++;;) {
        uint32_t code;
        size_t size;

        s->at = skip_plain(s->at, s->end);
        if (take(s, '"'))
            return true;
        if (s->at == s->end || (unsigned char)*s->at < 0x20)
            return fail(s, "expected a closing '\"': a line end or control character in a string must be escaped");
        if (*s->at != '\\') {
            size = utf8_decode(s->at, (size_t)(s->end - s->at), &code);
            if (!size)
                return fail(s, "expected valid UTF-8");
        } else {
            size = read_escape(s->at, s->end, &code);
            if (!size)
                return fail(s, "expected an escape such as \\n or \\u00e9 (a backslash itself is \\\\)");
            if (code == 0 && (s->flags & JSON_REFUSE_NUL))
                return fail(s, "\\u0000 is not allowed");
            if (is_surrogate(code) && (s->flags & JSON_REFUSE_LONE_SURROGATES))
                return fail(s, "half of a surrogate pair is not allowed");
        }
        s->at += size;
    }
}

static bool scan_digits(struct scanner *s)
{
    const char *first = s->at;

    while (s->at < s->end && is_digit(*s->at))
        s->at++;
    return s->at > first || fail(s, "expected a digit");
}

static bool scan_number(struct scanner *s)
{
    take(s, '-');
    if (!take(s, '0') && !scan_digits(s))
        return false;
    if (take(s, '.') && !scan_digits(s))
        return false;
    if (!take(s, 'e') && !take(s, 'E'))
        return true;
    if (!take(s, '+'))
        take(s, '-');
    return scan_digits(s);
}

static bool scan_word(struct scanner *s)
{
    static const char *const words[] = { "true", "false", "null" };

    for (size_t i = 0; i < ARRAY_LEN(words); i++) {
        size_t length = strlen(words[i]);

        if ((size_t)(s->end - s->at) >= length && memcmp(s->at, words[i], length) == 0) {
            s->at += length;
            return true;
        }
    }
    return fail(s, "expected a value");
}

/* Past the closing quote of a valid string. */
static const char *string_end(const char *at, const char *end)
{
    for (at++;; at += *at == '\\' ? 2 : 1) {
        at = skip_plain(at, end);
        if (*at == '"')
            return at + 1;
    }
}

static void push_key(struct scanner *s, struct json text)
{
    struct key key = { .offset = (uint32_t)(text.text - s->start), .name_length = (uint32_t)text.length - 2 };

    key.name = key.offset + 1;
    key.escaped = memchr(text.text, '\\', text.length) != NULL;
    if (key.escaped) {
        key.name = (uint32_t)s->names.length;
        json_string_decode(text, &s->names);
        key.name_length = (uint32_t)s->names.length - key.name;
    }
    buf_add(&s->keys, &key, sizeof(key));
}

static int compare_keys(const void *left, const void *right, void *context)
{
    const struct key *a = left, *b = right;
    const struct scanner *s = context;

    if (a->name_length != b->name_length)
        return a->name_length < b->name_length ? -1 : 1;
    return memcmp((a->escaped ? s->names.data : s->start) + a->name, (b->escaped ? s->names.data : s->start) + b->name,
                  a->name_length);
}

/* Checks and pops the keys above `base`. Sorting, unlike hashing, leaves a hostile text no slow case to choose. */
static bool pop_keys(struct scanner *s, size_t base)
{
    size_t count = (s->keys.length - base) / sizeof(struct key);
    if (count == 0)
        return true;

    struct key *keys = (struct key *)(s->keys.data + base);
    qsort_r(keys, count, sizeof(*keys), compare_keys, s);
    for (size_t i = 1; i < count; i++)
        if (compare_keys(&keys[i], &keys[i - 1], s) == 0) {
            s->at = s->start + (keys[i].offset > keys[i - 1].offset ? keys[i].offset : keys[i - 1].offset);
            s->repeated = (struct json){ s->at, (size_t)(string_end(s->at, s->end) - s->at) };
            return fail(s, "duplicate key");
        }
    buf_set_length(&s->keys, base);
    return true;
}

static bool scan_key(struct scanner *s)
{
    const char *first = s->at;

    if (s->at == s->end || *s->at != '"')
        return fail(s, "expected a key in double quotes");
    if (!scan_string(s))
        return false;
    if (!(s->flags & JSON_ALLOW_DUPLICATES))
        push_key(s, (struct json){ first, (size_t)(s->at - first) });
    skip_space(s);
    if (!take(s, ':'))
        return fail(s, "expected ':'");
    skip_space(s);
    return true;
}

static bool scan_value(struct scanner *s, unsigned depth);

static bool scan_children(struct scanner *s, unsigned depth)
{
    bool object = *s->at == '{';
    char closer = object ? '}' : ']';
    size_t base = s->keys.length;

    if (depth == JSON_MAX_DEPTH)
        return fail(s, "nested more than 512 deep");
    s->at++;
    skip_space(s);
    if (take(s, closer))
        return true;
    for (;;) {
        if ((object && !scan_key(s)) || !scan_value(s, depth + 1))
            return false;
        skip_space(s);
        if (take(s, closer))
            return pop_keys(s, base);

        const char *comma = s->at;
        if (!take(s, ','))
            return fail(s, object ? "expected ',' or '}'" : "expected ',' or ']'");
        skip_space(s);
        if (take(s, closer)) {
            s->at = comma;
            return fail(s, "expected no comma after the last item");
        }
    }
}

static bool scan_value(struct scanner *s, unsigned depth)
{
    char first = *(s->at < s->end ? s->at : "");

    if (first == '"')
        return scan_string(s);
    if (first == '{' || first == '[')
        return scan_children(s, depth);
    return first == '-' || is_digit(first) ? scan_number(s) : scan_word(s);
}

/* Past a string that need not be valid, or at the end of the text. */
static char *skip_quoted(char *at)
{
    for (at++; *at && *at != '"'; at++)
        at += *at == '\\' && at[1];
    return *at ? at + 1 : at;
}

const char *json_blank_comments(char *text)
{
    char *comma = NULL; /* The last token, if it is a comma after a value. */
    bool after_value = false;

    for (char *at = text; *at;) {
        if (at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
            const char *close = at[1] == '*' ? strstr(at + 2, "*/") : NULL;

            if (at[1] == '*' && !close)
                return at;
            for (const char *end = close ? close + 2 : at + strcspn(at, "\r\n"); at < end; at++)
                *at = *at == '\n' ? '\n' : ' ';
        } else if (is_space(*at)) {
            at++;
        } else {
            if (comma && (*at == '}' || *at == ']'))
                *comma = ' ';
            comma = *at == ',' && after_value ? at : NULL;
            after_value = !strchr("[{,:", *at);
            at = *at == '"' ? skip_quoted(at) : at + 1;
        }
    }
    return NULL;
}

size_t json_line_at(const char *text, size_t offset)
{
    size_t line = 1;

    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    return line;
}

static struct json_fault describe_fault(const struct scanner *s)
{
    struct json_fault fault = { s->problem, (size_t)(s->at - s->start), .column = 1, .key = s->repeated };

    fault.line = json_line_at(s->start, fault.offset);
    for (const char *at = s->at; at > s->start && at[-1] != '\n'; at--)
        fault.column += (at[-1] & 0xc0) != 0x80;
    if (s->end - s->at >= 2 && s->at[0] == '/' && (s->at[1] == '/' || s->at[1] == '*'))
        fault.problem = "JSON has no comments";
    return fault;
}

static bool scan_text(struct scanner *s, struct json *ret)
{
    if ((size_t)(s->end - s->start) > UINT32_MAX)
        return fail(s, "over 4 GiB");
    skip_space(s);
    ret->text = s->at;
    if (!scan_value(s, 0))
        return false;
    ret->length = (size_t)(s->at - ret->text);
    skip_space(s);
    return s->at == s->end || fail(s, "expected nothing after the value");
}

int json_validate(const char *text, size_t length, enum json_flags flags, struct json *ret, struct json_fault *fault)
{
    const char *start = text ? text : "";
    struct scanner s = { .start = start, .at = start, .end = start + length, .flags = flags };
    struct json value = { 0 };
    bool valid = scan_text(&s, &value);

    buf_free(&s.keys);
    buf_free(&s.names);
    if (ret)
        *ret = valid ? value : (struct json){ 0 };
    if (!valid && fault)
        *fault = describe_fault(&s);
    return valid ? 0 : -EINVAL;
}

enum json_type json_type(struct json value)
{
    static const enum json_type by_first[128] = {
        ['n'] = JSON_NULL,   ['f'] = JSON_FALSE, ['t'] = JSON_TRUE,
        ['"'] = JSON_STRING, ['['] = JSON_ARRAY, ['{'] = JSON_OBJECT,
    };

    if (!value.text)
        return JSON_MISSING;
    enum json_type type = by_first[value.text[0] & 0x7f];
    return type == JSON_MISSING ? JSON_NUMBER : type;
}

/* The valid value that starts at `first`, inside a parent that ends at `end`. */
static struct json value_at(const char *first, const char *end)
{
    const char *at = first;

    if (*at == '"' || *at == '{' || *at == '[') {
        size_t depth = 0;

        do {
            depth += *at == '{' || *at == '[';
            depth -= *at == '}' || *at == ']';
            at = *at == '"' ? string_end(at, end) : at + 1;
        } while (depth);
    } else {
        while (*at != ',' && *at != '}' && *at != ']' && !is_space(*at))
            at++;
    }
    return (struct json){ first, (size_t)(at - first) };
}

static const char *skip_separator(const char *at)
{
    while (*at == ',' || *at == ':' || is_space(*at))
        at++;
    return at;
}

bool json_next(struct json parent, struct json_cursor *cursor)
{
    enum json_type type = json_type(parent);
    if (type != JSON_OBJECT && type != JSON_ARRAY)
        return false;

    const char *end = parent.text + parent.length;
    const char *at = skip_separator(cursor->value.text ? cursor->value.text + cursor->value.length : parent.text + 1);
    if (at == end - 1)
        return false;
    if (type == JSON_OBJECT) {
        cursor->key = value_at(at, end);
        at = skip_separator(at + cursor->key.length);
    }
    cursor->value = value_at(at, end);
    return true;
}

struct json json_member(struct json object, const char *name)
{
    if (json_type(object) == JSON_OBJECT)
        for (struct json_cursor cursor = { 0 }; json_next(object, &cursor);)
            if (json_string_is(cursor.key, name))
                return cursor.value;
    return (struct json){ 0 };
}

bool json_string_is(struct json value, const char *text)
{
    if (json_type(value) != JSON_STRING)
        return false;

    size_t same = 0;
    const char *at = value.text + 1;
    while (at[same] == text[same] && at[same] != '\\' && at[same] != '"')
        same++;
    if (at[same] != '\\')
        return at[same] == '"' && text[same] == '\0';

    AUTO_BUF struct buf decoded = { 0 };
    json_string_decode(value, &decoded);
    return decoded.length == strlen(text) && str_eq(buf_str(&decoded), text);
}

static void add_utf8(struct buf *out, uint32_t code)
{
    static const unsigned char leads[] = { 0, 0xc0, 0xe0, 0xf0 };
    size_t extra = (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    char bytes[4];

    for (size_t i = extra; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | (code & 0x3f));
    bytes[0] = (char)(leads[extra] | code);
    buf_add(out, bytes, extra + 1);
}

bool json_string_decode(struct json value, struct buf *out)
{
    if (json_type(value) != JSON_STRING)
        return false;
    for (const char *at = value.text + 1, *end = value.text + value.length - 1;;) {
        const char *escape = memchr(at, '\\', (size_t)(end - at));
        uint32_t code = 0;

        buf_add(out, at, (size_t)((escape ? escape : end) - at));
        if (!escape)
            return true;
        at = escape + read_escape(escape, end, &code);
        add_utf8(out, is_surrogate(code) ? 0xfffd : code);
    }
}

char *json_string_dup(struct json value)
{
    AUTO_BUF struct buf decoded = { 0 };

    if (!json_string_decode(value, &decoded) || strlen(buf_str(&decoded)) != decoded.length)
        return NULL;
    return buf_take(&decoded);
}

bool json_integer(struct json value, int64_t *ret)
{
    if (json_type(value) != JSON_NUMBER)
        return false;

    bool negative = value.text[0] == '-';
    int64_t number = 0;
    for (size_t i = negative; i < value.length; i++) {
        int digit = value.text[i] - '0';

        if (!is_digit(value.text[i]) || __builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, negative ? -digit : digit, &number))
            return false;
    }
    *ret = number;
    return true;
}

bool json_double(struct json value, double *ret)
{
    if (json_type(value) != JSON_NUMBER)
        return false;

    AUTO_FREE char *text = xstrndup(value.text, value.length);
    *ret = strtod(text, NULL);
    return isfinite(*ret);
}
