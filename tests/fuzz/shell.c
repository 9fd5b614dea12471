/* A shell line. It is parsed and decided on, never run. */
#include "common/text.h"
#include "policy/explain.h"
#include "shell/line.h"
#include "tests/fuzz/fuzz.h"

#define HOME "/home/user"
#define WORKSPACE HOME "/work"
#define AUTO_COMMANDS AUTO(shell_commands_free)

static struct verdict decide(enum policy_mode mode, const char *line)
{
    struct policy policy = { .mode = mode, .workspace = WORKSPACE, .home = HOME, .tool = "bash" };
    struct action action = { .kind = ACTION_SHELL, .tool = "bash", .shell = { .line = line, .cwd = WORKSPACE } };
    struct verdict verdict = policy_decide(&policy, &action);
    AUTO(explanation_free) struct explanation explanation = { 0 };

    policy_explain(&policy, &action, &verdict, &explanation);
    REQUIRE(explanation.rule.length && explanation.reason.length);
    return verdict;
}

static void check_nesting(const struct shell_command *command, unsigned depth)
{
    for (; command; command = command->next) {
        REQUIRE(depth <= SHELL_NESTING_LIMIT);
        for (const struct shell_part *part = command->parts; part; part = part->next)
            check_nesting(part->commands, depth + 1);
    }
}

/* Allow rules rely on this: without metacharacters there is one command, and no redirection. */
static void check_tree(const char *line)
{
    AUTO_COMMANDS struct shell_command *commands = NULL;
    int result = shell_parse(line, HOME, &commands);

    REQUIRE(result == 0 || (result == -E2BIG && decide(MODE_BYPASS_PERMISSIONS, line).decision == DECISION_DENY));
    check_nesting(commands, 0);
    if (commands && !shell_has_metacharacters(line))
        REQUIRE(!commands->next && !commands->parts && !commands->outputs.count);
}

/* Once quoted, any text is one word and no command. */
static void check_quoted(const char *text)
{
    AUTO_COMMANDS struct shell_command *commands = NULL;
    AUTO_BUF struct buf line = { 0 };

    buf_add_str(&line, "echo ");
    text_add_shell_word(&line, text);
    REQUIRE(shell_parse(line.data, HOME, &commands) == 0 && !commands->next && !commands->parts);
    REQUIRE(commands->words.count == 2 && str_eq(commands->words.items[1], text) && !commands->intricate);
    REQUIRE(decide(MODE_PLAN, line.data).decision == DECISION_ALLOW);
}

/* No mode lifts a critical deny, nor does handing the line to another shell; and no later line undoes one. */
static void check_verdicts(const char *line)
{
    AUTO_FREE char *after_danger = xformat("mkfs.ext4 disk\n%s", line);
    AUTO_FREE char *after_write = xformat("touch file\n%s", line);
    AUTO_BUF struct buf wrapped = { 0 };
    struct verdict planned = decide(MODE_PLAN, line);

    buf_add_str(&wrapped, "sh -c -- ");
    text_add_shell_word(&wrapped, line);
    if (decide(MODE_BYPASS_PERMISSIONS, line).decision == DECISION_DENY)
        REQUIRE(planned.decision == DECISION_DENY &&
                decide(MODE_BYPASS_PERMISSIONS, wrapped.data).decision == DECISION_DENY);
    REQUIRE(decide(MODE_BYPASS_PERMISSIONS, after_danger).decision == DECISION_DENY);
    REQUIRE(decide(MODE_PLAN, after_write).decision != DECISION_ALLOW);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *line = xstrndup((const char *)data, size);

    check_tree(line);
    check_quoted(line);
    check_verdicts(line);
    return 0;
}
