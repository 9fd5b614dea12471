#include "secrets/git_logins.h"

#include "common/map.h"
#include "git/config.h"
#include "secrets/credentials.h"

#define HIDDEN_MARK "# hidden"
#define FORMAT_VERSION "core.repositoryformatversion"

static const char *const login_keys[] = { "extraheader", "smtppass" };
/* Without a subsection, these hold for every server. */
static const char *const keys_for_any_server[] = { "http.extraheader", "credential.helper" };
/* Where a run can name a server. */
static const char *const url_keys[] = { "url", "pushurl", "remote", "pushremote", "pushdefault", "partialclone" };

/* A piece of a config, with what is shown in its place. */
struct part {
    struct git_piece piece;
    char *section; /* As it is shown. */
    char *shown;   /* NULL: the piece itself. */
    char *value;   /* As it is shown; NULL unless the piece is still a setting, and has one. */
    bool is_used;
    struct part *next_alike;
};

struct parts {
    const char *text;
    struct part *items;
    size_t count;
    size_t end; /* Of the last piece. */
    bool has_login;
    bool is_valid;
};

static void parts_free(struct parts *parts)
{
    for (struct part *part = parts->items; part < parts->items + parts->count; part++) {
        free(part->piece.setting.name);
        free(part->piece.setting.value);
        free(part->section);
        free(part->shown);
        free(part->value);
    }
    free(parts->items);
}

static const char *key_of(const char *name)
{
    const char *dot = strrchr(name, '.');

    return dot ? dot + 1 : name;
}

static char *without_logins(const char *text)
{
    struct buf clean = { 0 };

    credential_strip_logins(text, &clean);
    return buf_take(&clean);
}

/* A helper that prints `password=$TOKEN` holds no secret itself. */
static bool holds_secret(const char *text)
{
    for (const char *at = text; (at = strstr(at, "password=")); at++)
        if (at[strlen("password=")] != '$')
            return true;
    return credential_value(text) || strstr(text, "sshpass -p");
}

static bool names_secret(const char *name)
{
    const char *key = key_of(name);

    return !str_starts(name, "alias.") && (STR_IN(key, login_keys) || credential_name(key, strlen(key)));
}

/* For text that is no setting to git: a comment, or what follows a mistake. */
static bool mentions_secret(const char *text)
{
    const char *sign = strchr(text, '=');

    return credential_has_login(text) || holds_secret(text) || strcasestr(text, "extraheader") ||
           (sign && credential_name(text, (size_t)(sign - text)));
}

/* A proxy needs no scheme: me:secret@proxy:3128. `text` is a value, or with `skip` a whole setting. */
static char *without_proxy_login(const char *text, size_t skip)
{
    const char *at = strrchr(text + skip, '@');

    return at ? xformat("%.*s%s", (int)skip, text, at + 1) : xstrdup(text);
}

/* Quotes and escapes can spell a login in ways that cutting the text misses, so the result is read back. */
static bool reads_as(const char *setting, const char *value)
{
    AUTO_GIT_CONFIG struct git_config config = { 0 };

    return git_config_parse(setting, strlen(setting), &config) == 0 && config.count == 1 &&
           str_eq(config.settings[0].value ?: "", value);
}

/* Sets `value` too. NULL if the setting must go whole. */
static char *show_setting(struct part *part, const char *raw)
{
    const struct git_setting *setting = &part->piece.setting;

    if (!setting->value)
        return mentions_secret(raw) ? NULL : xstrdup(raw);
    bool is_bare_proxy = str_eq(key_of(setting->name), "proxy") && !strstr(setting->value, "://");
    size_t sign = strcspn(raw, "=") + 1;
    AUTO_FREE char *value = is_bare_proxy ? without_proxy_login(setting->value, 0) : without_logins(setting->value);
    AUTO_FREE char *shown =
        is_bare_proxy ? without_proxy_login(raw, sign + strspn(raw + sign, " \t\"")) : without_logins(raw);

    if ((*value && names_secret(setting->name)) || holds_secret(value) || holds_secret(shown) ||
        (!str_eq(value, setting->value) && !reads_as(shown, value)))
        return NULL;
    part->value = xstrdup(value);
    return xstrdup(shown);
}

