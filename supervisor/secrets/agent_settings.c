#include "secrets/agent_settings.h"

#include <pthread.h>

#include "common/notice.h"
#include "common/text.h"
#include "secrets/credentials.h"
#include "secrets/harmless_values.h"
#include "secrets/placeholder.h"
#include "secrets/redact.h"
#include "secrets/toml_tokens.h"

/* Below these the names and the texts are patterns, and one that changed would stop denying. */
static const char *const rule_lists[] = { "ask", "deny", "exclude", "excludeTools", "permission" };

/* With one of these a name says how a secret is found, and does not hold it. */
static const char *const setting_endings[] = { "_env_var", "_method", "_store", "env_key", "Type", "Url" };

/* In these each value is the name of a variable. */
static const char *const variable_tables[] = { "env_http_headers" };

/* A server's variables, and headers, are where secrets are kept under any name. Only what is plainly none stays. */
static const char *const server_variables[] = { "env", "environment" };
static const char *const header_tables[] = { "headers", "http_headers", "query_params" };
static const char *const plain_headers[] = { "Accept",         "Content-Type",      "User-Agent",
                                             "anthropic-beta", "anthropic-version", "api-version" };

static const struct strlist no_more_keys;

struct place {
    const char *name; /* Of the setting; for an argument, the option before it. */
    bool is_rule;
    bool names_variable;
    bool is_private; /* It is one of a server's variables, or a header. */
};

void stripping_free(struct stripping *stripping)
{
    strlist_free(&stripping->left_out);
}

void stripping_tell(const struct stripping *stripping, const char *what)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct strlist told;
    AUTO_FREE char *names = strlist_join(&stripping->left_out, ", ");

    LOCK_SCOPE(&lock);
    if (!stripping->left_out.count || strlist_has(&told, what))
        return;
    strlist_add(&told, what);
    notice("the agent gets %s without the credentials in %.1000s (lend one with --credential NAME@HOST, or if it is no "
           "secret pass it with --env NAME)",
           what, names);
}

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

static bool may_be_secret(struct place place, const char *value, const struct strlist *passed)
{
    return (place.is_private || str_ends(place.name, "_HEADERS")) && !STR_IN(place.name, plain_headers) &&
           !strlist_has(passed, place.name) && !value_is_harmless(place.name, value) && !value_is_location(value);
}

/* Whether `value` has a credential. `rest` gets what may be kept of it, which is nothing if it is all one. */
static bool has_credential(struct place place, const char *value, struct buf *rest, struct stripping *stripping)
{
    if (only_refers(value) || (place.is_rule && !agent_settings_have_key(value)))
        return false;
    if (!is_secret_by_name(place, value) && !may_be_secret(place, value, stripping->passed)) {
        redact_with_keys(rest, value, strlen(value), &no_more_keys);
        if (str_eq(buf_str(rest), value))
            return false;
        if (str_eq(buf_str(rest), REDACTED))
            buf_set_length(rest, 0);
    }
    if (!strlist_has(&stripping->left_out, place.name) && !credential_value(place.name))
        strlist_add(&stripping->left_out, place.name);
    return true;
}

static bool is_option(const char *word)
{
    return word && word[0] == '-' && credential_name_in_text(word, strlen(word));
}

/* False if nothing is left of the value. */
static bool strip_value(struct place place, struct json value, struct buf *out, struct stripping *stripping);

static void strip_members(struct place around, struct json parent, struct buf *out, struct stripping *stripping)
{
    AUTO_FREE char *previous = NULL;
    size_t start = out->length;

    for (struct json_cursor at = { 0 }; json_next(parent, &at);) {
        AUTO_FREE char *key = json_string_dup(at.key);
        struct place place = { key
                                   ?: is_option(previous) ? previous
                                                          : around.name,
                               around.is_rule, .is_private = around.is_private };
        size_t before = out->length;

        place.is_rule |= STR_IN(place.name, rule_lists);
        place.is_private |= json_type(at.value) == JSON_OBJECT &&
                            (STR_IN(place.name, header_tables) ||
                             (STR_IN(place.name, server_variables) && json_member(parent, "command").text));
        buf_add_str(out, before > start ? "," : "");
        if (at.key.text)
            buf_format(out, "%.*s:", (int)at.key.length, at.key.text);
        bool is_kept = strip_value(place, at.value, out, stripping);

        /* With the member gone the agent falls back on its environment. An argument must keep its place. */
        if (!is_kept && at.key.text)
            buf_set_length(out, before);
        else if (!is_kept)
            buf_add_str(out, "\"" PLACEHOLDER_MARK "\"");
        free(previous);
        previous = json_string_dup(at.value);
    }
}

static bool strip_value(struct place place, struct json value, struct buf *out, struct stripping *stripping)
{
    AUTO_BUF struct buf text = { 0 }, rest = { 0 };
    enum json_type type = json_type(value);

    if (type == JSON_ARRAY || type == JSON_OBJECT) {
        buf_add_char(out, value.text[0]);
        strip_members(place, value, out, stripping);
        buf_add_char(out, value.text[value.length - 1]);
    } else if (!json_string_decode(value, &text) || !has_credential(place, buf_str(&text), &rest, stripping)) {
        buf_add(out, value.text, value.length);
    } else if (rest.length) {
        text_add_json(out, rest.data, rest.length);
    } else {
        return false;
    }
    return true;
}

void agent_settings_strip_json(struct json value, struct buf *out, struct stripping *stripping)
{
    if (!strip_value((struct place){ .name = "" }, value, out, stripping))
        buf_add_str(out, "null");
}

void agent_settings_strip_toml(const char *text, struct buf *out, struct stripping *stripping)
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
        const char *table = path->count > 1 ? path->items[path->count - 2] : "";
        struct place place = { is_option(previous) ? previous : key, STR_IN(key, rule_lists),
                               STR_IN(table, variable_tables),
                               STR_IN(table, header_tables) || (path->count > 3 && STR_IN(table, server_variables)) };
        AUTO_BUF struct buf rest = { 0 };
        char *value = toml_string(&at);
        int quote = (int)(at.length - strlen(value)) / 2;

        if (!has_credential(place, value, &rest, stripping))
            buf_add(out, at.text, at.length);
        else
            buf_format(out, "%.*s%s%.*s", quote, at.text, rest.length ? rest.data : PLACEHOLDER_MARK, quote, at.text);
        free(previous);
        previous = value;
    }
}

bool agent_settings_strip(const char *path, const char *text, struct buf *out, struct stripping *stripping)
{
    AUTO_BUF struct buf plain = { 0 }, redacted = { 0 };
    struct json root;

    buf_add_str(&plain, text);
    redact_with_keys(&redacted, text, strlen(text), &no_more_keys);
    if (str_ends(path, ".toml"))
        agent_settings_strip_toml(text, out, stripping);
    else if (agent_settings_parse(&plain, &root, NULL) == 0)
        agent_settings_strip_json(root, out, stripping);
    else
        buf_add_str(out, buf_str(&redacted));
    /* A comment may have had one. */
    return stripping->left_out.count || !str_eq(buf_str(&redacted), text);
}
