/*
 * The user's registry, proxy and CA settings, without their credentials. Each run has its own: the cache, which runs
 * share, holds none.
 */
#include <fcntl.h>

#include "common/file.h"
#include "common/notice.h"
#include "common/path.h"
#include "places/authorities.h"
#include "places/places_map.h"
#include "secrets/credentials.h"
#include "secrets/lent.h"
#include "secrets/settings_text.h"

/* How the program comes to read the copy. None may change the order in which the program's settings win. */
enum lead {
    IN_PLACE,    /* Opening the user's file opens the copy. */
    BY_VARIABLE, /* The file is a credential store, so `chosen_by` is set to a copy in the temp folder. */
    BY_FOLDER,   /* caches.c has moved the folder that it looks in. Opening an empty file there opens the copy. */
};

enum settings_format {
    SETTINGS_LINES,
    SETTINGS_XML,
    SETTINGS_BUNDLER,
    SETTINGS_SECRET, /* It holds nothing but credentials. */
};

static settings_filter *const filters[] = {
    [SETTINGS_LINES] = settings_filter_lines,
    [SETTINGS_XML] = settings_filter_xml,
    [SETTINGS_BUNDLER] = settings_filter_bundler,
};

struct settings_file {
    enum lead lead;
    enum settings_format format;
    const char *usual[2];     /* The first that exists counts. */
    const char *chosen_by[2]; /* The user's variable for it, if there is one, */
    const char *chosen_in[2]; /* and the file's name, if that variable names a folder. */
    const char *copy;         /* In the temp folder or the cache. */
    bool has_default;         /* The program makes one that is missing, and refuses one that is empty. */
};

// clang-format off
static const struct settings_file files[] = {
    { IN_PLACE, .usual = { "~/.config/pnpm/rc" } },
    { IN_PLACE, .usual = { "~/.config/pnpm/config.yaml" } },
    { IN_PLACE, .usual = { "~/.yarnrc" } },
    { IN_PLACE, .usual = { "~/.yarnrc.yml" } },
    { IN_PLACE, .usual = { "~/.pip/pip.conf" } },
    { IN_PLACE, .usual = { "~/.config/pip/pip.conf" } },
    { IN_PLACE, .chosen_by = { "PIP_CONFIG_FILE" } },
    { IN_PLACE, .usual = { "~/.config/uv/uv.toml" }, .chosen_by = { "UV_CONFIG_FILE" } },
    { IN_PLACE, .usual = { "~/.config/uv/.python-version" } },
    { IN_PLACE, .usual = { "~/.config/mise/config.toml" }, .chosen_by = { "MISE_GLOBAL_CONFIG_FILE" } },
    { IN_PLACE, .usual = { "~/.gemrc", "~/.config/gem/gemrc" } },
    { IN_PLACE, .chosen_by = { "BUNDLE_USER_CONFIG" }, .format = SETTINGS_BUNDLER },
    { IN_PLACE, .usual = { "~/.terraformrc" }, .chosen_by = { "TF_CLI_CONFIG_FILE" } },
    { IN_PLACE, .usual = { "~/.config/go/env" }, .chosen_by = { "GOENV" } },
    { BY_VARIABLE, .usual = { "~/.npmrc" }, .chosen_by = { "npm_config_userconfig", "NPM_CONFIG_USERCONFIG" },
      .copy = ".pegg-npmrc" },
    { BY_FOLDER, .usual = { "~/.cargo/config", "~/.cargo/config.toml" }, .chosen_by = { "CARGO_HOME" },
      .chosen_in = { "config", "config.toml" }, .copy = "cargo/config.toml" },
    { IN_PLACE, .usual = { "~/.cargo/config", "~/.cargo/config.toml" } },
    { BY_FOLDER, .usual = { "~/.cargo/credentials", "~/.cargo/credentials.toml" }, .chosen_by = { "CARGO_HOME" },
      .chosen_in = { "credentials", "credentials.toml" }, .copy = "cargo/credentials.toml", .format = SETTINGS_SECRET },
    { BY_FOLDER, .usual = { "~/.m2/settings.xml" }, .copy = "maven/.m2/settings.xml", .format = SETTINGS_XML },
    { BY_FOLDER, .usual = { "~/.gradle/gradle.properties" }, .chosen_by = { "GRADLE_USER_HOME" },
      .chosen_in = { "gradle.properties" }, .copy = "gradle/gradle.properties" },
    { BY_FOLDER, .usual = { "~/.bundle/config" }, .chosen_by = { "BUNDLE_USER_HOME" }, .chosen_in = { "config" },
      .copy = "bundler/config", .format = SETTINGS_BUNDLER },
    { BY_FOLDER, .usual = { "~/.nuget/NuGet/NuGet.Config" }, .chosen_by = { "DOTNET_CLI_HOME" },
      .chosen_in = { ".nuget/NuGet/NuGet.Config" }, .copy = "dotnet/.nuget/NuGet/NuGet.Config",
      .format = SETTINGS_XML, .has_default = true },
};
// clang-format on

