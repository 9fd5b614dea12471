#include "secrets/credentials.h"

#include <ctype.h>
#include <strings.h>

#include "common/service_key.h"

/* A word of a name that is one of these makes it a secret's; with `as_ending`, so does a word that ends in it. */
#define WORD(text, as_ending)             \
    {                                     \
        text, sizeof(text) - 1, as_ending \
    }
static const struct {
    const char *text;
    size_t length;
    bool as_ending;
} secret_words[] = {
    WORD("key", false),       WORD("keys", false),      WORD("auth", false),       WORD("pass", false),
    WORD("pat", false),       WORD("dsn", false),       WORD("otp", false),        WORD("jwt", false),
    WORD("cookie", false),    WORD("creds", false),     WORD("webhook", false),    WORD("token", true),
    WORD("secret", true),     WORD("secrets", true),    WORD("password", true),    WORD("passwd", true),
    WORD("passphrase", true), WORD("credential", true), WORD("credentials", true), WORD("apikey", true),
    WORD("accesskey", true),  WORD("secretkey", true),  WORD("privatekey", true),  WORD("authorization", true),
};

/* What holds a secret wherever it stands: a key, a JSON web token's header, an HTTP or a database login. */
static const char *const secret_marks[] = { "PRIVATE KEY-----", "eyJhbGciOi",     "eyJ0eXAiOi",
                                            "Bearer ",          "uthorization: ", "UTHORIZATION: ",
                                            ";Password=",       "?password=",     "&password=" };

static bool is_secret_word(const char *word, size_t length)
{
    for (size_t i = 0; i < ARRAY_LEN(secret_words); i++) {
        size_t size = secret_words[i].length;

        if ((length == size || (length > size && secret_words[i].as_ending)) &&
            (word[length - size] | ' ') == secret_words[i].text[0] &&
            strncasecmp(word + length - size, secret_words[i].text, size) == 0)
            return true;
    }
    return false;
}

bool credential_name(const char *name, size_t length)
{
    /* Words end at anything but a letter, and where a capital follows a small letter. */
    for (size_t start = 0, end; start<length; start = end> start ? end : start + 1) {
        for (end = start; end < length && isalpha((unsigned char)name[end]); end++)
            if (end > start && isupper((unsigned char)name[end]) && islower((unsigned char)name[end - 1]))
                break;
        /* MYSQL_PWD, but not the shell's PWD. */
        if (is_secret_word(name + start, end - start) ||
            (start && end - start == 3 && strncasecmp(name + start, "pwd", 3) == 0))
            return true;
    }
    return false;
}

bool credential_value(const char *text)
{
    for (size_t i = 0; i < ARRAY_LEN(secret_marks); i++)
        if (strstr(text, secret_marks[i]))
            return true;
    /* Only whole words count, and not the parts of a path. */
    for (; *text; text += strcspn(text, " =\"',"), text += *text != '\0') {
        size_t length = 0;

        while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '-')
            length++;
        if (is_service_key(text, length))
            return true;
    }
    return false;
}

void credential_strip_logins(const char *text, struct buf *out)
{
    for (const char *mark; (mark = strstr(text, "://"));) {
        const char *host = mark + strlen("://");
        const char *at = memrchr(host, '@', strcspn(host, "/ \t\n\"<"));

        buf_add(out, text, (size_t)(host - text));
        /* The name in ssh://git@host is no secret; the one in https://TOKEN@host is. */
        bool is_ssh = mark - text >= 3 && str_starts(mark - 3, "ssh");
        if (at && is_ssh && !memchr(host, ':', (size_t)(at - host)))
            at = NULL;
        text = at ? at + 1 : host;
    }
    buf_add_str(out, text);
}

bool credential_has_login(const char *text)
{
    AUTO_BUF struct buf clean = { 0 };

    credential_strip_logins(text, &clean);
    return clean.length != strlen(text);
}
