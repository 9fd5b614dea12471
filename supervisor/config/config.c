#include "config/config.h"

#include "common/notice.h"
#include "config/companions.h"
#include "config/files.h"
#include "config/kept.h"
#include "config/profiles.h"
#include "config/providers.h"
#include "config/roots.h"
#include "config/session.h"

#define DEFAULT_JUDGE_THRESHOLD 0.8
#define DEFAULT_UNDO_DAYS 7
#define DEFAULT_UNDO_MEGABYTES 5120

void config_free(struct config *config)
{
    char *strings[] = { config->home,   config->pegg_home, config->cwd,      config->workspace,   config->tool,
                        config->server, config->line,      config->approver, config->log_file,    config->history_file,
                        config->reason, config->model,     config->since,    config->report_file, config->session };
    struct strlist *lists[] = { &config->files,        &config->command,       &config->read_grants,
                                &config->write_grants, &config->socket_grants, &config->env,
                                &config->undo_paths,   &config->file_grants,   &config->delete_grants };

    for (size_t i = 0; i < ARRAY_LEN(strings); i++)
        free(strings[i]);
    for (size_t i = 0; i < ARRAY_LEN(lists); i++)
        strlist_free(lists[i]);
    free(config->data_folder);
    strlist_free(&config->agent_arguments);
    strlist_free(&config->entry_variables);
    strlist_free(&config->server_mirrors);
    policy_free(&config->policy);
    credential_list_free(&config->credentials);
    providers_free(&config->judge);
    *config = (struct config){ 0 };
}

static int take_operands(struct loader *loader, const struct command_line *line)
{
    struct config *config = loader->config;
    const struct strlist *operands = &line->operands;
    const struct strlist *command = line->command.count || loader->use == CONFIG_FOR_MCP ? &line->command : operands;

    for (size_t i = 0; i < command->count; i++)
        strlist_add(&config->command, command->items[i]);
    if (loader->use == CONFIG_FOR_RUN && config->line && command->count)
        return error_set(loader->error, -EINVAL, "-c takes the whole line as one argument, but \"%.64s\" follows it",
                         command->items[0]);
    if (loader->use == CONFIG_FOR_RUN && !config->line && !command->count)
        return error_set(loader->error, -EINVAL, "no command to run: pegg-run [OPTIONS] [--] COMMAND (see --help)");
    if (loader->use != CONFIG_FOR_MCP)
        return 0;
    if (operands->count != 1 || !operands->items[0][0])
        return error_set(loader->error, -EINVAL,
                         "expected one server name, and any command after --: "
                         "pegg-run mcp [OPTIONS] NAME [-- COMMAND...]");
    config->server = xstrdup(operands->items[0]);
    return 0;
}

static const char *value_of(const struct command_line *line, const char *name)
{
    const struct choice *choice = options_find(line, name);

    return choice ? choice->value : NULL;
}

static int start_policy(struct loader *loader, const struct command_line *line)
{
    struct config *config = loader->config;

    bool may_lack = config->server || loader->use == CONFIG_FOR_CHANGES || loader->use == CONFIG_FOR_UNDO;

    if (loader_find_workspace(loader, value_of(line, "--workspace"), may_lack) < 0)
        return -EINVAL;
    if (!config->workspace && config->server)
        strlist_take(&loader->warnings, xformat("started in %s, so the server has no workspace (give it one with "
                                                "--workspace DIR)",
                                                config->cwd));
    if (!config->tool || config->server)
        replace_string(&config->tool, xstrdup(config->line ? "bash" : "run"));
    config->policy.workspace = config->workspace;
    config->policy.cwd = config->cwd;
    config->policy.home = config->home;
    config->policy.tool = config->tool;
    config->policy.mcp_server = config->server;
    if (config->server && config->command.count)
        strlist_add(&config->policy.registered_servers, config->server);
    return 0;
}

/* Even --quiet does not silence this: the user who typed the command may not know what a file says. */
static void tell_of_lifting(const struct loader *loader)
{
    const struct policy *policy = &loader->config->policy;
    bool by_mode = policy->mode == MODE_BYPASS_PERMISSIONS;
    const struct tool_permission *rule = policy_permission_rule(policy, policy->tool);
    AUTO_FREE char *by_rule = rule ? xformat("permission.rules.%s in %s", rule->tool, rule->origin) : NULL;
    const char *by_permission = by_rule ? by_rule : loader->default_permission_setting;
    const char *setting = by_mode ? loader->mode_setting : by_permission;

    if (setting && policy_lifts_sandbox(policy))
        notice("the filesystem sandbox is lifted: %s is \"%s\"", setting,
               by_mode ? policy_mode_names[policy->mode] : permission_mode_names[PERMISSION_ALLOW]);
}