static void add_part(void *context, struct git_piece *piece)
{
    struct parts *parts = context;
    AUTO_FREE char *raw = xstrndup(parts->text + piece->start, piece->length);
    struct part part = { .piece = *piece, .section = without_logins(piece->section) };

    piece->setting = (struct git_setting){ 0 };
    part.piece.section = NULL;
    if (piece->kind == GIT_PIECE_SECTION)
        part.shown = without_logins(raw);
    else if (piece->kind == GIT_PIECE_SETTING)
        part.shown = show_setting(&part, raw);
    else if (!mentions_secret(raw))
        part.shown = xstrdup(raw);

    if (!part.shown) {
        part.shown = xstrndup(HIDDEN_MARK, piece->length);
    } else if (str_eq(part.shown, raw)) {
        free(part.shown);
        part.shown = NULL;
    }
    parts->has_login |= part.shown != NULL;
    parts->end = piece->start + piece->length;
    parts->items = array_grow(parts->items, parts->count, sizeof(part));
    parts->items[parts->count++] = part;
}

static void parts_read(const struct buf *config, struct parts *ret)
{
    *ret = (struct parts){ .text = buf_str(config) };
    ret->is_valid = git_config_scan(ret->text, config->length, add_part, ret) == 0;
    /* Beside a login, a comment that speaks of a password may well give it. */
    for (struct part *part = ret->items; ret->has_login && part < ret->items + ret->count; part++)
        if (part->piece.kind == GIT_PIECE_COMMENT && !part->shown &&
            credential_name(ret->text + part->piece.start, part->piece.length))
            part->shown = xstrndup(HIDDEN_MARK, part->piece.length);
}

static void add_padded(struct buf *out, const char *text, size_t length)
{
    buf_format(out, "%-*s", (int)length, text);
}

/* With `whole_lines`, a line that mentions a secret is blanked. */
static bool hide_in_lines(const char *text, const char *end, bool whole_lines, struct buf *out)
{
    bool has_login = false;

    while (text < end) {
        size_t length = strcspn(text, "\r\n");
        AUTO_FREE char *line = xstrndup(text, length);
        AUTO_FREE char *shown = whole_lines && mentions_secret(line) ? xstrdup("") : without_logins(line);

        has_login |= strlen(shown) != length;
        add_padded(out, shown, length);
        text += length;
        if (text < end)
            buf_add_char(out, *text++);
    }
    return has_login;
}

bool git_logins_hide_in_lines(const struct buf *text, struct buf *out)
{
    return hide_in_lines(buf_str(text), buf_str(text) + text->length, false, out);
}

bool git_logins_hide(const struct buf *config, struct buf *out)
{
    AUTO(parts_free) struct parts parts;
    size_t done = 0;

    parts_read(config, &parts);
    for (const struct part *part = parts.items; part < parts.items + parts.count; part++) {
        if (!part->shown)
            continue;
        buf_add(out, parts.text + done, part->piece.start - done);
        add_padded(out, part->shown, part->piece.length);
        done = part->piece.start + part->piece.length;
    }
    buf_add(out, parts.text + done, parts.end - done);
    return hide_in_lines(parts.text + parts.end, parts.text + config->length, true, out) || parts.has_login;
}

/*
 * What a part looks like to the run, as a new string. With `any_subsection` a setting's is left out, so that a URL
 * keeps its login through `git remote rename`.
 */
static char *look_of(const struct parts *parts, const struct part *part, bool any_subsection)
{
    const struct git_piece *piece = &part->piece;

    if (part->value)
        return xformat("%.*s\n%s=%s", (int)(any_subsection ? strcspn(part->section, ".") : strlen(part->section)),
                       part->section, key_of(piece->setting.name), part->value);
    if (piece->kind == GIT_PIECE_SECTION)
        return xstrdup(part->section);
    return xformat("%s\n%.*s", part->section, (int)(part->shown ? strlen(part->shown) : piece->length),
                   part->shown ?: parts->text + piece->start);
}

