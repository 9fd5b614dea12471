#include "hooks/claude_line.h"

#include "common/glob.h"
#include "shell/line.h"
#include "shell/walk.h"

#define PWD "pwd -P "
#define SAVES_CWD PWD ">| "

bool claude_line_has_wrapping(const char *line)
{
    return strstr(line, SAVES_CWD) || strstr(line, "/shell-snapshots/snapshot-");
}

static bool starts_with(const struct shell_command *command, const char *word)
{
    return command && command->words.count > 1 && str_eq(command->words.items[0], word);
}

void claude_line_read(const char *line, struct claude_line *ret)
{
    AUTO(shell_commands_free) struct shell_command *commands = NULL;
    const struct shell_command *eval = NULL, *last = NULL;
    const char *saving = NULL;

    *ret = (struct claude_line){ 0 };
    for (const char *at = line; (at = strstr(at, SAVES_CWD)); at++)
        saving = at;
    if (!saving || shell_parse(line, NULL, &commands) < 0)
        return;
    for (const struct shell_command *command = commands; command; command = command->next) {
        eval = last;
        last = command;
    }
    /* The file is made outside the sandbox, so it must be one that Claude Code has named, and not the model. */
    if (!starts_with(eval, "eval") || !starts_with(last, "pwd") || last->outputs.count != 1 ||
        !glob_match("/**/claude-*-cwd", last->outputs.items[0], GLOB_PLAIN))
        return;
    ret->command = words_join(eval->words.items[1], (const char *const *)eval->words.items + 2);
    ret->cwd_file = xstrdup(last->outputs.items[0]);
    ret->redirect_at = (size_t)(saving - line) + strlen(PWD);
}

void claude_line_free(struct claude_line *line)
{
    free(line->command);
    free(line->cwd_file);
}
