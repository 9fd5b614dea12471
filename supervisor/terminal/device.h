/* The user's own terminal: finding it, and taking and giving back its keyboard. */
#pragma once

#include <termios.h>

#include "common/buf.h"

/* It lies in memory that the keeper shares, which can so put the terminal back if the supervisor is killed. */
struct device {
    int fd; /* Does not block, unless the terminal could not be opened anew. */
    unsigned number;
    bool standard[3]; /* Which of descriptors 0, 1 and 2 lead to it. */
    bool controlling; /* It is our controlling terminal, so job control applies. */
    bool taken;
    struct termios found, ours; /* While `taken`. */
    size_t undo_length;
    char undo[512]; /* What would put the screen back. */
};

/* `*ret` is NULL if no standard descriptor is a terminal. */
int device_open(struct device **ret);

/* False while another job has the terminal. */
bool device_in_foreground(const struct device *device);

/* The terminal's settings, unless they are for the moment those of another job or another pegg-run. */
bool device_usual_settings(const struct device *device, struct termios *ret);

/*
 * Makes the keyboard raw; -EBUSY while another pegg-run has it. Whole lines that were typed before are appended to
 * `typed`, with the end-of-file character where one was typed.
 */
int device_take(struct device *device, struct buf *typed);
void device_release(struct device *device);

/* Whether it is taken, and no shell or pager has put in settings of its own since. */
bool device_is_ours(const struct device *device);

/* Output processing stays on for the terminal's other writers, except while the command has it off. */
void device_process_output(struct device *device, bool on);

/* Whether the terminal itself turns LF into CR LF. */
bool device_adds_returns(const struct device *device);

/* For any terminal: whether there is input to read, and whether a process sleeps in a read of it. */
bool tty_has_input(int fd);
bool tty_has_reader(int nonblocking_fd);
