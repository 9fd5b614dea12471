#include "config/expand.h"

#include "common/buf.h"

static int expand(const char *text, bool may_be_empty, char **ret, struct error *error)
{
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    AUTO_BUF struct buf out = { 0 };

    for (const char *opening, *closing; (opening = strstr(text, "${")); text = closing + 1) {
        if (opening > text && opening[-1] == '$') {
            buf_add(&out, text, (size_t)(opening - text));
            closing = opening;
            continue;
        }
        AUTO_FREE char *name = xstrndup(opening + 2, strspn(opening + 2, letters));
        const char *after = opening + 2 + strlen(name), *value = getenv(name);

        closing = strchr(after, '}');
        if (!name[0] || !closing || (after != closing && !str_starts(after, ":-")))
            return error_set(error, -EINVAL, "expected ${NAME} or ${NAME:-DEFAULT}");
        buf_add(&out, text, (size_t)(opening - text));
        if (value && value[0])
            buf_add_str(&out, value);
        else if (after != closing)
            buf_add(&out, after + 2, (size_t)(closing - after - 2));
        else if (!value || !may_be_empty)
            return error_set(error, -ENOENT, "the variable %s is %s", name, value ? "empty" : "not set");
    }
    buf_add_str(&out, text);
    *ret = buf_take(&out);
    return 0;
}

int expand_variables(const char *text, char **ret, struct error *error)
{
    return expand(text, true, ret, error);
}

int expand_path_variables(const char *text, char **ret, struct error *error)
{
    return expand(text, false, ret, error);
}
