#include "gate/subject.h"

#include "common/path.h"
#include "common/text.h"
#include "gate/canonical.h"

#define QUESTION_VERSION 1

/* Making a file, filling it and setting its mode are one act to whoever is asked. */
static const char *const access_names[] = {
    [FILE_READ] = "read",      [FILE_LIST] = "read",      [FILE_EXECUTE] = "execute", [FILE_CREATE] = "write",
    [FILE_WRITE] = "write",    [FILE_METADATA] = "write", [FILE_REPLACE] = "write",   [FILE_REMOVE] = "delete",
    [FILE_MOVE_AWAY] = "move", [FILE_LINK_FROM] = "link", [FILE_CONNECT] = "connect",
};

/* Starts the next member of the object in `out`. Callers go in the order of the keys. */
static void add_key(struct buf *out, const char *key)
{
    buf_format(out, "%c\"%s\":", out->length ? ',' : '{', key);
}

static void add_argument(struct subject *subject, const char *key, const char *value)
{
    add_key(&subject->arguments, key);
    canonical_add_string(&subject->arguments, value, strlen(value));
}

static void finish_arguments(struct subject *subject, const char *key, const char *workdir)
{
    subject->workdir = workdir;
    add_argument(subject, key, workdir);
    buf_add_char(&subject->arguments, '}');
    buf_add(&subject->key, subject->tool, strlen(subject->tool) + 1);
    buf_add(&subject->key, subject->arguments.data, subject->arguments.length);
}

static const char *workspace_of(const struct config *config)
{
    return config->workspace ? config->workspace : config->cwd;
}

/* A protected path and a socket are each a way out of the sandbox, so each is approved by name. */
static char *widest_folder(const struct file_action *file)
{
    if (file->op == FILE_CONNECT || (file->facts.is_protected && file->op != FILE_READ && file->op != FILE_LIST))
        return NULL;

    char *folder = file->op == FILE_LIST ? xstrdup(file->path) : path_parent(file->path);
    if (folder[0] == '/' && folder[1])
        return folder;
    free(folder);
    return NULL;
}

static void describe_path(const struct config *config, const struct file_action *file, struct subject *subject)
{
    subject->access = access_names[file->op];
    subject->folder = widest_folder(file);
    add_argument(subject, "access", subject->access);
    add_argument(subject, "path", file->path);
    finish_arguments(subject, "workspace", workspace_of(config));
    buf_format(&subject->description, "%s %s", subject->access, file->path);
}

static void describe_command(const struct config *config, const struct question *question, struct subject *subject)
{
    const struct shell_action *shell = &question->action->shell;

    if (shell->line)
        buf_add_str(&subject->command, shell->line);
    for (size_t i = 0; !shell->line && shell->argv[i]; i++) {
        buf_add_str(&subject->command, i ? " " : "");
        text_add_shell_word(&subject->command, shell->argv[i]);
    }
    add_argument(subject, "command", buf_str(&subject->command));
    buf_add_str(&subject->description, buf_str(&subject->command));

    /* A sandboxed caller can give any program any argv[0], or put one of its own on PATH. */
    if (!shell->line && shell->program && (question->program || shell->program_writable))
        add_argument(subject, "program", shell->program);
    finish_arguments(subject, "workdir", shell->cwd ? shell->cwd : config->cwd);
}

static void describe_tool_call(const struct config *config, const struct action *action, struct subject *subject)
{
    const char *detail = action->detail ? action->detail : "{}";
    struct json arguments;

    if (json_validate(detail, strlen(detail), JSON_STRICT, &arguments, NULL) == 0) {
        add_key(&subject->arguments, "arguments");
        canonical_add_value(&subject->arguments, arguments);
    } else {
        add_argument(subject, "text", detail);
    }
    finish_arguments(subject, "workdir", workspace_of(config));
    buf_add_str(&subject->description, detail);
}

static void describe_other(const struct config *config, const struct explanation *explanation, struct subject *subject)
{
    add_argument(subject, "access", explanation->verb);
    add_argument(subject, "target", buf_str(&explanation->target));
    finish_arguments(subject, "workspace", workspace_of(config));
    buf_format(&subject->description, "%s %s", explanation->verb, buf_str(&explanation->target));
}

