/* Policies and actions for the rows of these tests. Nothing here touches the disk, runs a command or connects. */
#pragma once

#include <criterion/criterion.h>

#include "policy/explain.h"

#define HOME "/home/ann"
#define WORKSPACE HOME "/src/app"
#define AUTO_POLICY AUTO(policy_free)
#define ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define KIND(name) .has_kind = true, .kind = ACTION_##name

#define ALLOW DECISION_ALLOW
#define ASK DECISION_ASK
#define DENY DECISION_DENY

/* The tool `run`, in WORKSPACE, with the server `files` registered. */
struct policy policy_in(enum policy_mode mode);
void add_rule(struct policy *policy, enum decision list, struct rule_text text);
void set_permission(struct policy *policy, const char *tool, enum permission_mode mode);

struct action file_action(enum file_op op, const char *path, struct path_facts facts);
struct action workspace_file(enum file_op op, const char *path);
struct action line_action(const char *line);
struct action exec_action(const char *const *argv);
/* A look-up if `address` is NULL and `port` is 0. */
struct action network_action(const char *host, const char *address, uint16_t port);

struct verdict decide(const struct policy *policy, struct action action);
