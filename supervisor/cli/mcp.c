/* pegg-run mcp: run an MCP server in the sandbox, behind the proxy. */
#include <fcntl.h>
#include <sys/wait.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/start.h"
#include "common/notice.h"
#include "mcp/data_folder.h"
#include "mcp/entry.h"
#include "mcp/known_servers.h"
#include "mcp/proxy.h"
#include "mcp/server_log.h"
#include "profile/servers.h"
#include "run/confine.h"
#include "run/run.h"

static const char usage[] = "Run a stdio MCP server in the sandbox, and decide on each of its tool calls.\n"
                            "\n"
                            "Usage:\n"
                            "  pegg-run mcp [OPTIONS] NAME               run the server that the config calls NAME\n"
                            "  pegg-run mcp [OPTIONS] NAME -- COMMAND... run COMMAND as that server\n";

/* There is nothing to start, but the denial is decided, worded and logged like any other. */
static int deny_unregistered(const struct config *config)
{
    AUTO_FREE char *tool = xformat("mcp__%s__*", config->policy.mcp_server);
    AUTO(decider_free) struct decider decider = { 0 };
    struct error error;
    int result = decider_open(config, true, NULL, &decider, &error);

    if (decider.places)
        places_remove_temp(decider.places);
    if (result < 0)
        return output_fail(&error);
    decide_call(&decider, &(struct asker){ .patience = ASK_LATER },
                &(struct action){ .kind = ACTION_MCP_TOOL, .tool = tool });
    notice("add it to mcpServers in the config, or give its command after --");
    return ledger_finish(decider.ledger, EXIT_DENIED, 0) < 0 ? EXIT_CANNOT_START : EXIT_DENIED;
}

static void stop_server(void *run)
{
    run_stop(run);
}

static int connect_proxy(struct run *run, struct proxy **ret)
{
    int requests[2], responses[2];
    int result = server_log_start();

    if (result < 0)
        return result;
    if (pipe2(requests, O_CLOEXEC) < 0 || pipe2(responses, O_CLOEXEC) < 0)
        return -errno;
    run_redirect(run, requests[0], responses[1]);
    return proxy_start(run_decider(run), requests[1], responses[0], stop_server, run, ret);
}

static void finish_proxy(struct proxy *proxy, int status)
{
    AUTO_FREE char *why = WIFSIGNALED(status) ? xformat("the server was ended by signal %d", WTERMSIG(status))
                                              : xformat("the server ended with status %d", WEXITSTATUS(status));

    proxy_finish(proxy, why);
}

int command_mcp(char *const argv[])
{
    static struct config config;
    static struct entry entry;
    struct error error;
    struct proxy *proxy = NULL;
    struct run *run = NULL;
    int status = 0;

    if (confine_is_nested() && profile_start_server(argv, &error) != -ENOTSUP)
        return output_fail(&error);
    if (entry_read(&entry, &error) < 0) {
        notice("%s", error.text);
        return EXIT_CANNOT_START;
    }
    if (!start_load(CONFIG_FOR_MCP, argv, usage, &config, &status))
        return status;
    if (config.command.count == 0)
        return deny_unregistered(&config);
    config.entry_variables = entry.names;
    config.is_entry_unknown = entry.is_unknown;
    if (entry.home && !server_is_given(&config, "HOME"))
        strlist_take(&config.env, xformat("HOME=%s", entry.home));
    data_folder_open(&config);
    known_servers_set_variables(&config);
    status = run_open(&config, &run);
    if (status != 0)
        return status;

    int result = known_servers_bring_data(&config, places_cache(run_decider(run)->places), &error);
    if (result == 0 && (result = connect_proxy(run, &proxy)) < 0)
        error_set(&error, result, "cannot start the proxy: %s", strerror(-result));
    if (result < 0) {
        notice("%s", error.text);
        places_remove_temp(run_decider(run)->places);
        return EXIT_CANNOT_START;
    }
    run_wait(run);
    finish_proxy(proxy, run_outcome(run));
    server_log_finish();
    run_exit(run);
}
