#include "secrets/settings_text.h"

#include <fcntl.h>
#include <strings.h>

#include "common/file.h"
#include "common/text.h"
#include "secrets/credentials.h"

#define BLANKS " \t\r"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-."

/* Maven's and NuGet's logins, and the setting that would send Maven back to the user's own repository. */
static const char *const dropped_elements[] = {
    "servers", "username", "localRepository", "packageSourceCredentials", "apikeys", "clientCertificates",
};

/* Settings that would send a program to write in the user's own cache. */
static const char *const dropped_keys[] = { "plugin_cache_dir", "globalPackagesFolder",
                                            "store-dir",        "storeDir",
                                            "cache-dir",        "cacheDir",
                                            "state-dir",        "stateDir" };

/* Bundler keeps a login under the name of its host, which may be any name. So only its known settings are kept. */
// clang-format off
static const char *const bundler_keys[] = {
    "ALLOW_OFFLINE_INSTALL", "AUTO_INSTALL", "BIN", "CACHE_ALL", "CACHE_ALL_PLATFORMS", "CACHE_PATH", "CLEAN",
    "CONSOLE", "DEFAULT_CLI_COMMAND", "DEFAULT_INSTALL_USES_PATH", "DEPLOYMENT", "DISABLE_CHECKSUM_VALIDATION",
    "DISABLE_EXEC_LOAD", "DISABLE_LOCAL_BRANCH_CHECK", "DISABLE_LOCAL_REVISION_CHECK", "DISABLE_SHARED_GEMS",
    "DISABLE_VERSION_CHECK", "FORCE_RUBY_PLATFORM", "FROZEN", "GEMFILE", "GLOBAL_GEM_CACHE", "IGNORE_FUNDING_REQUESTS",
    "IGNORE_MESSAGES", "JOBS", "LOCKFILE", "LOCKFILE_CHECKSUMS", "NO_INSTALL", "NO_PRUNE", "ONLY", "PATH",
    "PATH__SYSTEM", "PATH_RELATIVE_TO_CWD", "PLUGINS", "PREFER_PATCH", "REDIRECT", "RETRY", "SHEBANG",
    "SILENCE_DEPRECATIONS", "SILENCE_ROOT_WARNING", "SSL_CA_CERT", "SSL_VERIFY_MODE", "SYSTEM_BINDIR", "TIMEOUT",
    "TRUST___POLICY", "VERSION", "WITH", "WITHOUT",
};
// clang-format on
/* These go on with a gem's name, and those with a source. */
static const char *const bundler_gem_keys[] = { "BUILD__", "LOCAL__", "IGNORE_MESSAGES__" };
static const char *const bundler_source_keys[] = { "MIRROR__HTTP://", "MIRROR__HTTPS://", "MIRROR__ALL:" };

static const struct {
    const char *ending;
    settings_filter *filter;
} project_files[] = {
    { "/.bundle/config", settings_filter_bundler },
};

