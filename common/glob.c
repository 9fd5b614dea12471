#include "common/glob.h"

/* Each class as pairs of first and last bytes. They are ASCII whatever the locale, and "space" is git's own four. */
static const struct {
    const char *name, *ranges;
} classes[] = {
    { "alnum", "09AZaz" },   { "alpha", "AZaz" },       { "blank", "  \t\t" }, { "cntrl", "\x01\x1f\x7f\x7f" },
    { "digit", "09" },       { "graph", "!~" },         { "lower", "az" },     { "print", " ~" },
    { "punct", "!/:@[`{~" }, { "space", "  \t\n\r\r" }, { "upper", "AZ" },     { "xdigit", "09AFaf" },
};

/* A byte of the text in both of the cases that it may match in. */
struct letter {
    unsigned char exact, other;
};

static struct letter letter_of(char c, enum glob_flags flags)
{
    unsigned char byte = (unsigned char)c, lower = byte | 0x20;
    bool folds = (flags & GLOB_FOLD_CASE) && lower >= 'a' && lower <= 'z';

    return (struct letter){ byte, folds ? byte ^ 0x20 : byte };
}

static bool in_range(struct letter letter, char first, char last)
{
    unsigned char low = (unsigned char)first, high = (unsigned char)last;

    return (letter.exact >= low && letter.exact <= high) || (letter.other >= low && letter.other <= high);
}

static bool is_plain(char c)
{
    return c != '*' && c != '?' && c != '[' && c != '\\';
}

/* False if there is no such class. */
static bool test_class(const char *name, size_t length, struct letter letter, bool *hit)
{
    for (size_t i = 0; i < ARRAY_LEN(classes); i++) {
        if (strlen(classes[i].name) != length || memcmp(classes[i].name, name, length) != 0)
            continue;
        for (const char *range = classes[i].ranges; *range; range += 2)
            *hit |= in_range(letter, range[0], range[1]);
        return true;
    }
    return false;
}

/* Takes one byte of a pattern, which a backslash may quote. NUL if the pattern ends first. */
static char take_literal(const char **at)
{
    if (**at == '\\')
        ++*at;
    if (!**at)
        return '\0';
    return *(*at)++;
}

/* `at` follows a "[". Returns what follows the set if it holds `letter`; NULL if not, or if the set is malformed. */
static const char *match_set(const char *at, struct letter letter)
{
    bool negated = *at == '!' || *at == '^', hit = false;
    const char *bracket = at - 1; /* The next "]", kept so that a run of "[:" is scanned once. */
    char previous = '\0';

    at += negated;
    do {
        if (at[0] == '[' && at[1] == ':') {
            if (bracket < at && !(bracket = strchr(at, ']')))
                return NULL;
            if (bracket > at + 2 && bracket[-1] == ':') {
                if (!test_class(at + 2, (size_t)(bracket - at) - 3, letter, &hit))
                    return NULL;
                at = bracket + 1;
                previous = '\0';
                continue;
            }
        }
        bool is_range = at[0] == '-' && previous && at[1] && at[1] != ']';
        at += is_range;
        char literal = take_literal(&at);
        if (!literal)
            return NULL;
        hit |= in_range(letter, (char)(is_range ? previous : literal), literal);
        previous = (char)(is_range ? '\0' : literal);
    } while (*at != ']');
    return hit != negated ? at + 1 : NULL;
}

/* Returns what follows the element at `at`, which is not a star, if it matches `c`; else NULL. */
static const char *match_one(const char *at, char c, enum glob_flags flags)
{
    if (!c)
        return NULL;
    if (*at == '?')
        return c == '/' ? NULL : at + 1;
    if (*at == '[')
        return c == '/' ? NULL : match_set(at + 1, letter_of(c, flags));

    char literal = take_literal(&at);
    return in_range(letter_of(c, flags), literal, literal) ? at : NULL;
}

/* Where to try again with a wildcard that has taken more of the text. */
struct retry {
    const char *pattern, *text;
};

static bool skip_segment(struct retry *retry)
{
    const char *slash = strchr(retry->text, '/');

    if (slash)
        retry->text = slash + 1;
    return slash != NULL;
}

/* Passes over what a star has to take anyway, since it does not match the plain byte at `at`. */
static const char *next_chance(const char *at, const char *text, enum glob_flags flags)
{
    struct letter wanted = letter_of(*at, flags);

    while (is_plain(*at) && *text && *text != '/' && !in_range(wanted, *text, *text))
        text++;
    return text;
}

/*
 * Only the last "*" and the last "**" are ever retried: whatever an earlier one could gain by taking more, the later
 * one can take in its place. That is what bounds the time.
 */
bool glob_match(const char *pattern, const char *text, enum glob_flags flags)
{
    struct retry star = { 0 }, deep = { 0 };

    for (const char *at = pattern; *at || *text;) {
        if (*at == '*') {
            size_t stars = strspn(at, "*");
            bool may_cross = stars > 1 && (at == pattern || at[-1] == '/');

            at += stars;
            if (may_cross && !*at)
                return true;
            if (may_cross && (*at == '/' || str_starts(at, "\\/"))) {
                /* Before a quoted slash git does not let "**" stand for no folder at all. */
                bool quoted = *at == '\\';

                deep = (struct retry){ at + 1 + quoted, text };
                if (quoted && !skip_segment(&deep))
                    return false;
                at = deep.pattern;
                text = deep.text;
            } else {
                star = (struct retry){ at, text };
            }
            continue;
        }

        const char *next = match_one(at, *text, flags);
        if (next) {
            if (*text++ == '/')
                star.pattern = NULL;
            at = next;
        } else if (star.pattern && *star.text && *star.text != '/') {
            at = star.pattern;
            text = star.text = next_chance(at, star.text + 1, flags);
        } else if (deep.pattern && skip_segment(&deep)) {
            star.pattern = NULL;
            at = deep.pattern;
            text = deep.text;
        } else {
            return false;
        }
    }
    return true;
}

bool glob_in(const char *text, const char *const patterns[], size_t count, enum glob_flags flags)
{
    struct letter initial = letter_of(text[0], flags);

    for (size_t i = 0; i < count; i++) {
        char first = patterns[i][0];

        if ((!is_plain(first) || in_range(initial, first, first)) && glob_match(patterns[i], text, flags))
            return true;
    }
    return false;
}
