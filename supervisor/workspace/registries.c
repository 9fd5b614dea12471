/* The user's registry, proxy and CA settings, copied to the run's cache without their credentials. */
#include <fcntl.h>
#include <inttypes.h>

#include "common/file.h"
#include "common/path.h"
#include "workspace/places_map.h"
#include "workspace/settings_text.h"

/* How the program comes to read the copy. */
enum route {
    BY_FOLDER,   /* caches.c has moved the folder that it looks in. */
    BY_VARIABLE, /* `chosen_by` is set to the copy. */
    BY_STAND_IN, /* It cannot be sent elsewhere, so opening the user's file opens the copy. */
};

struct settings_file {
    const char *usual[2];
    const char *copy; /* In the cache. */
    enum route route;
    void (*filter)(const char *text, struct buf *out); /* NULL: it holds nothing but credentials. */
    const char *chosen_by;                             /* The user's variable for it, if there is one, */
    const char *chosen_in;                             /* and the file's name, if that variable names a folder. */
};

/* cargo also finds the user's file by looking upwards from the workspace, and would add its lists a second time. */
static void refer_to_cargo_home(const char *text, struct buf *out)
{
    (void)text;
    buf_add_str(out, "# In the sandbox, these settings are in $CARGO_HOME/config.toml.\n");
}

// clang-format off
static const struct settings_file files[] = {
    { { "~/.npmrc" },               "npmrc",      BY_VARIABLE, settings_filter_lines, "npm_config_userconfig", NULL },
    { { "~/.config/pnpm/rc" },      "pnpmrc",     BY_STAND_IN, settings_filter_lines, NULL, NULL },
    { { "~/.yarnrc" },              "yarnrc",     BY_STAND_IN, settings_filter_lines, NULL, NULL },
    { { "~/.yarnrc.yml" },          "yarnrc.yml", BY_STAND_IN, settings_filter_lines, NULL, NULL },
    { { "~/.config/pip/pip.conf",
        "~/.pip/pip.conf" },        "pip.conf",   BY_VARIABLE, settings_filter_lines, "PIP_CONFIG_FILE", NULL },
    { { "~/.config/uv/uv.toml" },   "uv.toml",    BY_STAND_IN, settings_filter_lines, "UV_CONFIG_FILE", NULL },
    { { "~/.config/go/env" },       "go.env",     BY_VARIABLE, settings_filter_lines, "GOENV", NULL },
    { { "~/.cargo/config.toml",
        "~/.cargo/config" },        "cargo.toml", BY_STAND_IN, refer_to_cargo_home, NULL, NULL },
    { { "~/.cargo/config.toml", "~/.cargo/config" },
      "cargo/config.toml", BY_FOLDER, settings_filter_lines, "CARGO_HOME", "config.toml" },
    { { "~/.cargo/credentials.toml" },
      "cargo/credentials.toml", BY_FOLDER, NULL, "CARGO_HOME", "credentials.toml" },
    { { "~/.m2/settings.xml" },
      "maven/.m2/settings.xml", BY_FOLDER, settings_filter_xml, NULL, NULL },
    { { "~/.gradle/gradle.properties" },
      "gradle/gradle.properties", BY_FOLDER, settings_filter_lines, "GRADLE_USER_HOME", "gradle.properties" },
};
// clang-format on

static const char *const authority_keys[] = { "cafile", "cert", "cainfo", "http.cainfo", "httpsCaFilePath" };
static const char *const authority_variables[] = {
    "SSL_CERT_FILE",  "SSL_CERT_DIR", "CURL_CA_BUNDLE",    "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO", "PIP_CERT",     "CARGO_HTTP_CAINFO", "npm_config_cafile",
};

/* The resolved path of the user's file, or NULL. */
static char *find_original(const struct places *places, const struct settings_file *file)
{
    const char *chosen = variable_path(file->chosen_by);

    if (chosen) {
        AUTO_FREE char *path = path_join(chosen, file->chosen_in ?: "");

        return regions_resolve(places, path);
    }
    char *found = NULL;
    for (size_t i = 0; !found && i < ARRAY_LEN(file->usual) && file->usual[i]; i++) {
        AUTO_FREE char *path = regions_expand(places, file->usual[i]);

        found = regions_resolve(places, path);
    }
    return found;
}

/* Opens the folder that holds `path`. Earlier runs could write there, so no link is followed. */
static int open_folder_of(int cache, const char *path, bool make)
{
    AUTO_CLOSE int folder = -1;

    for (size_t length; path[length = strcspn(path, "/")]; path += length + 1) {
        AUTO_FREE char *name = xstrndup(path, length);
        int at = folder < 0 ? cache : folder, flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
        int next = openat(at, name, flags);

        if (next < 0 && make && (errno == ENOENT || unlinkat(at, name, 0) == 0) &&
            (mkdirat(at, name, 0700) == 0 || errno == EEXIST))
            next = openat(at, name, flags);
        if (next < 0)
            return -errno;
        fd_close(&folder);
        folder = next;
    }
    return folder < 0 ? or_errno(fcntl(cache, F_DUPFD_CLOEXEC, 0)) : fd_take(&folder);
}

