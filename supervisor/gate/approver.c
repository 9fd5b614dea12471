#include "gate/sources.h"

#include "common/path.h"
#include "common/text.h"
#include "gate/tainted.h"
#include "shell/line.h"

static const struct {
    const char *word;
    enum outcome outcome;
    const char *verb;
} replies[] = {
    { "allow", OUTCOME_ALLOW, "allowed" },
    { "allow_all", OUTCOME_ALLOW_ALL, "allowed" },
    { "reject", OUTCOME_REJECT, "rejected" },
};

/* The file that `word` would name, as a new string, or NULL. */
static char *file_named(const struct config *config, const char *word, bool is_program, const char *folder)
{
    if (word[0] == '/')
        return xstrdup(word);
    if (is_program && !strchr(word, '/'))
        return tainted_find_program(config, word);
    return path_join(is_program ? config->cwd : folder, word);
}

/*
 * The first file in `commands` that the sandbox could rewrite, and so have run outside it. An argument counts, since it
 * may be an interpreter's script; the workspace's own name, and what a redirection names, do not.
 */
static char *find_tainted_file(const struct config *config, const struct shell_command *commands, const char *folder)
{
    for (const struct shell_command *command = commands; command; command = command->next) {
        for (size_t i = 0; i < command->words.count; i++) {
            char *file = file_named(config, command->words.items[i], i == 0, folder);

            if (file && tainted_path(config, file) && !(config->workspace && str_eq(file, config->workspace)))
                return file;
            free(file);
        }
        for (const struct shell_part *part = command->parts; part; part = part->next) {
            char *file = find_tainted_file(config, part->commands, folder);

            if (file)
                return file;
        }
    }
    return NULL;
}

static struct ruling read_reply(const struct buf *output)
{
    static const char space[] = " \t\r\n";
    const char *text = buf_str(output) + text_bom_length(buf_str(output), output->length);

    text += strspn(text, space);
    size_t length = strcspn(text, space);
    bool alone = text + length + strspn(text + length, space) == buf_str(output) + output->length;
    for (size_t i = 0; alone && i < ARRAY_LEN(replies); i++)
        if (strlen(replies[i].word) == length && str_starts(text, replies[i].word))
            return ruling_make(SOURCE_APPROVER, replies[i].outcome, "approver %s the tool call", replies[i].verb);
    return ruling_make(SOURCE_APPROVER, OUTCOME_DISMISSED, "the approver did not print allow, allow_all or reject");
}

struct ruling approver_ask(const struct config *config, struct children *children, const struct question *question,
                           const struct subject *subject)
{
    /* Interpreters load code from their working folder. */
    const char *folder = tainted_path(config, config->cwd) ? "/" : config->cwd;
    AUTO(shell_commands_free) struct shell_command *commands = NULL;
    AUTO_STRLIST struct strlist environment = { 0 };
    AUTO_BUF struct buf input = { 0 };
    AUTO_BUF struct buf output = { 0 };

    if (shell_parse(config->approver, config->home, &commands) < 0)
        return ruling_make(SOURCE_APPROVER, OUTCOME_DISMISSED, "the approver's command line is nested too deeply");
    AUTO_FREE char *tainted = find_tainted_file(config, commands, folder);
    if (tainted)
        return ruling_make(SOURCE_APPROVER, OUTCOME_DISMISSED,
                           "the approver was not run: its files must be outside the workspace and the write grants: %s",
                           tainted);
    tainted_clean_environment(config, &environment);
    subject_add_json(&input, config, question, subject);
    buf_add_char(&input, '\n');

    struct child child = {
        .argv = (const char *const[]){ "/bin/sh", "-c", config->approver, NULL },
        .environment = environment.items,
        .folder = folder,
        .input = &input,
    };
    int status = child_run(children, &child, &output);
    if (status > 0)
        return ruling_make(SOURCE_APPROVER, OUTCOME_DISMISSED, "the approver failed with status %d", status);
    if (status < 0 && status != -EFBIG)
        return ruling_make(SOURCE_APPROVER, OUTCOME_DISMISSED, "the approver failed: %s", strerror(-status));
    return read_reply(status == 0 ? &output : &(struct buf){ 0 });
}
