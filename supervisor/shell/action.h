#pragma once

#include <stdbool.h>

/* An exec, or a -c line. */
struct shell_action {
    const char *line;        /* The -c line; NULL for an exec. */
    const char *const *argv; /* The exec's arguments, ending in NULL. */
    const char *called;      /* The path as the caller spelled it: its base name is the program's name. */
    const char *program;     /* The same, absolute and resolved. */
    const char *cwd;         /* The caller's working folder. */
    bool program_writable;   /* The sandbox can write to the program. */
    bool is_tool;            /* It is the program named after --, one of its interpreters, or a launcher's child. */
    bool inherits_approval;  /* A command that a rule or an approval allowed started it. */
};