/* Makes the copy hold `text`, or lead to `link`; with neither, removes it. */
static void put_copy(int cache, const char *copy, const struct buf *text, const char *link)
{
    AUTO_CLOSE int folder = cache < 0 ? -EBADF : open_folder_of(cache, copy, text || link);
    AUTO_BUF struct buf present = { 0 };
    const char *name = path_base(copy);

    if (folder < 0)
        return;
    /* On any failure the program goes on with its own defaults. */
    if (!text) {
        unlinkat(folder, name, 0);
        if (link && symlinkat(link, folder, name) < 0)
            return;
    } else if (file_read_at(folder, name, O_NOFOLLOW, text->length, &present) < 0 ||
               !str_eq(buf_str(&present), buf_str(text))) {
        file_replace_at(folder, name, 0600, buf_str(text), text->length, false);
    }
}

static void add_authorities(struct places *places, const char *settings)
{
    for (char *value; (value = settings_next_value(&settings, authority_keys, ARRAY_LEN(authority_keys)));
         free(value)) {
        AUTO_FREE char *path = regions_expand(places, value);

        regions_offer(places, path, PLACE_SERVE);
    }
}

static void add_stand_in(struct places *places, const char *original, const char *cache, const char *copy)
{
    strlist_add(&places->stand_ins, original);
    strlist_take(&places->stand_ins, path_join(cache, copy));
}

static void lead_to_copy(struct places *places, const struct settings_file *file, const char *original,
                         const char *cache)
{
    if (file->route == BY_VARIABLE)
        strlist_take(&places->variables, xformat("%s=%s/%s", file->chosen_by, cache, file->copy));
    if (file->route == BY_STAND_IN)
        add_stand_in(places, original, cache, file->copy);
}

/* Then the file itself is read, and needs no stand-in. */
static bool is_in_bounds(const struct places *places, const char *original)
{
    return regions_writable(places, original) || path_within_any(original, &places->config->read_grants) ||
           policy_lifts_sandbox(&places->config->policy);
}

static int open_cache(const char *cache)
{
    return cache ? open(cache, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
}

void registries_stand_in(struct places *places, const char *original, const struct buf *text)
{
    const char *cache = places->cache ?: places->temp;

    if (!places->temp || is_in_bounds(places, original))
        return;
    AUTO_CLOSE int folder = open_cache(cache);
    AUTO_FREE char *copy = xformat("settings/%016" PRIx64, hash_bytes(original, strlen(original)));

    put_copy(folder, copy, text, NULL);
    add_stand_in(places, original, cache, copy);
}

static void carry_over(struct places *places, const struct settings_file *file, const char *cache, int cache_fd)
{
    const struct config *config = places->config;
    AUTO_FREE char *original = find_original(places, file);
    AUTO_BUF struct buf text = { 0 };
    AUTO_BUF struct buf clean = { 0 };

    if (original && file->route == BY_STAND_IN && is_in_bounds(places, original))
        return;
    /* Whoever grants the file wants its credentials used. */
    bool whole = original && (strlist_has(&config->read_grants, original) ||
                              strlist_has(&config->write_grants, original) || policy_lifts_sandbox(&config->policy));
    bool filtered = original && file->filter && settings_read(original, &text) == 0;

    if (filtered)
        file->filter(buf_str(&text), &clean);
    if (filtered && !regions_writable(places, original))
        add_authorities(places, buf_str(&clean));
    if (!cache)
        return;
    if (whole || filtered) {
        put_copy(cache_fd, file->copy, whole ? NULL : &clean, whole ? original : NULL);
        lead_to_copy(places, file, original, cache);
    } else if (file->route == BY_FOLDER) {
        put_copy(cache_fd, file->copy, NULL, NULL);
    }
}

const char *places_stand_in(const struct places *places, const char *resolved_path)
{
    for (size_t i = 0; i < places->stand_ins.count; i += 2)
        if (str_eq(places->stand_ins.items[i], resolved_path))
            return places->stand_ins.items[i + 1];
    return NULL;
}

void registries_add(struct places *places, const char *cache)
{
    AUTO_CLOSE int folder = open_cache(cache);

    for (size_t i = 0; i < ARRAY_LEN(files); i++)
        carry_over(places, &files[i], cache, folder);
    for (size_t i = 0; i < ARRAY_LEN(authority_variables); i++) {
        const char *path = variable_path(authority_variables[i]);

        if (path && !places_is_baseline(places, path))
            regions_offer(places, path, PLACE_SERVE);
    }
}
