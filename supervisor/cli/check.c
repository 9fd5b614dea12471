/* `pegg-run check`: describes actions as a run would, and prints the verdict on each. */
#include <fcntl.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/start.h"
#include "common/path.h"
#include "common/text.h"
#include "decide/decide.h"
#include "policy/http_pattern.h"
#include "resolve/missing.h"

static const char usage[] = "Usage: pegg-run check [OPTIONS] KIND TARGET...\n\n"
                            "Says what would be decided, and by which rule. Runs nothing.\n"
                            "Exits 1 if any is denied, else 2 if any is asked about, else 0.\n\n"
                            "  KIND                                           TARGET\n"
                            "  read_file, write_file, edit_file, delete_file  a path\n"
                            "  shell                                          a shell line\n"
                            "  network                                        HOST:PORT, a Unix socket, or\n"
                            "                                                 'METHOD HOST[:PORT]/PATH'\n"
                            "  mcp_tool, plugin_tool                          mcp__SERVER__TOOL, plugin__NAME\n"
                            "  unknown                                        any description\n";

static const int exit_statuses[] = { [DECISION_ALLOW] = 0, [DECISION_DENY] = 1, [DECISION_ASK] = 2 };

static const struct asker only_looking = { .patience = ASK_NEVER };

/* An action, with what it borrows. */
struct inquiry {
    struct action action;
    struct resolved path;
    struct checked_content checked;
    struct host_pattern host;
    struct http_words request;
};

static void inquiry_free(struct inquiry *inquiry)
{
    resolved_close(&inquiry->path);
    checked_content_free(&inquiry->checked);
    host_pattern_free(&inquiry->host);
    http_words_free(&inquiry->request);
}

static enum file_op op_for(enum action_kind kind, const struct target *target)
{
    switch (kind) {
    case ACTION_READ_FILE:
        return S_ISDIR(target->st.st_mode) ? FILE_LIST : FILE_READ;
    case ACTION_DELETE_FILE:
        return FILE_REMOVE;
    case ACTION_NETWORK:
        return FILE_CONNECT;
    default:
        if (kind == ACTION_WRITE_FILE && !target_exists(target))
            return FILE_CREATE;
        return S_ISDIR(target->st.st_mode) ? FILE_METADATA : FILE_WRITE;
    }
}

static int describe_path(struct decider *decider, const char *path, struct inquiry *inquiry, struct error *error)
{
    enum action_kind kind = inquiry->action.kind;
    struct target *target = &inquiry->path.target;
    int result = 0;

    if (strlen(path) >= sizeof(target->path))
        result = -ENAMETOOLONG;
    else if (kind == ACTION_NETWORK && path[0] == '@')
        memcpy(target->path, path, strlen(path) + 1);
    else
        result =
            resolve_even_if_missing(path, kind == ACTION_DELETE_FILE ? LOOKUP_NAME : LOOKUP_FOLLOW, &inquiry->path);
    if (result == 0 && kind != ACTION_DELETE_FILE)
        result = places_follow_stand_in(decider->places, &inquiry->path);
    if (result == 0) {
        struct file_call call = { &only_looking.caller, op_for(kind, target), target, .checked = &inquiry->checked };

        call.opens_for_writing = call.op == FILE_CREATE || call.op == FILE_WRITE;
        result = decide_describe_file(decider, &call, &inquiry->action);
    }
    return result < 0 ? error_set(error, result, "cannot check %.512s: %s", path, strerror(-result)) : 0;
}

static int describe_endpoint(const char *text, struct inquiry *inquiry, struct error *error)
{
    const struct host_pattern *host = &inquiry->host;

    if (host_pattern_parse(text, &inquiry->host, error) < 0)
        return -EINVAL;
    if (host->form == HOST_WILDCARD || strchr(text, '/'))
        return error_set(error, -EINVAL, "\"%s\" stands for many hosts; expected one, as HOST:PORT", text);
    inquiry->action.network = (struct network_action){
        .op = host->name && !host->port ? NETWORK_LOOKUP : NETWORK_CONNECT,
        .has_address = !host->name,
        .address = host->block,
        .port = host->port,
        .host = host->name,
    };
    return 0;
}

static int describe_request(const char *text, struct inquiry *inquiry, struct error *error)
{
    struct http_words *words = &inquiry->request;
    struct network_action *network = &inquiry->action.network;
    struct http_pattern known = { 0 };

    if (http_words_split(text, words, error) < 0 || http_pattern_set_method(&known, words->method, error) < 0 ||
        describe_endpoint(words->host, inquiry, error) < 0)
        return -EINVAL;
    if (!known.method)
        return error_set(error, -EINVAL, "\"*\" stands for many methods; expected one, such as GET");
    words->path[strcspn(words->path, "?#")] = '\0';
    network->op = NETWORK_REQUEST;
    network->port = network->port ? network->port : CREDENTIAL_DEFAULT_PORT;
    network->request = (struct http_request){ .method = known.method, .path = words->path };
    return 0;
}

static int describe_tool(const char *name, struct action *action, struct error *error)
{
    bool is_mcp = action->kind == ACTION_MCP_TOOL;

    action->tool = name;
    if (str_starts(name, is_mcp ? MCP_TOOL_PREFIX : PLUGIN_TOOL_PREFIX))
        return 0;
    return error_set(error, -EINVAL, "\"%.512s\" is not the name of such a tool; expected %s", name,
                     is_mcp ? MCP_TOOL_PREFIX "SERVER__TOOL" : PLUGIN_TOOL_PREFIX "NAME");
}

