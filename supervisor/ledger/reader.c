#include "ledger/reader.h"

#include "common/text.h"

#define CHUNK (256 * 1024)
#define LONGEST_LINE (1024 * 1024)

#define KEY(name)                        \
    {                                    \
        "\"" name "\"", sizeof(name) + 1 \
    }

/* As they are written. A writer has no reason to escape a letter of one. */
static const struct json keys[FIELD_COUNT] = {
    [FIELD_EVENT_ID] = KEY("eventId"),    [FIELD_RUN_ID] = KEY("runId"),
    [FIELD_TIMESTAMP] = KEY("timestamp"), [FIELD_TYPE] = KEY("type"),
    [FIELD_PAYLOAD] = KEY("payload"),     [FIELD_DECISION] = KEY("decision"),
    [FIELD_ACTION] = KEY("action"),       [FIELD_VERB] = KEY("verb"),
    [FIELD_TARGET] = KEY("target"),       [FIELD_MESSAGE] = KEY("message"),
    [FIELD_RULES] = KEY("rules"),         [FIELD_RISK] = KEY("risk"),
    [FIELD_TOOL] = KEY("tool"),           [FIELD_PROBE] = KEY("probe"),
    [FIELD_REMEDY] = KEY("remedy"),       [FIELD_REMEDY_VALUE] = KEY("remedyValue"),
    [FIELD_SUGGEST] = KEY("suggest"),     [FIELD_QUESTION] = KEY("question"),
    [FIELD_ALLOWED] = KEY("allowed"),     [FIELD_BY] = KEY("by"),
    [FIELD_REASON] = KEY("reason"),       [FIELD_VERSION] = KEY("version"),
    [FIELD_COMMAND] = KEY("command"),     [FIELD_WORKSPACE] = KEY("workspace"),
    [FIELD_MODE] = KEY("mode"),           [FIELD_AGENT] = KEY("agent"),
    [FIELD_FAILED] = KEY("failed"),       [FIELD_EXIT_CODE] = KEY("exitCode"),
    [FIELD_SIGNAL] = KEY("signal"),       [FIELD_DURATION] = KEY("durationMs"),
    [FIELD_ALSO] = KEY("also"),
};

void reader_free(struct ledger_reader *reader)
{
    buf_free(&reader->bytes);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        buf_free(&reader->texts[i]);
}

/* Keeps the unfinished line and reads on. Of one that is too long it keeps only a byte that makes it no event. */
static int refill(struct ledger_reader *reader)
{
    struct buf *bytes = &reader->bytes;
    size_t kept = bytes->length - reader->next;

    buf_reserve(bytes, 0);
    memmove(bytes->data, bytes->data + reader->next, kept);
    if (kept > LONGEST_LINE) {
        bytes->data[0] = '!';
        kept = 1;
    }
    buf_set_length(bytes, kept);

    ssize_t got = TEMP_FAILURE_RETRY(read(reader->fd, buf_reserve(bytes, CHUNK), CHUNK));
    if (got < 0)
        return -errno;
    buf_set_length(bytes, kept + (size_t)got);
    reader->at_end = got == 0;
    reader->next = reader->started ? 0 : text_bom_length(bytes->data, bytes->length);
    reader->started = true;
    return 0;
}

static int next_line(struct ledger_reader *reader, struct json *ret)
{
    for (;;) {
        const char *start = buf_str(&reader->bytes) + reader->next;
        size_t left = reader->bytes.length - reader->next;
        const char *end = memchr(start, '\n', left);

        if (end || reader->at_end) {
            *ret = (struct json){ start, end ? (size_t)(end - start) + 1 : left };
            reader->next += ret->length;
            return ret->length > 0;
        }
        int result = refill(reader);
        if (result < 0)
            return result;
    }
}

static void take_members(struct ledger_reader *reader, struct json object, enum field first, enum field end)
{
    size_t expected = first;

    for (struct json_cursor at = { 0 }; json_next(object, &at);)
        for (size_t tried = first, i = expected; tried < end; tried++, i++) {
            i = i == end ? first : i;
            if (at.key.length == keys[i].length && memcmp(at.key.text, keys[i].text, at.key.length) == 0) {
                reader->fields[i] = at.value;
                expected = i + 1;
                break;
            }
        }
}

static bool take_event(struct ledger_reader *reader, struct json line)
{
    struct json root;

    memset(reader->fields, 0, sizeof(reader->fields));
    if (json_validate(line.text, line.length, JSON_ALLOW_DUPLICATES, &root, NULL) < 0)
        return false;
    take_members(reader, root, FIELD_EVENT_ID, FIELD_DECISION);
    take_members(reader, reader->fields[FIELD_PAYLOAD], FIELD_DECISION, FIELD_COUNT);
    for (reader->type = 0; reader->type < EVENT_TYPE_COUNT; reader->type++)
        if (reader_is(reader, FIELD_TYPE, event_type_names[reader->type]))
            break;

    int64_t number = reader_number(reader, FIELD_EVENT_ID);
    reader->number = (uint64_t)number;
    return number > 0 && json_type(reader->fields[FIELD_RUN_ID]) == JSON_STRING;
}

static bool is_start_of_event(struct json line)
{
    size_t length = line.length - (line.text[line.length - 1] == '\n');

    return strncmp(line.text, LEDGER_LINE_START,
                   length < strlen(LEDGER_LINE_START) ? length : strlen(LEDGER_LINE_START)) == 0;
}

int reader_next(struct ledger_reader *reader)
{
    for (struct json line = { 0 };;) {
        int result = next_line(reader, &line);
        if (result > 0 && line.text[strspn(line.text, " \t\r")] == '\n')
            continue;

        bool is_event = result > 0 && take_event(reader, line);
        /* A killed run's half line is the last, unless another run went on with the file. */
        bool explains_cut = result <= 0 || (is_event && reader->type == EVENT_RUN_STARTED);
        if (reader->after_cut)
            ++*(explains_cut ? &reader->cut_lines : &reader->damaged_lines);
        reader->after_cut = false;
        if (result <= 0 || is_event)
            return result;
        reader->after_cut = is_start_of_event(line);
        reader->damaged_lines += !reader->after_cut;
    }
}

const char *reader_text(struct ledger_reader *reader, enum field field)
{
    struct json_cursor first = { 0 };
    struct buf *text = &reader->texts[field];

    buf_set_length(text, 0);
    json_string_decode(json_next(reader->fields[field], &first) ? first.value : reader->fields[field], text);
    return buf_str(text);
}

int64_t reader_number(const struct ledger_reader *reader, enum field field)
{
    int64_t number;

    return json_integer(reader->fields[field], &number) ? number : 0;
}

bool reader_is(const struct ledger_reader *reader, enum field field, const char *text)
{
    return json_string_is(reader->fields[field], text);
}

bool reader_is_true(const struct ledger_reader *reader, enum field field)
{
    return json_type(reader->fields[field]) == JSON_TRUE;
}
