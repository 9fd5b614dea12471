#include "cli/commands.h"
#include "run/run.h"

int main(int argc, char *argv[])
{
    subcommand *named = argc > 1 ? subcommand_named(argv[1]) : NULL;

    run_hold_standard_fds();
    return named ? named(argv + 2) : command_run(argv + (argc > 0));
}
