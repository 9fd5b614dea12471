/*
 * The judge reads redacted commands, so a secret must not be a place to hide one: outside quotes, no match runs past
 * what would end a word or start a command in a shell. Quotes are only counted, since the text may be anything.
 */
#include "secrets/redact.h"

#include <strings.h>

#include "config/lending.h"
#include "secrets/credentials.h"

#define SHORTEST_KEY 16

/* How services' keys begin, and how long they are at least. */
static const struct {
    const char *prefix;
    size_t length;
} key_kinds[] = {
    { "sk-", 20 },     { "sk_live_", 16 }, { "sk_test_", 16 },  { "rk_live_", 16 }, { "whsec_", 20 },
    { "ghp_", 20 },    { "gho_", 20 },     { "ghu_", 20 },      { "ghs_", 20 },     { "github_pat_", 24 },
    { "ghr_", 20 },    { "glpat-", 20 },   { "xoxb-", 16 },     { "xoxp-", 16 },    { "xoxa-", 16 },
    { "xoxs-", 16 },   { "xapp-", 20 },    { "AKIA", 20 },      { "ASIA", 20 },     { "AIza", 30 },
    { "npm_", 36 },    { "pypi-", 40 },    { "hf_", 30 },       { "gsk_", 30 },     { "xai-", 30 },
    { "dop_v1_", 30 }, { "shpat_", 30 },   { "dckr_pat_", 24 }, { "sk-ant-", 20 },  { "sk-proj-", 20 },
};

/* sk-learn-examples-and-notes is a folder. */
static bool is_prose(const char *word, size_t length)
{
    for (size_t i = 2; i < length; i++)
        if ((word[i] < 'a' || word[i] > 'z') && word[i] != '-')
            return false;
    return memchr(word + 8, '-', length - 8) != NULL;
}

/* `word` is all letters, digits, "_" and "-". */
static bool is_service_key(const char *word, size_t length)
{
    for (size_t i = 0; length >= SHORTEST_KEY && i < ARRAY_LEN(key_kinds); i++)
        if (*word == key_kinds[i].prefix[0] && length >= key_kinds[i].length &&
            memcmp(word, key_kinds[i].prefix, strlen(key_kinds[i].prefix)) == 0)
            return !is_prose(word, length);
    return false;
}

size_t credential_prefix_length(const char *text)
{
    size_t longest = 0;

    for (size_t i = 0; i < ARRAY_LEN(key_kinds); i++)
        if (str_starts(text, key_kinds[i].prefix) && strlen(text) >= key_kinds[i].length &&
            strlen(key_kinds[i].prefix) > longest)
            longest = strlen(key_kinds[i].prefix);
    return longest;
}

struct span {
    const char *start;
    const char *end;
};

struct reader {
    const char *end;
    bool in_single, in_double; /* An odd number of such quotes has gone by. */
};

static const char *const schemes[] = { "bearer ", "basic ", "token " };

static bool is_alnum(char c)
{
    return (unsigned)((c | 0x20) - 'a') < 26 || (unsigned)(c - '0') < 10;
}

static bool is_word(char c)
{
    return is_alnum(c) || c == '_' || c == '-';
}

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static size_t size_of(struct span span)
{
    return (size_t)(span.end - span.start);
}

static bool starts(const struct reader *r, const char *at, const char *prefix)
{
    return (size_t)(r->end - at) >= strlen(prefix) && memcmp(at, prefix, strlen(prefix)) == 0;
}

static const char *skip_word(const struct reader *r, const char *at)
{
    while (at < r->end && is_word(*at))
        at++;
    return at;
}

static const char *skip_any(const struct reader *r, const char *at, const char *set)
{
    while (at < r->end && is_one_of(*at, set))
        at++;
    return at;
}

/* Past a quote, which is escaped where JSON sits in a string. */
static const char *skip_quote(const struct reader *r, const char *at)
{
    return at + (starts(r, at, "\\\"") ? 2 : at < r->end && is_one_of(*at, "\"'"));
}

