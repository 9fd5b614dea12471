#include "resolve/name_match.h"

/* The characters outside ASCII that Unicode's case folding turns into ASCII. */
static const struct {
    const char *written;
    const char *folded;
} foldings[] = {
    { "\u017f", "s" },   { "\u212a", "k" },  { "\u00df", "ss" }, { "\u1e9e", "ss" },
    { "\ufb00", "ff" },  { "\ufb01", "fi" }, { "\ufb02", "fl" }, { "\ufb03", "ffi" },
    { "\ufb04", "ffl" }, { "\ufb05", "st" }, { "\ufb06", "st" },
};

static bool match_folded(const char **path, const char **pattern)
{
    for (size_t i = 0; i < ARRAY_LEN(foldings); i++) {
        if (str_starts(*path, foldings[i].written) && str_starts(*pattern, foldings[i].folded)) {
            *path += strlen(foldings[i].written);
            *pattern += strlen(foldings[i].folded);
            return true;
        }
    }
    return false;
}

const char *name_match_fully(const char *path, const char *pattern)
{
    while (*pattern) {
        if (*pattern == '*' && pattern[1] && pattern[1] != '/') {
            const char *end;

            while (!(end = name_match(path, pattern + 1)) && *path && *path != '/')
                path++;
            return end;
        }
        if (*pattern == '*') {
            path = strchrnul(path, '/');
            pattern++;
        } else if (*path == *pattern || (*path >= 'A' && *path <= 'Z' && *path - 'A' + 'a' == *pattern)) {
            path++;
            pattern++;
        } else if ((unsigned char)*path < 0x80 || !match_folded(&path, &pattern)) {
            return NULL;
        }
    }
    return *path == '/' || !*path ? path : NULL;
}

const char *name_match_any(const char *path, const char *const patterns[], size_t count)
{
    const char *end = NULL;

    for (size_t i = 0; i < count && !end; i++)
        end = name_match(path, patterns[i]);
    return end;
}
