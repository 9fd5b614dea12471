#include "setup/wrapping.h"

#include <ctype.h>

#include "common/path.h"

/* Their daemon would start the server outside the sandbox, which therefore cannot reach it. */
static const char *const container_programs[] = { "docker", "docker-compose", "podman", "nerdctl" };

static const char *const remote_keys[] = { "url", "httpUrl" };

struct server {
    struct setup *setup;
    struct settings_file *file;
    struct entry *entry;
    struct entry *program;   /* Its first word. */
    struct entry *list;      /* Holds the others, and in opencode the first too. May be NULL. */
    struct entry *arguments; /* The first of the others, or NULL. */
    struct entry *variables;
    char *title; /* MCP server "files" of ~/project */
};

static bool is_stdio(const struct server *server)
{
    const struct entry *type = entry_get(server->entry, "type");

    for (size_t i = 0; i < ARRAY_LEN(remote_keys); i++)
        if (entry_is(entry_get(server->entry, remote_keys[i]), ENTRY_STRING))
            return false;
    return server->program && (!type || entry_string_is(type, "stdio") || entry_string_is(type, "local"));
}

static bool is_well_formed(const struct server *server)
{
    AUTO_FREE char *program = entry_string(server->program);

    if (server->list && (server->list->type != ENTRY_LIST || server->list->form != FORM_VALUE))
        return false;
    return server->program && program && program[0];
}

/* Also by way of another program: `env A=1 pegg-run mcp ...`, or `sh -c "pegg-run mcp ..."`. */
static bool is_wrapped(const struct server *server)
{
    AUTO_FREE char *program = entry_string(server->program);
    AUTO_BUF struct buf line = { 0 };

    for (const struct entry *word = server->arguments; word; word = word->next) {
        AUTO_FREE char *text = entry_string(word);

        buf_format(&line, "%s ", text ?: "");
    }
    return str_eq(path_base(program), "pegg-run") || str_eq(program, server->setup->program) ||
           strstr(buf_str(&line), "pegg-run mcp ");
}

/* The `--` before the server's own command, if setup wrapped it and that still stands. */
static struct entry *end_of_wrapping(const struct server *server)
{
    if (setup_noted(server->setup, NOTE_WRAPPED, server->file, server->entry, NULL) &&
        entry_string_is(server->arguments, "mcp"))
        for (struct entry *word = server->arguments; word; word = word->next)
            if (entry_string_is(word, "--"))
                return entry_is(word->next, ENTRY_STRING) ? word : NULL;
    return NULL;
}

/* These would steer pegg-run itself, so the server gets them from the command line. */
static bool is_read_by_pegg_run(const char *name)
{
    return str_eq(name, "HOME") || str_starts(name, "PEGG_");
}

static const char *stand_in_for(const struct server *server, const char *name)
{
    return str_eq(name, "HOME") ? server->setup->home : "";
}

static bool is_passed(const struct server *server, const struct entry *end, const char *name)
{
    for (const struct entry *word = server->arguments; end && word != end; word = word->next) {
        AUTO_FREE char *given = entry_string_is(word, "--env") ? entry_string(word->next) : NULL;

        if (given && strcspn(given, "=") == strlen(name) && str_starts(given, name))
            return true;
    }
    return false;
}

static void pass(const struct server *server, const char *name, const struct entry *value, struct strlist *words,
                 struct strlist *names)
{
    AUTO_FREE char *moved = is_read_by_pegg_run(name) ? entry_string(value) : NULL;
    AUTO_FREE char *word = moved ? xformat("%s=%s", name, moved) : xstrdup(name);

    if (!name[0] || strchr(name, '=') || strlist_has(names, name) || is_passed(server, end_of_wrapping(server), name))
        return;
    if (moved) {
        AUTO_FREE char *was = entry_written(value), *stand_in = edit_quote(stand_in_for(server, name));

        setup_note(server->setup, NOTE_WAS, server->file, value, NULL, was);
        edit_replace(&server->file->editor, value, stand_in);
    }
    strlist_take(words, edit_quote("--env"));
    strlist_take(words, edit_quote(word));
    strlist_add(names, name);
}