/* Gives each part of `new` that has none yet the first unused part of `old` that looks the same. */
static void pair_up(struct parts *old, const struct parts *new, bool any_subsection, struct part *sources[])
{
    AUTO(map_free) struct map firsts = { 0 };

    for (size_t i = old->count; i--;) {
        struct part *part = &old->items[i];

        if (part->is_used)
            continue;
        AUTO_FREE char *look = look_of(old, part, any_subsection);
        struct part **first = map_put(&firsts, look, strlen(look), sizeof(struct part *));
        part->next_alike = *first;
        *first = part;
    }
    for (size_t i = 0; i < new->count; i++) {
        /* A login that the run wrote itself stays as it is. */
        if (sources[i] || new->items[i].shown)
            continue;
        AUTO_FREE char *look = look_of(new, &new->items[i], any_subsection);
        struct part **first = map_get(&firsts, look, strlen(look));

        if (first && *first) {
            sources[i] = *first;
            sources[i]->is_used = true;
            *first = sources[i]->next_alike;
        }
    }
}

/* The length of "https://host:port" at the start of `url`, or 0. */
static size_t origin_length(const char *url)
{
    const char *mark = strstr(url, "://");

    return mark ? (size_t)(strchrnul(mark + strlen("://"), '/') - url) : 0;
}

/* url."https://TOKEN@host" with no final slash also starts https://TOKEN@host.evil.example. */
static bool goes_to_any_server(const struct part *part)
{
    if (!part->shown)
        return false;
    if (part->piece.kind == GIT_PIECE_SECTION)
        return str_starts(part->section, "url.") && !part->section[origin_length(part->section)];
    return part->piece.setting.name && STR_IN(part->piece.setting.name, keys_for_any_server);
}

static size_t server_length(const struct part *part)
{
    return part->value && STR_IN(key_of(part->piece.setting.name), url_keys) ? origin_length(part->value) : 0;
}

static int check_servers(const struct parts *old, const struct parts *new, struct error *why)
{
    AUTO(map_free) struct map known = { 0 };
    bool is_at_stake = false;

    for (const struct part *part = old->items; part < old->items + old->count; part++) {
        is_at_stake |= goes_to_any_server(part);
        if (server_length(part))
            map_put(&known, part->value, server_length(part), 1);
    }
    for (const struct part *part = new->items; is_at_stake &&part < new->items + new->count; part++)
        if (server_length(part) && !map_get(&known, part->value, server_length(part)))
            return error_set(why, -EPERM, "sets %s to a new server, which would be sent the config's login",
                             part->piece.setting.name);
    return 0;
}

static bool has_format_version(const struct parts *parts)
{
    for (size_t i = 0; i < parts->count; i++)
        if (parts->items[i].value && str_eq(parts->items[i].piece.setting.name, FORMAT_VERSION))
            return true;
    return false;
}

int git_logins_restore(const struct buf *before, const struct buf *written, struct buf *out, struct error *why)
{
    AUTO(parts_free) struct parts old;
    AUTO(parts_free) struct parts new;
    size_t done = 0;

    parts_read(before, &old);
    parts_read(written, &new);
    AUTO_FREE struct part **sources = xcalloc(new.count + 1, sizeof(struct part *));
    pair_up(&old, &new, false, sources);
    pair_up(&old, &new, true, sources);
    for (size_t i = 0; i < new.count; i++) {
        const struct git_piece *piece = &new.items[i].piece;

        if (!sources[i] || !sources[i]->shown)
            continue;
        buf_add(out, new.text + done, piece->start - done);
        buf_add(out, old.text + sources[i]->piece.start, sources[i]->piece.length);
        done = piece->start + piece->length;
        for (size_t padded = strlen(sources[i]->shown); padded < sources[i]->piece.length && new.text[done] == ' ';
             padded++)
            done++;
    }
    buf_add(out, new.text + done, written->length - done);

    if (!new.is_valid || !old.is_valid)
        return error_set(why, -EPERM, "%s not valid git config", new.is_valid ? "replaces a file that is" : "is");
    /* It is what marks a bare repository's config once its HEAD has been moved away. */
    if (has_format_version(&old) && !has_format_version(&new))
        return error_set(why, -EPERM, "removes " FORMAT_VERSION);
    return check_servers(&old, &new, why);
}
