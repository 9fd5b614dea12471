/* The command line. */
#pragma once

#include "config/loader.h"

struct option;

/* One use of an option. The strings are borrowed. */
struct choice {
    const struct option *option;
    const char *value;   /* NULL for a switch. */
    const char *profile; /* Where it came from; NULL for the command line. */
    bool is_kept;        /* It came from `pegg-run grants`. */
};

struct command_line {
    struct choice *choices;
    size_t count;
    struct strlist operands; /* For `mcp`, the server's name. */
    struct strlist command;  /* What to run. */
};

#define AUTO_COMMAND_LINE AUTO(command_line_free)

void command_line_free(struct command_line *line);
void command_line_add(struct command_line *line, struct choice choice);

/* Adds `argv` to `into`, and checks only that each option exists for `use` and has its value. */
int options_parse(enum config_use use, char *const argv[], struct command_line *into, struct error *error);

/* The same for the words of `profile`, which may hold only options. */
int options_parse_profile(const char *profile, char *const argv[], struct command_line *into, struct error *error);

bool choice_is(const struct choice *choice, const char *name);
bool choice_can_be_kept(const struct choice *choice);
bool choice_takes_path(const struct choice *choice);

/* The choice as one word of a command line, as a new string. */
char *choice_word(const struct choice *choice);

/* The last use of the option `name`, or NULL. */
const struct choice *options_find(const struct command_line *line, const char *name);

/* Sets the switches and the plain strings, which no config file has a say in. */
void options_apply_plain(const struct command_line *line, struct config *config);

/* Applies the rest, over what the files gave. */
int options_apply(const struct command_line *line, struct loader *loader);
