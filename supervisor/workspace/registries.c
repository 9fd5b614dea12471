/* The user's registry, proxy and CA settings, copied to the run's cache without their credentials. */
#include <fcntl.h>

#include "common/file.h"
#include "common/path.h"
#include "workspace/places_map.h"
#include "workspace/settings_text.h"

struct settings_file {
    const char *chosen_by; /* The user's variable for it, if there is one, */
    const char *chosen_in; /* and the file's name, if that variable names a folder. */
    const char *usual[2];
    const char *copy;                                  /* In the cache. NULL if the program cannot be sent to a copy. */
    const char *variable;                              /* What sends it there, if caches.c has not already. */
    bool prefer_original;                              /* No copy is made of a file that has nothing to hide. */
    bool (*filter)(const char *text, struct buf *out); /* NULL: it holds nothing but credentials. */
};

static const struct settings_file files[] = {
    { "npm_config_userconfig", NULL, { "~/.npmrc" }, "npmrc", "npm_config_userconfig", false, settings_filter_lines },
    { NULL, NULL, { "~/.config/pnpm/rc" }, NULL, NULL, true, settings_filter_lines },
    { NULL, NULL, { "~/.yarnrc" }, NULL, NULL, true, settings_filter_lines },
    { NULL, NULL, { "~/.yarnrc.yml" }, NULL, NULL, true, settings_filter_lines },
    { "PIP_CONFIG_FILE",
      NULL,
      { "~/.config/pip/pip.conf", "~/.pip/pip.conf" },
      "pip.conf",
      "PIP_CONFIG_FILE",
      false,
      settings_filter_lines },
    { "UV_CONFIG_FILE", NULL, { "~/.config/uv/uv.toml" }, "uv.toml", "UV_CONFIG_FILE", true, settings_filter_lines },
    { "CARGO_HOME",
      "config.toml",
      { "~/.cargo/config.toml", "~/.cargo/config" },
      "cargo/config.toml",
      NULL,
      false,
      settings_filter_lines },
    { "CARGO_HOME", "credentials.toml", { "~/.cargo/credentials.toml" }, "cargo/credentials.toml", NULL, false, NULL },
    { "GOENV", NULL, { "~/.config/go/env" }, "go.env", "GOENV", false, settings_filter_lines },
    { NULL, NULL, { "~/.m2/settings.xml" }, "maven/.m2/settings.xml", NULL, false, settings_filter_xml },
    { "GRADLE_USER_HOME",
      "gradle.properties",
      { "~/.gradle/gradle.properties" },
      "gradle/gradle.properties",
      NULL,
      false,
      settings_filter_lines },
};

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

/* Returns whether there is a copy to point at. */
static bool carry_over(struct places *places, const struct settings_file *file, int cache)
{
    const struct config *config = places->config;
    AUTO_FREE char *original = find_original(places, file);
    AUTO_BUF struct buf text = { 0 };
    AUTO_BUF struct buf clean = { 0 };
    /* Whoever grants the file wants its credentials used. */
    bool granted =
        original && (strlist_has(&config->read_grants, original) || strlist_has(&config->write_grants, original));
    bool copied = original && file->filter && settings_read(original, &text) == 0;

    if (copied) {
        bool had_secret = file->filter(buf_str(&text), &clean);

        if (!regions_writable(places, original))
            add_authorities(places, buf_str(&clean));
        if (file->prefer_original && !had_secret)
            regions_offer(places, original, PLACE_SERVE);
        copied = !granted && (had_secret || !file->prefer_original);
    }
    if (!file->copy)
        return false;
    /* A stale copy that only a variable leads to does no harm. */
    if (copied || granted || !file->variable)
        put_copy(cache, file->copy, copied ? &clean : NULL, granted ? original : NULL);
    return copied || granted;
}

void registries_add(struct places *places, const char *cache)
{
    AUTO_CLOSE int folder = cache ? open(cache, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;

    for (size_t i = 0; i < ARRAY_LEN(files); i++)
        if (carry_over(places, &files[i], folder) && files[i].variable && cache)
            strlist_take(&places->variables, xformat("%s=%s/%s", files[i].variable, cache, files[i].copy));
    for (size_t i = 0; i < ARRAY_LEN(authority_variables); i++) {
        const char *path = variable_path(authority_variables[i]);

        if (path && !regions_readable(places, path))
            regions_offer(places, path, PLACE_SERVE);
    }
}
