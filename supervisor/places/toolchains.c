/* Compilers and runtimes outside the system folders: in their usual homes, and wherever PATH leads. */
#include "common/path.h"
#include "places/places_map.h"

/* `variable`, where it is set, says where the folder is instead. */
static const struct {
    const char *variable;
    const char *folder;
} homes[] = {
    { "RUSTUP_HOME", "~/.rustup" },
    { "PYENV_ROOT", "~/.pyenv" },
    { "RBENV_ROOT", "~/.rbenv" },
    { "NVM_DIR", "~/.nvm" },
    { "VOLTA_HOME", "~/.volta" },
    { "SDKMAN_DIR", "~/.sdkman" },
    { "ASDF_DATA_DIR", "~/.asdf" },
    { "HOMEBREW_PREFIX", "/home/linuxbrew/.linuxbrew" },
    { "GOROOT", NULL },
    { "JAVA_HOME", NULL },
    { "DOTNET_ROOT", NULL },
    { "TF_PLUGIN_CACHE_DIR", "~/.terraform.d/plugin-cache" },
    { NULL, "~/.terraform.d/plugins" },
    { NULL, "~/.gem/ruby" },
    /* A project that Yarn installed with Plug'n'Play runs its packages from there. */
    { NULL, "~/.yarn/berry/cache" },
    { NULL, "~/.tool-versions" },
    { NULL, "~/.ghcup" },
    { NULL, "~/.opam" },
};

/* The same for what is usually in ~/.local, which is looked for once. */
static const char *const local_homes[] = {
    "lib",
    "pipx/venvs",
    "pipx/shared",
    "share/pipx/venvs",
    "share/pipx/shared",
    "share/uv/python",
    "share/uv/tools",
    "share/mise/installs",
    "share/mise/plugins",
    "share/gem/ruby",
    "share/fnm/node-versions",
    "share/pnpm/global",
    "share/yarn/berry/cache",
};

/* A folder with a `bin` on PATH and one of these is an installation, and all of it is the toolchain. */
static const char *const installation_marks[] = { "pyvenv.cfg", "conda-meta", "pkg/tool", "lib/jvm.cfg",
                                                  "bin/m2.conf" };

/* Any other may be someone's project, and gives only these. So does one in a project, where a run can add a mark. */
static const char *const prefix_folders[] = {
    "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg", "ssl/openssl.cnf", "ssl/cacert.pem",
};

static bool is_installation(const char *prefix)
{
    for (size_t i = 0; i < ARRAY_LEN(installation_marks); i++) {
        AUTO_FREE char *mark = path_join(prefix, installation_marks[i]);

        if (access(mark, F_OK) == 0)
            return true;
    }
    return false;
}

static void offer_folders(struct places *places, const char *prefix, const char *const names[], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *folder = path_join(prefix, names[i]);

        regions_offer(places, folder, PLACE_READ);
    }
}

static void add_path_entry(struct places *places, const char *entry)
{
    /* Most entries are in /usr or a known home, and their spelling says so. */
    if (entry[0] != '/' || places_is_baseline(places, entry))
        return;
    AUTO_FREE char *folder = regions_resolve(places, entry);
    if (!folder || places_is_baseline(places, folder) || regions_writable(places, folder))
        return;

    AUTO_FREE char *prefix = path_parent(folder);
    if (str_eq(path_base(folder), "bin") && !regions_too_wide(places, prefix)) {
        if (is_installation(prefix) && !regions_in_project(places, folder))
            regions_offer(places, prefix, PLACE_READ);
        else
            offer_folders(places, prefix, prefix_folders, ARRAY_LEN(prefix_folders));
    }
    /* Each program there is a link into the packages around it. */
    if (str_ends(folder, "/node_modules/.bin"))
        regions_offer(places, prefix, PLACE_READ);
    /* A project's own folder on PATH has its secrets in it. */
    AUTO_FREE char *repository = path_join(folder, ".git");
    if (access(repository, F_OK) < 0)
        regions_offer(places, folder, PLACE_READ);
}

void toolchains_add(struct places *places)
{
    for (size_t i = 0; i < ARRAY_LEN(homes); i++) {
        const char *spelled = variable_path(homes[i].variable) ?: homes[i].folder;
        AUTO_FREE char *folder = spelled ? regions_expand(places, spelled) : NULL;

        if (folder)
            regions_offer(places, folder, PLACE_READ);
    }
    AUTO_FREE char *local = regions_expand(places, "~/.local");
    if (access(local, F_OK) == 0)
        offer_folders(places, local, local_homes, ARRAY_LEN(local_homes));

    AUTO_FREE char *path = xstrdup(getenv("PATH") ?: "");
    char *rest = NULL;
    for (const char *entry = strtok_r(path, ":", &rest); entry; entry = strtok_r(NULL, ":", &rest))
        add_path_entry(places, entry);
}
