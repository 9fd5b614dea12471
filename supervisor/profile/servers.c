#include "profile/servers.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "config/expand.h"
#include "config/options.h"
#include "config/roots.h"
#include "config/servers.h"
#include "config/trust.h"
#include "policy/name_pattern.h"
#include "profile/json_path.h"
#include "secrets/agent_settings.h"

#define SERVERS_FILE "pegg-servers.json"
/* An entry may start `pegg-run mcp` once more, which must not take the same entry. */
#define STARTED_VARIABLE "PEGG_SERVER_STARTED"

/* These ask for nothing that the outer sandbox would fail to do. */
static const char *const harmless_options[] = { "--env", "--non-interactive", "--quiet" };

static struct json json_of(const struct buf *text)
{
    return (struct json){ text->data, text->length };
}

static void note_rules(void *out, const char *glob, const char *origin)
{
    AUTO_BUF struct buf text = { 0 };

    text_add_json(&text, origin, strlen(origin));
    json_put(out, "rules|@", glob, json_of(&text));
}

static void note_entries(struct stripping *stripping, struct buf *out, const struct document *document)
{
    static const char *const lists[] = { "mcp_servers", "mcpServers" };

    for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
        struct json entries = json_member(document->text, lists[i]);

        for (struct json_cursor at = { 0 }; json_next(entries, &at);) {
            AUTO_FREE char *name = json_string_dup(at.key);
            AUTO_FREE char *command = json_string_dup(json_member(at.value, "command"));
            AUTO_BUF struct buf entry = { 0 };

            if (name && json_type(json_member(at.value, "sandbox")) == JSON_OBJECT)
                note_rules(out, name, document->name);
            if (!name || !command || servers_entry_only_refers(servers_find(document, name)))
                continue;
            agent_settings_strip_json(at.value, &entry, stripping);
            json_put(out, "entries|@", name, json_of(&entry));
        }
    }
}

int profile_describe_servers(const struct config *config, const char *temp, struct error *error)
{
    /* In rising order of precedence. */
    const struct {
        const char *folder, *name;
    } files[] = { { config->pegg_home, "pegg.json" },
                  { config->pegg_home, "pegg-run.json" },
                  { config->workspace, PROJECT_SERVERS },
                  { config->workspace, PROJECT_CONFIG } };
    AUTO_STRIPPING struct stripping stripping = { .passed = &config->env };
    AUTO_BUF struct buf out = { 0 };

    if (!config->is_whole_agent)
        return 0;
    buf_add_str(&out, "{}");
    for (size_t i = 0; i < ARRAY_LEN(files); i++) {
        AUTO_FREE char *path = path_join(files[i].folder, files[i].name);
        AUTO_FREE char *shown = roots_shorten(config, path);
        AUTO_DOCUMENT struct document document;

        if (document_load(path, shown, &document, &(struct error){ 0 }) == 0 && servers_any(&document) &&
            (files[i].folder == config->pegg_home || trust_check(config, &document) == TRUST_ACCEPTED))
            note_entries(&stripping, &out, &document);
    }
    if (!config->quiet)
        stripping_tell(&stripping, "the MCP servers in your config");
    policy_visit_ruled_servers(&config->policy, note_rules, &out);

    AUTO_CLOSE int folder = open(temp, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int result = file_replace_at(folder, SERVERS_FILE, S_IRUSR, out.data, out.length, false);
    return result < 0 ? error_set(error, result, "cannot write in %s: %s", temp, strerror(-result)) : 0;
}

static int refuse(const char *name, const char *origin, struct error *error)
{
    return error_set(error, -EPERM,
                     "server \"%s\" is not started: it has rules of its own (%s), and inside an agent's profile only "
                     "the outer sandbox applies: drop those rules, or leave the agent outside with `pegg-run setup`",
                     name, origin);
}

static int check_has_no_rules(const struct command_line *line, struct json rules, struct error *error)
{
    const char *name = line->operands.items[0];

    for (size_t i = 0; i < line->count; i++) {
        AUTO_FREE char *option = choice_word(&line->choices[i]);

        *strchrnul(option, '=') = '\0';
        if (!STR_IN(option, harmless_options))
            return refuse(name, option, error);
    }
    for (struct json_cursor at = { 0 }; json_next(rules, &at);) {
        AUTO_FREE char *glob = json_string_dup(at.key);
        AUTO_FREE char *origin = json_string_dup(at.value);

        if (glob && name_glob_matches(glob, name))
            return refuse(name, origin ?: "", error);
    }
    return 0;
}

static int expanded(struct json string, char **ret, struct error *error)
{
    AUTO_FREE char *text = json_string_dup(string);

    return expand_variables(text ?: "", ret, error);
}

static int add_word(struct json string, struct strlist *command, struct error *error)
{
    AUTO_FREE char *word = NULL;
    int result = expanded(string, &word, error);

    if (result == 0)
        strlist_take(command, str_starts(word, "~/") ? path_join(getenv("HOME") ?: "", word + 2) : xstrdup(word));
    return result;
}

static int take_entry(struct json entry, struct strlist *command, struct error *error)
{
    bool has_command = command->count > 0;
    int result = has_command ? 0 : add_word(json_member(entry, "command"), command, error);

    for (struct json_cursor at = { 0 }; result == 0 && !has_command && json_next(json_member(entry, "args"), &at);)
        result = add_word(at.value, command, error);
    for (struct json_cursor at = { 0 }; result == 0 && json_next(json_member(entry, "env"), &at);) {
        AUTO_FREE char *name = json_string_dup(at.key);
        AUTO_FREE char *value = NULL;

        if ((result = expanded(at.value, &value, error)) == 0 && name)
            setenv(name, value, true);
    }
    return result;
}

int profile_start_server(char *const argv[], struct error *error)
{
    AUTO_COMMAND_LINE struct command_line line = { 0 };
    AUTO_FREE char *path = path_join(getenv("TMPDIR") ?: "/", SERVERS_FILE);
    AUTO_BUF struct buf text = { 0 };
    struct json known;

    if (file_read_at(AT_FDCWD, path, 0, 4 * DOCUMENT_MAX_SIZE, &text) < 0 ||
        json_validate(buf_str(&text), text.length, JSON_PLAIN, &known, NULL) < 0)
        return -ENOTSUP;
    if (options_parse(CONFIG_FOR_MCP, argv, &line, error) < 0)
        return -EINVAL;
    if (line.operands.count != 1)
        return error_set(error, -EINVAL, "expected one server name, and any command after --");
    if (check_has_no_rules(&line, json_member(known, "rules"), error) < 0)
        return -EPERM;
    const char *name = line.operands.items[0];
    bool is_again = str_eq(getenv(STARTED_VARIABLE) ?: "", name);
    struct json entry = is_again ? (struct json){ 0 } : json_at(known, "entries|@", name);

    if (!entry.text && !line.command.count)
        return error_set(error, -EPERM,
                         "server \"%s\" is not registered: add it to mcpServers in the config, or give its command "
                         "after --",
                         name);
    if (entry.text && take_entry(entry, &line.command, error) < 0)
        return -EINVAL;
    for (size_t i = 0; i < line.count; i++)
        if (choice_is(&line.choices[i], "--env") && strchr(line.choices[i].value, '='))
            putenv(xstrdup(line.choices[i].value));
    setenv(STARTED_VARIABLE, name, true);
    execvp(line.command.items[0], line.command.items);
    return error_set(error, -errno, "cannot run %s: %s", line.command.items[0], strerror(errno));
}
