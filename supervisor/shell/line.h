/*
 * A reader of shell lines: enough of the POSIX and bash grammar to tell commands from text. It runs nothing and
 * accepts anything, in time proportional to the line; what a shell would reject is read as far as it goes.
 */
#pragma once

#include "common/buf.h"
#include "common/strlist.h"

enum {
    SHELL_NESTING_LIMIT = 64
};

/* Stands in a word for an expansion whose value is not known. */
#define SHELL_UNKNOWN "\x01"

enum shell_role {
    SHELL_IN_WORD,  /* $(...), `...` or <(...) */
    SHELL_IN_INPUT, /* The same, redirected to standard input. */
    SHELL_ASIDE,    /* The same, in an assignment or another redirection. */
    SHELL_SUBSHELL, /* ( ... ) */
    SHELL_BRACES,   /* { ...; } */
};

/* A list of commands inside a command. */
struct shell_part {
    struct shell_part *next;
    enum shell_role role;
    size_t word; /* SHELL_IN_WORD: which. */
    struct shell_command *commands;
};

struct shell_command {
    struct shell_command *next;
    struct strlist assignments; /* The NAME=VALUE words in front. */
    struct strlist words;       /* Without quotes, and without keywords such as `then` in front. */
    struct strlist outputs;     /* The files that its redirections write. */
    struct buf input;           /* The text of its here-strings and here-documents. */
    struct shell_part *parts;
    bool piped;     /* It reads what the command before it writes. */
    bool intricate; /* It runs in the background, defines a function, or has syntax that was skipped or is broken. */
};

/* `home`, which may be NULL, is the value of ~ and $HOME. -E2BIG past the nesting limit. Free `*ret` in any case. */
int shell_parse(const char *line, const char *home, struct shell_command **ret);
void shell_commands_free(struct shell_command **commands);

/* Whether `text` has one of ; | & > < $ ` ( ) { } \ or a control character. */
bool shell_has_metacharacters(const char *text);

/* Whether `word` has the form NAME=VALUE. */
bool shell_is_assignment(const char *word);
