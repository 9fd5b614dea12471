#include "gate/notify.h"

#include "common/text.h"
#include "gate/tainted.h"
#include "secrets/redact.h"

#define MAX_TEXT 300

/* notify-send expands backslash escapes in the body, and the desktop then reads it as markup. */
static void add_body(struct buf *out, const struct buf *text, const struct strlist *keys)
{
    static const char special[] = "&<>\\";
    static const char *const spellings[] = { "&amp;", "&lt;", "&gt;", "\\\\" };
    AUTO_BUF struct buf redacted = { 0 };
    AUTO_BUF struct buf shown = { 0 };

    redact_with_keys(&redacted, buf_str(text), text->length, keys);
    text_add_escaped(&shown, redacted.data, redacted.length < MAX_TEXT ? redacted.length : MAX_TEXT);
    for (const char *at = buf_str(&shown); *at; at++) {
        const char *found = strchr(special, *at);

        if (found)
            buf_add_str(out, spellings[found - special]);
        else
            buf_add_char(out, *at);
    }
    if (redacted.length > MAX_TEXT)
        buf_add_str(out, "...");
}

static void *deliver(void *context)
{
    struct notification *notification = context;
    const struct subject *subject = notification->subject;
    AUTO_FREE char *program = tainted_find_program(notification->config, "notify-send");
    AUTO_STRLIST struct strlist environment = { 0 };
    AUTO_BUF struct buf title = { 0 };
    AUTO_BUF struct buf body = { 0 };
    AUTO_BUF struct buf ignored = { 0 };

    if (!program || tainted_path(notification->config, program))
        return NULL;
    buf_add_str(&title, "Allow the \"");
    text_add_escaped(&title, subject->tool, strnlen(subject->tool, MAX_TEXT));
    buf_add_str(&title, "\" tool call?");
    add_body(&body, &subject->description, &notification->config->judge.keys);
    tainted_clean_environment(notification->config, &environment);

    struct child child = {
        .argv = (const char *const[]){ program, "--app-name=pegg-run", "--", title.data, buf_str(&body), NULL },
        .environment = environment.items,
        .folder = "/",
        .silent = true,
    };
    child_run(&notification->children, &child, &ignored);
    return NULL;
}

void notification_start(struct notification *notification)
{
    if (!notification->started)
        notification->started = pthread_create(&notification->thread, NULL, deliver, notification) == 0;
}

void notification_finish(struct notification *notification)
{
    children_cancel(&notification->children);
    if (notification->started)
        pthread_join(notification->thread, NULL);
}
