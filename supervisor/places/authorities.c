#include "places/authorities.h"

#include <fcntl.h>

#include "common/file.h"
#include "common/path.h"
#include "places/places_map.h"
#include "secrets/trust_store.h"

static const char *const system_bundles[] = {
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
};

enum bundle {
    BUNDLE_NONE, /* The variable would override the program's settings, and the program reads the system's file. */
    BUNDLE_OWN,  /* The variable adds to the program's roots. */
    BUNDLE_SYSTEM,
    BUNDLE_SETTINGS, /* The system's, and what the user's settings name: pip prefers the variable to its `cert`. */
    BUNDLE_COUNT,
};

static const char *const bundle_names[BUNDLE_COUNT] = {
    [BUNDLE_OWN] = ".pegg-ca.pem",
    [BUNDLE_SYSTEM] = ".pegg-ca-system.pem",
    [BUNDLE_SETTINGS] = ".pegg-ca-settings.pem",
};

/* One that the user has set stays, and its file is read with the certificate. Else it is set to its bundle. */
static const struct {
    const char *name;
    enum bundle bundle;
} variables[] = {
    { "AWS_CA_BUNDLE", BUNDLE_SYSTEM }, { "CARGO_HTTP_CAINFO", BUNDLE_NONE },
    { "CURL_CA_BUNDLE", BUNDLE_NONE },  { "DENO_CERT", BUNDLE_OWN },
    { "GIT_SSL_CAINFO", BUNDLE_NONE },  { "NODE_EXTRA_CA_CERTS", BUNDLE_OWN },
    { "PIP_CERT", BUNDLE_NONE },        { "REQUESTS_CA_BUNDLE", BUNDLE_SETTINGS },
    { "SSL_CERT_FILE", BUNDLE_SYSTEM }, { "npm_config_cafile", BUNDLE_NONE },
};

void authorities_offer(struct places *places, const char *path, enum place_access access)
{
    regions_offer(places, path, access);
    strlist_add(&places->authority_files, path);
}

/* The value that the run will have, or NULL. An MCP server inherits only some, but may as well have them all. */
static const char *variable_value(const struct config *config, const char *name)
{
    const char *value = getenv(name);

    for (size_t i = 0; i < config->env.count; i++)
        if (str_starts(config->env.items[i], name) && config->env.items[i][strlen(name)] == '=')
            value = config->env.items[i] + strlen(name) + 1;
    return value && *value ? value : NULL;
}

static void add_bundle(struct places *places, const char *path)
{
    char *resolved = realpath(path, NULL);

    if (resolved)
        strlist_take(&places->bundles, resolved);
}

static int add_certificates_of(const struct places *places, const char *path, struct buf *out)
{
    AUTO_FREE char *resolved = regions_resolve(places, path);
    AUTO_BUF struct buf text = { 0 };
    int result = resolved ? file_read_at(AT_FDCWD, resolved, 0, TRUST_STORE_MAX_BYTES, &text) : -ENOENT;

    trust_store_add_certificates(out, buf_str(&text));
    return result;
}

static int write_bundles(const struct places *places)
{
    AUTO_CLOSE int temp = or_errno(open(places->temp, O_PATH | O_DIRECTORY | O_CLOEXEC));
    AUTO_BUF struct buf text = { 0 };
    int result = temp;

    buf_add_str(&text, places->own_authority);
    for (enum bundle bundle = BUNDLE_OWN; result >= 0 && bundle < BUNDLE_COUNT; bundle++) {
        for (size_t i = 0; bundle == BUNDLE_SYSTEM && i < ARRAY_LEN(system_bundles); i++)
            if (add_certificates_of(places, system_bundles[i], &text) == 0)
                break;
        /* Requests falls back on this variable. */
        if (bundle == BUNDLE_SETTINGS && variable_path("CURL_CA_BUNDLE"))
            add_certificates_of(places, variable_path("CURL_CA_BUNDLE"), &text);
        for (size_t i = 0; bundle == BUNDLE_SETTINGS && i < places->authority_files.count; i++)
            add_certificates_of(places, places->authority_files.items[i], &text);
        result = file_replace_at(temp, bundle_names[bundle], 0400, text.data, text.length, false);
    }
    return result;
}

int authorities_add_own(struct places *places, const char *certificate, struct error *error)
{
    int result = own_temp_add(places, error);

    if (result < 0)
        return result;
    places->own_authority = certificate;
    result = write_bundles(places);
    if (result < 0)
        return error_set(error, result, "cannot write the run's certificates to %s: %s", places->temp,
                         strerror(-result));
    for (size_t i = 0; i < ARRAY_LEN(system_bundles); i++)
        add_bundle(places, system_bundles[i]);
    for (size_t i = 0; i < places->authority_files.count; i++)
        add_bundle(places, places->authority_files.items[i]);
    for (size_t i = 0; i < ARRAY_LEN(variables); i++) {
        const char *name = variables[i].name, *value = variable_value(places->config, name);

        if (value) {
            add_bundle(places, value);
            regions_offer(places, getenv(name) ?: "", PLACE_SERVE);
            strlist_take(&places->variables, xformat("%s=%s", name, value));
        } else if (variables[i].bundle != BUNDLE_NONE) {
            strlist_take(&places->variables,
                         xformat("%s=%s/%s", name, places->temp, bundle_names[variables[i].bundle]));
        }
    }
    return 0;
}

const char *authorities_own(const struct places *places)
{
    return places->own_authority;
}

bool authorities_is_bundle(const struct places *places, const char *path)
{
    return strlist_has(&places->bundles, path);
}
