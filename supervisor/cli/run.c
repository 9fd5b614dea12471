/* pegg-run with no subcommand: run a command or a shell line. */
#include "run/run.h"

#include "cli/commands.h"
#include "cli/start.h"
#include "common/notice.h"
#include "holder/join.h"

static const char usage[] =
    "Run a command, and all that it starts, in a sandbox around the workspace.\n"
    "\n"
    "Usage:\n"
    "  pegg-run [OPTIONS] [--] COMMAND [ARG...]       run a tool\n"
    "  pegg-run [OPTIONS] -c 'LINE'                   run a shell line\n"
    "  pegg-run setup AGENT [--print | --remove]      sandbox what a coding agent runs\n"
    "  pegg-run changes [ID] [--diff | --json]        list recent runs, or what one changed\n"
    "  pegg-run undo [ID] [--path PATH] [--force]     put back what a run changed\n"
    "  pegg-run sessions [--json | stop NAME]         list sessions, or end one\n"
    "  pegg-run mcp [OPTIONS] NAME [-- COMMAND...]    run an MCP server behind the policy\n"
    "  pegg-run check [OPTIONS] [--json] KIND TARGET  say what would be decided, and by which rule\n"
    "  pegg-run trace [--json | --suggest] [FILE]     summarise a ledger\n"
    "  pegg-run grants [add | remove] [OPTION...]     keep grants for this workspace's runs\n"
    "  pegg-run trust [--yes | --revoke]              show, then accept, this workspace's config\n"
    "  pegg-run decisions [forget KEY | clear]        list or drop remembered decisions\n"
    "  pegg-run doctor                                say what this kernel offers\n";

/* A first word that is no subcommand is taken for a program, so a slip in the usage ends as "command not found". */
static void suggest_usage(const char *word)
{
    const char *nearest = subcommand_nearest(word);

    if (subcommand_named(word))
        notice("a subcommand comes before its options: pegg-run %s [OPTIONS]", word);
    else if (nearest)
        notice("did you mean `pegg-run %s`?", nearest);
    else if (str_eq(word, "help") || str_eq(word, "version"))
        notice("did you mean `pegg-run --%s`?", word);
    else if (strchr(word, ' '))
        notice("give each argument as a word of its own, or a shell line with -c");
}

int command_run(char *const argv[])
{
    static struct config config;
    struct run *run = NULL;
    struct error error;
    int status = 0;

    if (!start_load(CONFIG_FOR_RUN, argv, usage, &config, &status))
        return status;
    int result = config.session ? holder_join(&config, &error) : 0;
    if (result == -ESTALE) {
        config_free(&config);
        return command_run(argv);
    }
    if (result < 0) {
        notice("%s", error.text);
        return EXIT_CANNOT_START;
    }
    status = run_open(&config, &run);
    if (status == EXIT_NOT_FOUND && config.command.count)
        suggest_usage(config.command.items[0]);
    if (status != 0)
        return status;
    run_wait(run);
    run_exit(run);
}
