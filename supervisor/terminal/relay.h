/* What the files of this folder share. Unless a function says otherwise, its caller holds `lock`. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "terminal/device.h"
#include "terminal/dialog.h"
#include "terminal/screen.h"

/* A prompt that some thread waits on. */
struct asking {
    struct dialog dialog;
    bool is_aside; /* It is on the alternate screen, so that the command's stays as it is. */
    bool over;
};

/* The command's stdout, when that is a pipe. */
struct piped {
    int inlet, outlet; /* -1 if it is not relayed. */
    bool running;
    bool colours; /* What has passed may have changed the terminal's palette. */
    int64_t passed_at;
    atomic_uint reads, writes; /* Pieces that have been started on, and finished. */
};

struct terminal {
    struct device *device;
    int master; /* -1 once the user's terminal has hung up. */
    int slave;
    int probe; /* The slave again, but it does not block. */
    int wake;
    bool has_agent;
    int64_t narrow_until; /* The pty is narrower than the terminal until then; or 0. */
    bool alone;           /* No other stage of a pipeline can want the keyboard. */
    tcflag_t usual_modes; /* The pty's local modes before the command touched them. */
    void (*cancel)(void *context);
    void *context;

    pthread_mutex_t lock;
    pthread_cond_t changed; /* A prompt or the relay of stdout is over, or the focus has changed. */
    bool started, suspended, finished;
    bool closed_to_prompts;

    struct buf to_user;
    bool given_up; /* The terminal has stopped taking them, and pegg-run is to end. */
    struct screen screen;
    bool reporting; /* We have turned focus reports on. */
    bool unfocused;

    struct buf to_command;
    struct buf echoed; /* Lines that the user's terminal has shown, and that the pty is about to show again. */
    struct keys keys;
    int64_t started_at, waiting_since, typed_at, escaped_at;
    bool claimed;    /* The keyboard stays ours for the rest of the run. */
    bool cancelling; /* Esc Esc was typed, and `cancel` has yet to be called. */
    bool cancelled;
    int typed_signal;

    struct piped piped;
    struct asking *asking;
};

static inline int64_t earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline bool prompt_is_shown(const struct terminal *terminal)
{
    return terminal->asking && terminal->asking->dialog.shown;
}

static inline bool prompt_is_locked(const struct terminal *terminal)
{
    return prompt_is_shown(terminal) && terminal->asking->dialog.view.code[0];
}

/* Makes the relay's thread look again. */
static inline void relay_wake(struct terminal *terminal)
{
    eventfd_write(terminal->wake, 1);
}

/* relay.c: the thread, which takes the lock itself. */
void *relay_run(void *terminal);

/* output.c: queues bytes of ours, or a piece of the command's output (false if there is none), and sends the queue. */
void output_add(struct terminal *terminal, const char *bytes, size_t length);
bool output_collect(struct terminal *terminal);
void output_send(struct terminal *terminal);
/* Waits until the queue has gone; with `all`, what the command has written so far too. */
void output_flush(struct terminal *terminal, bool all);
/* Turns focus reports on or off to suit, and notes for the keeper how to undo the screen's state. */
void output_review(struct terminal *terminal);

/* size.c: the last gives the pty its size back once the command has drawn, and returns when to call again. */
void size_copy(struct terminal *terminal);
void size_ask_for_repaint(struct terminal *terminal);
int64_t size_review(struct terminal *terminal, int64_t now);

/* piped.c: the first two are called without the lock. */
int piped_open(struct terminal *terminal);
int piped_start(struct terminal *terminal);
/* When the next program in the pipeline can be taken to have shown all that it was given. */
int64_t piped_settled_at(const struct terminal *terminal);
void piped_finish(struct terminal *terminal);
/* Waits only for what has been written so far. */
void piped_catch_up(struct terminal *terminal);

/* keyboard.c: takes or releases the keyboard to suit. Returns when to call again, or INT64_MAX. */
int64_t keyboard_review(struct terminal *terminal, int64_t now);
void keyboard_release(struct terminal *terminal);
void keyboard_read(struct terminal *terminal, int64_t now);
void keyboard_send(struct terminal *terminal);
/* Whether the command has changed its pty to read single keys, or to read without echo. */
bool keyboard_is_wanted(const struct terminal *terminal);

/* prompt.c: shows, advances or ends the pending prompt. Returns when to call again, or INT64_MAX. */
int64_t prompt_review(struct terminal *terminal, int64_t now);
/* Takes the prompt off the screen until the next review, or for good. */
void prompt_withdraw(struct terminal *terminal);
void prompt_end(struct terminal *terminal, enum prompt_answer answer);
