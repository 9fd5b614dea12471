/* Finding the deny, allow or ask rule that settles an action. */
#pragma once

#include "policy/policy.h"

/* A command as rules see it. */
struct command_text {
    const char *text;    /* The program's name and its arguments, joined by spaces; or a line. */
    size_t name_length;  /* Of the first word. */
    const char *file;    /* The program, where it is known. */
    bool name_untrusted; /* The sandbox could have chosen the name. */
    size_t plain_length; /* An allow rule's prefix may not reach past this, where a line with metacharacters starts. */
};

struct rule_query {
    enum action_kind kind;
    const char *tool;
    const char *path; /* This and the next two are NULL where the action has none. */
    const struct command_text *command;
    const struct network_action *network;
    bool baseline;        /* Only an absolute pathPattern matches. */
    bool folder_contents; /* Match the deny and ask rules whose pathPattern depends on the name of the folder `path`. */
};

/* Fills `ret` from the first rule that matches, in the order deny, allow, ask. False, and `ret` untouched, if none. */
bool rules_match(const struct policy *policy, const struct rule_query *query, struct verdict *ret);

/* Where the rule behind a verdict came from, and its commandPrefix. Either may be NULL. */
const char *rules_origin(const struct policy *policy, const struct verdict *verdict);
const char *rules_prefix(const struct policy *policy, const struct verdict *verdict);

/* Whether any deny or ask rule could match an action of `kind` by the run's own tool. */
bool rules_restrict(const struct policy *policy, enum action_kind kind);

/*
 * An HTTP rule is one with a method or a urlPath, and matches only requests. This finds one in the list for `decision`
 * that could match a request to where `action` goes, or with NULL to anywhere. `ret` is as for rules_match().
 */
bool rules_find_http(const struct policy *policy, enum decision decision, const struct action *action,
                     struct verdict *ret);
bool rules_is_http(const struct policy *policy, const struct verdict *verdict);

/* Whether a trusted ask rule could match a command. */
bool rules_ask_about_commands(const struct policy *policy);

/* The registered server that `tool`, named mcp__SERVER__TOOL, belongs to; or NULL. */
const char *rules_server_of(const struct policy *policy, const char *tool);
