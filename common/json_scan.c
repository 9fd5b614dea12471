#include "common/json_scan.h"

#include "common/json_tokens.h"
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
