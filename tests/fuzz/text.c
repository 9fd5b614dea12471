/* The smaller readers and writers of untrusted text, each given the whole input. */
#include <sys/mman.h>

#include "common/text.h"
#include "ledger/reader.h"
#include "secrets/redact.h"
#include "secrets/settings_text.h"
#include "terminal/keys.h"
#include "terminal/screen.h"
#include "tests/fuzz/fuzz.h"

#define SECRET "s3cr3t-Value-0f-the-test"

/* Escaped text has no control character and needs no more escaping; as JSON it is one valid string. */
static void check_escaping(struct input input)
{
    AUTO_BUF struct buf once = { 0 };
    AUTO_BUF struct buf twice = { 0 };
    AUTO_BUF struct buf json = { 0 };
    struct json value;

    text_add_escaped(&once, input.bytes, input.length);
    text_add_escaped(&twice, buf_str(&once), once.length);
    REQUIRE(buf_holds(&twice, buf_str(&once), once.length));
    for (size_t at = 0; at < once.length; at++)
        REQUIRE((unsigned char)once.data[at] >= ' ');
    text_add_json(&json, input.bytes, input.length);
    REQUIRE(json_validate(json.data, json.length, JSON_REFUSE_LONE_SURROGATES, &value, NULL) == 0);
    REQUIRE(json_type(value) == JSON_STRING);
}

/* Redaction changes nothing without saying so, and what follows a secret cannot bring it back. */
static void check_secrets(struct input input, const char *text)
{
    AUTO_FREE char *line = xformat("password=" SECRET "\n%s", text);
    AUTO_FREE char *element = xformat("<password>" SECRET "</password>%s", text);
    AUTO_BUF struct buf redacted = { 0 };
    AUTO_BUF struct buf out = { 0 };

    redact(&redacted, input.bytes, input.length);
    REQUIRE(buf_holds(&redacted, input.bytes, input.length) ||
            memmem(buf_str(&redacted), redacted.length, REDACTED, strlen(REDACTED)));
    if (strstr(text, "s3cr3t"))
        return;
    settings_filter_lines(line, &out);
    settings_filter_xml(element, &out);
    redact(&out, line, strlen(line));
    REQUIRE(!strstr(out.data, SECRET));
}

static void check_settings(const char *text)
{
    static const char *const keys[] = { "registry" };

    for (char *value; (value = settings_next_value(&text, keys, ARRAY_LEN(keys))); free(value))
        REQUIRE(!strchr(value, '\n'));
}

/* No damage costs the event on the line after it. */
static void check_ledger(struct input input)
{
    static const char last[] = "\n{\"eventId\":77,\"runId\":\"last\"}\n";
    AUTO_CLOSE int fd = memfd_create("ledger", MFD_CLOEXEC);
    AUTO(reader_free) struct ledger_reader reader = { .fd = fd };
    bool ends_well = false;

    REQUIRE(pwrite(fd, input.bytes, input.length, 0) == (ssize_t)input.length);
    REQUIRE(pwrite(fd, last, strlen(last), (off_t)input.length) == (ssize_t)strlen(last));
    while (reader_next(&reader) > 0) {
        for (enum field field = 0; field < FIELD_COUNT; field++)
            REQUIRE(strlen(reader_text(&reader, field)) <= reader.fields[field].length);
        ends_well = reader.number == 77 && reader_is(&reader, FIELD_RUN_ID, "last");
    }
    REQUIRE(ends_well);
}

/* Whatever was printed, undoing it leaves the main screen and no open sequence; after any keys, silence ends them. */
static void check_terminal(struct input input)
{
    AUTO_BUF struct buf output = { 0 };
    AUTO_BUF struct buf undo = { 0 };
    struct screen screen = { 0 };
    struct keys keys = { 0 };

    buf_add(&output, input.bytes, input.length);
    size_t kept = screen_follow(&screen, output.data, output.length);

    REQUIRE(!memchr(buf_str(&output), '\005', kept));
    screen_add_undo(&screen, &undo);
    screen_follow(&screen, undo.data, undo.length);
    REQUIRE(screen.state == SCREEN_GROUND && !screen_is_alternate(&screen) && !screen_wants_focus(&screen));

    while (input.length) {
        uint8_t byte = input_byte(&input);
        struct key key = keys_feed(&keys, byte);

        REQUIRE(key.kind != KEY_BYTE || key.value == byte);
    }
    keys_expire(&keys);
    REQUIRE(keys_patience(&keys) < 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = { (const char *)data, size };
    AUTO_FREE char *text = xstrndup(input.bytes, size);

    check_escaping(input);
    check_secrets(input, text);
    check_settings(text);
    check_ledger(input);
    check_terminal(input);
    return 0;
}
