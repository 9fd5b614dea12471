#include "hooks/payload.h"

#include "common/text.h"

enum {
    MAX_GLOBS = 256,
    MAX_GLOB_BYTES = 4096,
};

void tool_call_free(struct tool_call *call)
{
    free(call->cwd);
    free(call->session_id);
    free(call->transcript);
    free(call->line);
    strlist_free(&call->paths);
    strlist_free(&call->removed);
    strlist_free(&call->globs);
}

static bool has(struct json object, const char *name)
{
    return json_type(json_member(object, name)) > JSON_NULL;
}

/* Cursor and Copilot CLI run the hooks in Claude Code's settings too, but not its shell prefix. Nobody set them up. */
static bool is_from_another_agent(const struct agent_hooks *hooks, struct json payload)
{
    return hooks->format == HOOK_FORMAT_CLAUDE && (has(payload, "cursor_version") || has(payload, "toolName") ||
                                                   (has(payload, "timestamp") && !has(payload, "permission_mode")));
}

/* What else Rust or JavaScript trims from a string. */
static bool has_odd_blank(const char *text)
{
    static const char *const blanks[] = {
        "\t",     "\v",     "\f",     "\r",     "\xc2\x85", "\u00a0", "\u1680", "\u2000",
        "\u2001", "\u2002", "\u2003", "\u2004", "\u2005",   "\u2006", "\u2007", "\u2008",
        "\u2009", "\u200a", "\u2028", "\u2029", "\u202f",   "\u205f", "\u3000", "\ufeff",
    };

    for (size_t i = 0; i < ARRAY_LEN(blanks); i++)
        if (strstr(text, blanks[i]))
            return true;
    return false;
}

/* The agents differ in which blanks they drop around a label and its path, so only one spelling is taken. */
static int read_patch_line(char *line, struct tool_call *call, struct error *error)
{
    static const char *const labels[] = { "*** Add File:", "*** Update File:", "*** Move to:", "*** Delete File:" };
    const char *label = NULL;

    for (size_t i = 0; i < ARRAY_LEN(labels); i++)
        if (strstr(line, labels[i]) && (!label || str_starts(line, labels[i])))
            label = labels[i];
    if (!label || (line[0] > ' ' && line[0] <= '~' && line[0] != '*'))
        return 0;
    if (str_ends(line, "\r"))
        line[strlen(line) - 1] = '\0';
    const char *rest = str_starts(line, label) ? line + strlen(label) : NULL;

    if (has_odd_blank(line) || (rest && (rest[0] != ' ' || rest[1] == ' ' || str_ends(rest, " "))))
        return error_set(error, -EINVAL, "the patch has unusual blanks in \"%.512s\"", line);
    if (!rest)
        return 0;
    if (label == labels[2] && call->paths.count)
        strlist_add(&call->removed, call->paths.items[call->paths.count - 1]);
    strlist_add(label == labels[3] ? &call->removed : &call->paths, rest + 1);
    return 0;
}

static int read_patch(char *patch, struct tool_call *call, struct error *error)
{
    int result = 0;

    for (char *line; result == 0 && (line = strsep(&patch, "\n"));)
        result = read_patch_line(line + strspn(line, " "), call, error);
    return result;
}

/* Spells out the braces in "*.{c,h}", the innermost first. A glob that starts with "!" adds no file to a search. */
static void add_glob(const char *glob, struct strlist *globs, unsigned *budget)
{
    const char *close = strchr(glob, '}'), *open = close ? memrchr(glob, '{', (size_t)(close - glob)) : NULL;

    if (!*budget || !glob[0] || glob[0] == '!')
        return;
    if (!--*budget || strlen(glob) > MAX_GLOB_BYTES) {
        strlist_add(globs, "*");
        return;
    }
    if (!open)
        strlist_add(globs, glob);
    for (const char *choice = open; open && choice < close;) {
        int length = (int)strcspn(++choice, ",}");
        AUTO_FREE char *one = xformat("%.*s%.*s%s", (int)(open - glob), glob, length, choice, close + 1);

        add_glob(one, globs, budget);
        choice += length;
    }
}