static bool starts_command(const struct reader *r, const char *at)
{
    return *at == '`' || starts(r, at, "$(");
}

static const char *bare_value_end(const struct reader *r, const char *at, const char *more_stops)
{
    while (at < r->end && !is_one_of(*at, " \t\r\n;&|<>") && !is_one_of(*at, more_stops) && skip_quote(r, at) == at &&
           !starts_command(r, at))
        at++;
    return at;
}

/* Where the string that `quote` opens is closed; NULL if it is not on this line, or if it holds a command. */
static const char *quoted_value_end(const struct reader *r, struct span quote)
{
    for (const char *at = quote.end; (size_t)(r->end - at) >= size_of(quote); at++) {
        if (memcmp(at, quote.start, size_of(quote)) == 0)
            return at;
        if (*at == '\n' || starts_command(r, at))
            break;
        at += *at == '\\' && *quote.start != '\'' && at + 1 < r->end;
    }
    return NULL;
}

static const char *skip_scheme(const struct reader *r, const char *at)
{
    for (size_t i = 0; i < ARRAY_LEN(schemes); i++)
        if ((size_t)(r->end - at) > strlen(schemes[i]) && strncasecmp(at, schemes[i], strlen(schemes[i])) == 0)
            return at + strlen(schemes[i]);
    return at;
}

/* Whether `quote` starts a string, rather than ends the one that the name is in. `name_quote` may be empty. */
static bool opens_string(const struct reader *r, struct span name_quote, struct span quote)
{
    if (size_of(quote) == 2)
        return r->in_double;
    bool inside = *quote.start == '"' ? r->in_double : r->in_single;

    return inside == (size_of(name_quote) == 1 && *name_quote.start == *quote.start);
}

/* NAME=VALUE, "NAME": "VALUE" or --NAME VALUE. */
static struct span find_named_value(const struct reader *r, struct span word)
{
    const char *after_name = skip_quote(r, word.end), *at = skip_any(r, after_name, " \t");
    bool quoted_name = after_name > word.end, assigned = at < r->end && is_one_of(*at, "=:");

    if ((!assigned && (*word.start != '-' || at == after_name || starts(r, at, "-"))) ||
        !credential_name_in_text(word.start, size_of(word)))
        return (struct span){ 0 };
    /* To a shell, "NAME= word" runs the word. */
    if (assigned)
        at = *at == '=' && at == after_name ? at + 1 : skip_any(r, at + 1, " \t");

    struct span quote = { at, skip_quote(r, at) };
    bool opens = size_of(quote) && opens_string(r, (struct span){ word.end, after_name }, quote);
    const char *close = opens ? quoted_value_end(r, quote) : NULL, *value = skip_scheme(r, quote.end);

    return (struct span){ value, close ? close : bare_value_end(r, value, quoted_name ? ",}]" : "") };
}

static struct span find_bearer_token(const struct reader *r, struct span word)
{
    if (size_of(word) != 6 || strncasecmp(word.start, "bearer", 6) != 0 || !starts(r, word.end, " "))
        return (struct span){ 0 };
    struct span token = { word.end + 1, bare_value_end(r, word.end + 1, ",") };

    return size_of(token) >= 8 ? token : (struct span){ 0 };
}

/* scheme://user:PASSWORD@host */
static struct span find_url_password(const struct reader *r, struct span word)
{
    struct span password = { 0 };
    const char *colon = NULL;

    if (!starts(r, word.end, "://"))
        return password;
    for (const char *at = word.end + 3; at < r->end && !is_one_of(*at, "/ \t\r\n\"';|&") && !starts_command(r, at);
         at++) {
        if (*at == ':' && !colon)
            colon = at;
        if (*at == '@' && colon)
            password = (struct span){ colon + 1, at };
    }
    return password;
}

