#include "secrets/harmless_values.h"

#include <ctype.h>
#include <strings.h>

#include "secrets/credentials.h"
#include "secrets/placeholder.h"
#include "secrets/redact.h"

#define DIGITS "0123456789"
#define SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum {
    SMALL_NUMBER_DIGITS = 3,
    PORT_DIGITS = 5,
    PATH_WORD_LIMIT = 16,
    PATH_WORD_DIGITS = 2,
};

/* In any case. None of them is a usual password, as `postgres`, `root` and `admin` are. */
static const char *const words[] = {
    "true",        "false",   "yes",     "no",      "on",         "off",      "enabled", "disabled", "null",
    "none",        "auto",    "always",  "never",   "dev",        "local",    "test",    "testing",  "ci",
    "development", "preview", "sandbox", "staging", "production", "prod",     "trace",   "debug",    "verbose",
    "info",        "notice",  "warn",    "warning", "error",      "critical", "fatal",   "silent",   "json",
    "text",        "pretty",  "console", "stdout",  "stderr",     "file",     "memory",  "sync",     "log",
    "sqlite",      "http",    "https",   "utc",     "utf-8",      "utf8",     "en",      "en-us",    "en_us",
};

static const char *const loopback_hosts[] = { "localhost", "127.0.0.1", "0.0.0.0", "[::1]" };
static const char *const file_schemes[] = { "file:", "sqlite:", "sqlite3:", "sqlite+aiosqlite:", "jdbc:sqlite:" };
static const char *const path_names[] = { "_DIR", "_DIRECTORY", "_FILE", "_FOLDER", "_PATH" };

bool value_is_public(const char *name, const char *value)
{
    AUTO_BUF struct buf redacted = { 0 };

    if (!variable_is_public(name))
        return false;
    redact(&redacted, value, strlen(value));
    return str_eq(buf_str(&redacted), value) && !credential_has_login(value);
}

static bool is_word(const char *value)
{
    for (size_t i = 0; i < ARRAY_LEN(words); i++)
        if (strcasecmp(value, words[i]) == 0)
            return true;
    return false;
}

/* Past a number of up to `most` digits, or NULL. */
static const char *skip_number(const char *text, size_t most)
{
    size_t digits = strspn(text, DIGITS);

    return digits && digits <= most ? text + digits : NULL;
}

static const char *skip_port(const char *text)
{
    return strtol(text, NULL, 10) <= UINT16_MAX ? skip_number(text, PORT_DIGITS) : NULL;
}

static bool is_small_number(const char *value)
{
    const char *end = skip_number(value + (*value == '-'), SMALL_NUMBER_DIGITS);

    if (end && *end == '.')
        end = skip_number(end + 1, SMALL_NUMBER_DIGITS);
    return end && !*end;
}

/* DB_PORT and PGPORT, but not PASSPORT or SUPPORT_PIN. */
static bool is_port(const char *name, const char *value)
{
    const char *end = skip_port(value);

    if (!end || *end)
        return false;
    for (const char *at = name; (at = strcasestr(at, "port")); at++)
        if ((at == name || !isalpha((unsigned char)at[-1]) || str_eq(name, "PGPORT")) &&
            !isalpha((unsigned char)at[strlen("port")]))
            return true;
    return false;
}

/* Whether it is all short words such as `Data`, `v1` and `sqlite3`, as a token in a path is not. */
static bool is_plain_path(const char *path)
{
    while (*(path += strspn(path, "/._-"))) {
        size_t length = strspn(path, CAPITALS) > 0;

        length += strspn(path + length, SMALL_LETTERS);
        size_t digits = strspn(path + length, DIGITS);
        path += length + digits;
        if (length > PATH_WORD_LIMIT || digits > PATH_WORD_DIGITS || (*path && !strchr("/._-", *path)))
            return false;
    }
    return true;
}

static bool is_relative_path(const char *name, const char *value)
{
    bool says_so = str_starts(value, "./") || str_starts(value, "../") || str_eq(value, ".");

    for (size_t i = 0; i < ARRAY_LEN(path_names); i++)
        says_so |= str_ends(name, path_names[i]);
    /* Else it must look like data/app.db: scott/tiger is a login, and a dot before the first slash makes a host. */
    bool names_file = value[strcspn(value, "./")] == '/' && strchr(strrchr(value, '/'), '.');

    return *value != '/' && (says_so || names_file) && is_plain_path(value);
}

static bool is_file_url(const char *value)
{
    for (size_t i = 0; i < ARRAY_LEN(file_schemes); i++) {
        const char *path = str_starts(value, file_schemes[i]) ? value + strlen(file_schemes[i]) : NULL;

        if (path && (!str_starts(path, "//") || path[2] == '/' || path[2] == '.') && is_plain_path(path))
            return true;
    }
    return false;
}

static bool is_loopback_url(const char *value)
{
    const char *host = value + url_scheme_length(value);

    for (size_t i = 0; i < ARRAY_LEN(loopback_hosts); i++) {
        const char *rest = str_starts(host, loopback_hosts[i]) ? host + strlen(loopback_hosts[i]) : NULL;

        if (rest && *rest == ':')
            rest = skip_port(rest + 1);
        if (rest && (!*rest || (*rest == '/' && is_plain_path(rest))))
            return true;
    }
    return false;
}

bool value_is_location(const char *value)
{
    static const char *const homes[] = { "~/", "$HOME/", "${HOME}/" };
    static const char *const schemes[] = { "http://", "https://" };

    if (STR_STARTS_ANY(value, schemes))
        return !strpbrk(value, "@?# ") && is_plain_path(strchrnul(strstr(value, "//") + 2, '/'));
    if (value[0] != '/')
        return STR_STARTS_ANY(value, homes);
    /* A key in base64 may start with a slash too. */
    AUTO_FREE char *top = xstrndup(value, 1 + strcspn(value + 1, "/:"));

    return top[1] && access(top, F_OK) == 0;
}

bool value_is_harmless(const char *name, const char *value)
{
    return !*value || is_word(value) || is_small_number(value) || is_port(name, value) ||
           is_relative_path(name, value) || is_file_url(value) || is_loopback_url(value);
}
