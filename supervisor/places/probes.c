/* What programs try by themselves and go on without. A line or a prompt for each would bury those that matter. */
#include "common/path.h"
#include "places/places_map.h"
#include "resolve/owner.h"
#include "session/link.h"

/* Any access at or below these. */
static const char *const system_probes[] = {
    "/run/nscd", "/var/run/nscd",     "/run/systemd",
    "/run/dbus", "/run/avahi-daemon", "/var/lib/sss",
    "/run/utmp", "/dev/log",          "/usr/lib/chromium/extensions",
};

/* The same, in the home folder. */
static const char *const home_probes[] = {
    ".config/go",
    ".config/configstore",
    ".node_repl_history",
    ".wget-hsts",
    ".cmake/packages",
    ".yarn",
    ".yarnrc",
    ".config/yarn",
    ".config/procps",
    ".config/htop",
    ".dotnet/corefx",
    ".local/share/NuGet",
    ".config/chromium/Crash Reports",
    ".config/nextjs-nodejs",
    ".config/turborepo",
    ".pki/nssdb",
    ".local/share/pki",
    ".local/share/vitest",
};

/* Settings there that are read at every start. */
static const char *const settings_probes[] = {
    ".npmrc",
    ".netrc",
    ".pypirc",
    ".pip",
    ".config/pip",
    ".config/ccache",
    ".curlrc",
    ".config/curlrc",
    ".wgetrc",
    ".inputrc",
    ".terminfo",
    ".node_modules",
    ".node_libraries",
    ".pydistutils.cfg",
    ".mavenrc",
    ".terraform.d/credentials.tfrc.json",
    ".config/fontconfig",
    ".fonts",
    ".local/share/fonts",
    ".profile",
    ".bash_profile",
    ".bash_login",
    ".bash_logout",
    ".bashrc",
    ".zshenv",
    ".zprofile",
    ".toprc",
    ".manpath",
    ".sqliterc",
    ".jq",
    ".tmux.conf",
    ".config/tmux",
    ".vimrc",
    ".vim",
    ".config/vim",
    ".nanorc",
    ".lesskey",
    ".gdbinit",
    ".config/gdb",
    ".magic",
    ".popt",
};

/* Folders there that programs list in search of settings, and must be able to. They show only what the run may use. */
static const char *const listed_folders[] = { ".terraform.d" };

/* Histories there, by how the name starts: they are saved through a temp file, such as .lesshsQ or .viminfz.tmp. */
static const char *const history_probes[] = { ".lesshs", ".viminf", ".bash_history", ".python_history" };

/* What tools look for in every folder above their own. Not those whose loss changes a result, as tsconfig.json's does.
 */
static const char *const upward_probes[] = {
    "package.json", "node_modules", ".npmrc", ".yarnrc", ".editorconfig", ".gitignore", ".ignore", ".rgignore", ".git",
};

/* Caches that a runtime keeps beside its own files, where it can. Yarn takes /usr/local/share for root's home. */
static const char *const toolchain_caches[] = {
    "/__pycache__",           "/shims", "/.rustup/", "/var/cache/", "/usr/local/share/.", "dotnet/metadata",
    "/DEPENDENCIES_VALIDATED"
};

static bool within_table(const char *path, const char *const table[], size_t count)
{
    for (size_t i = 0; path && i < count; i++)
        if (path_within(path, table[i]))
            return true;
    return false;
}

static bool is_upward_probe(const char *path, const char *workspace)
{
    size_t shared = 0;

    for (size_t i = 0; path[i] && path[i] == workspace[i]; i++)
        if (path[i] == '/')
            shared = i + 1;
    return STR_IN(path + shared, upward_probes);
}

static bool probes_outside(const struct config *config, bool reads, const char *path)
{
    const char *in_home = path_below(path, config->home);

    if (str_starts(path, "/tmp/hsperfdata_") || within_table(path, system_probes, ARRAY_LEN(system_probes)) ||
        within_table(in_home, home_probes, ARRAY_LEN(home_probes)) ||
        (in_home && STR_STARTS_ANY(in_home, history_probes)))
        return true;
    return reads && (path_within(path, "/sys") || within_table(in_home, settings_probes, ARRAY_LEN(settings_probes)) ||
                     (config->workspace && is_upward_probe(path, config->workspace)));
}

bool probe_lists_folder(const struct places *places, const char *path)
{
    const char *in_home = path_below(path, places->config->home);

    return in_home && STR_IN(in_home, listed_folders);
}

bool probe_is_routine(const struct places *places, enum file_op op, const char *path, enum zone zone)
{
    const struct policy *policy = &places->config->policy;
    bool reads = op == FILE_READ || op == FILE_LIST;

    if (zone == ZONE_OUTSIDE || zone == ZONE_ABOVE)
        return probes_outside(places->config, reads, path);
    /* ps and pgrep try every process, and ps the environment of each that it can list. */
    if (zone == ZONE_FOREIGN)
        return reads && path_within(path, "/proc") && !str_ends(path, "/mem") &&
               (!str_ends(path, "/environ") || link_access_to(owner_proc_entry(path)) != PEER_NOT);
    if (reads || op == FILE_EXECUTE)
        return false;
    if (zone == ZONE_WORKSPACE)
        return (policy->agent != AGENT_NONE || policy->mode == MODE_PLAN) && strstr(path, "/__pycache__");
    for (size_t i = 0; zone == ZONE_BASELINE && i < ARRAY_LEN(toolchain_caches); i++)
        if (strstr(path, toolchain_caches[i]))
            return true;
    return false;
}
