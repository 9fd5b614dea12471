#include "terminal/dialog.h"

#include <sys/ttydefaults.h>

enum {
    NONCE_STEP_BITS = 4,
    NONCE_STEP_MASK = (1 << NONCE_STEP_BITS) - 1,
};

static const enum prompt_answer answers[] = {
    [CHOICE_ALLOW] = PROMPT_ALLOW,
    [CHOICE_ALLOW_ALL] = PROMPT_ALLOW_ALL,
    [CHOICE_REJECT] = PROMPT_REJECT,
};

static void erase(struct dialog *dialog, struct buf *out)
{
    if (dialog->height > 1)
        buf_format(out, "\033[%uA", dialog->height - 1);
    /* From the second column: tmux would copy the screen into its history on an erase from the top left corner. */
    buf_add_str(out, "\r\033[K \033[J\r");
    dialog->height = 0;
}

static void draw(struct dialog *dialog, struct buf *out)
{
    erase(dialog, out);
    dialog->height = view_draw(&dialog->view, out);
    dialog->stale = false;
}

void dialog_lock(struct dialog *dialog, uint32_t random)
{
    for (size_t i = 0; i < CODE_DIGITS; i++, random /= 10)
        dialog->view.code[i] = (char)('0' + random % 10);
    dialog->view.typed = 0;
}

void dialog_show(struct dialog *dialog, uint32_t nonce, int64_t now, struct buf *out)
{
    *dialog = (struct dialog){ .view = dialog->view, .shown = true, .nonce = nonce, .echoed = ~nonce };
    dialog->view.armed = dialog->view.leaving = false;
    dialog_delay(dialog, now);

    buf_add_str(out, "\033[?25l");
    for (int shift = 32 - NONCE_STEP_BITS; shift >= 0; shift -= NONCE_STEP_BITS)
        buf_format(out, "\033[%uG\033[6n", (nonce >> shift & NONCE_STEP_MASK) + 1);
    draw(dialog, out);
}

void dialog_hide(struct dialog *dialog, struct buf *out)
{
    erase(dialog, out);
    buf_add_str(out, "\033[?25h");
    dialog->shown = false;
}

void dialog_delay(struct dialog *dialog, int64_t now)
{
    if (dialog->view.armed)
        return;
    dialog->quiet_deadline = now + DIALOG_QUIET_MS;
    dialog->echo_deadline = now + DIALOG_ECHO_MS;
}

int64_t dialog_advance(struct dialog *dialog, int64_t now, struct buf *out)
{
    int64_t ready = dialog->quiet_deadline;

    if (dialog->echoed != dialog->nonce && dialog->echo_deadline > ready)
        ready = dialog->echo_deadline;
    if (!dialog->view.armed && now >= ready)
        dialog->view.armed = dialog->stale = true;
    if (dialog->view.leaving && now >= dialog->dismiss_deadline)
        dialog->answer = PROMPT_DISMISSED;
    if (dialog->stale && dialog->answer == PROMPT_UNAVAILABLE)
        draw(dialog, out);
    if (!dialog->view.armed)
        return ready;
    return dialog->view.leaving ? dialog->dismiss_deadline : INT64_MAX;
}

static void answer(struct dialog *dialog, enum choice choice)
{
    dialog->view.choice = choice;
    dialog->answer = answers[choice];
}

/* Any other key starts the code afresh. */
static void type_code(struct dialog *dialog, struct key key, int64_t now)
{
    struct view *view = &dialog->view;
    unsigned byte = key.kind == KEY_BYTE ? key.value : 0;

    view->typed = byte == (unsigned)view->code[view->typed] ? view->typed + 1 : byte == (unsigned)view->code[0];
    dialog->stale = true;
    if (view->typed < CODE_DIGITS)
        return;
    view->code[0] = '\0';
    view->leaving = false;
    /* An Enter that follows by habit is no answer. */
    dialog->quiet_deadline = now + DIALOG_QUIET_MS;
}

/* False if the key means nothing here. */
static bool press(struct dialog *dialog, struct key key)
{
    struct view *view = &dialog->view;
    unsigned byte = key.kind == KEY_BYTE ? key.value : 0;
    bool enter = byte == '\r' || byte == '\n';

    if (dialog->answer != PROMPT_UNAVAILABLE)
        return enter;
    if (key.kind == KEY_NEXT || byte == '\t')
        view->choice = (view->choice + 1) % CHOICE_COUNT;
    else if (key.kind == KEY_PREVIOUS)
        view->choice = (view->choice + CHOICE_COUNT - 1) % CHOICE_COUNT;
    else if (byte == 'a' || byte == 'A' || byte == 'r')
        answer(dialog, byte == 'a' ? CHOICE_ALLOW : byte == 'A' ? CHOICE_ALLOW_ALL : CHOICE_REJECT);
    else if (enter)
        answer(dialog, view->choice);
    else if (byte == 'w' && view->prompt->folder)
        view->widened = !view->widened;
    else if (byte == ' ')
        view->page++;
    else
        return false;
    view->leaving = false;
    dialog->stale = true;
    return true;
}

void dialog_key(struct dialog *dialog, struct key key, int64_t now)
{
    if (key.kind == KEY_NONE || key.kind == KEY_FOCUS || key.kind == KEY_REPORT || dialog->answer == PROMPT_DISMISSED)
        return;
    if ((key.kind == KEY_BYTE && (key.value == CINTR || key.value == CEOF)) ||
        (key.kind == KEY_ESC && dialog->view.code[0])) {
        dialog->answer = PROMPT_DISMISSED;
    } else if (dialog->view.code[0] && dialog->view.armed) {
        type_code(dialog, key, now);
    } else if (key.kind == KEY_ESC) {
        /* Dismissing at once could let the command end before the second Esc cancels it. */
        dialog->view.leaving = dialog->stale = true;
        dialog->dismiss_deadline = now + DOUBLE_ESC_MS;
    } else if (!dialog->view.armed || now < dialog->quiet_deadline || !press(dialog, key)) {
        /* Someone is typing for another reader, or the terminal is still replying: an `a` in there is no answer. */
        dialog->answer = PROMPT_UNAVAILABLE;
        dialog->quiet_deadline = now + DIALOG_QUIET_MS;
        if (key.kind == KEY_POSITION && dialog->echoed != dialog->nonce) {
            dialog->echoed = dialog->echoed << NONCE_STEP_BITS | ((key.value - 1) & NONCE_STEP_MASK);
            dialog_delay(dialog, now);
        }
    }
}
