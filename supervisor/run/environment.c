#include "run/environment.h"

#include <strings.h>

#include "common/notice.h"
#include "profile/profile.h"
#include "run/lending.h"
#include "secrets/credentials.h"
#include "secrets/placeholder.h"

/* Ways to reach a service outside the sandbox, which would only fail there. */
static const char *const handles[] = {
    "SSH_AUTH_SOCK",
    "SSH_AGENT_PID",
    "SSH_ASKPASS",
    "GIT_ASKPASS",
    "SUDO_ASKPASS",
    "GPG_AGENT_INFO",
    "KRB5CCNAME",
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "DOCKER_HOST",
    "CONTAINER_HOST",
    "KUBECONFIG",
    "TMUX",
    "STY",
    "SWAYSOCK",
    "I3SOCK",
    "KITTY_LISTEN_ON",
    "VSCODE_IPC_HOOK_CLI",
    "VSCODE_GIT_IPC_HANDLE",
    "NOTIFY_SOCKET",
    "BW_SESSION",
    "YARN_CACHE_FOLDER",
};

/* All that an MCP server inherits, bar its entry's variables: who the user is, the locale, and how to find toolchains
 * and reach registries. */
static const char *const server_names[] = {
    "PATH",
    "HOME",
    "USER",
    "LOGNAME",
    "SHELL",
    "TERM",
    "TZ",
    "LANG",
    "LANGUAGE",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "npm_config_registry",
    "PIP_INDEX_URL",
    "UV_DEFAULT_INDEX",
    "XDG_CONFIG_HOME",
    "JAVA_HOME",
    "PYENV_ROOT",
    "RUSTUP_HOME",
};

static size_t name_length(const char *entry)
{
    return strcspn(entry, "=");
}

