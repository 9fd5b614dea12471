#include "profile/json_path.h"

#include "common/text.h"

/* Takes the first name off `*path`, which is NULL after the last. */
static char *take_name(const char **path, const char *at_sign)
{
    const char *start = *path, *end = strchrnul(start, '|');

    *path = *end ? end + 1 : NULL;
    return end == start + 1 && *start == '@' ? xstrdup(at_sign) : xstrndup(start, (size_t)(end - start));
}

struct json json_at(struct json root, const char *path, const char *at_sign)
{
    while (path) {
        AUTO_FREE char *name = take_name(&path, at_sign);

        root = json_member(root, name);
    }
    return root;
}

static void add_with(struct json object, const char *path, const char *at_sign, struct json value, struct buf *out)
{
    if (!path) {
        buf_add(out, value.text, value.length);
        return;
    }
    AUTO_FREE char *name = take_name(&path, at_sign);

    buf_add_char(out, '{');
    for (struct json_cursor at = { 0 }; json_type(object) == JSON_OBJECT && json_next(object, &at);)
        if (!json_string_is(at.key, name))
            buf_format(out, "%.*s:%.*s,", (int)at.key.length, at.key.text, (int)at.value.length, at.value.text);
    text_add_json(out, name, strlen(name));
    buf_add_char(out, ':');
    add_with(json_member(object, name), path, at_sign, value, out);
    buf_add_char(out, '}');
}

void json_put(struct buf *document, const char *path, const char *at_sign, struct json value)
{
    struct json root = { 0 };
    struct buf changed = { 0 };

    if (json_validate(buf_str(document), document->length, JSON_ALLOW_DUPLICATES, &root, NULL) < 0)
        root = (struct json){ 0 };
    struct json old = json_at(root, path, at_sign);

    if (old.text && old.length == value.length && memcmp(old.text, value.text, value.length) == 0)
        return;
    add_with(root, path, at_sign, value, &changed);
    buf_free(document);
    *document = changed;
}
