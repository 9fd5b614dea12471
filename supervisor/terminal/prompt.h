/* Asking the person at the terminal. */
#pragma once

#include "terminal/terminal.h"

enum prompt_answer {
    PROMPT_UNAVAILABLE,
    PROMPT_DISMISSED,
    PROMPT_REJECT,
    PROMPT_ALLOW,
    PROMPT_ALLOW_ALL,
};

/* The strings are untrusted, and are escaped when drawn. */
struct prompt {
    const char *tool;
    const char *program; /* Who asks; NULL for the call itself. */
    const char *verb;
    const char *target;
    const char *why;
    const char *folder; /* What the user may widen `target` to, or NULL. */
    const char *word;   /* A word that the user knows and the sandbox does not, or NULL. */
    /* Called once, on the asking thread, if the terminal does not have the focus. May be NULL. */
    void (*unfocused)(const struct prompt *prompt);
};

/* Whether stderr is the terminal, and pegg-run is in its foreground. */
bool prompt_available(struct terminal *terminal);

/* Blocks until it is answered. The caller puts one question at a time. */
enum prompt_answer prompt_ask(struct terminal *terminal, const struct prompt *prompt, bool *ret_widened);

/* Dismisses the pending prompt, and makes later ones unavailable. */
void prompt_cancel(struct terminal *terminal);
