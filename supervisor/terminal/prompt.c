/* Hands a question to the relay's thread, and there puts it on the screen and takes it off again. */
#include "terminal/prompt.h"

#include <sys/ioctl.h>
#include <sys/random.h>

#include "terminal/relay.h"

enum {
    USUAL_COLUMNS = 80,
    USUAL_ROWS = 24,
    PIECES_BEFORE_PROMPT = 32,
};

static bool locale_is_unicode(void)
{
    static const char *const names[] = { "LC_ALL", "LC_CTYPE", "LANG" };

    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        const char *value = getenv(names[i]);

        if (value && value[0])
            return strcasestr(value, "utf-8") || strcasestr(value, "utf8");
    }
    return false;
}

/* While the job is stopped, a question waits for `fg`. */
static bool can_ask(const struct terminal *terminal)
{
    const struct device *device = terminal->device;

    return terminal->started && !terminal->finished && !terminal->closed_to_prompts &&
           device->standard[STDERR_FILENO] && device->controlling &&
           (terminal->suspended || device_in_foreground(device));
}

bool prompt_available(struct terminal *terminal)
{
    if (!terminal)
        return false;
    LOCK_SCOPE(&terminal->lock);
    return can_ask(terminal);
}

enum prompt_answer prompt_ask(struct terminal *terminal, const struct prompt *prompt, bool *ret_widened)
{
    const char *no_colour = getenv("NO_COLOR");
    struct asking asking = {
        .dialog.view = { .prompt = prompt, .unicode = locale_is_unicode(), .colour = !no_colour || !no_colour[0] },
    };

    *ret_widened = false;
    if (!terminal)
        return PROMPT_UNAVAILABLE;
    pthread_mutex_lock(&terminal->lock);
    if (can_ask(terminal) && !terminal->asking) {
        terminal->asking = &asking;
        relay_wake(terminal);
        for (bool notify = prompt->unfocused; !asking.over;) {
            if (!notify || !terminal->unfocused) {
                pthread_cond_wait(&terminal->changed, &terminal->lock);
                continue;
            }
            notify = false;
            pthread_mutex_unlock(&terminal->lock);
            prompt->unfocused(prompt);
            pthread_mutex_lock(&terminal->lock);
        }
    }
    pthread_mutex_unlock(&terminal->lock);
    *ret_widened = asking.dialog.view.widened;
    return asking.dialog.answer;
}

void prompt_cancel(struct terminal *terminal)
{
    if (!terminal)
        return;
    LOCK_SCOPE(&terminal->lock);
    terminal->closed_to_prompts = true;
    if (terminal->asking)
        relay_wake(terminal);
    prompt_end(terminal, PROMPT_DISMISSED);
}

static void hide(struct terminal *terminal, bool with_outcome)
{
    AUTO_BUF struct buf out = { 0 };

    if (!prompt_is_shown(terminal))
        return;
    struct dialog *dialog = &terminal->asking->dialog;
    dialog_hide(dialog, &out);
    if (terminal->asking->is_aside)
        buf_add_str(&out, SCREEN_BACK);
    else if (with_outcome)
        view_draw_outcome(&dialog->view, dialog->answer, &out);
    screen_add_redo(&terminal->screen, &out);
    output_add(terminal, out.data, out.length);
    /* The alternate screen was lost when we left it. */
    if (screen_is_alternate(&terminal->screen))
        size_ask_for_repaint(terminal);
}

void prompt_withdraw(struct terminal *terminal)
{
    hide(terminal, false);
}

void prompt_end(struct terminal *terminal, enum prompt_answer answer)
{
    if (!terminal->asking)
        return;
    terminal->asking->dialog.answer = answer;
    hide(terminal, true);
    terminal->asking->over = true;
    terminal->asking = NULL;
    pthread_cond_broadcast(&terminal->changed);
}

static void measure(const struct terminal *terminal, struct dialog *dialog)
{
    struct winsize size = { 0 };

    ioctl(terminal->device->fd, TIOCGWINSZ, &size);
    unsigned columns = size.ws_col ? size.ws_col : USUAL_COLUMNS;
    unsigned rows = size.ws_row ? size.ws_row : USUAL_ROWS;
    dialog->stale |= columns != dialog->view.columns || rows != dialog->view.rows;
    dialog->view.columns = columns;
    dialog->view.rows = rows;
}

static bool show(struct terminal *terminal, int64_t now, struct buf *out)
{
    struct {
        uint32_t nonce, code;
    } random;

    /* A pager that waits for a key would get the answer in our place. */
    if (tty_has_reader(terminal->device->fd) || getrandom(&random, sizeof(random), 0) < 0)
        return false;
    /* What the command wrote before it asked belongs above the question. */
    for (int pieces = PIECES_BEFORE_PROMPT; pieces && output_collect(terminal);)
        pieces--;
    if (terminal->piped.colours)
        screen_note_colours(&terminal->screen);
    bool is_typed_to = terminal->has_agent && keyboard_is_wanted(terminal);

    terminal->asking->is_aside = is_typed_to && !screen_is_alternate(&terminal->screen);
    screen_add_legible(&terminal->screen, terminal->asking->is_aside, out);
    if (is_typed_to)
        dialog_lock(&terminal->asking->dialog, random.code);
    terminal->screen.focus_turned_off = true;
    terminal->escaped_at = 0;
    dialog_show(&terminal->asking->dialog, random.nonce, now, out);
    return true;
}

int64_t prompt_review(struct terminal *terminal, int64_t now)
{
    AUTO_BUF struct buf out = { 0 };

    if (!terminal->asking || terminal->suspended || terminal->cancelled)
        return INT64_MAX;
    if (!can_ask(terminal))
        prompt_end(terminal, PROMPT_UNAVAILABLE);
    if (!terminal->asking || !terminal->device->taken)
        return INT64_MAX;

    struct dialog *dialog = &terminal->asking->dialog;
    if (!dialog->shown && now < piped_settled_at(terminal))
        return piped_settled_at(terminal);
    measure(terminal, dialog);
    if (!dialog->shown && !show(terminal, now, &out)) {
        prompt_end(terminal, PROMPT_UNAVAILABLE);
        return now;
    }
    if (terminal->to_user.length)
        dialog_delay(dialog, now);
    int64_t due = dialog_advance(dialog, now, &out);
    output_add(terminal, out.data, out.length);
    if (dialog->answer == PROMPT_UNAVAILABLE)
        return due;
    prompt_end(terminal, dialog->answer);
    return now;
}
