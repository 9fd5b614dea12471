#include "hooks/codex.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/folder.h"
#include "common/path.h"
#include "common/text.h"
#include "gate/child.h"
#include "shell/walk.h"

#define TURN_TYPE "\"type\":\"turn_context\""

enum {
    FIRST_TAIL_BYTES = 128 << 10,
    MAX_TAIL_BYTES = 128 << 20,
    TYPE_WITHIN_BYTES = 160, /* Of the start of a line, before any text of the model's. */
    RULES_MAX_BYTES = 4 << 20,
};

static struct json find_last_turn(const char *text, size_t length)
{
    for (const char *end = text + length, *start; (start = memrchr(text, '\n', (size_t)(end - text))); end = start) {
        size_t size = (size_t)(end - start);
        struct json line;

        if (memmem(start, size < TYPE_WITHIN_BYTES ? size : TYPE_WITHIN_BYTES, TURN_TYPE, strlen(TURN_TYPE)) &&
            json_validate(start, size, JSON_PLAIN, &line, NULL) == 0 &&
            json_string_is(json_member(line, "type"), "turn_context"))
            return json_member(line, "payload");
    }
    return (struct json){ 0 };
}

/* A transcript grows to many megabytes, so it is read from the end. */
static struct json read_last_turn(const char *transcript, struct buf *text)
{
    AUTO_CLOSE int fd = transcript ? open(transcript, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    struct json turn = { 0 };
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END), from = size;

    for (off_t tail = FIRST_TAIL_BYTES; !turn.text && from > 0 && tail <= MAX_TAIL_BYTES; tail *= 4) {
        from = size > tail ? size - tail : 0;
        buf_set_length(text, 0);
        ssize_t got = pread(fd, buf_reserve(text, (size_t)(size - from)), (size_t)(size - from), from);

        turn = find_last_turn(text->data, got < 0 ? 0 : (size_t)got);
    }
    return turn;
}

struct restraints codex_restraints(const char *transcript)
{
    AUTO_BUF struct buf text = { 0 };
    struct json turn = read_last_turn(transcript, &text);
    struct json sandbox = json_member(turn, "sandbox_policy"), mode = json_member(sandbox, "type");
    struct json network = json_member(sandbox, "network_access");
    bool is_off = json_string_is(mode, "danger-full-access");
    bool writes = is_off || json_string_is(mode, "workspace-write") || json_string_is(mode, "external-sandbox");

    return (struct restraints){
        .is_read_only = !writes || json_string_is(json_member(turn, "approval_policy"), "untrusted"),
        .has_no_network = !is_off && json_type(network) != JSON_TRUE && !json_string_is(network, "enabled"),
    };
}

/* Codex carries out a line that starts with apply_patch itself, but sees none now. Under that name it is that tool. */
void codex_add_shell(const struct owner *owner, const char *line, struct strlist *command)
{
    AUTO_FREE char *codex = strstr(line, "apply_patch") ? owner_link(owner, "exe") : NULL;
    AUTO_BUF struct buf whole = { 0 };

    if (codex) {
        buf_add_str(&whole, "apply_patch() (exec -a apply_patch ");
        text_add_shell_word(&whole, codex);
        buf_add_str(&whole, " \"$@\"); ");
    }
    buf_add_str(&whole, line);
    call_add_shell(command, getenv("SHELL"), buf_str(&whole));
}

struct rules {
    const struct owner *owner;
    const char *folder;
    struct strlist arguments; /* For `codex execpolicy check`: the files that can refuse a command, */
    struct buf text;          /* and what they hold. */
    struct error *error;
};

static void rules_free(struct rules *rules)
{
    strlist_free(&rules->arguments);
    buf_free(&rules->text);
}

static int add_rules_file(void *context, int folder, const struct dirent *entry)
{
    struct rules *rules = context;
    AUTO_BUF struct buf text = { 0 };
    int result = str_ends(entry->d_name, ".rules") ? file_read_at(folder, entry->d_name, 0, RULES_MAX_BYTES, &text) : 0;

    if (strstr(buf_str(&text), "forbidden") || strstr(buf_str(&text), "prompt")) {
        strlist_take(&rules->arguments, xformat("--rules=%s/%s", rules->folder, entry->d_name));
        buf_add_str(&rules->text, text.data);
    }
    return result < 0 ? result : 0;
}

static int add_rules_in(struct rules *rules, const char *parent, const char *name)
{
    AUTO_FREE char *folder = xformat("%s/%s/.", parent, name);

    rules->folder = folder;
    int result = access(folder, F_OK) == 0 ? folder_visit(AT_FDCWD, folder, add_rules_file, rules) : 0;

    rules->folder = NULL;
    return result < 0 ? error_set(rules->error, result, "cannot read the rules in %s: %s", folder, strerror(-result))
                      : 0;
}

/* Rules are programs, so Codex itself is asked. That takes a while, and is spared a command that no rule names. */
static int check_command(const struct invocation *command, void *context)
{
    struct rules *rules = context;

    if (!command->name[0] || !strstr(rules->text.data, command->name))
        return 0;
    AUTO_FREE char *codex = xformat("/proc/%d/exe", rules->owner->pid);
    AUTO_FREE char *words = words_join(command->path, command->arguments);
    AUTO_STRLIST struct strlist argv = { 0 };
    AUTO_BUF struct buf said = { 0 };
    const char *const start[] = { codex, "execpolicy", "check", "--resolve-host-executables" };
    struct json answer;

    for (size_t i = 0; i < ARRAY_LEN(start); i++)
        strlist_add(&argv, start[i]);
    for (size_t i = 0; i < rules->arguments.count; i++)
        strlist_add(&argv, rules->arguments.items[i]);
    strlist_add(&argv, "--");
    strlist_add(&argv, command->path);
    for (const char *const *argument = command->arguments; *argument; argument++)
        strlist_add(&argv, *argument);
    struct child check = { (const char *const *)argv.items, .folder = "/", .silent = true };
    int status = child_run(&(struct children)CHILDREN_INIT, &check, &said);
    const char *json = strstr(buf_str(&said), "{\"matchedRules\"");

    if (status != 0 || !json || json_validate(json, strcspn(json, "\n"), JSON_PLAIN, &answer, NULL) < 0)
        return -error_set(rules->error, -EIO, "Codex could not check its rules: %.500s", buf_str(&said));
    struct json decision = json_member(answer, "decision");

    if (json_type(decision) <= JSON_NULL || json_string_is(decision, "allow"))
        return 0;
    return -error_set(rules->error, -EACCES, "not run: the user's policy %s `%.500s`, by a rule in Codex",
                      json_string_is(decision, "prompt") ? "leaves it to them to run" : "forbids", words);
}

int codex_check_rules(const struct owner *owner, const struct tool_call *call, struct error *error)
{
    AUTO(rules_free) struct rules rules = { .owner = owner, .error = error };
    AUTO_FREE char *folder = xstrdup(owner->folder);
    const char *home = getenv("HOME"), *codex_home = getenv("CODEX_HOME");
    int result =
        codex_home ? add_rules_in(&rules, codex_home, "rules") : add_rules_in(&rules, home ?: "", ".codex/rules");

    for (; result == 0 && folder[0]; *strrchr(folder, '/') = '\0')
        result = add_rules_in(&rules, folder, ".codex/rules");
    if (result < 0 || !rules.arguments.count)
        return result;
    result = walk_commands(&(struct shell_action){ .line = call->line, .cwd = call->cwd }, home, check_command, &rules);
    return result < 0 ? error_set(error, result, "the line is nested too deeply for Codex's rules") : -result;
}
