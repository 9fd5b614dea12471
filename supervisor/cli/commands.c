#include "cli/commands.h"

#include "common/nearest.h"

static const struct {
    const char *name;
    subcommand *run;
} subcommands[] = {
    { "mcp", command_mcp },         { "check", command_check },         { "trace", command_trace },
    { "changes", command_changes }, { "undo", command_undo },           { "grants", command_grants },
    { "trust", command_trust },     { "decisions", command_decisions }, { "setup", command_setup },
    { "doctor", command_doctor },   { "sessions", command_sessions },   { "hook", command_hook },
};

subcommand *subcommand_named(const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(subcommands); i++)
        if (str_eq(name, subcommands[i].name))
            return subcommands[i].run;
    return NULL;
}

const char *subcommand_nearest(const char *word)
{
    const char *names[ARRAY_LEN(subcommands)];

    for (size_t i = 0; i < ARRAY_LEN(subcommands); i++)
        names[i] = subcommands[i].name;
    return nearest_name(word, names, ARRAY_LEN(names));
}