/* Other names in the cache by which one run could give settings to the next. */
static const char *const other_settings[] = {
    "cargo/config", "cargo/credentials", "gradle/init.gradle", "gradle/init.gradle.kts", "gradle/init.d",
};

/* cargo also finds the user's file by looking upwards from the workspace, and would add its lists a second time. */
static const char carried_already[] = "# In the sandbox, these settings are in $CARGO_HOME/config.toml.\n";

static const char *const authority_keys[] = { "cafile", "cert", "cainfo", "http.cainfo", "httpsCaFilePath" };
static const char *const authority_variables[] = {
    "SSL_CERT_FILE",  "SSL_CERT_DIR", "CURL_CA_BUNDLE",    "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
    "GIT_SSL_CAINFO", "PIP_CERT",     "CARGO_HTTP_CAINFO", "npm_config_cafile",
};

static const char *chosen_path(const struct settings_file *file)
{
    return variable_path(file->chosen_by[0]) ?: variable_path(file->chosen_by[1]);
}

/* The resolved path of the user's file, or NULL. */
static char *find_original(const struct places *places, const struct settings_file *file)
{
    const char *chosen = chosen_path(file);
    const char *const *names = chosen ? file->chosen_in : file->usual;
    char *found = chosen && !names[0] ? regions_resolve(places, chosen) : NULL;

    for (size_t i = 0; !found && i < ARRAY_LEN(file->usual) && names[i]; i++) {
        AUTO_FREE char *path = chosen ? path_join(chosen, names[i]) : regions_expand(places, names[i]);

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

/* Leaves an empty file at `copy` in place of anything else, and with `is_needed` in place of nothing too. */
static void put_placeholder(int cache, const char *copy, bool is_needed)
{
    AUTO_CLOSE int folder = cache < 0 ? -EBADF : open_folder_of(cache, copy, is_needed);
    const char *name = path_base(copy);
    struct stat st;

    if (folder < 0)
        return;
    if (fstatat(folder, name, &st, AT_SYMLINK_NOFOLLOW) < 0 ? is_needed : !S_ISREG(st.st_mode) || st.st_size)
        file_replace_at(folder, name, 0600, "", 0, false);
}

static void remove_placeholder(int cache, const char *copy)
{
    AUTO_CLOSE int folder = cache < 0 ? -EBADF : open_folder_of(cache, copy, false);
    struct stat st;

    if (folder >= 0 && fstatat(folder, path_base(copy), &st, AT_SYMLINK_NOFOLLOW) == 0 && !st.st_size)
        unlinkat(folder, path_base(copy), 0);
}

static void add_authorities(struct places *places, const char *settings)
{
    for (char *value; (value = settings_next_value(&settings, authority_keys, ARRAY_LEN(authority_keys)));
         free(value)) {
        AUTO_FREE char *path = regions_expand(places, value);

        authorities_offer(places, path, PLACE_SERVE);
    }
}

static void add_pair(struct strlist *pairs, const char *key, const char *value)
{
    strlist_add(pairs, key);
    strlist_add(pairs, value);
}

static const char *find_pair(const struct strlist *pairs, const char *key)
{
    for (size_t i = 0; i < pairs->count; i += 2)
        if (str_eq(pairs->items[i], key))
            return pairs->items[i + 1];
    return NULL;
}

const char *places_settings_copy(const struct places *places, const char *resolved_path)
{
    return find_pair(&places->copies, resolved_path);
}

int places_follow_stand_in(const struct places *places, struct resolved *file)
{
    const char *original = find_pair(&places->stand_ins, file->target.path);

    if (!original)
        return 0;
    resolved_close(file);
    return resolve_path(&(struct caller){ 0 }, AT_FDCWD, original, LOOKUP_FOLLOW, file);
}

/* Whoever grants the file, or its program's folder, wants its credentials used. A grant of ~ says no such thing. */
static bool is_granted_whole(const struct places *places, const char *original)
{
    const struct config *config = places->config;
    const struct strlist *const lists[] = { &config->read_grants, &config->write_grants };

    for (size_t list = 0; list < ARRAY_LEN(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++) {
            const char *grant = lists[list]->items[i];

            if (path_within(original, grant) && !regions_too_wide(places, grant) &&
                strlen(grant) >= credential_store_length(places->stores, original, true))
                return true;
        }
    return policy_lifts_sandbox(&config->policy);
}

void registries_add_copy(struct places *places, const char *original, const char *text)
{
    /* A program that may write the file would save the copy over it. */
    if (!regions_writable(places, original) && !is_granted_whole(places, original))
        add_pair(&places->copies, original, text);
}

/* One of the user's files, as this run is to have it. */
struct reading {
    char *original; /* NULL if there is none. */
    bool is_whole;
    bool is_filtered;
    bool had_login;
    struct buf clean;
};

static void reading_free(struct reading *reading)
{
    free(reading->original);
    buf_free(&reading->clean);
}

static void read_original(struct places *places, const struct settings_file *file, struct reading *ret)
{
    AUTO_BUF struct buf text = { 0 };

    *ret = (struct reading){ .original = find_original(places, file) };
    if (!ret->original)
        return;
    ret->is_whole = is_granted_whole(places, ret->original);
    ret->is_filtered = file->format != SETTINGS_SECRET && settings_read(ret->original, &text) == 0;
    if (!ret->is_filtered)
        return;
    ret->had_login = filters[file->format](buf_str(&text), &ret->clean);
    if (file->lead == BY_VARIABLE)
        lent_add_npm_logins(&places->config->credentials, buf_str(&text), &ret->clean);
    if (!regions_writable(places, ret->original))
        add_authorities(places, buf_str(&ret->clean));
}

static void lead_in_place(struct places *places, const struct settings_file *file, const struct reading *reading,
                          bool is_carried)
{
    if (!reading->is_filtered)
        return;
    /* An MCP server would not inherit it. */
    if (chosen_path(file))
        strlist_take(&places->variables, xformat("%s=%s", file->chosen_by[0], chosen_path(file)));
    if (reading->had_login || !path_within_any(reading->original, &places->config->read_grants))
        registries_add_copy(places, reading->original, is_carried ? carried_already : buf_str(&reading->clean));
}

static int lead_by_variable(struct places *places, const struct settings_file *file, const struct reading *reading,
                            struct error *error)
{
    if (!places->is_for_run || (!reading->is_whole && !reading->is_filtered))
        return 0;
    int result = reading->is_whole ? 0 : own_temp_add(places, error);
    if (result < 0)
        return result;
    AUTO_FREE char *path = reading->is_whole ? xstrdup(reading->original) : path_join(places->temp, file->copy);
    AUTO_CLOSE int fd = reading->is_whole ? -1 : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (!reading->is_whole && (fd < 0 || fd_write_all(fd, reading->clean.data, reading->clean.length) < 0))
        notice("cannot copy %s to the temp folder, so the run lacks those settings", reading->original);
    strlist_take(&places->variables, xformat("%s=%s", file->chosen_by[0], path));
    return 0;
}

/* The placeholder stays for good, since another run may need it. To a run that does not, it reads as no settings. */
static void lead_by_folder(struct places *places, const struct settings_file *file, const struct reading *reading,
                           const char *cache, int cache_fd)
{
    AUTO_FREE char *path = path_join(cache, file->copy);
    const char *nothing = file->format == SETTINGS_XML ? "<settings/>\n" : "";
    bool is_needed = reading->is_whole || reading->is_filtered;

    if (file->has_default && !reading->original) {
        remove_placeholder(cache_fd, file->copy);
        return;
    }
    put_placeholder(cache_fd, file->copy, is_needed || file->has_default);
    if (reading->is_whole)
        add_pair(&places->stand_ins, path, reading->original);
    else
        add_pair(&places->copies, path, reading->is_filtered ? buf_str(&reading->clean) : nothing);
    if (places->cache)
        strlist_add(&places->readable_state, path);
}

int registries_add(struct places *places, const char *cache, struct error *error)
{
    AUTO_CLOSE int folder = cache ? open(cache, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
    AUTO_STRLIST struct strlist carried = { 0 };
    int result = 0;

    for (const struct settings_file *file = files; result == 0 && file < files + ARRAY_LEN(files); file++) {
        AUTO(reading_free) struct reading reading;

        read_original(places, file, &reading);
        if (file->lead == IN_PLACE)
            lead_in_place(places, file, &reading, reading.original && strlist_has(&carried, reading.original));
        else if (file->lead == BY_VARIABLE)
            result = lead_by_variable(places, file, &reading, error);
        else if (cache)
            lead_by_folder(places, file, &reading, cache, folder);
        if (file->lead == BY_FOLDER && reading.original)
            strlist_add(&carried, reading.original);
    }
    for (size_t i = 0; places->cache && i < ARRAY_LEN(other_settings); i++)
        strlist_take(&places->readable_state, path_join(places->cache, other_settings[i]));
    for (size_t i = 0; i < ARRAY_LEN(authority_variables); i++) {
        const char *path = variable_path(authority_variables[i]);

        if (path && !places_is_baseline(places, path))
            regions_offer(places, path, PLACE_SERVE);
    }
    return result;
}
