#include "secrets/keys.h"

#include <ctype.h>
#include <fcntl.h>

#include "common/file.h"
#include "common/glob.h"
#include "common/path.h"
#include "common/text.h"
#include "proc/outside.h"
#include "secrets/editor_copy.h"

/* Ten times the largest CA bundle. */
#define KEY_MAX_BYTES (4 * 1024 * 1024)
/* Room for 64 bytes in hex, and too little for an RSA key. */
#define WORD_MAX_BYTES 140

static const char *const key_names[] = { "id_rsa",        "id_dsa",  "id_ecdsa", "id_ecdsa_sk", "id_ed25519",
                                         "id_ed25519_sk", "id_xmss", "*.p12",    "*.pfx",       "*.ppk" };
static const char *const public_in_ssh[] = { "config", "known_hosts*", "authorized_keys*", "*.pub" };

/* Keys unless they prove to be public. */
static const char *const doubtful_names[] = { "*.pem", "*.key" };
/* Keys if they prove to be private: id_rsa_work is, and id_rsa_parser.c is not. */
static const char *const kindred_names[] = { "id_rsa?*", "id_dsa?*", "id_ecdsa?*", "id_ed25519?*", "ssh_host_*_key" };

static const char *const public_labels[] = {
    "CERTIFICATE-",   "TRUSTED CERTIFICATE-", "X509 CERTIFICATE-",     "X509 CRL-",
    "PUBLIC KEY-",    "RSA PUBLIC KEY-",      "CERTIFICATE REQUEST-",  "NEW CERTIFICATE REQUEST-",
    "DH PARAMETERS-", "EC PARAMETERS-",       "PGP PUBLIC KEY BLOCK-", "PKCS7-",
};
static const char *const public_openings[] = { "ssh-rsa AAAA", "ssh-ed25519 AAAA", "ecdsa-sha2-nistp" };

static bool has_key_name(const char *name, void *unused)
{
    (void)unused;
    return GLOB_IN(name, key_names, GLOB_FOLD_CASE);
}

static bool has_doubtful_name(const char *name, void *unused)
{
    (void)unused;
    return GLOB_IN(name, doubtful_names, GLOB_FOLD_CASE);
}

static bool is_or_copies(const char *name, bool (*test)(const char *, void *))
{
    return test(name, NULL) || editor_copy_of_any(name, test, NULL);
}

bool key_is_named(const char *path)
{
    const char *name = path_base(path);

    if (strstr(path, "/.ssh/"))
        return !GLOB_IN(name, public_in_ssh, GLOB_PLAIN) && !strstr(path, "/.ssh/config.d/");
    return is_or_copies(name, has_key_name);
}

static bool opens_with_any(const char *text, size_t length, const char *const openings[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strlen(openings[i]) <= length && memcmp(text, openings[i], strlen(openings[i])) == 0)
            return true;
    return false;
}

/* Base64 has no hyphen, so looking at each hyphen finds every armour line and openssl's "Private-Key:" dump. */
static bool key_text_is_public(const char *text, size_t length)
{
    static const char begin[] = "-BEGIN ", dump[] = "-Key:";
    const char *end = text + length;
    bool found = !length || opens_with_any(text, length, public_openings, ARRAY_LEN(public_openings));

    for (const char *at = text; (at = memchr(at, '-', (size_t)(end - at))); at++) {
        size_t left = (size_t)(end - at);

        if (left > strlen(dump) && at[1] == 'K' && memcmp(at, dump, strlen(dump)) == 0 && at > text && at[-1] == 'e')
            return false;
        if (left <= strlen(begin) || at[1] != 'B' || memcmp(at, begin, strlen(begin)) != 0)
            continue;
        if (!opens_with_any(at + strlen(begin), left - strlen(begin), public_labels, ARRAY_LEN(public_labels)))
            return false;
        found = true;
    }
    return found;
}

static int open_object(void *context)
{
    return fd_reopen(*(const int *)context, O_RDONLY | O_NONBLOCK);
}

static int read_object(const struct target *target, struct buf *into)
{
    int object = target->fd;

    if (target->st.st_size > KEY_MAX_BYTES)
        return -EFBIG;
    AUTO_CLOSE int fd = open_object(&object);
    /* A path that is out of bounds may yet be approved. */
    if (fd == -EACCES)
        fd = outside_call(open_object, &object);
    buf_reserve(into, 2 * (size_t)target->st.st_size);
    return fd < 0 ? fd : fd_read_all(fd, KEY_MAX_BYTES, into);
}

bool key_is_private(const struct target *target)
{
    const char *name = path_base(target->path);

    if (target_exists(target) && !S_ISREG(target->st.st_mode))
        return false;
    if (key_is_named(target->path))
        return true;
    bool is_doubtful = is_or_copies(name, has_doubtful_name);
    if (!is_doubtful && (!GLOB_IN(name, kindred_names, GLOB_FOLD_CASE) || str_ends(name, ".pub")))
        return false;

    AUTO_BUF struct buf content = { 0 };
    if (!target_exists(target) || read_object(target, &content) < 0)
        return true;
    if (is_doubtful)
        return !key_text_is_public(buf_str(&content), content.length);
    return memmem(buf_str(&content), content.length, "PRIVATE KEY-", strlen("PRIVATE KEY-")) != NULL;
}

bool key_is_one_word(const struct target *target)
{
    AUTO_BUF struct buf content = { 0 };

    if (!str_ends(target->path, ".key") || key_is_named(target->path) || !target_exists(target) ||
        target->st.st_size > WORD_MAX_BYTES || read_object(target, &content) < 0)
        return false;
    const char *word = buf_str(&content) + text_bom_length(content.data, content.length), *end = word;

    while (isgraph((unsigned char)*end))
        end++;
    return end > word && end + strspn(end, " \r\n") == content.data + content.length;
}
