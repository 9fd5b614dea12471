#include "protect/hook_stubs.h"

#include "proc/sha.h"
#include "protect/settings.h"

/* A text counts only under its own name: as a hook, the ignore file's * would run the first file of the project. */
static const struct {
    const char *name; /* NULL for any hook's that has no row. */
    const char *sha256;
} stubs[] = {
    { ".gitignore", "684888c0ebb17f374298b65ee2807526c066094c701bcc7ebbe1c1095f494fc1" },
    /* husky 8.0 */
    { HOOK_STUB_SPARE, "c1641b48a19909e308e8f203af9e945932a7a28dedc22d87f1ac070337cfdadb" },
    /* husky 9.0 */
    { HOOK_STUB_SPARE, "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855" },
    { "h", "548990e1c11285694096184993d907b258d41235461a7ca2551e3b53ff9d3a38" },
    { NULL, "ac0574d1de5337c5d034f8ea867d42b2e5c41faa68a9ee663a49f1c448c91072" },
    /* husky 9.1 */
    { HOOK_STUB_SPARE, "21122903fca7209a13c991e5be68780636e28f1b8f0ae7ea07ed0065dfe37268" },
    { "h", "70200b200ca709b0622784f93839a5b2872333a917a09afddefd7dc2d8cdc680" },
    { NULL, "34fe496008be71d8fdd446b2cce81e4bb0406109c130eafc583fbd9fe33244e2" },
};

static bool is_plain_hook(const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(stubs); i++)
        if (stubs[i].name && str_eq(stubs[i].name, name))
            return false;
    return protected_is_hook_name(name);
}

bool hook_stub_is_known(const char *name, const struct buf *text)
{
    AUTO_BUF struct buf digits = { 0 };
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256_CTX sha;

    if (sha256_start(&sha) < 0)
        return false;
    sha256_add(&sha, buf_str(text), text->length);
    sha256_finish(&sha, digest);
    for (size_t i = 0; i < sizeof(digest); i++)
        buf_format(&digits, "%02x", digest[i]);
    for (size_t i = 0; i < ARRAY_LEN(stubs); i++)
        if (str_eq(stubs[i].sha256, digits.data) && (stubs[i].name ? str_eq(stubs[i].name, name) : is_plain_hook(name)))
            return true;
    return false;
}
