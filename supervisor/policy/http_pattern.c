#include "policy/http_pattern.h"

#include <ctype.h>
#include <strings.h>

#include "common/glob.h"
#include "policy/path_pattern.h"

static const char *const methods[] = {
    "GET",  "HEAD",   "POST",  "PUT",   "PATCH",    "DELETE",    "OPTIONS", "TRACE",  "COPY",  "MOVE",
    "LOCK", "UNLOCK", "MKCOL", "MERGE", "PROPFIND", "PROPPATCH", "REPORT",  "SEARCH", "PURGE",
};

/* Ways to read a path, as bits. */
enum reading {
    KEEP_ENCODED_SLASH = 1,
    DROP_PARAMETERS = 2,   /* "/admin;x" is "/admin" to Java's servers. */
    TOGGLE_LAST_SLASH = 4, /* "/admin/" is "/admin" to most routers. */
    READING_COUNT = 8,
    AS_GLOB = READING_COUNT,
    BARE = KEEP_ENCODED_SLASH | DROP_PARAMETERS,
};

/* The byte that the %XX at `at` stands for, or -1. */
static int encoded_byte(const char *at)
{
    if (at[0] != '%' || !isxdigit((unsigned char)at[1]) || !isxdigit((unsigned char)at[2]))
        return -1;
    return (int)strtol((char[]){ at[1], at[2], '\0' }, NULL, 16);
}

static void decode(const char *path, unsigned reading, struct buf *out)
{
    for (const char *at = path; *at;) {
        int byte = encoded_byte(at);

        if (*at == ';' && reading & DROP_PARAMETERS) {
            at += strcspn(at, "/");
        } else if (byte == '/' && reading & KEEP_ENCODED_SLASH) {
            buf_add_str(out, "%2F");
            at += strlen("%2F");
        } else if (byte <= 0) {
            buf_add_char(out, *at++);
        } else {
            buf_add_str(out, reading & AS_GLOB && strchr("*?[\\", byte) ? "\\" : "");
            buf_add_char(out, (char)byte);
            at += strlen("%XX");
        }
    }
    if (reading & TOGGLE_LAST_SLASH && str_ends(buf_str(out), "/"))
        buf_set_length(out, out->length - 1);
    else if (reading & TOGGLE_LAST_SLASH)
        buf_add_char(out, '/');
}

const char *http_path_flaw(const char *path)
{
    AUTO_BUF struct buf decoded = { 0 };
    AUTO_BUF struct buf twice = { 0 };

    /* Twice, for a server behind another. */
    decode(path, 0, &decoded);
    decode(buf_str(&decoded), DROP_PARAMETERS, &twice);
    const char *text = buf_str(&twice);

    for (const char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at) || *at == '\\' || encoded_byte(at) == 0)
            return "its path has a backslash or a control character";
    if (strstr(text, "/./") || strstr(text, "/../") || str_ends(text, "/.") || str_ends(text, "/.."))
        return "its path has a . or .. segment";
    return strstr(text, "//") ? "its path has an empty segment" : NULL;
}

bool http_query_sets_method(const char *target)
{
    /* PHP reads a dot or a space in a name as an underscore. */
    static const char *const names[] = { "[_. +]method", "$httpmethod", "x-http-method-override" };

    for (const char *at = strchr(target, '?'); at; at = strpbrk(at + 1, "&;")) {
        AUTO_FREE char *encoded = xstrndup(at + 1, strcspn(at + 1, "=&;"));
        AUTO_BUF struct buf name = { 0 };

        decode(encoded, 0, &name);
        if (GLOB_IN(buf_str(&name), names, GLOB_FOLD_CASE))
            return true;
    }
    return false;
}

int http_pattern_set_method(struct http_pattern *pattern, const char *text, struct error *error)
{
    for (size_t i = 0; i < ARRAY_LEN(methods); i++)
        if (strcasecmp(text, methods[i]) == 0)
            pattern->method = methods[i];
    if (pattern->method || str_eq(text, "*"))
        return 0;
    return error_set(error, -EINVAL, "\"%.64s\" is not an HTTP method; expected one, such as GET or POST, or *", text);
}

int http_pattern_set_path(struct http_pattern *pattern, const char *text, struct error *error)
{
    AUTO_STRLIST struct strlist globs = { 0 };

    if (text[0] != '/')
        return error_set(error, -EINVAL, "\"%.300s\" is not a URL's path; expected one such as /v1/**", text);
    if (strpbrk(text, "?# \t"))
        return error_set(error, -EINVAL, "\"%.300s\" has a ?, a # or a space; only a URL's path is matched", text);
    if (pattern_expand_braces(text, &globs, error) < 0)
        return -EINVAL;
    for (size_t i = 0; i < globs.count; i++) {
        struct buf glob = { 0 };

        decode(globs.items[i], AS_GLOB, &glob);
        strlist_take(&pattern->paths, buf_take(&glob));
        decode(globs.items[i], AS_GLOB | BARE, &glob);
        strlist_take(&pattern->bare_paths, buf_take(&glob));
        if (strstr(globs.items[i], "//") || strstr(globs.items[i], "/../") || strstr(globs.items[i], "/./"))
            return error_set(error, -EINVAL, "\"%.300s\" has an empty, . or .. segment, and can never match", text);
    }
    return 0;
}

void http_pattern_free(struct http_pattern *pattern)
{
    strlist_free(&pattern->paths);
    strlist_free(&pattern->bare_paths);
}

bool http_words_are_in(const char *text)
{
    const char *space = strchr(text, ' ');

    return space && strchr(space, '/');
}

int http_words_split(const char *text, struct http_words *ret, struct error *error)
{
    size_t method_length = strcspn(text, " ");
    const char *host = text + method_length + strspn(text + method_length, " "), *path = strchr(host, '/');

    *ret = (struct http_words){ 0 };
    if (!method_length || !path || path == host || str_starts(path - 1, "://"))
        return error_set(error, -EINVAL,
                         "\"%.300s\" is not a request; expected METHOD HOST[:PORT]/PATH, as in 'GET example.com/v1/**'",
                         text);
    *ret = (struct http_words){ xstrndup(text, method_length), xstrndup(host, (size_t)(path - host)), xstrdup(path) };
    return 0;
}

void http_words_free(struct http_words *words)
{
    free(words->method);
    free(words->host);
    free(words->path);
}

static bool is_in(const struct strlist *globs, const char *path, unsigned reading, bool folds_case)
{
    AUTO_BUF struct buf read = { 0 };

    decode(path, reading, &read);
    return glob_in(buf_str(&read), (const char *const *)globs->items, globs->count,
                   folds_case ? GLOB_FOLD_CASE : GLOB_PLAIN);
}

bool http_pattern_matches(const struct http_pattern *pattern, enum decision decision,
                          const struct http_request *request)
{
    if (pattern->method && !str_eq(pattern->method, request->method))
        return false;
    if (!pattern->paths.count)
        return true;
    if (decision == DECISION_ALLOW)
        return is_in(&pattern->paths, request->path, 0, false) &&
               is_in(&pattern->bare_paths, request->path, BARE, false);
    for (unsigned reading = 0; reading < READING_COUNT; reading++)
        if (is_in(&pattern->paths, request->path, reading, true))
            return true;
    return false;
}