/*
 * A list of hosts is also a limit, which neither plan mode nor a .git that a run has made may lift. So a run that has
 * no list of its own gets those from around it. An agent has no network, which a list would give it.
 */
static int limit_network(struct loader *loader)
{
    const struct config *config = loader->config;

    if (loader->has_hosts || !config->workspace || config->policy.mcp_server || config->policy.agent != AGENT_NONE)
        return 0;
    int result = kept_apply_nearest_hosts(loader);

    loader->has_hosts |= loader->has_outer_hosts;
    for (size_t i = 0; i < loader->outer_hosts.count; i++)
        strlist_add(&loader->hosts, loader->outer_hosts.items[i]);
    return result;
}

/* Each step overrides those before it: files, profiles, kept grants, flags. */
static int read_settings(struct loader *loader, const struct command_line *typed, struct strlist *wrapper_options)
{
    AUTO(user_files_free) struct user_files user = { 0 };
    AUTO_STRLIST struct strlist profile_words = { 0 };
    AUTO_COMMAND_LINE struct command_line line = { 0 };

    loader->config->undo_days = DEFAULT_UNDO_DAYS;
    loader->config->undo_megabytes = DEFAULT_UNDO_MEGABYTES;
    if (files_load_user(loader, &user) < 0 || profiles_expand(loader, &user, typed, &profile_words, &line) < 0)
        return -EINVAL;
    for (size_t i = 0; i < typed->count; i++)
        command_line_add(&line, typed->choices[i]);
    options_apply_plain(&line, loader->config);
    if (start_policy(loader, &line) < 0 ||
        files_apply(loader, &user, value_of(&line, "--config"), wrapper_options) < 0 ||
        profiles_apply(loader, &user, typed) < 0 || kept_apply(loader, &line) < 0 || options_apply(&line, loader) < 0 ||
        limit_network(loader) < 0 || loader_check_links(loader) < 0)
        return -EINVAL;
    /* The shim's requests are not system calls, and have no name to show. */
    loader->config->no_shim |= loader->config->show_refused;
    companions_grant(loader->config);
    return loader_finish_policy(loader);
}

/* If the run's MCP server turns out to be wrapped already, `ret_again` gets the arguments to start over with. */
static int load(struct loader *loader, char *const argv[], struct strlist *ret_again)
{
    struct config *config = loader->config;
    AUTO_COMMAND_LINE struct command_line typed = { 0 };

    int result = options_parse(loader->use, argv, &typed, loader->error);

    /* After a mistake too, so that a --report before it tells of it. */
    options_apply_plain(&typed, config);
    if (result < 0)
        return -EINVAL;
    if (config->help || config->version)
        return 0;
    if (take_operands(loader, &typed) < 0 || roots_find_user(config, loader->error) < 0)
        return -EINVAL;
    if (loader->use == CONFIG_FOR_TRACE)
        return 0;
    if (loader->use == CONFIG_FOR_TRUST || loader->use == CONFIG_FOR_GRANTS)
        return start_policy(loader, &typed);
    if (loader->use == CONFIG_FOR_CHANGES || loader->use == CONFIG_FOR_UNDO)
        return start_policy(loader, &typed) < 0 ? -EINVAL : options_apply(&typed, loader);
    if (read_settings(loader, &typed, config->command.count ? NULL : ret_again) < 0)
        return -EINVAL;
    if (!ret_again->count)
        return 0;

    for (; *argv && !str_eq(*argv, "--"); argv++)
        strlist_add(ret_again, *argv);
    strlist_add(ret_again, "--");
    for (size_t i = 0; i < config->command.count; i++)
        strlist_add(ret_again, config->command.items[i]);
    return 0;
}

int config_load(enum config_use use, char *const argv[], struct config *ret, struct error *error)
{
    AUTO(loader_free) struct loader loader = { .use = use, .config = ret, .error = error };
    AUTO_STRLIST struct strlist again = { 0 };

    *ret = (struct config){
        .policy.default_permission = PERMISSION_SEMI_ASK,
        .judge.threshold = DEFAULT_JUDGE_THRESHOLD,
        .notify = true,
    };
    if (load(&loader, argv, &again) < 0)
        return -EINVAL;
    if (again.count) {
        config_free(ret);
        return config_load(use, again.items, ret, error);
    }
    for (size_t i = 0; !ret->quiet && i < loader.warnings.count; i++)
        notice("%s", loader.warnings.items[i]);
    tell_of_lifting(&loader);
    return 0;
}
