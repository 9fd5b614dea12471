/* The smallest config that would have allowed what was denied. A sandboxed program chose every name in it. */
#include <ctype.h>

#include "common/text.h"
#include "config/document.h"
#include "ledger/summary.h"

/* What an entry of the suggestion is: an item of one of the sandbox's lists, or an allow rule. */
enum list {
    LIST_READ,
    LIST_WRITE,
    LIST_SOCKETS,
    LIST_HOSTS,
    LIST_RULES,
    LIST_COUNT,
};

static const char *const list_keys[LIST_COUNT] = { "read", "write", "sockets", "hosts", "allow" };

enum entry_text {
    ENTRY_LIST,
    ENTRY_KIND, /* These two are for a rule. */
    ENTRY_FIELD,
    ENTRY_VALUE,
    ENTRY_TEXTS,
};

enum entry_flags {
    ENTRY_MUST_BE_NAMED = 1, /* A grant above a hidden or protected path does not open it. */
};

/* False if there is no room for it. */
static bool suggest(struct tally *entries, const struct row *denial, enum list list, const char *field,
                    const char *value)
{
    const char *kind = list == LIST_RULES ? denial->texts[DENIAL_ACTION] : "";
    struct row *row =
        tally_add(entries, &(struct tally_event){ { list_keys[list], kind, field, value }, .key_texts = ENTRY_TEXTS });

    if (row && str_starts(denial->texts[DENIAL_RULE], "sandbox:") &&
        !str_eq(denial->texts[DENIAL_RULE], "sandbox:out-of-bounds"))
        row->flags = ENTRY_MUST_BE_NAMED;
    return row != NULL;
}

static bool suggest_path_rule(struct tally *entries, const struct row *denial, const char *path)
{
    AUTO_BUF struct buf pattern = { 0 };

    text_add_glob_literal(&pattern, path);
    return suggest(entries, denial, LIST_RULES, "pathPattern", buf_str(&pattern));
}

static bool suggest_line_rule(struct tally *entries, const struct row *denial, const char *line)
{
    AUTO_BUF struct buf pattern = { 0 };

    buf_add_char(&pattern, '^');
    for (line += strspn(line, " \t"); *line; line++) {
        buf_add_str(&pattern, strchr("\\^$.|?*+()[]{}", *line) ? "\\" : "");
        buf_add_char(&pattern, *line);
    }
    buf_add_char(&pattern, '$');
    return suggest(entries, denial, LIST_RULES, "commandPattern", pattern.data);
}

static bool is_action(const struct row *denial, enum action_kind kind)
{
    return str_eq(denial->texts[DENIAL_ACTION], action_kind_names[kind]);
}

static bool suggest_rule(struct tally *entries, const struct row *denial, const char *value)
{
    if (str_ends(denial->texts[DENIAL_ACTION], "_file")) {
        /* A denial names only its first obstacle, and outside the workspace the bounds are the next. */
        bool needs_grant = value[0] == '/' && str_starts(denial->texts[DENIAL_RULE], "mode:");

        return (!needs_grant || suggest(entries, denial, LIST_WRITE, "", value)) &&
               suggest_path_rule(entries, denial, value);
    }
    if (is_action(denial, ACTION_NETWORK))
        return strchr(value, '/')
                   ? suggest_path_rule(entries, denial, value)
                   : value[0] != '@' && strchr(value, ':') && suggest(entries, denial, LIST_RULES, "host", value);
    if (is_action(denial, ACTION_SHELL))
        return suggest_line_rule(entries, denial, value);
    return suggest(entries, denial, LIST_RULES, "toolName", denial->texts[DENIAL_TOOL]);
}

/* A program can ask for a name such as "*.com" or "0.0.0.0/0", which in a config would mean far more. */
static bool is_one_host(const char *value)
{
    for (const char *at = value; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("-_.:[]", *at))
            return false;

    AUTO(policy_free) struct policy trial = { 0 };
    struct error unused;
    return policy_add_host(&trial, value, &unused) == 0;
}

static bool suggest_remedy(struct tally *entries, const struct row *denial)
{
    const char *value = denial->texts[DENIAL_REMEDY_VALUE];

    switch (denial->flags & DENIAL_SUGGESTED && value[0] ? summary_remedy(denial) : REMEDY_NONE) {
    case REMEDY_ALLOW_READ:
        return suggest(entries, denial, LIST_READ, "", value);
    case REMEDY_ALLOW_WRITE:
        return suggest(entries, denial, LIST_WRITE, "", value) &&
               (!is_action(denial, ACTION_DELETE_FILE) || suggest_path_rule(entries, denial, value));
    case REMEDY_ALLOW_SOCKET:
        return suggest(entries, denial, LIST_SOCKETS, "", value);
    case REMEDY_ALLOW_HOST:
        /* Starting a host list where there was none would shut out hosts that rules allow. */
        return is_one_host(value) &&
               (str_starts(denial->texts[DENIAL_RULE], "mode:") ? suggest(entries, denial, LIST_RULES, "host", value)
                                                                : suggest(entries, denial, LIST_HOSTS, "", value));
    case REMEDY_ALLOW_HTTP:
        return !strpbrk(value, "*${}\\") && !str_starts(denial->texts[DENIAL_RULE], "mode:") &&
               suggest(entries, denial, LIST_HOSTS, "", value);
    case REMEDY_ALLOW_COMMAND:
        return suggest(entries, denial, LIST_RULES, "commandPrefix", value);
    case REMEDY_ALLOW_DELETE:
    case REMEDY_ALLOW_RULE:
        return suggest_rule(entries, denial, value);
    default:
        return false;
    }
}

