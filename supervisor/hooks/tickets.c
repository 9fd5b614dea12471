#include "hooks/tickets.h"

#include <inttypes.h>

#include "common/hash_keyed.h"
#include "common/notice.h"
#include "common/text.h"
#include "gate/child.h"
#include "hooks/call.h"
#include "hooks/codex.h"
#include "hooks/settings.h"

enum {
    TICKET_LENGTH = 16,
    SHOWN_BYTES = 400,
};

enum ticket_field {
    TICKET_FOLDER,
    TICKET_LINE,
    TICKET_READ_ONLY,
    TICKET_NO_NETWORK,
    TICKET_FIELD_COUNT,
};

/* The last word is only for the user's screen. Codex matches its rules only if every word is plain or in '...'. */
static void add_codex_line(struct buf *out, const char *start, const char *line)
{
    size_t shown = text_fitting(line, strlen(line), SHOWN_BYTES);

    buf_format(out, "%s '", start);
    for (size_t i = 0; i < shown; i++) {
        bool is_blank = line[i] == '\\' || (unsigned char)line[i] < ' ';

        buf_add(out, line[i] == '\'' ? "\"" : is_blank ? " " : &line[i], 1);
    }
    buf_add_str(out, line[shown] ? "...'" : "'");
}

/*
 * The model's line follows `exit`, where it never runs but the user's rules still see it. Gemini CLI puts the whole in
 * a subshell, and bash reads all of that before it runs any. There are two ways out, and neither is a valid line by
 * itself: a ")", and an error such as `a=(;`, at which bash drops what it has read and goes on with the next line.
 */
static int add_gemini_line(struct buf *out, const char *start, const char *line, struct error *error)
{
    AUTO_BUF struct buf said = { 0 };
    struct child check = { (const char *[]){ "/bin/bash", "-n", "-c", "--", line, NULL }, .folder = "/",
                           .silent = true };

    unsetenv("BASHOPTS"); /* It could turn on extglob, which Gemini CLI turns off. */
    if (strpbrk(line, ")\n") && child_run(&(struct children)CHILDREN_INIT, &check, &said) != 0)
        return error_set(error, -EINVAL, "the line was not run, because bash cannot parse it: %.500s", buf_str(&said));
    buf_format(out, GEMINI_LINE_START "%s; exit\n%s", start, line);
    return 0;
}

int ticket_issue(const struct owner *owner, const struct tool_call *call, struct buf *reply, struct error *error)
{
    bool is_codex = owner->agent->hooks->format == HOOK_FORMAT_CODEX;
    struct restraints restraints = is_codex ? codex_restraints(call->transcript) : (struct restraints){ 0 };
    AUTO_FREE char *ticket = xformat("%016" PRIx64, hash_key_new().words[0]);
    AUTO_FREE char *words = hooks_words(owner->agent);
    AUTO_FREE char *start = xformat("%s %s", words, ticket);
    AUTO_STRLIST struct strlist note = { 0 };
    AUTO_BUF struct buf line = { 0 };

    if ((is_codex ? codex_check_rules(owner, call, error) : add_gemini_line(&line, start, call->line, error)) < 0)
        return -EINVAL;
    if (is_codex)
        add_codex_line(&line, start, call->line);
    strlist_add(&note, owner->folder);
    strlist_add(&note, call->line);
    strlist_add(&note, restraints.is_read_only ? "read-only" : "");
    strlist_add(&note, restraints.has_no_network ? "no-network" : "");
    buf_format(reply, "{\"hookSpecificOutput\":{\"hookEventName\":\"%s\",%s:", owner->agent->hooks->before_event,
               is_codex ? "\"permissionDecision\":\"allow\",\"updatedInput\"" : "\"tool_input\"");
    payload_add_input(call, line.data, reply);
    buf_add_str(reply, "}}\n");
    return owner_write_note(owner, ticket, &note, error);
}

static bool take_ticket(const struct owner *owner, const char *ticket, struct strlist *ret)
{
    return strlen(ticket) == TICKET_LENGTH && strspn(ticket, "0123456789abcdef") == TICKET_LENGTH &&
           owner_read_note(owner, ticket, ret) == 0 && ret->count == TICKET_FIELD_COUNT &&
           owner_remove_note(owner, ticket) == 0;
}

int ticket_run(const struct coding_agent *agent, const char *ticket)
{
    AUTO_OWNER struct owner owner = { 0 };
    AUTO_STRLIST struct strlist note = { 0 };
    static struct shell_call call;
    struct error error;

    if (owner_find(agent, "/", &owner, &error) < 0) {
        notice("%s", error.text);
        return EXIT_CANNOT_START;
    }
    if (!take_ticket(&owner, ticket, &note)) {
        notice("nothing was run: the hook has left no such line, or %s has started this command inside its own "
               "sandbox (see `pegg-run doctor`)",
               agent->title);
        return EXIT_CANNOT_START;
    }
    free(owner.folder);
    owner.folder = xstrdup(note.items[TICKET_FOLDER]);
    call.line = note.items[TICKET_LINE];
    call.restraints = (struct restraints){ note.items[TICKET_READ_ONLY][0], note.items[TICKET_NO_NETWORK][0] };
    if (agent->hooks->format == HOOK_FORMAT_CODEX)
        codex_add_shell(&owner, call.line, &call.command);
    else
        call_add_shell(&call.command, NULL, call.line);
    return call_run(&owner, &call);
}