/* Adds an --env for each of the entry's variables that has none, and returns their names for the user. */
static char *pass_variables(const struct server *server, struct strlist *words)
{
    const char *inherited = server->setup->row->servers.inherited;
    AUTO_STRLIST struct strlist names = { 0 };

    if (entry_is(server->variables, ENTRY_TABLE))
        ENTRY_FOR_EACH(variable, server->variables)
    pass(server, variable->key, variable, words, &names);
    ENTRY_FOR_EACH(variable, inherited ? entry_get(server->entry, inherited) : NULL)
    {
        AUTO_FREE char *name = entry_string(entry_get(variable, "name") ?: variable);

        pass(server, name ?: "", NULL, words, &names);
    }
    return strlist_join(&names, ", ");
}

/* As agents spell it in a tool's name. It must not look like an option, or hold a ${VARIABLE} for them to expand. */
static char *quote_name(const char *key)
{
    AUTO_FREE char *name = xstrdup(key[0] ? key : "_");

    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == name || *at != '-'))
            *at = '_';
    return edit_quote(name);
}

static void wrap_anew(const struct server *server)
{
    struct editor *editor = &server->file->editor;
    bool is_one_list = server->program->parent == server->list;
    AUTO_FREE char *program = edit_quote(server->setup->program);
    AUTO_STRLIST struct strlist words = { 0 };

    if (is_one_list)
        strlist_add(&words, program);
    strlist_take(&words, edit_quote("mcp"));
    AUTO_FREE char *names = pass_variables(server, &words);
    strlist_take(&words, quote_name(server->entry->key));
    strlist_take(&words, edit_quote("--"));
    if (!is_one_list) {
        strlist_take(&words, entry_written(server->program));
        edit_replace(editor, server->program, program);
    }
    if (server->list) {
        edit_insert(editor, server->list, entry_first(server->list), &words);
    } else {
        AUTO_FREE char *joined = strlist_join(&words, ", "), *list = xformat("[%s]", joined);

        edit_add(editor, server->entry, "args", list);
    }
    setup_note(server->setup, NOTE_MADE, server->file, server->entry, "args", server->list ? NULL : "");
    setup_note(server->setup, NOTE_WRAPPED, server->file, server->entry, NULL, "");
    setup_change(server->setup, server->file, "wrap %s in `pegg-run mcp`%s%s", server->title,
                 names[0] ? ", with --env for " : "", names);
}

static void repoint(const struct server *server)
{
    AUTO_FREE char *program = edit_quote(server->setup->program);

    edit_replace(&server->file->editor, server->program, program);
    setup_change(server->setup, server->file, "start %s with %s", server->title, server->setup->program);
}

static void update(const struct server *server)
{
    AUTO_STRLIST struct strlist words = { 0 };
    AUTO_FREE char *names = pass_variables(server, &words);

    if (!entry_string_is(server->program, server->setup->program))
        repoint(server);
    if (words.count) {
        edit_insert(&server->file->editor, server->list, server->arguments->next, &words);
        setup_change(server->setup, server->file, "pass %s to %s", names, server->title);
    }
}

static void wrap(const struct server *server)
{
    AUTO_FREE char *program = entry_string(server->program);

    if (!is_stdio(server))
        return;
    if (!is_well_formed(server))
        setup_remark(server->setup, "%s is not sandboxed: %s:%zu is not a command with a list of arguments.",
                     server->title, server->file->name, entry_line(server->entry));
    else if (end_of_wrapping(server))
        update(server);
    else if (STR_IN(path_base(program), container_programs))
        setup_remark(server->setup, "%s is left as it is: it runs in a container, which the sandbox cannot start.",
                     server->title);
    else if (!is_wrapped(server))
        wrap_anew(server);
    else if (program[0] == '/' && str_ends(program, "/pegg-run") && access(program, X_OK) < 0)
        repoint(server); /* The settings have come from another machine. */
}

