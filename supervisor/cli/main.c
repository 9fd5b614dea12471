#include "cli/commands.h"
#include "hooks/links.h"
#include "report/report.h"
#include "run/run.h"

int main(int argc, char *argv[])
{
    subcommand *named = argc > 1 ? subcommand_named(argv[1]) : NULL;
    const struct coding_agent *linked = argc > 0 ? link_agent(argv[0]) : NULL;

    run_hold_standard_fds();
    if (linked)
        return link_run(linked, argv + 1);
    int status = named ? named(argv + 2) : command_run(argv + (argc > 0));

    /* A run that has started does not return here. */
    report_write(&(struct call_end){ .status = status, .is_own = true }, NULL);
    return status;
}
