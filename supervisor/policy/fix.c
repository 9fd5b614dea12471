#include "policy/fix.h"

#include <ctype.h>

#include "common/path.h"
#include "common/text.h"
#include "policy/http_pattern.h"
#include "policy/policy.h"

/* No field of a rule: it stands for the three that "METHOD HOST/PATH" takes. */
static const char request_field[] = "request";

void fix_free(struct fix *fix)
{
    while (fix->count)
        free(fix->parts[--fix->count].value);
}

static bool takes_in(const struct fix_part *part, enum remedy remedy, enum action_kind kind)
{
    if (part->remedy == remedy)
        return remedy != REMEDY_ALLOW_RULE || part->kind == kind;
    return part->remedy == REMEDY_ALLOW_WRITE && remedy == REMEDY_ALLOW_READ;
}

void fix_add(struct fix *fix, enum remedy remedy, enum action_kind kind, const char *value)
{
    for (size_t i = 0; i < fix->count; i++)
        if (str_eq(fix->parts[i].value, value) && takes_in(&fix->parts[i], remedy, kind))
            return;
    if (fix->count < FIX_MAX_PARTS)
        fix->parts[fix->count++] = (struct fix_part){ remedy, kind, xstrdup(value) };
}

bool fix_has_rule(const struct fix *fix)
{
    for (size_t i = 0; i < fix->count; i++)
        if (fix->parts[i].remedy == REMEDY_ALLOW_RULE)
            return true;
    return false;
}

char *fix_flag_value(const struct fix *fix, const struct fix_part *part)
{
    return fix->base ? path_clean(fix->base, part->value) : xstrdup(part->value);
}

void fix_add_flags(const struct fix *fix, struct buf *out)
{
    const char *space = "";

    for (const struct fix_part *part = fix->parts; part < fix->parts + fix->count; part++) {
        if (!remedy_flags[part->remedy])
            continue;
        AUTO_FREE char *value = fix_flag_value(fix, part);

        buf_format(out, "%s%s ", space, remedy_flags[part->remedy]);
        text_add_shell_word(out, value);
        space = " ";
    }
}

bool fix_is_one_host(const char *value)
{
    for (const char *at = value; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("-_.:[]", *at))
            return false;

    AUTO(host_pattern_free) struct host_pattern pattern = { 0 };
    struct error unused;
    return host_pattern_parse(value, &pattern, &unused) == 0;
}

static void add_line_pattern(struct buf *out, const char *line)
{
    buf_add_char(out, '^');
    for (line += strspn(line, " \t"); *line; line++) {
        buf_add_str(out, strchr("\\^$.|?*+()[]{}", *line) ? "\\" : "");
        buf_add_char(out, *line);
    }
    buf_add_char(out, '$');
}

static bool add_request(struct buf *out, const char *request)
{
    AUTO(http_words_free) struct http_words words = { 0 };
    AUTO(http_pattern_free) struct http_pattern pattern = { 0 };
    AUTO_BUF struct buf glob = { 0 };
    struct error unused;

    if (http_words_split(request, &words, &unused) < 0 || !fix_is_one_host(words.host))
        return false;
    text_add_glob_literal(&glob, words.path);
    buf_format(out, "%s %s%s", words.method, words.host, glob.data);
    return http_pattern_set_method(&pattern, words.method, &unused) == 0 && pattern.method &&
           http_pattern_set_path(&pattern, glob.data, &unused) == 0;
}

const char *fix_rule_field(const struct fix_part *part, struct buf *text)
{
    const char *value = part->value;

    if (part->kind == ACTION_NETWORK && add_request(text, value))
        return request_field;
    buf_set_length(text, 0);
    if (action_kind_is_file(part->kind) || (part->kind == ACTION_NETWORK && value[0] != '@' && strchr(value, '/'))) {
        text_add_glob_literal(text, value);
        return "pathPattern";
    }
    if (part->kind == ACTION_SHELL) {
        add_line_pattern(text, value);
        return "commandPattern";
    }
    buf_add_str(text, value);
    return part->kind != ACTION_NETWORK ? "toolName" : fix_is_one_host(value) ? "host" : NULL;
}

static void add_member(struct buf *out, const char *field, const char *text, const char *space)
{
    buf_format(out, ",%s\"%s\":%s", space, field, space);
    text_add_json(out, text, strlen(text));
}

void fix_add_rule_members(struct buf *out, const char *field, const char *text, const char *space)
{
    AUTO(http_words_free) struct http_words words = { 0 };
    struct error unused;

    if (!str_eq(field, request_field) || http_words_split(text, &words, &unused) < 0) {
        add_member(out, field, text, space);
        return;
    }
    add_member(out, "method", words.method, space);
    add_member(out, "host", words.host, space);
    add_member(out, "urlPath", words.path, space);
}

/* False if one of them cannot be put as a rule. */
static bool add_rules(const struct fix *fix, struct buf *out)
{
    for (const struct fix_part *part = fix->parts; part < fix->parts + fix->count; part++) {
        AUTO_BUF struct buf text = { 0 };
        const char *field = part->remedy == REMEDY_ALLOW_RULE ? fix_rule_field(part, &text) : "";

        if (!field)
            return false;
        if (!field[0])
            continue;
        buf_format(out, "%s{\"kind\":\"%s\"", out->length ? ", " : "", action_kind_names[part->kind]);
        fix_add_rule_members(out, field, buf_str(&text), "");
        buf_add_char(out, '}');
    }
    return true;
}

void fix_describe(const struct fix *fix, struct buf *out)
{
    AUTO_BUF struct buf flags = { 0 };
    AUTO_BUF struct buf rules = { 0 };

    if (!fix->count || !add_rules(fix, &rules))
        return;
    fix_add_flags(fix, &flags);
    buf_format(out, " (allow with %s%s%s%s)", buf_str(&flags), flags.length && rules.length ? " and " : "",
               rules.length ? "this in policy.rules.allow: " : "", buf_str(&rules));
}

void fix_add_json(const struct fix *fix, struct buf *out)
{
    AUTO_BUF struct buf options = { 0 };
    AUTO_BUF struct buf rules = { 0 };

    if (!fix->count || !add_rules(fix, &rules))
        return;
    for (const struct fix_part *part = fix->parts; part < fix->parts + fix->count; part++) {
        AUTO_FREE char *value = fix_flag_value(fix, part);

        /* JSON would spell it as another name. */
        if (!text_is_utf8(value))
            return;
        if (!remedy_flags[part->remedy])
            continue;
        buf_format(&options, "%s\"%s\",", options.length ? "," : "", remedy_flags[part->remedy]);
        text_add_json(&options, value, strlen(value));
    }
    buf_format(out, ",\"fix\":{\"options\":[%s],\"rules\":[%s]}", buf_str(&options), buf_str(&rules));
}
