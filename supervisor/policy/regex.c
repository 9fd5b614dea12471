#include "policy/regex.h"

#include <ctype.h>
#include <pcre2.h>

#include "common/buf.h"
#include "common/library.h"

#define PCRE2(function) LIBRARY_FUNCTION(pcre2, pcre2_##function)

enum {
    STEP_LIMIT = 1000 * 1000,
    STEPS_PER_BYTE = 32, /* On top, so that a long command line is not refused for its length alone. */
    BYTES_PER_STEP = 16, /* A repeat that runs over text is one item to PCRE2, but not free. */
    HEAP_LIMIT_KIB = 16 * 1024,
};

struct regex {
    pcre2_code *code;
};

struct budget {
    int64_t steps;
    size_t position;
};

static struct library pcre2 = { .file = "libpcre2-8.so.0" };

int regex_compile(const char *pattern, struct regex **ret, struct error *error)
{
    uint32_t options = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_AUTO_CALLOUT;
    PCRE2_UCHAR message[256];
    PCRE2_SIZE offset;
    int failure;

    if (library_load(&pcre2, error) < 0)
        return -EINVAL;
    pcre2_code *code = PCRE2(compile)((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, options, &failure, &offset, NULL);
    if (!code) {
        PCRE2(get_error_message)(failure, message, sizeof(message));
        return error_set(error, -EINVAL, "not a valid regular expression: %s at offset %zu", (char *)message, offset);
    }
    *ret = xcalloc(1, sizeof(**ret));
    (*ret)->code = code;
    return 0;
}

void regex_free(struct regex *regex)
{
    if (regex)
        PCRE2(code_free)(regex->code);
    free(regex);
}

/* PCRE2's own match limit starts afresh at each position in the text; this one covers the whole search. */
static int spend_step(pcre2_callout_block *block, void *data)
{
    struct budget *budget = data;
    size_t now = block->current_position;

    budget->steps -= 1 + (int64_t)(now > budget->position ? (now - budget->position) / BYTES_PER_STEP : 0);
    budget->position = now;
    return budget->steps < 0 ? PCRE2_ERROR_MATCHLIMIT : 0;
}

enum match regex_search(const struct regex *regex, const char *text, size_t from)
{
    size_t length = strlen(text);
    struct budget budget = { .steps = STEP_LIMIT + STEPS_PER_BYTE * (int64_t)length };
    pcre2_match_context *context = PCRE2(match_context_create)(NULL);
    pcre2_match_data *data = PCRE2(match_data_create)(1, NULL);

    if (!context || !data)
        out_of_memory();
    PCRE2(set_callout)(context, spend_step, &budget);
    PCRE2(set_heap_limit)(context, HEAP_LIMIT_KIB);
    int result = PCRE2(match)(regex->code, (PCRE2_SPTR)text, length, from, 0, data, context);

    PCRE2(match_data_free)(data);
    PCRE2(match_context_free)(context);
    return result >= 0 ? MATCH_YES : result == PCRE2_ERROR_NOMATCH ? MATCH_NO : MATCH_LIMIT;
}

/* The end of the item at `at`, or NULL for syntax that could change how the rest is read. */
static const char *item_end(const char *at)
{
    switch (*at) {
    case '\\':
        return at[1] && (ispunct((unsigned char)at[1]) || strchr(" bBdDsSwW", at[1])) ? at + 2 : NULL;
    case '(':
        return str_starts(at, "(?:") ? at + 3 : at[1] == '?' || at[1] == '*' ? NULL : at + 1;
    case '{':
        at += 1 + strspn(at + 1, "0123456789,");
        return *at == '}' ? at + 1 : NULL;
    case '[':
        at += 1 + (at[1] == '^');
        for (bool first = true; at && *at && *at != '[' && (first || *at != ']'); first = false)
            at = *at == '\\' ? item_end(at) : at + 1;
        return at && *at == ']' ? at + 1 : NULL;
    default:
        return at + 1;
    }
}

static bool is_literal(const char *item)
{
    return item[0] == '\\' ? !isalpha((unsigned char)item[1]) : isascii(item[0]) && !strchr("^$.[()?*+{", item[0]);
}

void regex_literals(const char *pattern, struct strlist *into)
{
    AUTO_STRLIST struct strlist found = { 0 };
    AUTO_BUF struct buf run = { 0 };
    int depth = 0;

    for (const char *at = pattern, *end; *at; at = end) {
        end = item_end(at);
        if (!end || (*at == '|' && !depth))
            return;
        depth += (*at == '(') - (*at == ')');
        if (!depth && is_literal(at) && !(*end && strchr("?*+{", *end)))
            buf_add_char(&run, end[-1]);
        else if (run.length)
            strlist_take(&found, buf_take(&run));
    }
    strlist_add(&found, buf_str(&run));
    for (size_t i = 0; i < found.count; i++)
        strlist_add(into, found.items[i]);
}
