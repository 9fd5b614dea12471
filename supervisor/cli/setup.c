/* pegg-run setup AGENT [--print | --remove] */
#include "setup/steps.h"

#include <stdio.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "common/notice.h"
#include "common/text.h"
#include "hooks/settings.h"
#include "run/confine.h"
#include "setup/save.h"

#define USAGE "pegg-run setup AGENT [--print | --remove]"

enum {
    MAX_ATTEMPTS = 20,
};

static const char usage[] = "Usage: " USAGE "\n"
                            "\n"
                            "Edits a coding agent's user settings, so that its commands and MCP servers run in the\n"
                            "sandbox. AGENT is claude, codex, gemini or opencode.\n"
                            "\n"
                            "  --print   say what would change, and change nothing\n"
                            "  --remove  take the changes back\n";

struct wish {
    const struct coding_agent *agent;
    bool print;
    bool remove;
    bool help;
};

static int parse(char *const argv[], struct wish *ret, struct error *error)
{
    for (; *argv; argv++) {
        if (str_eq(*argv, "--help") || str_eq(*argv, "-h"))
            ret->help = true;
        else if (str_eq(*argv, "--print"))
            ret->print = true;
        else if (str_eq(*argv, "--remove"))
            ret->remove = true;
        else if (**argv == '-' || ret->agent)
            return error_set(error, -EINVAL, "did not expect \"%.200s\"; usage: " USAGE, *argv);
        else if (!(ret->agent = coding_agent_named(*argv)))
            return error_set(error, -EINVAL, "\"%.200s\" is not claude, codex, gemini or opencode", *argv);
    }
    return ret->agent || ret->help ? 0 : error_set(error, -EINVAL, "usage: " USAGE ", as in: pegg-run setup claude");
}

static void add_lines(struct buf *out, const char *before, const struct strlist *lines)
{
    for (size_t i = 0; i < lines->count; i++) {
        buf_add_str(out, before);
        text_add_escaped(out, lines->items[i], strlen(lines->items[i]));
        buf_add_char(out, '\n');
    }
}

static void add_limits(struct buf *out, const struct setup *setup)
{
    const struct coding_agent *agent = setup->agent;

    buf_format(out,
               "\nWhat this does not cover:\n"
               "- %s makes the calls of its own file tools itself, so the checks on those stop mistakes only.\n"
               "- MCP servers from %s run outside the sandbox, since setup edits only your user settings. "
               "To wrap one, put `pegg-run mcp NAME --` before its command.\n",
               agent->title, setup->row->servers.elsewhere);
    for (const char *const *limit = agent->hooks->limits; *limit; limit++)
        buf_format(out, "- %s\n", *limit);
    buf_format(out, "To put the whole agent in the sandbox: pegg-run --profile %s -- %s\n", agent->name, agent->name);
}

static int report(const struct wish *wish, const struct setup *setup)
{
    const char *title = setup->agent->title;
    AUTO_BUF struct buf out = { 0 };

    if (setup->changes.count)
        buf_format(&out, wish->print ? "Would change %s's settings:\n" : "Changed %s's settings:\n", title);
    else
        buf_format(&out, "%s is %s; nothing to change.\n", title, wish->remove ? "not set up" : "set up already");
    add_lines(&out, "  ", &setup->changes);
    add_lines(&out, "Note: ", &setup->remarks);
    if (!wish->remove)
        add_limits(&out, setup);
    if (setup->faults.count)
        buf_add_char(&out, '\n');
    add_lines(&out, "NOT IN EFFECT: ", &setup->faults);
    if (setup->changes.count && !wish->print)
        buf_format(&out, "\nRestart %s for this to take effect.\n", title);
    return output_print(&out) ?: setup->faults.count ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int carry_out(const struct wish *wish, struct setup *setup)
{
    int result = setup_open(wish->agent, setup) ?: setup_read(setup, !wish->print) ?: (wish->remove ? setup_remove : setup_add)(setup);

    return result < 0 || wish->print ? result : (wish->remove ? save_removal : save_setup)(setup);
}

int command_setup(char *const argv[])
{
    struct wish wish = { 0 };
    struct error error;

    if (parse(argv, &wish, &error) < 0)
        return output_fail(&error);
    if (wish.help)
        return fputs(usage, stdout) < 0;
    if (confine_is_nested()) {
        notice("a run cannot see or change how an agent is set up: type this outside the sandbox");
        return EXIT_DENIED;
    }
    for (int attempt = 1;; attempt++) {
        AUTO_SETUP struct setup setup = { 0 };
        int result = carry_out(&wish, &setup);

        if (result == 0)
            return report(&wish, &setup);
        if (result != -EAGAIN || attempt == MAX_ATTEMPTS) {
            notice("%s (nothing was changed)", setup.error.text);
            return EXIT_CANNOT_START;
        }
    }
}
