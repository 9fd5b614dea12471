/* The dotenv reader and the masked copy. */
#include "secrets/dotenv_mask.h"
#include "tests/fuzz/fuzz.h"

#define CANARY "Zq9Canary7Xw"

static bool mask(const char *text, size_t length, struct buf *out, size_t *ret_count)
{
    AUTO_BUF struct buf file = { 0 };
    AUTO_DOTENV struct dotenv dotenv = { 0 };
    AUTO_MASKED_NAMES struct masked_names names = { 0 };
    struct dotenv_mistake mistake;

    buf_add(&file, text, length);
    if (dotenv_parse(&file, &dotenv, &mistake) < 0)
        return false;
    dotenv_mask(&dotenv, &(struct masking){ &(struct strlist){ 0 }, &(struct lent){ 0 }, length }, out, &names);
    *ret_count = dotenv.count;
    REQUIRE(out->length >= length && names.all.count <= dotenv.count);
    return true;
}

/* Whatever stands before and after them, a secret's value and a comment stay in. */
static void check_canary(const char *before, const char *line, const char *after)
{
    AUTO_FREE char *text = xformat("%s\n%s%s", before, line, after);
    AUTO_BUF struct buf copy = { 0 };
    size_t count;

    REQUIRE(!mask(text, strlen(text), &copy, &count) || !strstr(buf_str(&copy), CANARY));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = { (const char *)data, size };
    AUTO_FREE char *before = input_text(&input, '|'), *after = input_text(&input, '\0');
    AUTO_BUF struct buf copy = { 0 };
    size_t count;

    (void)mask((const char *)data, size, &copy, &count);
    if (memmem(data, size, CANARY, strlen(CANARY)))
        return 0;
    check_canary(before, "PASSWORD=" CANARY, after);
    check_canary(before, "A=\"" CANARY, after);
    check_canary(before, "# " CANARY, after);
    check_canary(before, "VITE_A=1 #" CANARY, after);
    return 0;
}