/* Claude Code takes several, with spaces or commas between. */
static void read_globs(struct json value, struct strlist *globs, unsigned *budget)
{
    AUTO_FREE char *text = json_string_dup(value);

    for (struct json_cursor cursor = { 0 }; json_next(value, &cursor);)
        read_globs(cursor.value, globs, budget);
    if (!text)
        return;
    const char *separators = strchr(text, '{') ? " " : " ,";
    bool is_several = strpbrk(text, separators);

    add_glob(text, globs, budget);
    for (char *rest = text, *glob; is_several && (glob = strsep(&rest, separators));)
        add_glob(glob, globs, budget);
}

static struct json parameter(const struct tool_call *call, const char *name)
{
    return name ? json_member(call->input, name) : (struct json){ 0 };
}

static int read_input(struct tool_call *call, struct error *error)
{
    const struct agent_tool *tool = call->tool;
    struct json given = parameter(call, tool->subject), old_text = parameter(call, tool->old_text);
    AUTO_FREE char *subject =
        tool->may_lack_subject && json_type(given) <= JSON_NULL ? xstrdup(".") : json_string_dup(given);

    if (!subject || json_type(call->input) != JSON_OBJECT)
        return error_set(error, -EINVAL, "the hook's payload for %s has no text in \"%s\"", tool->name, tool->subject);
    if (tool->kind == TOOL_SHELL)
        call->line = xstrdup(subject);
    else if (tool->kind != TOOL_PATCH)
        strlist_add(&call->paths, subject);
    else if (read_patch(subject, call, error) < 0)
        return -EINVAL;
    read_globs(parameter(call, tool->globs), &call->globs, &(unsigned){ MAX_GLOBS });
    call->no_ignore = json_type(parameter(call, tool->no_ignore)) == JSON_TRUE;
    call->must_exist = json_type(old_text) == JSON_STRING && !json_string_is(old_text, "");
    if (call->paths.count + call->removed.count > PAYLOAD_MAX_PATHS)
        return error_set(error, -E2BIG, "a patch may name up to %d files: split it", PAYLOAD_MAX_PATHS);
    return 0;
}

int payload_read(const struct agent_hooks *hooks, const char *text, size_t length, struct tool_call *ret,
                 struct error *error)
{
    struct json payload;
    struct json_fault fault;

    *ret = (struct tool_call){ 0 };
    if (json_validate(text, length, JSON_PLAIN, &payload, &fault) < 0)
        return error_set(error, -EINVAL, "the hook's payload is not JSON: %s, at byte %zu", fault.problem,
                         fault.offset);
    if (is_from_another_agent(hooks, payload))
        return 0;
    struct json event = json_member(payload, "hook_event_name"), name = json_member(payload, "tool_name");

    ret->is_after = json_string_is(event, hooks->after_event ?: "PostToolUse");
    ret->cwd = json_string_dup(json_member(payload, "cwd"));
    if (!ret->is_after && !json_string_is(event, hooks->before_event ?: "PreToolUse"))
        return error_set(error, -EINVAL, "the hook's payload has no \"hook_event_name\" that pegg-run knows");
    if (json_type(name) != JSON_STRING || !ret->cwd || ret->cwd[0] != '/')
        return error_set(error, -EINVAL, "the hook's payload needs a \"tool_name\", and a whole path in \"cwd\"");
    ret->session_id = json_string_dup(json_member(payload, "session_id"));
    ret->transcript = json_string_dup(json_member(payload, "transcript_path"));
    ret->input = json_member(payload, "tool_input");
    for (const struct agent_tool *tool = hooks->tools; tool->name; tool++)
        if (json_string_is(name, tool->name))
            ret->tool = tool;
    return ret->tool && ret->tool->subject ? read_input(ret, error) : 0;
}

void payload_add_input(const struct tool_call *call, const char *line, struct buf *out)
{
    buf_format(out, "{\"%s\":", call->tool->subject);
    text_add_json(out, line, strlen(line));
    for (struct json_cursor member = { 0 }; json_next(call->input, &member);)
        if (!json_string_is(member.key, call->tool->subject))
            buf_format(out, ",%.*s:%.*s", (int)member.key.length, member.key.text, (int)member.value.length,
                       member.value.text);
    buf_add_char(out, '}');
}
