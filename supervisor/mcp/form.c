#include "mcp/form.h"

#include "common/text.h"

enum {
    SHOWN_LIMIT = 2000,
};

/*
 * Some clients accept a form with no fields unseen, so an approval has to be chosen. Others decline all forms when no
 * user is there, so no denial is kept beyond the server's life.
 */
static const struct choice_row {
    const char *word;
    enum outcome outcome;
    bool is_for_folder;
} choices[] = {
    { "deny", OUTCOME_DISMISSED, false },
    { "allow", OUTCOME_ALLOW, false },
    { "allow the folder", OUTCOME_ALLOW, true },
    { "always allow", OUTCOME_ALLOW_ALL, false },
};

/* The server chooses its paths, so each stays on its line, and in a code span for the clients that render Markdown. */
static void add_line(struct buf *message, const char *label, const char *text)
{
    AUTO_BUF struct buf escaped = { 0 };
    size_t length = strlen(text), shown = length < SHOWN_LIMIT ? length : SHOWN_LIMIT;

    if (!length)
        return;
    text_add_escaped(&escaped, text, shown);
    buf_format(message, "\n%s: `", label);
    for (const char *at = buf_str(&escaped); *at; at++)
        buf_add(message, *at == '`' ? "\\x60" : at, *at == '`' ? strlen("\\x60") : 1);
    buf_add_char(message, '`');
    if (shown < length)
        buf_format(message, " and %zu more bytes", length - shown);
}

void form_add(struct buf *out, const struct config *config, const struct question *question,
              const struct subject *subject, const char *calls)
{
    bool is_call = question->action->kind == ACTION_MCP_TOOL;
    AUTO_BUF struct buf message = { 0 };

    buf_format(&message, "pegg-run: allow this %s?", is_call ? "tool call" : "access by an MCP server");
    add_line(&message, is_call ? "Tool" : "Server", is_call ? subject->tool : config->server);
    add_line(&message, is_call ? "Arguments" : "Access", buf_str(&subject->description));
    add_line(&message, "Folder", subject->folder ?: "");
    add_line(&message, "During", is_call ? "" : calls);
    add_line(&message, "Why", buf_str(&question->explanation->reason));

    buf_add_str(out, "{\"message\":");
    text_add_json(out, message.data, message.length);
    buf_add_str(out, ",\"requestedSchema\":{\"type\":\"object\",\"required\":[\"answer\"],\"properties\":{\"answer\":{"
                     "\"type\":\"string\",\"title\":\"Answer\","
                     "\"description\":\"It holds until the server ends; always allow is remembered.\",\"enum\":[");
    for (size_t i = 0; i < ARRAY_LEN(choices); i++)
        if (subject->folder || !choices[i].is_for_folder)
            buf_format(out, "%s\"%s\"", i ? "," : "", choices[i].word);
    buf_add_str(out, "]}}}}");
}

static struct ruling ruling_of(const struct choice_row *choice)
{
    struct ruling ruling = ruling_make(SOURCE_USER, choice->outcome, "user %s the tool call",
                                       choice->outcome == OUTCOME_DISMISSED ? "rejected" : "allowed");

    ruling.widened = choice->is_for_folder;
    return ruling;
}

struct ruling form_read(const struct reply *reply, const struct subject *subject)
{
    struct ruling unanswered = ruling_make(SOURCE_NOBODY, OUTCOME_DISMISSED, "the client gave no answer");

    if (reply->kind == REPLY_UNASKED)
        return (struct ruling){ 0 };
    if (reply->kind == REPLY_DECLINED)
        return ruling_of(&choices[0]);
    for (size_t i = 0; reply->kind == REPLY_ACCEPTED && i < ARRAY_LEN(choices); i++)
        if (str_eq(reply->answer, choices[i].word) && (subject->folder || !choices[i].is_for_folder))
            return ruling_of(&choices[i]);
    unanswered.only_once = true;
    return unanswered;
}
