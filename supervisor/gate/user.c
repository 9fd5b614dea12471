#include "gate/sources.h"

#include <fcntl.h>
#include <sys/random.h>

#include "common/file.h"
#include "common/text.h"
#include "gate/child.h"
#include "gate/tainted.h"
#include "secrets/redact.h"
#include "terminal/prompt.h"

#define MAX_TEXT 300

/* The desktop notification that calls the user to a prompt. It has a thread, and so never holds the prompt up. */
struct notification {
    struct prompt prompt; /* First, so that its callback can find the rest. */
    const struct config *config;
    const struct subject *subject;
    struct children children;
    pthread_t thread;
    bool started;
};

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

static void call_user(const struct prompt *prompt)
{
    struct notification *notification = (struct notification *)prompt;

    if (!notification->started)
        notification->started = pthread_create(&notification->thread, NULL, deliver, notification) == 0;
}

/* For when the prompt is over: ends notify-send if it is still running. */
static void notification_finish(struct notification *notification)
{
    children_cancel(&notification->children);
    if (notification->started)
        pthread_join(notification->thread, NULL);
}

#define FILE_NAME "prompt-seal"

enum {
    WORD_LETTERS = 8,
    WORD_LIMIT = 64,
};

static void make_word(int folder)
{
    static const char *const letters[] = { "bdfghjklmnprstvz", "aeiou" };
    unsigned char word[WORD_LETTERS + 1];

    if (getrandom(word, WORD_LETTERS, 0) != WORD_LETTERS)
        return;
    for (size_t i = 0; i < WORD_LETTERS; i++)
        word[i] = (unsigned char)letters[i % 2][word[i] % strlen(letters[i % 2])];
    word[WORD_LETTERS] = '\n';
    file_replace_at(folder, FILE_NAME, 0600, word, sizeof(word), false);
}

/*
 * A made-up word that every real prompt shows, as a new string; NULL if it can be neither read nor stored. It is kept
 * where the sandbox cannot read, so a painted prompt lacks it.
 */
static char *prompt_word_load(const char *pegg_home)
{
    AUTO_BUF struct buf text = { 0 };

    folder_make_all(pegg_home, 0700);
    AUTO_CLOSE int folder = open(pegg_home, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return NULL;
    if (faccessat(folder, FILE_NAME, F_OK, 0) < 0)
        make_word(folder);
    if (file_read_at(folder, FILE_NAME, 0, WORD_LIMIT, &text) < 0)
        return NULL;

    const char *word = buf_str(&text) + text_bom_length(text.data, text.length);
    size_t length = strcspn(word, "\r\n");
    return length ? xstrndup(word, length) : NULL;
}

static const struct {
    enum outcome outcome;
    const char *reason;
} answers[] = {
    [PROMPT_UNAVAILABLE] = { OUTCOME_NONE, "" },
    [PROMPT_DISMISSED] = { OUTCOME_DISMISSED, "prompt dismissed by user" },
    [PROMPT_REJECT] = { OUTCOME_REJECT, "user rejected the tool call" },
    [PROMPT_ALLOW] = { OUTCOME_ALLOW, "user allowed the tool call" },
    [PROMPT_ALLOW_ALL] = { OUTCOME_ALLOW_ALL, "user allowed the tool call" },
};

struct ruling user_ask(const struct config *config, struct terminal *terminal, const struct question *question,
                       const struct subject *subject)
{
    AUTO_FREE char *word = prompt_available(terminal) ? prompt_word_load(config->pegg_home) : NULL;
    AUTO(notification_finish) struct notification notification = {
        .prompt = {
            .tool = subject->tool,
            .program = question->program,
            .verb = question->explanation->verb,
            .target = buf_str(&question->explanation->target),
            .why = buf_str(&question->explanation->reason),
            .folder = subject->folder,
            .word = word,
            .unfocused = config->notify ? call_user : NULL,
        },
        .config = config,
        .subject = subject,
        .children = CHILDREN_INIT,
    };
    bool widened = false;
    enum prompt_answer answer = prompt_ask(terminal, &notification.prompt, &widened);
    struct ruling ruling = ruling_make(SOURCE_USER, answers[answer].outcome, "%s", answers[answer].reason);

    ruling.widened = widened && subject->folder && ruling.outcome >= OUTCOME_REJECT;
    return ruling;
}
