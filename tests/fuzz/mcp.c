/* An MCP client's stream, after one byte for the size of its pieces and one for the limit on a line. */
#include <cjson/cJSON.h>

#include "mcp/framing.h"
#include "mcp/message.h"
#include "tests/fuzz/fuzz.h"

static void tree_free(cJSON **tree)
{
    cJSON_Delete(*tree);
}

static void check_same_string(struct json string, const char *expected)
{
    AUTO_FREE char *text = json_string_dup(string);

    REQUIRE(text && expected && str_eq(text, expected) && json_string_is(string, expected));
}

/* cJSON, a parser written by others, reads the same tree, and each key leads to its own member. */
static void check_same_tree(struct json value, const cJSON *tree)
{
    static const int types[] = {
        [JSON_NULL] = cJSON_NULL,     [JSON_FALSE] = cJSON_False,   [JSON_TRUE] = cJSON_True,
        [JSON_NUMBER] = cJSON_Number, [JSON_STRING] = cJSON_String, [JSON_ARRAY] = cJSON_Array,
        [JSON_OBJECT] = cJSON_Object,
    };
    const cJSON *child = tree->child;
    int64_t integer;

    REQUIRE(types[json_type(value)] == tree->type);
    if (json_type(value) == JSON_STRING)
        check_same_string(value, tree->valuestring);
    if (json_integer(value, &integer))
        REQUIRE((double)integer == tree->valuedouble);
    for (struct json_cursor cursor = { 0 }; json_next(value, &cursor); child = child->next) {
        REQUIRE(child);
        if (cursor.key.text) {
            check_same_string(cursor.key, child->string);
            REQUIRE(json_member(value, child->string).text == cursor.value.text);
        }
        check_same_tree(cursor.value, child);
    }
    REQUIRE(!child);
}

/* What a server that ignores the case of keys would take for a call is one to us too, of the same tool. */
static void check_same_call(const struct message *message, const cJSON *tree)
{
    const char *method = cJSON_GetStringValue(cJSON_GetObjectItem(tree, "method"));

    if (message->kind == MESSAGE_REFUSED)
        return;
    REQUIRE((message->kind == MESSAGE_CALL) == (method && strcasecmp(method, "tools/call") == 0));
    if (message->kind == MESSAGE_CALL)
        check_same_string(message->name,
                          cJSON_GetStringValue(cJSON_GetObjectItem(cJSON_GetObjectItem(tree, "params"), "name")));
}

/* Our own answer is one line of JSON with the id as it was written. */
static void check_answer(struct json id, const char *text)
{
    AUTO_BUF struct buf answer = { 0 };
    struct json value;

    message_add_denial(&answer, id, text, false);
    REQUIRE(!strpbrk(answer.data, "\r\n") && json_validate(answer.data, answer.length, JSON_PLAIN, &value, NULL) == 0);
    REQUIRE(message_id(value).length == id.length);
    REQUIRE(!id.length || memcmp(message_id(value).text, id.text, id.length) == 0);
}

static void check_line(const char *text, size_t length)
{
    AUTO_FREE char *exact = memcpy(xcalloc(length, 1), text, length);
    AUTO_FREE char *string = xstrndup(text, length);
    struct json value;

    if (message_parse(exact, length, &value) || !value.text)
        return;
    struct message message = message_read(value);
    AUTO(tree_free) cJSON *tree = cJSON_ParseWithLength(value.text, value.length);

    check_answer(message.id, string);
    /* cJSON refuses lone surrogates and very long numbers. */
    if (tree) {
        check_same_tree(value, tree);
        check_same_call(&message, tree);
    }
}

static void note_frame(void *context, const struct frame *frame)
{
    if (frame->text) {
        buf_add(context, frame->text, frame->length);
    } else {
        buf_add_str(context, "too long\n");
        check_answer(message_id(frame->outline), "too long");
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = { (const char *)data, size };
    size_t piece = input_byte(&input) + 1U, limit = input_byte(&input) * 8U;
    AUTO_BUF struct buf delivered = { 0 };
    AUTO_BUF struct buf expected = { 0 };
    struct framer framer = { .limit = limit, .deliver = note_frame, .context = &delivered };

    for (size_t at = 0; at < input.length; at += piece)
        framer_feed(&framer, input.bytes + at, piece < input.length - at ? piece : input.length - at);
    framer_finish(&framer);

    for (size_t at = 0, length; at < input.length; at += length + 1) {
        const char *newline = memchr(input.bytes + at, '\n', input.length - at);
        AUTO_BUF struct buf line = { 0 };

        length = newline ? (size_t)(newline - input.bytes) - at : input.length - at;
        buf_add(&line, input.bytes + at, length);
        buf_add_char(&line, '\n');
        check_line(line.data, line.length);
        buf_add(&expected, length > limit ? "too long\n" : line.data,
                length > limit ? strlen("too long\n") : line.length);
    }
    REQUIRE(buf_holds(&delivered, buf_str(&expected), expected.length));
    return 0;
}
