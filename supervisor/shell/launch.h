/* Programs whose job is to start something else: launchers such as env and sudo, and shells. */
#pragma once

#include "common/util.h"

enum launch_form {
    LAUNCH_NOTHING, /* An ordinary program, or a launcher with nothing to start. */
    LAUNCH_COMMAND, /* `rest` is a command and its arguments. */
    LAUNCH_LINE,    /* `rest[0]` is a shell line. */
    LAUNCH_WORDS,   /* `rest`, joined by spaces, is a shell line. */
    LAUNCH_SCRIPT,  /* `rest[0]` is a file of shell commands. */
    LAUNCH_INPUT,   /* It runs the shell commands that it reads from standard input. */
};

struct launch {
    enum launch_form form;
    const char *const *rest; /* Points into the arguments. */
    size_t skip;             /* LAUNCH_WORDS: the bytes of `rest[0]` that spell an option, as in --command=LINE. */
    bool own_arguments;      /* LAUNCH_WORDS: the line is more of the launcher's arguments, as for env -S. */
    bool changes_folder;
};

/* What the program `name` starts when given `arguments`, which leave out argv[0] and end in NULL. */
struct launch launch_find(const char *name, const char *const *arguments);

/* Whether `name` is a program, such as env or nice, whose job is to start its arguments. */
bool is_launcher(const char *name);

/* Whether `word` is the long option `name` (given with its dashes), whole or cut short, with or without =VALUE. */
bool option_is_long(const char *word, const char *name);

/* Whether `word` is a run of short options with one of `letters` in it. */
bool option_has_letter(const char *word, const char *letters);
