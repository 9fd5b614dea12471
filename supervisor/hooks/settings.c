#include "hooks/settings.h"

#include "common/path.h"
#include "common/text.h"
#include "proc/parts.h"

#define HEADING "Written by `pegg-run setup`, which replaces any change.\n"

/* It hands the file tools' calls to `pegg-run hook`, in the shape that the other agents' payloads have. */
static const char opencode_plugin[] =
    "import { spawn } from \"node:child_process\"\n"
    "import { accessSync, constants } from \"node:fs\"\n"
    "\n"
    "export const PeggRun = async ({ directory }) => {\n"
    "  let shellInUse\n"
    "  const ask = (event, call, input) => new Promise((resolve, reject) => {\n"
    "    const child = spawn(program, [\"hook\", \"opencode\"],\n"
    "      { cwd: directory, stdio: \"pipe\" })\n"
    "    let reply = \"\", said = \"\"\n"
    "    child.stdout.on(\"data\", (text) => (reply += text))\n"
    "    child.stderr.on(\"data\", (text) => (said += text))\n"
    "    child.on(\"error\", reject)\n"
    "    child.on(\"close\", (status) => (status === 0 ? resolve(reply) : reject(new Error(said || \"pegg-run "
    "failed\"))))\n"
    "    child.stdin.on(\"error\", () => {})\n"
    "    child.stdin.end(JSON.stringify({ session_id: call.sessionID, cwd: directory, hook_event_name: event,\n"
    "      tool_name: call.tool, tool_input: input }))\n"
    "  })\n"
    "  return {\n"
    "    config: async (config) => { shellInUse = config.shell },\n"
    "    \"shell.env\": async (_, output) => { Object.assign(output.env, variables, { [folderVariable]: directory }) "
    "},\n"
    "    \"tool.execute.before\": async (call, output) => {\n"
    "      const reply = before.test(call.tool) && (await ask(\"PreToolUse\", call, output.args))\n"
    "      if (reply) Object.assign(output.args, JSON.parse(reply))\n"
    "      if (call.tool !== \"bash\") return\n"
    "      // opencode takes another shell, in silence, if it cannot find this one.\n"
    "      accessSync(shell, constants.X_OK)\n"
    "      if (shellInUse !== shell)\n"
    "        throw new Error(`pegg-run: \"shell\" in opencode's settings is not ${shell}, so nothing was run`)\n"
    "    },\n"
    "    \"tool.execute.after\": async (call) => {\n"
    "      if (after.test(call.tool)) await ask(\"PostToolUse\", call, call.args)\n"
    "    },\n"
    "  }\n"
    "}\n";

static const char *program(void)
{
    return parts_locate() ? parts_locate()->program : "pegg-run";
}

char *hooks_words(const struct coding_agent *agent)
{
    struct buf words = { 0 };

    text_add_shell_word(&words, program());
    buf_format(&words, " hook %s", agent->name);
    return buf_take(&words);
}

char *hooks_command(const struct coding_agent *agent)
{
    AUTO_FREE char *words = hooks_words(agent);

    return xformat("%s || exit 2", words);
}

char *hooks_matcher(const struct coding_agent *agent, bool is_after)
{
    AUTO_STRLIST struct strlist names = { 0 };

    for (const struct agent_tool *tool = agent->hooks->tools; tool->name; tool++)
        if (!is_after || tool->kind == TOOL_WRITE || tool->kind == TOOL_PATCH)
            strlist_add(&names, tool->name);
    AUTO_FREE char *choices = strlist_join(&names, "|");

    return xformat("^(%s)$", choices);
}

char *hooks_shell(const struct coding_agent *agent)
{
    const char *link = agent->hooks->shell_link;

    return link ? path_join(parts_locate() ? parts_locate()->folder : PEGG_PARTS_DIR, link) : NULL;
}

