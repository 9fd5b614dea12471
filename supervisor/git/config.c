#include "git/config.h"

#include <ctype.h>
#include <fcntl.h>

#include "common/file.h"
#include "common/text.h"

struct scanner {
    const char *at;
    const char *end;
    bool finished;
};

/* As in git, CRLF is one newline and the end of the text reads as newlines. */
static char next(struct scanner *scanner)
{
    if (scanner->at == scanner->end) {
        scanner->finished = true;
        return '\n';
    }
    if (scanner->at[0] == '\r' && scanner->end - scanner->at > 1 && scanner->at[1] == '\n')
        scanner->at++;
    return *scanner->at++;
}

/* Git's own classes: a form feed is no space, and nothing past ASCII is a letter. */
static bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static bool is_letter(char c)
{
    return isascii(c) && isalpha(c);
}

static bool is_key_char(char c)
{
    return is_letter(c) || c == '-' || (c >= '0' && c <= '9');
}

static void skip_line(struct scanner *scanner)
{
    while (next(scanner) != '\n')
        continue;
}

/* `c` is the space after the section's name. */
static bool scan_subsection(struct scanner *scanner, char c, struct buf *name)
{
    while (is_space(c) && c != '\n')
        c = next(scanner);
    if (c != '"')
        return false;

    buf_add_char(name, '.');
    while ((c = next(scanner)) != '"') {
        if (c == '\\')
            c = next(scanner);
        if (c == '\n')
            return false;
        buf_add_char(name, c);
    }
    return next(scanner) == ']';
}

static bool scan_section(struct scanner *scanner, struct buf *name)
{
    char c;

    while (is_key_char(c = next(scanner)) || c == '.')
        buf_add_char(name, (char)tolower(c));
    if (c == ']' ? name->length == 0 : !is_space(c) || !scan_subsection(scanner, c, name))
        return false;
    buf_add_char(name, '.');
    return true;
}

static bool scan_escape(struct scanner *scanner, struct buf *value)
{
    static const char written[] = "tbn\\\"", meant[] = "\t\b\n\\\"";
    char c = next(scanner);
    const char *known = strchr(written, c);

    if (known)
        buf_add_char(value, meant[known - written]);
    return known || c == '\n';
}

/* Unquoted space inside a value is kept as it is, as since git 2.45; earlier versions make each a blank. */
static bool scan_value(struct scanner *scanner, struct buf *value)
{
    bool quoted = false;
    size_t kept = 0;

    for (char c; (c = next(scanner)) != '\n';) {
        if (!quoted && (c == '#' || c == ';')) {
            skip_line(scanner);
            break;
        }
        if (!quoted && is_space(c)) {
            if (value->length)
                buf_add_char(value, c);
            continue;
        }
        if (c == '"')
            quoted = !quoted;
        else if (c != '\\')
            buf_add_char(value, c);
        else if (!scan_escape(scanner, value))
            return false;
        kept = value->length;
    }
    if (kept < value->length)
        buf_set_length(value, kept);
    return !quoted;
}

/* `c` is the key's first letter. */
static bool scan_setting(struct scanner *scanner, char c, const struct buf *section, struct git_setting *ret)
{
    AUTO_BUF struct buf name = { 0 };
    AUTO_BUF struct buf value = { 0 };

    buf_add_str(&name, buf_str(section));
    for (; is_key_char(c); c = next(scanner))
        buf_add_char(&name, (char)tolower(c));
    while (c == ' ' || c == '\t')
        c = next(scanner);
    if (c != '\n' && (c != '=' || !scan_value(scanner, &value)))
        return false;

    *ret = (struct git_setting){ xstrdup(name.data), c == '=' ? xstrdup(buf_str(&value)) : NULL };
    return true;
}

int git_config_scan(const char *text, size_t length, void (*visit)(void *context, struct git_piece *piece),
                    void *context)
{
    struct scanner scanner = { .at = text + text_bom_length(text, length), .end = text + length };
    AUTO_BUF struct buf section = { 0 };
    size_t name_bytes = 0;

    if (length > GIT_CONFIG_MAX_BYTES)
        return -EFBIG;
    if (memchr(text, '\0', length))
        return -EINVAL;

    while (!scanner.finished) {
        struct git_piece piece = { .start = (size_t)(scanner.at - text) };
        char c = next(&scanner);

        if (is_space(c))
            continue;
        if (c == '#' || c == ';') {
            piece.kind = GIT_PIECE_COMMENT;
            skip_line(&scanner);
        } else if (c == '[') {
            piece.kind = GIT_PIECE_SECTION;
            buf_free(&section);
            if (!scan_section(&scanner, &section))
                return -EINVAL;
        } else {
            piece.kind = GIT_PIECE_SETTING;
        }
        /* Each name repeats its section's, and costs some memory however short it is. */
        name_bytes += section.length + 16;
        if (name_bytes > GIT_CONFIG_MAX_BYTES)
            return -EFBIG;
        if (piece.kind == GIT_PIECE_SETTING && (!is_letter(c) || !scan_setting(&scanner, c, &section, &piece.setting)))
            return -EINVAL;
        piece.section = buf_str(&section);
        piece.length = (size_t)(scanner.at - text) - piece.start;
        while (is_space(text[piece.start + piece.length - 1]))
            piece.length--;
        visit(context, &piece);
        free(piece.setting.name);
        free(piece.setting.value);
    }
    return 0;
}

static void take_setting(void *context, struct git_piece *piece)
{
    struct git_config *config = context;

    if (piece->kind != GIT_PIECE_SETTING)
        return;
    config->settings = array_grow(config->settings, config->count, sizeof(*config->settings));
    config->settings[config->count++] = piece->setting;
    piece->setting = (struct git_setting){ 0 };
}

int git_config_parse(const char *text, size_t length, struct git_config *config)
{
    return git_config_scan(text, length, take_setting, config);
}

int git_config_read(const char *path, struct git_config *config)
{
    AUTO_BUF struct buf text = { 0 };
    int result = file_read_at(AT_FDCWD, path, 0, GIT_CONFIG_MAX_BYTES, &text);

    return result < 0 ? result : git_config_parse(buf_str(&text), text.length, config);
}

void git_config_free(struct git_config *config)
{
    for (size_t i = 0; i < config->count; i++) {
        free(config->settings[i].name);
        free(config->settings[i].value);
    }
    free(config->settings);
    *config = (struct git_config){ 0 };
}

const char *git_config_get(const struct git_config *config, const char *name)
{
    for (size_t i = config->count; i--;) {
        if (str_eq(config->settings[i].name, name))
            return config->settings[i].value;
    }
    return NULL;
}

char *git_setting_path(const struct git_setting *setting, const char *home)
{
    static const char optional[] = ":(optional)";
    const char *value = setting->value + (str_starts(setting->value, optional) ? strlen(optional) : 0);

    return str_starts(value, "~/") ? xformat("%s%s", home, value + 1) : xstrdup(value);
}

bool git_setting_is_include(const struct git_setting *setting)
{
    const char *name = setting->name;

    return str_eq(name, "include.path") || (str_starts(name, "includeif.") && str_ends(name, ".path"));
}
