#include "config/document.h"

#include <fcntl.h>

#include "common/file.h"
#include "common/library.h"
#include "common/text.h"

static struct library cjson = { .file = "libcjson.so.1" };

int document_check_text(char *text, size_t length, enum json_flags flags, const char *name, struct json *ret,
                        struct error *error)
{
    struct json_fault fault;

    if (str_starts(text, "\xff\xfe") || str_starts(text, "\xfe\xff"))
        return error_set(error, -EINVAL, "%s: is UTF-16; save it as UTF-8", name);
    const char *unclosed = json_blank_comments(text);

    if (unclosed)
        return error_set(error, -EINVAL, "%s:%zu: bad JSON: a comment is never closed", name,
                         json_line_at(text, (size_t)(unclosed - text)));
    if (strspn(text, " \t\r\n") == length)
        return error_set(error, -ENODATA, "%s: is empty; expected an object, such as {}", name);
    if (json_validate(text, length, flags, ret, &fault) < 0)
        return error_set(error, -EINVAL, "%s:%zu:%zu: bad JSON: %s%s%.*s", name, fault.line, fault.column,
                         fault.problem, fault.key.text ? " " : "", (int)fault.key.length,
                         fault.key.text ? fault.key.text : "");
    return 0;
}

static int parse(struct document *document, struct error *error)
{
    buf_add(&document->plain, buf_str(&document->bytes), document->bytes.length);

    size_t bom = text_bom_length(document->plain.data, document->plain.length);
    char *text = document->plain.data + bom;

    if (document_check_text(text, document->bytes.length - bom, JSON_STRICT, document->name, &document->text, error) <
        0)
        return -EINVAL;
    if (library_load(&cjson, error) < 0)
        return -ELIBACC;
    const char *stop = text;
    document->root =
        LIBRARY_FUNCTION(cjson, cJSON_ParseWithLengthOpts)(document->text.text, document->text.length, &stop, false);
    if (!document->root)
        return error_set(error, -EINVAL, "%s:%zu: a number is too long to read, or memory ran out", document->name,
                         json_line_at(text, (size_t)(stop - text)));
    return 0;
}

static int finish_reading(struct document *document, int result, struct error *error)
{
    if (result == -EFBIG)
        return error_set(error, result, "%s: is over the limit of 1 MiB for a config file", document->name);
    if (result < 0)
        return error_set(error, result, "%s: cannot read it: %s", document->name,
                         result == -EINVAL ? "not a regular file" : strerror(-result));
    return parse(document, error);
}

int document_load(const char *path, const char *name, struct document *ret, struct error *error)
{
    *ret = (struct document){ .path = xstrdup(path), .name = xstrdup(name) };
    int result = file_read_at(AT_FDCWD, path, 0, DOCUMENT_MAX_SIZE, &ret->bytes);

    return result == -ENOENT || result == -ENOTDIR ? 0 : finish_reading(ret, result, error);
}

int document_load_named(const char *path, const char *name, struct document *ret, struct error *error)
{
    *ret = (struct document){ .path = xstrdup(path), .name = xstrdup(name) };
    /* Wait for a writer's bytes, but not for a writer. */
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    int result = fd < 0 || fcntl(fd, F_SETFL, 0) < 0 ? -errno : fd_read_all(fd, DOCUMENT_MAX_SIZE, &ret->bytes);

    return finish_reading(ret, result, error);
}

void document_free(struct document *document)
{
    free(document->path);
    free(document->name);
    buf_free(&document->bytes);
    buf_free(&document->plain);
    if (document->root)
        LIBRARY_FUNCTION(cjson, cJSON_Delete)(document->root);
    *document = (struct document){ 0 };
}

void user_files_free(struct user_files *user)
{
    document_free(&user->shared);
    document_free(&user->own);
}

static bool holds(const cJSON *parent, const cJSON *node)
{
    NODE_FOR_EACH(child, parent)
        if (holds(child, node))
            return true;
    return parent == node;
}

/* cJSON keeps no positions, so walk the text in step with the tree. Returns where `node`, or its key, starts. */
static const char *locate(const struct document *document, const cJSON *node, struct buf *place)
{
    struct json_cursor at = { .value = document->text };

    for (const cJSON *parent = document->root; parent && parent != node;) {
        struct json span = at.value;
        const cJSON *child = parent->child;
        size_t index = 0;

        at = (struct json_cursor){ 0 };
        for (; json_next(span, &at) && !holds(child, node); index++)
            child = child->next;
        if (child && child->string)
            buf_format(place, "%s%.64s", place->length ? "." : "", child->string);
        else
            buf_format(place, "[%zu]", index);
        parent = child;
    }
    return at.key.text ? at.key.text : at.value.text;
}

int document_blame(const struct document *document, const cJSON *node, struct error *error)
{
    AUTO_BUF struct buf place = { 0 };
    size_t offset = (size_t)(locate(document, node, &place) - document->plain.data);
    struct error cause = *error;

    return error_set(error, -EINVAL, "%s:%zu: %s%s%s", document->name, json_line_at(document->bytes.data, offset),
                     buf_str(&place), place.length ? ": " : "", cause.text);
}

int document_fail(const struct document *document, const cJSON *node, struct error *error, const char *format, ...)
{
    AUTO_BUF struct buf text = { 0 };
    va_list arguments;

    va_start(arguments, format);
    buf_vformat(&text, format, arguments);
    va_end(arguments);
    error_set(error, -EINVAL, "%s", buf_str(&text));
    return document_blame(document, node, error);
}

const cJSON *node_get(const cJSON *object, const char *key)
{
    const cJSON *node =
        node_is(object, cJSON_Object) ? LIBRARY_FUNCTION(cjson, cJSON_GetObjectItemCaseSensitive)(object, key) : NULL;

    return node_is(node, cJSON_NULL) ? NULL : node;
}

const char *node_text(const cJSON *object, const char *key)
{
    const cJSON *node = node_get(object, key);

    return node_is(node, cJSON_String) ? node->valuestring : NULL;
}

const char *node_word(const cJSON *object, const char *key)
{
    const char *text = node_text(object, key);

    return text && text[0] ? text : NULL;
}
