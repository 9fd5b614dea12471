/* The smallest config that would have allowed what was denied. A sandboxed program chose every name in it. */
#include "common/path.h"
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
static bool suggest(struct tally *entries, const struct row *denial, enum list list, const char *value)
{
    struct row *row =
        tally_add(entries, &(struct tally_event){ { list_keys[list], "", "", value }, .key_texts = ENTRY_TEXTS });

    if (row && !str_eq(denial->texts[DENIAL_RULE], "sandbox:out-of-bounds"))
        row->flags = ENTRY_MUST_BE_NAMED;
    return row != NULL;
}

static bool suggest_field(struct tally *entries, enum action_kind kind, const char *field, const char *value)
{
    struct tally_event event = { { list_keys[LIST_RULES], action_kind_names[kind], field, value },
                                 .key_texts = ENTRY_TEXTS };

    return field && tally_add(entries, &event);
}

/* `tail` is added to the rule's pattern. */
static bool suggest_rule(struct tally *entries, const struct fix_part *part, const char *tail)
{
    AUTO_BUF struct buf text = { 0 };
    const char *field = fix_rule_field(part, &text);

    buf_add_str(&text, tail);
    return suggest_field(entries, part->kind, field, text.data);
}

/* A config has nothing like --allow-delete, which also takes in a folder's content and opens what is hidden. */
static bool suggest_delete(struct tally *entries, const struct row *denial, const struct fix_part *part)
{
    const char *target = denial->texts[DENIAL_TARGET];
    bool is_folder = str_eq(denial->texts[DENIAL_VERB], "list") ||
                     (path_within(target, part->value) && !str_eq(target, part->value));

    return (!str_eq(denial->texts[DENIAL_RULE], "sandbox:hidden") ||
            suggest(entries, denial, LIST_WRITE, part->value)) &&
           suggest_rule(entries, part, "") && (!is_folder || suggest_rule(entries, part, "/**"));
}

/* Starting a host list where there was none would shut out hosts that rules allow. */
static bool suggest_host(struct tally *entries, const struct row *denial, const struct fix_part *part)
{
    return str_starts(denial->texts[DENIAL_RULE], "mode:") ? suggest_rule(entries, part, "")
                                                           : suggest(entries, denial, LIST_HOSTS, part->value);
}

static bool suggest_part(struct tally *entries, const struct row *denial, const struct fix_part *part)
{
    switch (part->remedy) {
    case REMEDY_ALLOW_READ:
        return suggest(entries, denial, LIST_READ, part->value);
    case REMEDY_ALLOW_WRITE:
        return suggest(entries, denial, LIST_WRITE, part->value);
    case REMEDY_ALLOW_SOCKET:
        return suggest(entries, denial, LIST_SOCKETS, part->value);
    case REMEDY_ALLOW_HOST:
        return fix_is_one_host(part->value) && suggest_host(entries, denial, part);
    case REMEDY_ALLOW_HTTP:
        return !strpbrk(part->value, "*${}\\") && suggest_host(entries, denial, part);
    case REMEDY_ALLOW_COMMAND:
        return suggest_field(entries, ACTION_SHELL, "commandPrefix", part->value);
    case REMEDY_ALLOW_DELETE:
        return suggest_delete(entries, denial, part);
    case REMEDY_ALLOW_RULE:
        return suggest_rule(entries, part, "");
    default:
        return false;
    }
}

static bool suggest_remedy(struct tally *entries, const struct row *denial)
{
    AUTO_FIX struct fix fix = { 0 };

    if (denial->flags & DENIAL_SUGGESTED)
        summary_fix(denial, &fix);
    for (size_t i = 0; i < fix.count; i++)
        if (!suggest_part(entries, denial, &fix.parts[i]))
            return false;
    return fix.count > 0;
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
    bool is_host =
        (list == LIST_HOSTS && fix_is_one_host(row->texts[ENTRY_VALUE])) || str_eq(row->texts[ENTRY_FIELD], "host");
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
        fix_add_rule_members(out, row->texts[ENTRY_FIELD], buf_str(&value), " ");
        buf_add_str(out, " }");
    } else {
        text_add_json(out, value.data, value.length);
    }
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
