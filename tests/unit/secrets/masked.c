#include "tests/unit/secrets/masked.h"

const char *masked(const char *text, struct masking masking)
{
    static const struct strlist no_names;
    static const struct lent nothing_lent;
    static struct buf out;
    AUTO_BUF struct buf file = { 0 };
    AUTO_DOTENV struct dotenv dotenv = { 0 };
    AUTO_MASKED_NAMES struct masked_names names = { 0 };
    struct dotenv_mistake mistake;

    buf_free(&out);
    buf_add_str(&file, text);
    masking.whole = masking.whole ?: &no_names;
    masking.lent = masking.lent ?: &nothing_lent;
    if (dotenv_parse(&file, &dotenv, &mistake) < 0)
        buf_format(&out, "line %u %s", mistake.line, mistake.what);
    else
        dotenv_mask(&dotenv, &masking, &out, &names);
    while (str_ends(buf_str(&out), "\n"))
        buf_set_length(&out, out.length - 1);
    return buf_str(&out);
}