/* Without regard to case, as npm and the proxy variables have it. */
static bool is_named(const char *entry, size_t length, const char *const names[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if ((entry[0] | ' ') == (names[i][0] | ' ') && strncasecmp(entry, names[i], length) == 0 &&
            name_length(names[i]) == length)
            return true;
    return false;
}

static const char *find(char *const entries[], const char *name)
{
    size_t length = name_length(name);

    for (; entries && *entries; entries++)
        if (strncmp(*entries, name, length) == 0 && (*entries)[length] == '=')
            return *entries;
    return NULL;
}

/* Adds `entry`, in the place of any of its name. */
static void set(struct strlist *environment, const char *entry)
{
    const char *old = find(environment->items, entry);

    for (size_t i = 0; old && i < environment->count; i++)
        if (environment->items[i] == old) {
            free(environment->items[i]);
            environment->items[i] = xstrdup(entry);
            return;
        }
    strlist_add(environment, entry);
}

static bool has_secret_name(const char *entry, size_t length)
{
    AUTO_FREE char *name = credential_name(entry, length) ? xstrndup(entry, length) : NULL;

    return name ? !variable_is_harmless(name, entry + length + 1) : str_starts(entry, "OP_SESSION_");
}

/* Supabase's key for browsers is a JWT. */
static bool has_secret_value(const char *entry, const char *value)
{
    return credential_value(value) && !(variable_is_public(entry) && str_starts(value, "eyJ"));
}

static bool is_credential(const struct config *config, const char *entry, size_t length)
{
    /* git refuses to start if one of its numbered pairs is missing. */
    if (str_starts(entry, "GIT_CONFIG_KEY_"))
        return false;
    return has_secret_name(entry, length) || has_secret_value(entry, entry + length + 1) ||
           strlist_has(&config->judge.keys, entry + length + 1);
}

static void inherit(const struct config *config, struct strlist *environment, const char *entry, size_t length)
{
    struct buf clean = { 0 };

    if (!is_credential(config, entry, length)) {
        credential_strip_logins(entry, &clean);
        strlist_take(environment, buf_take(&clean));
    } else if (str_starts(entry, "GIT_CONFIG_VALUE_")) {
        strlist_take(environment, xstrndup(entry, length + 1));
    }
}

static bool is_of_entry(const struct config *config, const char *entry, size_t length)
{
    AUTO_FREE char *name = xstrndup(entry, length);

    return strlist_has(&config->entry_variables, name);
}

/* A server would take its database's URL for a whole one, so that is withheld and named if it has a login. */
static bool server_inherits(const struct config *config, const char *entry, size_t length)
{
    return str_starts(entry, "LC_") || is_named(entry, length, server_names, ARRAY_LEN(server_names)) ||
           (is_of_entry(config, entry, length) && !credential_has_login(entry));
}

static bool is_lent(const struct config *config, const char *entry, size_t length)
{
    for (size_t i = 0; i < config->credentials.count; i++)
        if (is_named(entry, length, (const char *const[]){ config->credentials.items[i].name }, 1))
            return true;
    return false;
}

/* A server that lacks its token fails in some way of its own, so the user is told what to pass. */
static void name_withheld(const struct config *config, char *const inherited[], const struct strlist *environment)
{
    AUTO_BUF struct buf names = { 0 };
    bool lacks_others = false;

    for (; *inherited; inherited++) {
        size_t length = name_length(*inherited);

        if (!(*inherited)[length] || find(environment->items, *inherited) || strstr(*inherited, PLACEHOLDER_MARK) ||
            is_lent(config, *inherited, length))
            continue;
        if (is_credential(config, *inherited, length) || is_of_entry(config, *inherited, length))
            buf_format(&names, "%s%.*s", names.length ? ", " : "", (int)length, *inherited);
        else
            lacks_others |= !str_starts(*inherited, "PEGG_");
    }
    if (names.length)
        notice("withheld from server \"%s\": %s (pass one with --env NAME)", config->policy.mcp_server, names.data);
    if (lacks_others && config->is_entry_unknown)
        notice("the client's environment cannot be read, so each variable of the entry for \"%s\" takes --env NAME",
               config->policy.mcp_server);
}

void environment_build(const struct config *config, const struct places *places, char *const inherited[],
                       const char *shim, struct strlist *ret)
{
    const struct strlist *variables = places_variables(places);
    bool is_server = config->policy.mcp_server != NULL;
    AUTO_STRLIST struct strlist agents = { 0 };

    for (char *const *entry = inherited; *entry; entry++) {
        size_t length = name_length(*entry);

        if (!(*entry)[length] || is_named(*entry, length, handles, ARRAY_LEN(handles)) ||
            is_named(*entry, length, (const char *const *)variables->items, variables->count))
            continue;
        if (!is_server || server_inherits(config, *entry, length))
            inherit(config, ret, *entry, length);
    }
    for (size_t i = 0; i < variables->count; i++)
        strlist_add(ret, variables->items[i]);
    profile_variables(config, places_temp(places), &agents);
    for (size_t i = 0; i < agents.count; i++)
        set(ret, agents.items[i]);
    for (size_t i = 0; i < config->env.count; i++) {
        const char *given = config->env.items[i], *entry = strchr(given, '=') ? given : find(inherited, given);

        if (entry)
            set(ret, entry);
    }
    set(ret, "PEGG_SANDBOX=1");
    if (shim) {
        /* Last, since a sanitizer's runtime or an allocator has to come first. */
        const char *others = find(ret->items, "LD_PRELOAD");
        AUTO_FREE char *preload =
            others && !str_ends(others, "=") ? xformat("%s:%s", others, shim) : xformat("LD_PRELOAD=%s", shim);

        set(ret, preload);
    }
    if (is_server && !config->quiet)
        name_withheld(config, inherited, ret);
}

void environment_lend(const struct lent *lent, struct strlist *environment)
{
    const char *count = find(environment->items, "GIT_CONFIG_COUNT");
    AUTO_STRLIST struct strlist variables = { 0 };

    lending_variables(lent, count ? strchr(count, '=') + 1 : "0", &variables);
    for (size_t i = 0; i < variables.count; i++)
        set(environment, variables.items[i]);
}

void environment_removed(char *const inherited[], const struct strlist *built, struct strlist *ret)
{
    for (; *inherited; inherited++)
        if (strchr(*inherited, '=') && !find(built->items, *inherited))
            strlist_take(ret, xstrndup(*inherited, name_length(*inherited)));
}
