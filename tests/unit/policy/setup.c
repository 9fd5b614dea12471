#include "tests/unit/policy/setup.h"

#include <arpa/inet.h>

struct policy policy_in(enum policy_mode mode)
{
    struct policy policy = {
        .mode = mode, .workspace = WORKSPACE, .home = HOME, .tool = "run", .default_permission = PERMISSION_SEMI_ASK
    };

    strlist_add(&policy.registered_servers, "files");
    return policy;
}

void add_rule(struct policy *policy, enum decision list, struct rule_text text)
{
    const char *field;
    struct error error;

    cr_assert_eq(policy_add_rule(policy, list, &text, &field, &error), 0, "%s: %s", field, error.text);
}

void set_permission(struct policy *policy, const char *tool, enum permission_mode mode)
{
    policy->permissions = array_grow(policy->permissions, policy->permission_count, sizeof(*policy->permissions));
    policy->permissions[policy->permission_count++] = (struct tool_permission){ .tool = xstrdup(tool), .mode = mode };
}

struct action file_action(enum file_op op, const char *path, struct path_facts facts)
{
    return (
        struct action){ .kind = ACTION_READ_FILE, .tool = "run", .file = { .op = op, .path = path, .facts = facts } };
}

struct action workspace_file(enum file_op op, const char *path)
{
    return file_action(op, path, (struct path_facts){ .zone = ZONE_WORKSPACE });
}

struct action line_action(const char *line)
{
    return (struct action){ .kind = ACTION_SHELL, .tool = "run", .shell = { .line = line, .cwd = WORKSPACE } };
}

struct action exec_action(const char *const *argv)
{
    struct action action = line_action(NULL);

    action.shell.argv = argv;
    action.shell.called = action.shell.program = argv[0];
    return action;
}

struct action network_action(const char *host, const char *address, uint16_t port)
{
    struct action action = { .kind = ACTION_NETWORK, .tool = "run" };

    action.network = (struct network_action){
        .op = address || port ? NETWORK_CONNECT : NETWORK_LOOKUP, .has_address = address, .port = port, .host = host
    };
    if (address) {
        AUTO_FREE char *mapped = xformat("%s%s", strchr(address, ':') ? "" : "::ffff:", address);

        cr_assert_eq(inet_pton(AF_INET6, mapped, &action.network.address), 1);
    }
    return action;
}

struct verdict decide(const struct policy *policy, struct action action)
{
    return policy_decide(policy, &action);
}