static int describe(struct decider *decider, const char *target, struct inquiry *inquiry, struct error *error)
{
    struct action *action = &inquiry->action;

    switch (action->kind) {
    case ACTION_UNKNOWN:
        action->detail = target;
        return 0;
    case ACTION_SHELL:
        action->shell = (struct shell_action){ .line = target, .cwd = decider->config->cwd };
        return 0;
    case ACTION_MCP_TOOL:
    case ACTION_PLUGIN_TOOL:
        return describe_tool(target, action, error);
    case ACTION_NETWORK:
        if (strchr("/.@", target[0]))
            return describe_path(decider, target, inquiry, error);
        return (http_words_are_in(target) ? describe_request : describe_endpoint)(target, inquiry, error);
    default:
        return describe_path(decider, target, inquiry, error);
    }
}

static void add_kind_names(struct buf *out)
{
    for (int kind = ACTION_READ_FILE; kind < ACTION_KIND_COUNT; kind++)
        buf_format(out, "%s, ", action_kind_names[kind]);
    buf_add_str(out, action_kind_names[ACTION_UNKNOWN]);
}

static int read_operands(const struct strlist *operands, enum action_kind *ret_kind, struct error *error)
{
    AUTO_BUF struct buf kinds = { 0 };

    if (operands->count < 2 || strlist_has(operands, ""))
        return error_set(error, -EINVAL, "check needs a KIND and a TARGET, as in: pegg-run check read_file .env");
    /* `check shell git push` must not be answered for "git" and for "push". */
    if (operands->count > 2 && str_eq(operands->items[0], action_kind_names[ACTION_SHELL]) &&
        !strpbrk(operands->items[1], " \t\n"))
        return error_set(error, -EINVAL, "put each shell line in quotes; the first of several cannot be one word");
    for (*ret_kind = 0; *ret_kind < ACTION_KIND_COUNT; (*ret_kind)++)
        if (str_eq(operands->items[0], action_kind_names[*ret_kind]))
            return 0;
    add_kind_names(&kinds);
    return error_set(error, -EINVAL, "unknown KIND \"%.100s\"; expected one of %s", operands->items[0], kinds.data);
}

static void add_json(struct buf *out, const struct verdict *verdict, const struct explanation *words,
                     const char *target)
{
    buf_format(out,
               "{\"decision\":\"%s\",\"rule\":\"%s\",\"risk\":\"%s\",\"reason\":", decision_names[verdict->decision],
               buf_str(&words->rule), risk_names[verdict->risk]);
    text_add_json(out, buf_str(&words->reason), words->reason.length);
    fix_add_json(&words->fix, out);
    text_add_json_member(out, "target", target);
    buf_add_str(out, "}\n");
}

static void add_text(struct buf *out, const struct verdict *verdict, const struct explanation *words)
{
    AUTO_BUF struct buf line = { 0 };

    buf_format(&line, "%s: %s %s: %s", decision_names[verdict->decision], words->verb, buf_str(&words->target),
               buf_str(&words->reason));
    fix_describe(&words->fix, &line);
    text_add_escaped(out, line.data, line.length);
    buf_format(out, "\nrule %s, risk %s\n", buf_str(&words->rule), risk_names[verdict->risk]);
}

/* Returns the decision, or a negative errno. */
static int answer_one(struct decider *decider, enum action_kind kind, const char *target, struct buf *out,
                      struct error *error)
{
    const struct config *config = decider->config;
    AUTO(inquiry_free) struct inquiry inquiry = { .action = { .kind = kind, .tool = config->policy.tool } };
    AUTO(explanation_free) struct explanation words = { 0 };

    resolved_init(&inquiry.path);
    if (describe(decider, target, &inquiry, error) < 0)
        return -EINVAL;
    bool is_call = kind == ACTION_SHELL || kind == ACTION_MCP_TOOL || kind == ACTION_PLUGIN_TOOL;
    struct verdict verdict = (is_call ? decide_call : decide_action)(decider, &only_looking, &inquiry.action);

    policy_explain(&config->policy, &inquiry.action, &verdict, &words);
    if (config->json)
        add_json(out, &verdict, &words, config->command.count > 2 ? target : NULL);
    else
        add_text(out, &verdict, &words);
    return (int)verdict.decision;
}

/* Returns the exit status for the strictest verdict, or a negative errno. */
static int answer(const struct config *config, struct buf *out, struct error *error)
{
    enum action_kind kind = ACTION_UNKNOWN;
    int strictest = DECISION_ALLOW;

    if (read_operands(&config->command, &kind, error) < 0)
        return -EINVAL;
    AUTO(decider_free) struct decider decider;

    if (decider_open(config, false, NULL, &decider, error) < 0)
        return -EINVAL;
    for (size_t i = 1; i < config->command.count; i++) {
        int decision = answer_one(&decider, kind, config->command.items[i], out, error);

        if (decision < 0)
            return decision;
        if (decision == DECISION_DENY || strictest == DECISION_ALLOW)
            strictest = decision;
    }
    return exit_statuses[strictest];
}

int command_check(char *const argv[])
{
    AUTO(config_free) struct config config;
    AUTO_BUF struct buf out = { 0 };
    struct error error;
    int status;

    if (!start_load(CONFIG_FOR_CHECK, argv, usage, &config, &status))
        return status;
    status = answer(&config, &out, &error);
    if (status < 0)
        return output_fail(&error);
    return output_print(&out) == 0 ? status : EXIT_CANNOT_START;
}