static bool has_entry(const struct tally *entries, const struct row *like, const char *list, const char *value)
{
    const char *key[ENTRY_TEXTS] = { list, like->texts[ENTRY_KIND], like->texts[ENTRY_FIELD], value };

    return tally_find(entries, key, ENTRY_TEXTS) != NULL;
}

/* Whether another entry takes this one in: a write grant, a folder above, a shorter command, a host with no port. */
static bool is_covered(const struct tally *entries, const struct row *row, enum list list)
{
    bool is_grant = list == LIST_READ || list == LIST_WRITE;
    bool is_host = list == LIST_HOSTS || str_eq(row->texts[ENTRY_FIELD], "host");
    bool is_command = str_eq(row->texts[ENTRY_FIELD], "commandPrefix");
    AUTO_FREE char *wider = xstrdup(row->texts[ENTRY_VALUE]);

    if (list == LIST_READ && has_entry(entries, row, list_keys[LIST_WRITE], wider))
        return true;
    if (is_grant ? row->flags & ENTRY_MUST_BE_NAMED : !is_host && !is_command)
        return false;
    for (char *cut; (cut = strrchr(wider, is_grant ? '/' : is_host ? ':' : ' '));) {
        *cut = '\0';
        if (has_entry(entries, row, list_keys[list], wider) ||
            (is_grant && has_entry(entries, row, list_keys[LIST_WRITE], wider)))
            return true;
    }
    return false;
}

static void add_item(struct buf *out, const struct row *row, enum list list)
{
    AUTO_BUF struct buf value = { 0 };

    /* The sandbox's lists expand ${NAME}, so a name that holds one is escaped. */
    for (const char *at = row->texts[ENTRY_VALUE]; *at; at++) {
        buf_add_str(&value, list != LIST_RULES && str_starts(at, "${") ? "$" : "");
        buf_add_char(&value, *at);
    }
    if (list == LIST_RULES) {
        buf_add_str(out, "{ \"kind\": ");
        text_add_json(out, row->texts[ENTRY_KIND], strlen(row->texts[ENTRY_KIND]));
        buf_format(out, ", \"%s\": ", row->texts[ENTRY_FIELD]);
    }
    text_add_json(out, value.data, value.length);
    buf_add_str(out, list == LIST_RULES ? " }" : "");
}

/* Adds the list to the members in `out`, unless it is empty. */
static void add_list(struct buf *out, const struct tally *entries, enum list list, int indent)
{
    bool empty = true;

    for (size_t i = 0; i < entries->count; i++) {
        if (!str_eq(entries->rows[i]->texts[ENTRY_LIST], list_keys[list]) ||
            is_covered(entries, entries->rows[i], list))
            continue;
        if (empty)
            buf_format(out, "%s%*s\"%s\": [", out->length ? ",\n" : "", indent, "", list_keys[list]);
        buf_format(out, "%s\n%*s", empty ? "" : ",", indent + 2, "");
        add_item(out, entries->rows[i], list);
        empty = false;
    }
    if (!empty)
        buf_format(out, "\n%*s]", indent, "");
}

static void add_config(struct buf *out, const struct tally *entries)
{
    AUTO_BUF struct buf sandbox = { 0 };
    AUTO_BUF struct buf rules = { 0 };

    for (enum list list = LIST_READ; list < LIST_RULES; list++)
        add_list(&sandbox, entries, list, 4);
    add_list(&rules, entries, LIST_RULES, 6);
    buf_add_char(out, '{');
    if (sandbox.length)
        buf_format(out, "\n  \"sandbox\": {\n%s\n  }%s", sandbox.data, rules.length ? "," : "\n");
    if (rules.length)
        buf_format(out, "\n  \"policy\": {\n    \"rules\": {\n%s\n    }\n  }\n", rules.data);
    buf_add_str(out, "}\n");
}

uint64_t summary_print_suggestion(const struct summary *summary, struct buf *out)
{
    const struct tally *denials = &summary->denials;
    size_t start = out->length;

    /* A config that is over the limit would be refused, so fewer denials are taken until it fits. */
    for (size_t taken = denials->count;; taken = taken * 3 / 4) {
        AUTO(tally_free) struct tally entries = { 0 };
        uint64_t left = denials->events;

        for (size_t i = 0; i < taken; i++)
            left -= suggest_remedy(&entries, denials->rows[i]) ? denials->rows[i]->count : 0;
        buf_set_length(out, start);
        add_config(out, &entries);
        if (out->length - start <= DOCUMENT_MAX_SIZE)
            return left;
    }
}
