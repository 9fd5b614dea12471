#include "secrets/credentials.h"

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