/* curl's -u user:PASSWORD, but not docker's -u 1000:1000. */
static struct span find_user_password(const struct reader *r, struct span word)
{
    if (!starts(r, word.start, "-u ") && !starts(r, word.start, "--user "))
        return (struct span){ 0 };
    const char *colon = bare_value_end(r, skip_quote(r, word.end + 1), ":");
    if (!starts(r, colon, ":") || starts(r, colon, "://"))
        return (struct span){ 0 };

    struct span password = { colon + 1, bare_value_end(r, colon + 1, "") };
    return skip_any(r, password.start, "0123456789") == password.end ? (struct span){ 0 } : password;
}

static struct span find_jwt(const struct reader *r, struct span word)
{
    for (int part = 1; part < 3; part++) {
        if (!starts(r, word.start, "eyJ") || !starts(r, word.end, "."))
            return (struct span){ 0 };
        word.end = skip_word(r, word.end + 1);
    }
    return word;
}

/* Past line ends and indentation, real or escaped. `*ret_new_line` says whether a line ended. */
static const char *skip_gap(const struct reader *r, const char *at, bool *ret_new_line)
{
    for (*ret_new_line = false;; *ret_new_line = true) {
        at = skip_any(r, at, " \t");
        if (starts(r, at, "\\n") || starts(r, at, "\\r"))
            at += 2;
        else if (at < r->end && is_one_of(*at, "\r\n"))
            at++;
        else
            return at;
    }
}

/* Past the "-----" that ends a BEGIN or an END line, or NULL if it is not a private key's. */
static const char *pem_marker_end(const struct reader *r, const char *at)
{
    size_t room = (size_t)(r->end - at) < 64 ? (size_t)(r->end - at) : 64;
    const char *words = skip_any(&(struct reader){ .end = at + room }, at + 5, "ABCDEFGHIJKLMNOPQRSTUVWXYZ ");

    return memmem(at, (size_t)(words - at), "PRIVATE KEY", 11) && starts(r, words, "-----") ? words + 5 : NULL;
}

/* A key that is cut short is redacted as far as it goes. */
static struct span find_private_key(const struct reader *r, struct span word)
{
    struct span key = { word.start, starts(r, word.start, "-----BEGIN ") ? pem_marker_end(r, word.start) : NULL };
    bool new_line;

    if (!key.end)
        return (struct span){ 0 };
    for (const char *at = skip_gap(r, key.end, &new_line); at < r->end;) {
        const char *piece = at, *last = starts(r, at, "-----END ") ? pem_marker_end(r, at) : NULL;

        if (last)
            return (struct span){ key.start, last };
        if (starts(r, at, "Proc-Type: ") || starts(r, at, "DEK-Info: "))
            at = bare_value_end(r, (const char *)memchr(at, ' ', (size_t)(r->end - at)) + 1, "\\");
        while (at < r->end && (is_alnum(*at) || is_one_of(*at, "+/=")))
            at++;
        const char *next = skip_gap(r, at, &new_line);
        if (at == piece || (at - piece < SHORTEST_KEY && !new_line && next < r->end && !starts(r, next, "-----END ")))
            break;
        key.end = at;
        at = next;
    }
    return key;
}

/* The shapes of secrets, beside the keys of services. */
static const struct {
    struct span (*find)(const struct reader *r, struct span word);
    const char *signs[6]; /* Text that has one of these holds such a secret, even if it cannot be cut out. */
} shapes[] = {
    { find_private_key, { "PRIVATE KEY-----" } },
    { find_jwt, { "eyJhbGciOi", "eyJ0eXAiOi" } },
    { find_url_password, { NULL } }, /* A variable or a setting only loses it: see credential_strip_logins(). */
    { find_bearer_token, { "Bearer " } },
    { find_user_password, { NULL } },
    { find_named_value, { "uthorization: ", "UTHORIZATION: ", ";Password=", "?password=", "&password=" } },
};

