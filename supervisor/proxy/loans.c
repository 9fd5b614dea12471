#include "proxy/loans.h"

#include <openssl/evp.h>
#include <strings.h>

#include "common/glob.h"

#define BASIC "Basic "

static const char *const credential_headers[] = {
    "*authorization",   "*authentication", "cookie",        "*token",
    "*secret",          "*password",       "*-auth",        "*api-key",
    "*api_key",         "*apikey",         "*-access-key",  "*-application-key",
    "*-auth-key",       "*-functions-key", "*-license-key", "*-subscription-key",
    "x-honeycomb-team", "x-rapidapi-key",
};

/* Servers store these and show them again. */
static const char *const stored_headers[] = { "*-meta-*", "*idempotency*", "proxy-*" };

#define FOR_EACH_LOAN(index, bits)                                                                    \
    for (uint64_t left_ = (bits), index; left_ && ((index) = (uint64_t)__builtin_ctzll(left_), true); \
         left_ &= left_ - 1)

enum {
    LOGINS_IN_A_REQUEST = 8,
};

static void add_values(struct loans *loans)
{
    FOR_EACH_LOAN(i, loans->lent)
        swaps_add(&loans->incoming, loans->all[i].value, loans->all[i].placeholder);
}

void loans_start(struct loans *loans, const struct loan all[], uint64_t lent)
{
    loans->all = all;
    loans->lent = lent;
    add_values(loans);
    FOR_EACH_LOAN(i, lent)
        swaps_add(&loans->outgoing, all[i].placeholder, all[i].value);
}

void loans_make_room(struct loans *loans)
{
    if (loans->incoming.count + LOGINS_IN_A_REQUEST <= SWAP_LIMIT)
        return;
    swaps_free(&loans->incoming);
    add_values(loans);
}

void loans_free(struct loans *loans)
{
    swaps_free(&loans->outgoing);
    swaps_free(&loans->incoming);
}

uint64_t loans_find(const struct loans *loans, const char *text)
{
    uint64_t found = 0;

    FOR_EACH_LOAN(i, loans->lent)
        if (strstr(text, loans->all[i].placeholder))
            found |= UINT64_C(1) << i;
    return found;
}

bool loans_go_in_header(const char *name)
{
    return GLOB_IN(name, credential_headers, GLOB_FOLD_CASE) && !GLOB_IN(name, stored_headers, GLOB_FOLD_CASE);
}

/* The login in `encoded`, as a new string; or NULL. */
static char *decode_login(const char *encoded)
{
    size_t length = strlen(encoded);
    char *login = xcalloc(length + 1, 1);

    if (EVP_DecodeBlock((unsigned char *)login, (const unsigned char *)encoded, (int)length) >= 0)
        return login;
    free(login);
    return NULL;
}

static uint64_t write_basic(struct loans *loans, const char *encoded, struct buf *out)
{
    AUTO_FREE char *login = decode_login(encoded);
    AUTO_BUF struct buf real = { 0 };
    uint64_t used = login ? loans_find(loans, login) : 0;

    if (!used)
        return 0;
    scrub_all(&loans->outgoing, false, login, strlen(login), &real);
    AUTO_FREE char *sent = xcalloc(real.length + 2, 2);

    EVP_EncodeBlock((unsigned char *)sent, (const unsigned char *)real.data, (int)real.length);
    /* What could not be taken out of the reply is not sent. */
    if (!swaps_add(&loans->incoming, sent, encoded))
        return 0;
    buf_format(out, BASIC "%s", sent);
    return used;
}

uint64_t loans_write_header(struct loans *loans, struct header header, struct buf *out)
{
    AUTO_BUF struct buf value = { 0 };
    uint64_t used = loans_find(loans, header.value);
    bool is_basic = loans->lent && strncasecmp(header.value, BASIC, strlen(BASIC)) == 0;

    if ((!used && !is_basic) || !loans_go_in_header(header.name))
        used = 0;
    else if (used)
        scrub_all(&loans->outgoing, false, header.value, strlen(header.value), &value);
    else
        used = write_basic(loans, header.value + strlen(BASIC), &value);
    header_write(out, header.name, used ? value.data : header.value);
    return used;
}