void subject_of(const struct config *config, const struct question *question, struct subject *ret)
{
    const struct action *action = question->action;

    *ret = (struct subject){ .tool = action->tool };
    if (action_is_file(action))
        describe_path(config, &action->file, ret);
    else if (action->shell.line || action->shell.argv)
        describe_command(config, question, ret);
    else if (action->kind == ACTION_MCP_TOOL || action->kind == ACTION_PLUGIN_TOOL)
        describe_tool_call(config, action, ret);
    else
        describe_other(config, question->explanation, ret);
}

static void subject_of_folder(const struct config *config, const struct question *question, const char *folder,
                              const char *rule, struct subject *ret)
{
    *ret = (struct subject){ .tool = question->action->tool, .access = access_names[question->action->file.op] };
    add_argument(ret, "access", ret->access);
    add_argument(ret, "folder", folder);
    if (rule)
        add_argument(ret, "rule", rule);
    finish_arguments(ret, "workspace", workspace_of(config));
    buf_format(&ret->description, "%s everything in %s", ret->access, folder);
}

void subject_free(struct subject *subject)
{
    buf_free(&subject->arguments);
    buf_free(&subject->key);
    buf_free(&subject->description);
    buf_free(&subject->command);
    free(subject->folder);
}

struct subject *subject_list(const struct config *config, const struct question *question, size_t *ret_count)
{
    struct subject *subjects = array_grow(NULL, 0, sizeof(*subjects));
    bool is_ruled = question->verdict->cause != CAUSE_OUT_OF_BOUNDS || question->verdict->needs_person;
    size_t count = 1;

    subject_of(config, question, &subjects[0]);
    AUTO_FREE char *folder = xstrdup(subjects[0].folder ? subjects[0].folder : "");
    for (char *slash; (slash = strrchr(folder, '/')); *slash = '\0') {
        /* Opening up a folder's bounds does not answer a rule that asks about some of its files. Closing them does. */
        if (is_ruled) {
            subjects = array_grow(subjects, count, sizeof(*subjects));
            subject_of_folder(config, question, folder, buf_str(&question->explanation->rule), &subjects[count++]);
        }
        subjects = array_grow(subjects, count, sizeof(*subjects));
        subject_of_folder(config, question, folder, NULL, &subjects[count]);
        subjects[count++].only_rejects = is_ruled;
    }
    *ret_count = count;
    return subjects;
}

void subject_list_free(struct subject *subjects, size_t count)
{
    for (size_t i = 0; i < count; i++)
        subject_free(&subjects[i]);
    free(subjects);
}

void subject_add_json(struct buf *out, const struct config *config, const struct question *question,
                      const struct subject *subject)
{
    const struct action *action = question->action;
    bool is_command = subject->command.length > 0;
    const char *const fields[][2] = {
        { "tool", subject->tool },
        { "kind", action_kind_names[question->verdict->kind] },
        { "action", subject->access ? subject->access : question->explanation->verb },
        { "target", subject->access ? action->file.path
                    : is_command    ? subject->command.data
                                    : buf_str(&question->explanation->target) },
        { "executable", is_command ? action->shell.program : NULL },
        { "workdir", subject->workdir },
        { "workspace", config->workspace },
        { "program", question->program },
        { "why", buf_str(&question->explanation->reason) },
        { "rule", buf_str(&question->explanation->rule) },
        { "risk", risk_names[question->verdict->risk] },
        { "agent_reason", config->reason },
    };
    struct json arguments;

    buf_format(out, "{\"version\":%d", QUESTION_VERSION);
    for (size_t i = 0; i < ARRAY_LEN(fields); i++)
        text_add_json_member(out, fields[i][0], fields[i][1]);
    if (question->pid > 0)
        buf_format(out, ",\"pid\":%d", (int)question->pid);
    /* As lenient as the proxy: whatever it would pass on must be shown. */
    if (action->detail && json_validate(action->detail, strlen(action->detail), JSON_PLAIN, &arguments, NULL) == 0) {
        buf_add_str(out, ",\"arguments\":");
        canonical_add_value(out, arguments);
    }
    buf_add_char(out, '}');
}
