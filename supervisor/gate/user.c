#include "gate/user.h"

#include "gate/notify.h"
#include "gate/prompt_word.h"
#include "terminal/prompt.h"

/* The prompt comes first, so that its callback can find the rest. */
struct asking {
    struct prompt prompt;
    struct notification *notification;
};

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

static void call_user(const struct prompt *prompt)
{
    notification_start(((const struct asking *)prompt)->notification);
}

struct ruling user_ask(const struct config *config, struct terminal *terminal, const struct question *question,
                       const struct subject *subject)
{
    AUTO(notification_finish)
    struct notification notification = {
        .config = config,
        .subject = subject,
        .children = CHILDREN_INIT,
    };
    AUTO_FREE char *word = prompt_available(terminal) ? prompt_word_load(config->pegg_home) : NULL;
    struct asking asking = {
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
        .notification = &notification,
    };
    bool widened = false;
    enum prompt_answer answer = prompt_ask(terminal, &asking.prompt, &widened);
    struct ruling ruling = ruling_make(SOURCE_USER, answers[answer].outcome, "%s", answers[answer].reason);

    ruling.widened = widened && subject->folder && ruling.outcome >= OUTCOME_REJECT;
    return ruling;
}