bool credential_value(const char *text)
{
    const struct reader r = { .end = text + strlen(text) };

    for (size_t i = 0; i < ARRAY_LEN(shapes); i++)
        for (const char *const *sign = shapes[i].signs; *sign; sign++)
            if (strstr(text, *sign))
                return true;
    /* Only whole words count, and not the parts of a path. */
    for (; *text; text += strcspn(text, " =\"',"), text += *text != '\0')
        if (is_service_key(text, (size_t)(skip_word(&r, text) - text)))
            return true;
    return false;
}

static struct span find_secret(const struct reader *r, struct span word)
{
    struct span secret = is_service_key(word.start, size_of(word)) ? word : (struct span){ 0 };

    /* Most words are parts of paths, and need no more than this. */
    if (word.end == r->end || *word.end == '/' || (*word.end == '.' && *word.start != 'e'))
        return secret;
    for (size_t i = 0; !size_of(secret) && i < ARRAY_LEN(shapes); i++)
        secret = shapes[i].find(r, word);
    return secret;
}

static void pass_over(struct reader *r, char c)
{
    r->in_single ^= c == '\'';
    r->in_double ^= c == '"';
}

void redact(struct buf *out, const char *text, size_t length)
{
    const char *at = text ? text : "", *copied = at;
    struct reader r = { .end = at + length };

    while (at < r.end) {
        if (!is_word(*at)) {
            pass_over(&r, *at);
            /* The letter of an escape such as \n is no part of the next word. */
            at += *at == '\\' && at + 1 < r.end && is_one_of(at[1], "nrt\"") ? 2 : 1;
            continue;
        }
        struct span word = { at, skip_word(&r, at) }, secret = find_secret(&r, word);

        if (!size_of(secret)) {
            at = word.end;
            continue;
        }
        for (; at < secret.start; at++)
            if (at == word.start || at[-1] != '\\')
                pass_over(&r, *at);
        buf_add(out, copied, (size_t)(secret.start - copied));
        buf_add_str(out, REDACTED);
        at = copied = secret.end;
    }
    buf_add(out, copied, (size_t)(r.end - copied));
}

static void redact_key(struct buf *text, const char *key)
{
    size_t length = strlen(key);
    const char *at = buf_str(text), *end = at + text->length;
    struct buf clean = { 0 };

    for (const char *found; length && (found = memmem(at, (size_t)(end - at), key, length)); at = found + length) {
        buf_add(&clean, at, (size_t)(found - at));
        buf_add_str(&clean, REDACTED);
    }
    if (!clean.length)
        return;
    buf_add(&clean, at, (size_t)(end - at));
    buf_free(text);
    *text = clean;
}

/* Borrowed, and set before there are threads. */
static const char *lent_keys[CREDENTIAL_LIMIT + 1];

void redact_always(const char *key)
{
    size_t count = 0;

    while (lent_keys[count])
        count++;
    if (count < CREDENTIAL_LIMIT)
        lent_keys[count] = key;
}

void redact_list_keys(const struct strlist *keys, struct strlist *into)
{
    for (size_t i = 0; i < keys->count; i++)
        strlist_add(into, keys->items[i]);
    for (size_t i = 0; lent_keys[i]; i++)
        strlist_add(into, lent_keys[i]);
}

/* The keys go first, since what is left of one that a shape has cut into would not be found. */
void redact_with_keys(struct buf *out, const char *text, size_t length, const struct strlist *keys)
{
    AUTO_BUF struct buf copy = { 0 };

    if (keys->count == 0 && !lent_keys[0]) {
        redact(out, text, length);
        return;
    }
    buf_add(&copy, text, length);
    for (size_t i = 0; i < keys->count; i++)
        redact_key(&copy, keys->items[i]);
    for (size_t i = 0; lent_keys[i]; i++)
        redact_key(&copy, lent_keys[i]);
    redact(out, buf_str(&copy), copy.length);
}