/* A JSON string is also one in JavaScript, TOML and Starlark. */
static void add_quoted(struct buf *out, const char *before, const char *text, const char *after)
{
    buf_add_str(out, before);
    text_add_json(out, text, strlen(text));
    buf_add_str(out, after);
}

static void add_opencode_plugin(struct buf *out, const struct coding_agent *agent, const char *own_shell)
{
    AUTO_FREE char *shell = hooks_shell(agent);
    AUTO_FREE char *before = hooks_matcher(agent, false);
    AUTO_FREE char *after = hooks_matcher(agent, true);

    add_quoted(out, "// " HEADING "const program = ", program(), "\n");
    add_quoted(out, "const shell = ", shell, "\n");
    add_quoted(out, "const variables = { " OWN_SHELL_VARIABLE ": ", own_shell ?: "", " }\n");
    add_quoted(out, "const folderVariable = ", agent->hooks->folder_variable, "\n");
    buf_format(out, "const before = /%s/\nconst after = /%s/\n\n%s", before, after, opencode_plugin);
}

/*
 * Gemini CLI matches the whole line, as JSON, and then each command in it. A rule that matched a whole line with a
 * redirection or a substitution would make it ask, where it did not before.
 */
static void add_gemini_rules(struct buf *out, const struct coding_agent *agent)
{
    AUTO_FREE char *words = hooks_words(agent);
    AUTO_BUF struct buf json = { 0 }, regex = { 0 };

    text_add_json(&json, words, strlen(words));
    for (size_t i = 1; i + 1 < json.length; i++)
        buf_format(&regex, strchr("\\^$.|?*+()[]{}", json.data[i]) ? "\\%c" : "%c", json.data[i]);
    const char *const ends[] = { "\"", "; exit[^<>`(]*$" };

    buf_add_str(out, "# " HEADING
                     "# These allow what pegg-run's hook puts before each line. Your own rules decide on the rest.\n");
    for (size_t i = 0; i <= ARRAY_LEN(ends); i++) {
        AUTO_FREE char *rule = i < ARRAY_LEN(ends) ? xformat(GEMINI_LINE_START "%s [0-9a-f]{16}%s", regex.data, ends[i])
                                                   : xstrdup("exit\"");

        add_quoted(out, "\n[[rule]]\ntoolName = \"run_shell_command\"\ncommandRegex = ", rule,
                   "\ndecision = \"allow\"\npriority = 999\n");
    }
}

char *hooks_own_file(const struct coding_agent *agent, const char *own_shell)
{
    struct buf text = { 0 };

    switch (agent->hooks->format) {
    case HOOK_FORMAT_CLAUDE:
        return NULL;
    case HOOK_FORMAT_CODEX:
        add_quoted(&text,
                   "# " HEADING "# pegg-run cannot start inside Codex's sandbox. This command runs only a line that "
                   "pegg-run's hook has just taken.\nprefix_rule(pattern = [",
                   program(), ", \"hook\", \"codex\"], decision = \"allow\")\n");
        break;
    case HOOK_FORMAT_GEMINI:
        add_gemini_rules(&text, agent);
        break;
    case HOOK_FORMAT_OPENCODE:
        add_opencode_plugin(&text, agent, own_shell);
        break;
    }
    return buf_take(&text);
}

char *hooks_sample(const struct coding_agent *agent, const char *folder, const char *path)
{
    const struct agent_tool *tool = agent->hooks->tools;
    struct buf payload = { 0 };

    while (tool->kind != TOOL_READ)
        tool++;
    add_quoted(&payload, "{\"hook_event_name\":", agent->hooks->before_event ?: "PreToolUse", "");
    add_quoted(&payload, ",\"cwd\":", folder, "");
    add_quoted(&payload, ",\"tool_name\":", tool->name, "");
    add_quoted(&payload, ",\"tool_input\":{", tool->subject, "");
    add_quoted(&payload, ":", path, "}}");
    return buf_take(&payload);
}