static void restore_variables(const struct server *server)
{
    if (entry_is(server->variables, ENTRY_TABLE))
        ENTRY_FOR_EACH(variable, server->variables)
        {
            const char *was = setup_noted(server->setup, NOTE_WAS, server->file, variable, NULL);

            if (was && entry_string_is(variable, stand_in_for(server, variable->key)))
                edit_replace(&server->file->editor, variable, was);
        }
}

static void unwrap(const struct server *server)
{
    struct editor *editor = &server->file->editor;
    const struct entry *end = is_well_formed(server) ? end_of_wrapping(server) : NULL;

    if (!end) {
        if (is_well_formed(server) && is_wrapped(server))
            setup_remark(server->setup, "%s stays in pegg-run, since setup did not wrap it.", server->title);
        return;
    }
    size_t count = 2; /* With `--` goes pegg-run's name from one list, and the command's from the other kind. */
    bool has_own_options = false;

    for (const struct entry *word = server->arguments; word != end; word = word->next, count++) {
        AUTO_FREE char *text = entry_string(word);

        has_own_options |= text && str_starts(text, "--") && !str_eq(text, "--env");
    }
    if (server->program->parent != server->list) {
        AUTO_FREE char *command = entry_written(end->next);

        edit_replace(editor, server->program, command);
    }
    if (!end->next->next && setup_noted(server->setup, NOTE_MADE, server->file, server->list, NULL))
        edit_remove(editor, server->list, 1);
    else
        edit_remove(editor, entry_first(server->list), count);
    restore_variables(server);
    setup_change(server->setup, server->file, "unwrap %s%s", server->title,
                 has_own_options ? ", and drop the options that you gave pegg-run there" : "");
}

static void visit_list(struct setup *setup, struct settings_file *file, struct entry *owner,
                       void (*visit)(const struct server *))
{
    struct entry *servers = entry_get(owner, setup->row->servers.key);
    AUTO_FREE char *project = owner->key ? path_for_user(owner->key, setup->home) : NULL;

    ENTRY_FOR_EACH(entry, entry_is(servers, ENTRY_TABLE) ? servers : NULL)
    {
        struct entry *command = entry_get(entry, "command");
        bool is_one_list = entry_is(command, ENTRY_LIST);
        AUTO_FREE char *title = xformat("the MCP server \"%s\"%s%s", entry->key, project ? " of " : "", project ?: "");
        struct server server = {
            .setup = setup,
            .file = file,
            .entry = entry,
            .program = is_one_list ? entry_first(command) : command,
            .list = is_one_list ? command : entry_get(entry, "args"),
            .variables = entry_get(entry, setup->row->servers.variables),
            .title = title,
        };

        server.arguments = is_one_list && server.program ? server.program->next : entry_first(server.list);
        visit(&server);
    }
}

static int visit_all(struct setup *setup, struct settings_file *file, void (*visit)(const struct server *))
{
    struct entry *root = file->editor.source.root;
    const char *projects = setup->row->servers.projects;

    if (root)
        visit_list(setup, file, root, visit);
    ENTRY_FOR_EACH(project, projects ? entry_get(root, projects) : NULL)
    visit_list(setup, file, project, visit);
    return edit_apply(&file->editor, &setup->error);
}

int wrapping_add(struct setup *setup, struct settings_file *file)
{
    size_t before = setup->changes.count;
    int result = visit_all(setup, file, wrap);

    if (setup->changes.count > before)
        setup_remark(
            setup,
            "A wrapped server has the project and a data folder of its own. To give one more, put options such as "
            "\"--allow-read\", \"PATH\" after \"mcp\" in %s.",
            file->name);
    return result;
}

int wrapping_remove(struct setup *setup, struct settings_file *file)
{
    return visit_all(setup, file, unwrap);
}
