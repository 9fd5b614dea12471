#include "secrets/agent_settings.h"

#include "common/text.h"
#include "secrets/credentials.h"
#include "secrets/placeholder.h"
#include "secrets/redact.h"
#include "secrets/toml_tokens.h"

/* Below these the names and the texts are patterns, and one that changed would stop denying. */
static const char *const rule_lists[] = { "ask", "deny", "exclude", "excludeTools", "permission" };

/* With one of these a name says how a secret is found, and does not hold it. */
static const char *const setting_endings[] = { "_env_var", "_method", "_store", "env_key", "Type", "Url" };

/* In these each value is the name of a variable. */
static const char *const variable_tables[] = { "env_http_headers" };

static const struct strlist no_more_keys;

struct place {
    const char *name; /* Of the setting; for an argument, the option before it. */
    bool is_rule;
    bool names_variable;
};

int agent_settings_parse(struct buf *text, struct json *ret, struct json_fault *fault)
{
    size_t start = text_bom_length(buf_str(text), text->length);

    if (text->length)
        json_blank_comments(text->data + start);
    if (start + strspn(buf_str(text) + start, " \t\r\n") == text->length)
        return json_validate("{}", strlen("{}"), JSON_PLAIN, ret, fault);
    return json_validate(text->data + start, text->length - start, JSON_ALLOW_DUPLICATES, ret, fault);
}

bool agent_settings_have_key(const char *text)
{
    AUTO_STRLIST struct strlist lent = { 0 };

    redact_list_keys(&no_more_keys, &lent);
    for (size_t i = 0; i < lent.count; i++)
        if (strstr(text, lent.items[i]))
            return true;
    return credential_value(text);
}

/* `$TOKEN`, `Bearer ${TOKEN}` or `{env:TOKEN}`. A default, as in `${TOKEN:-abc}`, may be the secret. */
static bool only_refers(const char *value)
{
    const char *word = strrchr(value, ' ') ? strrchr(value, ' ') + 1 : value;

    if (word - value > (ptrdiff_t)strlen("Bearer "))
        return false;
    if (str_starts(word, "{env:") || str_starts(word, "{file:"))
        return str_ends(word, "}");
    return word[0] == '$' && !word[strspn(word, "${}_ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")];
}

static bool is_secret_by_name(struct place place, const char *value)
{
    if (place.is_rule || place.names_variable || !value[0] || str_eq(value, "true") || str_eq(value, "false") ||
        !credential_name(place.name, strlen(place.name)) || variable_is_harmless(place.name, value))
        return false;
    for (size_t i = 0; i < ARRAY_LEN(setting_endings); i++)
        if (str_ends(place.name, setting_endings[i]))
            return false;
    return true;
}

/* Whether `value` has a credential. `rest` gets what may be kept of it, which is nothing if it is all one. */
static bool has_credential(struct place place, const char *value, struct buf *rest, struct strlist *left_out)
{
    if (only_refers(value) || (place.is_rule && !agent_settings_have_key(value)))
        return false;
    if (!is_secret_by_name(place, value)) {
        redact_with_keys(rest, value, strlen(value), &no_more_keys);
        if (str_eq(buf_str(rest), value))
            return false;
        if (str_eq(buf_str(rest), REDACTED))
            buf_set_length(rest, 0);
    }
    if (!strlist_has(left_out, place.name) && !credential_value(place.name))
        strlist_add(left_out, place.name);
    return true;
}

static bool is_option(const char *word)
{
    return word && word[0] == '-' && credential_name_in_text(word, strlen(word));
}

/* False if nothing is left of the value. */
static bool strip_value(struct place place, struct json value, struct buf *out, struct strlist *left_out);

static void strip_members(struct place around, struct json parent, struct buf *out, struct strlist *left_out)
{
    AUTO_FREE char *previous = NULL;
    size_t start = out->length;

    for (struct json_cursor at = { 0 }; json_next(parent, &at);) {
        AUTO_FREE char *key = json_string_dup(at.key);
        struct place place = { key ?: is_option(previous) ? previous : around.name, around.is_rule, false };
        size_t before = out->length;

        place.is_rule |= STR_IN(place.name, rule_lists);
        buf_add_str(out, before > start ? "," : "");
        if (at.key.text)
            buf_format(out, "%.*s:", (int)at.key.length, at.key.text);
        bool is_kept = strip_value(place, at.value, out, left_out);

        /* With the member gone the agent falls back on its environment. An argument must keep its place. */
        if (!is_kept && at.key.text)
            buf_set_length(out, before);
        else if (!is_kept)
            buf_add_str(out, "\"" PLACEHOLDER_MARK "\"");
        free(previous);
        previous = json_string_dup(at.value);
    }
}

static bool strip_value(struct place place, struct json value, struct buf *out, struct strlist *left_out)
{
    AUTO_BUF struct buf text = { 0 }, rest = { 0 };
    enum json_type type = json_type(value);

    if (type == JSON_ARRAY || type == JSON_OBJECT) {
        buf_add_char(out, value.text[0]);
        strip_members(place, value, out, left_out);
        buf_add_char(out, value.text[value.length - 1]);
    } else if (!json_string_decode(value, &text) || !has_credential(place, buf_str(&text), &rest, left_out)) {
        buf_add(out, value.text, value.length);
    } else if (rest.length) {
        text_add_json(out, rest.data, rest.length);
    } else {
        return false;
    }
    return true;
}

void agent_settings_strip_json(struct json value, struct buf *out, struct strlist *left_out)
{
    if (!strip_value((struct place){ .name = "" }, value, out, left_out))
        buf_add_str(out, "null");
}

void agent_settings_strip_toml(const char *text, struct buf *out, struct strlist *left_out)
{
    AUTO_TOML struct toml_cursor at = { .rest = text + text_bom_length(text, strlen(text)) };
    AUTO_FREE char *previous = NULL;

    while (toml_next(&at)) {
        if (at.kind != TOML_STRING) {
            buf_add(out, at.text, at.kind == TOML_COMMENT ? 0 : at.length);
            continue;
        }
        const struct strlist *path = &at.path;
        const char *key = path->count ? path->items[path->count - 1] : "";
        struct place place = { is_option(previous) ? previous : key, STR_IN(key, rule_lists),
                               path->count > 1 && STR_IN(path->items[path->count - 2], variable_tables) };
        AUTO_BUF struct buf rest = { 0 };
        char *value = toml_string(&at);
        int quote = (int)(at.length - strlen(value)) / 2;

        if (!has_credential(place, value, &rest, left_out))
            buf_add(out, at.text, at.length);
        else
            buf_format(out, "%.*s%s%.*s", quote, at.text, rest.length ? rest.data : PLACEHOLDER_MARK, quote, at.text);
        free(previous);
        previous = value;
    }
}

bool agent_settings_strip(const char *path, const char *text, struct buf *out)
{
    AUTO_STRLIST struct strlist left_out = { 0 };
    AUTO_BUF struct buf plain = { 0 }, redacted = { 0 };
    struct json root;

    buf_add_str(&plain, text);
    redact_with_keys(&redacted, text, strlen(text), &no_more_keys);
    if (str_ends(path, ".toml"))
        agent_settings_strip_toml(text, out, &left_out);
    else if (agent_settings_parse(&plain, &root, NULL) == 0)
        agent_settings_strip_json(root, out, &left_out);
    else
        buf_add_str(out, buf_str(&redacted));
    /* A comment may have had one. */
    return left_out.count || !str_eq(buf_str(&redacted), text);
}