int settings_read(const char *path, struct buf *into)
{
    AUTO_BUF struct buf raw = { 0 };
    int result = file_read_at(AT_FDCWD, path, 0, SETTINGS_MAX_SIZE, &raw);

    if (result == 0)
        buf_add_str(into, buf_str(&raw) + text_bom_length(buf_str(&raw), raw.length));
    return result;
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

static char *value_at(const char *text)
{
    text += strspn(text, BLANKS);
    if (*text == '"' || *text == '\'')
        return xstrndup(text + 1, strcspn(text + 1, *text == '"' ? "\"\n" : "'\n"));
    size_t length = strcspn(text, "#;\n");
    while (length && strchr(BLANKS, text[length - 1]))
        length--;
    return xstrndup(text, length);
}

char *settings_next_value(const char **cursor, const char *const keys[], size_t key_count)
{
    while (**cursor) {
        const char *key = *cursor + strspn(*cursor, BLANKS);

        *cursor = next_line(key);
        size_t length = strspn(key, NAME_CHARACTERS);
        const char *sign = key + length + strspn(key + length, BLANKS);
        for (size_t i = 0; i < key_count && (*sign == '=' || *sign == ':'); i++)
            if (strlen(keys[i]) == length && strncasecmp(key, keys[i], length) == 0)
                return value_at(sign + 1);
    }
    return NULL;
}

/* Whether the line's first word, or any later one that is given a value, is the name of a secret. */
static bool sets_secret(const char *line)
{
    bool first = true;

    for (size_t length; *(line += strcspn(line, NAME_CHARACTERS)); line += length, first = false) {
        length = strspn(line, NAME_CHARACTERS);
        char after = line[length + strspn(line + length, BLANKS "\"'[]")];

        if ((first || after == '=' || after == ':') && credential_name(line, length))
            return true;
    }
    return false;
}

/* The line after the one that closes the brace at `at`. */
static const char *block_end(const char *at)
{
    bool is_quoted = false;

    for (size_t depth = 0; *at; at++) {
        if (*at == '\\' && at[1])
            at++;
        else if (*at == '"' || *at == '\n')
            is_quoted = *at == '"' && !is_quoted;
        else if (!is_quoted && *at == '{')
            depth++;
        else if (!is_quoted && *at == '}' && --depth == 0)
            break;
    }
    return next_line(at);
}

/* Where the setting on `line` ends: it may go on in triple quotes or braces, after a backslash or by indentation. */
static const char *setting_end(const char *line)
{
    size_t indent = strspn(line, BLANKS), length = strcspn(line, "\r\n");
    const char *quotes = memmem(line, length, "\"\"\"", 3) ?: memmem(line, length, "'''", 3);

    if (quotes) {
        const char *closing = strstr(quotes + 3, *quotes == '"' ? "\"\"\"" : "'''");

        return closing ? next_line(closing) : line + strlen(line);
    }
    const char *brace = memrchr(line, '{', length);
    if (brace && brace > line && strchr(BLANKS "=\"", brace[-1]) && strchr("\n#", brace[1 + strspn(brace + 1, BLANKS)]))
        return block_end(brace);
    for (;;) {
        const char *next = next_line(line);

        length = strcspn(line, "\r\n");
        if (!*next || !((length && line[length - 1] == '\\') || strspn(next, BLANKS) > indent || *next == ']'))
            return next;
        line = next;
    }
}

static bool is_dropped_key(const char *name)
{
    size_t length = strspn(name, NAME_CHARACTERS);

    for (size_t i = 0; i < ARRAY_LEN(dropped_keys); i++)
        if (strlen(dropped_keys[i]) == length && strncasecmp(name, dropped_keys[i], length) == 0)
            return true;
    return false;
}

static bool filter_lines(const char *text, bool has_sections, bool (*is_secret)(const char *line), struct buf *out)
{
    bool had_login = false;

    while (*text) {
        AUTO_FREE char *line = xstrndup(text, strcspn(text, "\r\n"));
        char first = line[strspn(line, BLANKS)];
        bool comment = first == '#' || first == ';';
        bool is_section = has_sections && first == '[';
        bool secret = !comment && !is_section && (is_secret(line) || credential_value(line));

        had_login |= secret || credential_has_login(line) || (comment && (sets_secret(line) || credential_value(line)));
        if (!secret && !comment && !is_dropped_key(line + strspn(line, BLANKS))) {
            credential_strip_logins(line, out);
            buf_add_char(out, '\n');
        }
        text = secret ? setting_end(text) : next_line(text);
    }
    return had_login;
}

bool settings_filter_lines(const char *text, struct buf *out)
{
    return filter_lines(text, true, sets_secret, out);
}

/* In a key, a dot is written as two underscores and a dash as three. */
static bool has_dot(const char *name)
{
    for (size_t length; *(name += strcspn(name, "_")); name += length)
        if ((length = strspn(name, "_")) > 1 && length != 3)
            return true;
    return false;
}

static bool may_be_bundler_login(const char *line)
{
    if (!str_starts(line, "BUNDLE_"))
        return !str_eq(line, "---");
    line += strlen("BUNDLE_");
    AUTO_FREE char *key = xstrndup(line, strcspn(line, ":"));

    if (STR_STARTS_ANY(key, bundler_gem_keys))
        return has_dot(strstr(key, "__") + 2) || sets_secret(line + strlen(key));
    return !STR_IN(key, bundler_keys) && !STR_STARTS_ANY(line, bundler_source_keys);
}

bool settings_filter_bundler(const char *text, struct buf *out)
{
    return filter_lines(text, false, may_be_bundler_login, out);
}

settings_filter *settings_filter_of_project_file(const char *path)
{
    for (size_t i = 0; i < ARRAY_LEN(project_files); i++)
        if (str_ends(path, project_files[i].ending))
            return project_files[i].filter;
    return NULL;
}

/* NuGet's <add key="http_proxy.password" value="..." />. */
static bool has_unwanted_key(const char *tag)
{
    const char *end = strchrnul(tag, '>');

    for (const char *at = tag; (at = memmem(at, (size_t)(end - at), "key", strlen("key")));) {
        at += strlen("key");
        const char *name = at + strspn(at, BLANKS "\n=\"'");

        if (memchr(at, '=', (size_t)(name - at)) &&
            (is_dropped_key(name) || credential_name(name, strspn(name, NAME_CHARACTERS))))
            return true;
    }
    return false;
}

static const char *skip_past(const char *text, const char *mark)
{
    const char *found = strstr(text, mark);

    return found ? found + strlen(mark) : text + strlen(text);
}

/* What follows the comment or the unwanted element that starts at `tag`; `tag` itself if it is neither. */
static const char *skip_unwanted(const char *tag)
{
    if (str_starts(tag, "<!--"))
        return skip_past(tag, "-->");
    AUTO_FREE char *name = xstrndup(tag + 1, strspn(tag + 1, NAME_CHARACTERS));
    if (!STR_IN(name, dropped_elements) && !credential_name(name, strlen(name)) && !has_unwanted_key(tag))
        return tag;
    const char *content = skip_past(tag, ">");
    AUTO_FREE char *closing = xformat("</%s", name);
    return content[-2] == '/' ? content : skip_past(skip_past(content, closing), ">");
}

bool settings_filter_xml(const char *text, struct buf *out)
{
    size_t whole_length = out->length + strlen(text);
    AUTO_BUF struct buf kept = { 0 };

    while (*text) {
        const char *after = *text == '<' ? skip_unwanted(text) : text;

        if (after == text) {
            after += 1 + strcspn(text + 1, "<");
            buf_add(&kept, text, (size_t)(after - text));
        }
        text = after;
    }
    credential_strip_logins(buf_str(&kept), out);
    return out->length != whole_length;
}
