/* Shell actions: critical denies, the rules, approval that is passed on, and the mode. */
#include "policy/critical.h"
#include "policy/stages.h"
#include "shell/read_only.h"
#include "shell/walk.h"

static const enum cause cause_of_danger[] = {
    [DANGER_REMOVES_TREE] = CAUSE_DESTRUCTIVE_SHELL,
    [DANGER_WIPES_FILESYSTEM] = CAUSE_DESTRUCTIVE_SHELL,
    [DANGER_RUNS_DOWNLOAD] = CAUSE_PIPE_TO_SHELL,
    [DANGER_TOO_DEEP] = CAUSE_TOO_DEEP,
};

/* The shell acts on these itself, so no exec bears their name. */
static const char *const shell_words[] = { "time", "command", "builtin", "exec", "eval", "source", ".", "!" };

/* The rule that stands so far for an exec or a line. */
struct ruling {
    const struct policy *policy;
    const char *tool;
    bool found;
    struct verdict verdict;
};

static bool match_command(const struct ruling *ruling, const struct command_text *command, struct verdict *ret)
{
    struct rule_query query = { .kind = ACTION_SHELL, .tool = ruling->tool, .command = command };

    return rules_match(ruling->policy, &query, ret);
}

/* Where, in the joined text, a shell's -c line with metacharacters starts. */
static size_t plain_length(const char *name, const char *const *arguments)
{
    struct launch launch = launch_find(name, arguments);
    size_t length = strlen(name) + 1;

    if (launch.form != LAUNCH_LINE || !shell_has_metacharacters(launch.rest[0]))
        return SIZE_MAX;
    for (; arguments < launch.rest; arguments++)
        length += strlen(*arguments) + 1;
    return length;
}

static void rule_on_exec(struct ruling *ruling, const struct shell_action *shell)
{
    const char *name = exec_name(shell);
    AUTO_FREE char *text = words_join(name, exec_arguments(shell));
    struct command_text command = {
        .text = text,
        .name_length = strlen(name),
        .file = shell->program,
        .name_untrusted = shell->program_writable,
        .plain_length = plain_length(name, exec_arguments(shell)),
    };

    ruling->found = match_command(ruling, &command, &ruling->verdict);
    ruling->verdict.passes_on = true;
}

/* A rule that will stop one of a line's commands stops the line, before any of it has had an effect. */
static int rule_on_invocation(const struct invocation *invocation, void *context)
{
    struct ruling *ruling = context;
    bool has_path = strchr(invocation->path, '/');
    AUTO_FREE char *text = words_join(invocation->name, invocation->arguments);
    AUTO_FREE char *file = has_path ? invocation_path(invocation, invocation->path) : NULL;
    struct command_text command = { text, strlen(invocation->name), file, has_path, SIZE_MAX };
    struct verdict verdict;

    if (!invocation->name[0] || !match_command(ruling, &command, &verdict) || verdict.decision == DECISION_ALLOW)
        return 0;
    if (verdict.decision == DECISION_DENY || !ruling->found) {
        ruling->found = true;
        ruling->verdict = verdict;
        ruling->verdict.passes_on = true;
    }
    return verdict.decision == DECISION_DENY;
}

static bool shell_rewrites(const char *prefix, const char *first_word)
{
    return strpbrk(prefix, "'\"~*?[#") || strstr(prefix, "  ") || shell_is_assignment(first_word) ||
           STR_IN(first_word, shell_words);
}

static void rule_on_line(struct ruling *ruling, const struct shell_action *shell)
{
    const char *line = shell->line + strspn(shell->line, " \t");
    AUTO_FREE char *first = xstrndup(line, strcspn(line, " \t\n"));
    AUTO_FREE char *file =
        strchr(first, '/') ? invocation_path(&(struct invocation){ .cwd = shell->cwd }, first) : NULL;
    struct command_text command = { line, strlen(first), file, false, shell_has_metacharacters(line) ? 0 : SIZE_MAX };

    ruling->found = match_command(ruling, &command, &ruling->verdict);
    const char *prefix =
        ruling->verdict.cause == CAUSE_ALLOW_RULE ? rules_prefix(ruling->policy, &ruling->verdict) : NULL;

    /*
     * Which program a name stands for is known only at the exec, where the same prefix will match again if that
     * program can be trusted. Only a prefix that the shell would rewrite has to pass its approval on from here.
     */
    ruling->verdict.passes_on = !prefix || shell_rewrites(prefix, first);
    if (!ruling->found || ruling->verdict.decision != DECISION_DENY)
        walk_commands(shell, ruling->policy->home, rule_on_invocation, ruling);
}

static struct verdict by_mode(const struct policy *policy, const struct shell_action *shell)
{
    struct verdict verdict = mode_decide(policy, ACTION_SHELL);

    if (shell->is_tool && !shell->line && (policy->mode != MODE_PLAN || policy->mcp_server))
        return verdict_of(DECISION_ALLOW, CAUSE_TOOL_ITSELF);
    if (policy->mode == MODE_PLAN && is_read_only(shell, policy->home))
        verdict.decision = DECISION_ALLOW;
    verdict.passes_on = verdict.decision == DECISION_ASK;
    return verdict;
}

struct verdict command_decide(const struct policy *policy, const struct action *action)
{
    const struct shell_action *shell = &action->shell;
    struct ruling ruling = { .policy = policy, .tool = action->tool };
    enum danger danger = critical_find(policy, shell);

    if (danger != DANGER_NONE)
        return verdict_of(DECISION_DENY, cause_of_danger[danger]);
    if (policy->rules)
        (shell->line ? rule_on_line : rule_on_exec)(&ruling, shell);
    if (ruling.found && (ruling.verdict.decision == DECISION_DENY || !shell->inherits_approval))
        return ruling.verdict;
    if (shell->inherits_approval)
        return (struct verdict){ .decision = DECISION_ALLOW, .cause = CAUSE_INHERITED, .passes_on = true };
    return by_mode(policy, shell);
}
