#include "cli/commands.h"
#include "common/util.h"
#include "run/run.h"

static const struct subcommand {
    const char *name;
    int (*run)(char *const argv[]);
} subcommands[] = {
    { "mcp", command_mcp },     { "check", command_check },         { "trace", command_trace },
    { "trust", command_trust }, { "decisions", command_decisions }, { "doctor", command_doctor },
};

int main(int argc, char *argv[])
{
    run_hold_standard_fds();
    for (size_t i = 0; argc > 1 && i < ARRAY_LEN(subcommands); i++)
        if (str_eq(argv[1], subcommands[i].name))
            return subcommands[i].run(argv + 2);
    return command_run(argv + (argc > 0));
}
