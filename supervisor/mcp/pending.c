#include "mcp/pending.h"

#include <stdio.h>

#include "common/text.h"

/* An id in one spelling, which is itself JSON: a server may escape a string otherwise than the client did. */
static struct buf key_of(struct json id)
{
    AUTO_BUF struct buf text = { 0 };
    struct buf key = { 0 };

    if (json_string_decode(id, &text))
        text_add_json(&key, text.data, text.length);
    else
        buf_add(&key, id.text, id.length);
    return key;
}

uint64_t pending_add(struct pending *pending, const struct message *request)
{
    AUTO_BUF struct buf key = key_of(request->id);
    AUTO_FREE char *tool = json_string_dup(request->name);
    uint64_t ticket = 0;

    LOCK_SCOPE(&pending->lock);
    if (pending->requests.count < MCP_PENDING_LIMIT) {
        struct request_note *note = map_put(&pending->requests, key.data, key.length, sizeof(*note));

        note->ticket = ticket = ++pending->tickets;
        note->lists_tools |= request->kind == MESSAGE_LIST;
        note->began_ms = monotonic_ms();
        snprintf(note->tool, sizeof(note->tool), "%s", tool ? tool : "");
    }
    return ticket;
}

static struct request_note look_up(struct pending *pending, struct json id, bool remove)
{
    AUTO_BUF struct buf key = key_of(id);

    LOCK_SCOPE(&pending->lock);
    const struct request_note *found = map_get(&pending->requests, key.data, key.length);
    struct request_note note = found ? *found : (struct request_note){ 0 };
    if (remove)
        map_remove(&pending->requests, key.data, key.length);
    return note;
}

struct request_note pending_find(struct pending *pending, struct json id)
{
    return look_up(pending, id, false);
}

struct request_note pending_remove(struct pending *pending, struct json id)
{
    return look_up(pending, id, true);
}

size_t pending_count(struct pending *pending)
{
    LOCK_SCOPE(&pending->lock);
    return pending->requests.count;
}

void pending_fail_all(struct pending *pending, const char *text, struct buf *out)
{
    LOCK_SCOPE(&pending->lock);
    for (struct map_cursor cursor = { 0 }; map_next(&pending->requests, &cursor);) {
        message_add_error(out, (struct json){ cursor.key, cursor.key_length }, RPC_INTERNAL_ERROR, text);
        buf_add_char(out, '\n');
    }
    map_free(&pending->requests);
}
