#include "mcp/pending.h"

#include <stdio.h>

static struct buf key_of(struct json id)
{
    struct buf key = { 0 };

    message_add_key(&key, id);
    return key;
}

uint64_t pending_add(struct pending *pending, const struct message *request, enum asking asking)
{
    AUTO_BUF struct buf key = key_of(request->id);
    AUTO_FREE char *tool = json_string_dup(request->name);
    uint64_t ticket = 0;

    LOCK_SCOPE(&pending->lock);
    if (pending->requests.count < MCP_PENDING_LIMIT) {
        struct request_note *note = map_put(&pending->requests, key.data, key.length, sizeof(*note));

        note->ticket = ticket = ++pending->tickets;
        note->lists_tools |= request->kind == MESSAGE_LIST;
        note->asking = asking;
        note->began_ms = monotonic_ms();
        snprintf(note->tool, sizeof(note->tool), "%s", tool ? tool : "");
    }
    return ticket;
}

void pending_mark_sent(struct pending *pending, struct json id, uint64_t denials_before)
{
    AUTO_BUF struct buf key = key_of(id);

    LOCK_SCOPE(&pending->lock);
    struct request_note *note = map_get(&pending->requests, buf_str(&key), key.length);
    if (note) {
        note->at_server = true;
        note->denials_before = denials_before;
    }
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

void pending_visit(struct pending *pending,
                   bool (*visit)(void *context, struct json id, const struct request_note *note), void *context)
{
    LOCK_SCOPE(&pending->lock);
    for (struct map_cursor cursor = { 0 }; map_next(&pending->requests, &cursor);)
        if (visit(context, (struct json){ cursor.key, cursor.key_length }, cursor.value))
            return;
}

struct map pending_take_all(struct pending *pending)
{
    LOCK_SCOPE(&pending->lock);
    struct map all = pending->requests;

    pending->requests = (struct map){ 0 };
    return all;
}
