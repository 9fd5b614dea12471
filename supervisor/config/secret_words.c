#include "config/secret_words.h"

#include <ctype.h>
#include <strings.h>

enum word_place {
    WHOLE_WORD, /* API_KEY and apiKey, but not MONKEY. */
    LATER_WORD, /* MYSQL_PWD, but not the shell's PWD. */
    ENDING,     /* PGPASSWORD too. */
};

/* The words that make a name a secret's, in any case. */
static const struct {
    const char *text;
    enum word_place place;
} secret_words[] = {
    { "key", WHOLE_WORD },       { "keys", WHOLE_WORD },    { "auth", WHOLE_WORD },   { "pass", WHOLE_WORD },
    { "pat", WHOLE_WORD },       { "dsn", WHOLE_WORD },     { "otp", WHOLE_WORD },    { "jwt", WHOLE_WORD },
    { "creds", WHOLE_WORD },     { "webhook", WHOLE_WORD }, { "pwd", LATER_WORD },    { "cookie", ENDING },
    { "token", ENDING },         { "secret", ENDING },      { "secrets", ENDING },    { "password", ENDING },
    { "passwd", ENDING },        { "passphrase", ENDING },  { "credential", ENDING }, { "credentials", ENDING },
    { "apikey", ENDING },        { "accesskey", ENDING },   { "secretkey", ENDING },  { "privatekey", ENDING },
    { "authorization", ENDING },
};

/* Words part at anything but a letter, and where a capital follows a small letter. This looks just before `at`. */
static bool is_word_break(const char *at)
{
    unsigned char before = (unsigned char)at[-1], after = (unsigned char)at[0];

    return !isalpha(before) || !isalpha(after) || (islower(before) && isupper(after));
}

/* With `counts_alone`, a WHOLE_WORD may be all of the first `length` bytes. */
static bool ends_in_secret_word(const char *name, size_t length, bool counts_alone)
{
    for (size_t i = 0; i < ARRAY_LEN(secret_words); i++) {
        const char *text = secret_words[i].text;
        enum word_place place = secret_words[i].place;
        size_t size = strlen(text), start = length - size;

        if (size > length || (name[start] | ' ') != text[0] || strncasecmp(name + start, text, size) != 0)
            continue;
        if (place == ENDING || (start ? is_word_break(name + start) : counts_alone && place == WHOLE_WORD))
            return true;
    }
    return false;
}

bool credential_name(const char *name, size_t length)
{
    for (size_t end = 1; end <= length; end++)
        if (isalpha((unsigned char)name[end - 1]) && (end == length || is_word_break(name + end)) &&
            ends_in_secret_word(name, end, true))
            return true;
    return false;
}

/* Bundlers put these in the code that every browser gets. */
static const char *const public_prefixes[] = {
    "EXPO_PUBLIC_", "GATSBY_",    "NEXT_PUBLIC_", "NUXT_PUBLIC_", "PUBLIC_",
    "REACT_APP_",   "STORYBOOK_", "VITE_",        "VUE_APP_",
};

/* These say that the key is a public one. */
static const char *const public_endings[] = { "_INTEGRITY_KEYS", "_PUBLIC_KEY", "_PUBLISHABLE_KEY", "_SITE_KEY" };

/* With one of these a name is about a secret, and does not hold it: AUTH_URL, CACHE_KEY_PREFIX, JWT_EXPIRES_IN. */
static const char *const setting_endings[] = {
    "_ALGORITHM", "_AUDIENCE", "_DIR",      "_DISABLED", "_DOMAIN",  "_ENABLED", "_ENDPOINT", "_EXPIRES_IN", "_EXPIRY",
    "_FILE",      "_HOST",     "_ISSUER",   "_LENGTH",   "_MAX_AGE", "_METHOD",  "_MODE",     "_NAME",       "_PATH",
    "_PORT",      "_PREFIX",   "_PROVIDER", "_TIMEOUT",  "_TTL",     "_TYPE",    "_URI",      "_URL",
};

/* Neither a prefix nor an ending makes up for these: a webhook's URL is its secret. */
static const char *const grave_words[] = { "cred", "pass", "private", "pwd", "secret", "webhook" };

static bool ends_in_any(const char *name, const char *const endings[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (str_ends(name, endings[i]))
            return true;
    return false;
}

bool variable_is_public(const char *name)
{
    return STR_STARTS_ANY(name, public_prefixes);
}

bool variable_is_harmless(const char *name, const char *value)
{
    for (size_t i = 0; i < ARRAY_LEN(grave_words); i++)
        if (strcasestr(name, grave_words[i]))
            return false;
    return variable_is_public(name) || ends_in_any(name, public_endings, ARRAY_LEN(public_endings)) ||
           (ends_in_any(name, setting_endings, ARRAY_LEN(setting_endings)) && !strpbrk(value, "?@"));
}

bool credential_name_in_text(const char *name, size_t length)
{
    return ends_in_secret_word(name, length, false);
}
