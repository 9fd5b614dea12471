/* Where programs keep their logins. */
#include <pthread.h>

#include "common/path.h"
#include "secrets/credentials.h"

// clang-format off
static const char *const home_stores[] = {
    /* Keys, keyrings and password managers */
    ".ssh",
    ".gnupg",
    ".pki",
    ".password-store",
    ".vault-token",
    ".netrc",
    ".authinfo",
    ".authinfo.gpg",
    ".op",
    ".1password",
    ".lpass",
    ".age",
    ".minisign",
    ".sigstore",
    ".step/secrets",
    ".android/adbkey",
    ".gnome2/keyrings",
    /* Clouds */
    ".aws",
    ".azure",
    ".kube",
    ".oci",
    ".docker/config.json",
    ".dockercfg",
    ".s3cfg",
    ".boto",
    ".gsutil",
    ".passwd-s3fs",
    ".mc/config.json",
    ".aliyun",
    ".bluemix",
    ".cf/config.json",
    ".databrickscfg",
    ".terraformrc",
    ".tofurc",
    ".terraform.d/credentials.tfrc.json",
    ".pulumi/credentials.json",
    ".fly/config.yml",
    ".railway/config.json",
    ".netlify/config.json",
    ".wrangler/config",
    ".cloudflared",
    ".supabase/access-token",
    ".doppler",
    ".sentryclirc",
    ".modal.toml",
    ".kaggle",
    ".huggingface/token",
    ".ansible/galaxy_token",
    ".ngrok2",
    ".rclone.conf",
    ".talos/config",
    ".minikube/certs",
    ".minikube/profiles",
    ".expo/state.json",
    ".sfdx",
    /* Forges */
    ".git-credentials",
    ".gcm",
    ".subversion/auth",
    ".cvspass",
    ".arcrc",
    ".circleci/cli.yml",
    ".travis/config.yml",
    ".python-gitlab.cfg",
    /* Package managers */
    ".npmrc",
    ".bunfig.toml",
    ".pypirc",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".gem/credentials",
    ".bundle/config",
    ".composer/auth.json",
    ".m2/settings.xml",
    ".m2/settings-security.xml",
    ".gradle/gradle.properties",
    ".ivy2/.credentials",
    ".sbt/.credentials",
    ".lein/credentials.clj.gpg",
    ".nuget/NuGet",
    ".dotnet/corefx/cryptography",
    ".hex/hex.config",
    ".pub-cache/credentials.json",
    ".conan2/credentials.json",
    ".continuum/anaconda-client",
    ".rattler/credentials.json",
    ".jfrog",
    ".pause",
    ".microsoft/usersecrets",
    /* Databases and mail */
    ".pgpass",
    ".pg_service.conf",
    ".postgresql",
    ".my.cnf",
    ".mylogin.cnf",
    ".mongorc.js",
    ".mongodb",
    ".snowsql/config",
    ".snowflake",
    ".dbt/profiles.yml",
    ".duckdb/stored_secrets",
    ".cassandra/credentials",
    ".msmtprc",
    ".fetchmailrc",
    ".mbsyncrc",
    /* Agents */
    ".claude.json",
    ".claude.json.backup",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".gemini/oauth_creds.json",
    ".gemini/mcp-oauth-tokens.json",
    ".gemini/.env",
    ".qwen/oauth_creds.json",
    ".copilot/config.json",
    ".continue/config.json",
    ".continue/config.yaml",
    ".aider/oauth-keys.env",
    ".cline/data/secrets.json",
    ".ollama/id_ed25519",
    ".mcp-auth",
    /* Browsers */
    ".mozilla",
    ".thunderbird",
    ".librewolf",
    ".zen",
    ".var/app/org.mozilla.firefox",
    ".var/app/com.google.Chrome",
    ".var/app/org.chromium.Chromium",
    ".var/app/com.brave.Browser",
    /* Histories, which hold the passwords that were typed */
    ".bash_history",
    ".zsh_history",
    ".zhistory",
    ".histfile",
    ".sh_history",
    ".ash_history",
    ".history",
    ".python_history",
    ".node_repl_history",
    ".irb_history",
    ".psql_history",
    ".mysql_history",
    ".mariadb_history",
    ".sqlite_history",
    ".rediscli_history",
    ".dbshell",
};

static const char *const config_stores[] = {
    /* Keys and password managers */
    "op",
    "1Password",
    "Bitwarden",
    "Bitwarden CLI",
    "keepassxc",
    "gopass",
    "sops",
    "age",
    /* Clouds */
    "gcloud",
    "doctl",
    "hcloud",
    "scw",
    "linode-cli",
    "openstack",
    "heroku",
    "netlify",
    ".wrangler",
    "configstore/firebase-tools.json",
    "configstore/snyk.json",
    "stripe",
    "ngrok",
    "argocd",
    "rclone",
    "containers/auth.json",
    "helm/repositories.yaml",
    "helm/registry",
    /* Forges */
    "gh",
    "glab-cli",
    "hub",
    "tea",
    "git/credentials",
    /* Package managers */
    "pnpm/auth.ini",
    ".bunfig.toml",
    "composer/auth.json",
    "pypoetry/auth.toml",
    "NuGet",
    "dart/pub-credentials.json",
    "dart/pub-tokens.json",
    "hex/hex.config",
    /* Databases and mail */
    "pgcli",
    "msmtp",
    /* Agents */
    "github-copilot",
    "cursor/auth.json",
    "goose/secrets.yaml",
    "io.datasette.llm/keys.json",
    "Claude",
    "Code/User/globalStorage",
    "Cursor/User/globalStorage",
    /* Browsers and chat */
    "google-chrome",
    "google-chrome-beta",
    "google-chrome-unstable",
    "chromium",
    "BraveSoftware",
    "microsoft-edge",
    "vivaldi",
    "opera",
    "mozilla",
    "Slack",
    "discord",
    "Signal",
    /* Histories */
    "zsh/.zsh_history",
    "nushell/history.txt",
};

static const char *const data_stores[] = {
    "keyrings",
    "kwalletd",
    "python_keyring",
    "gopass",
    "pki",
    "uv/credentials",
    "gem/credentials",
    "com.vercel.cli",
    "DBeaverData",
    "opencode/auth.json",
    "opencode/mcp-auth.json",
    "amp/secrets.json",
    "fish/fish_history",
    "atuin",
};

static const char *const state_stores[] = {
    "bash/history",
    "zsh/history",
    "python_history",
};

static const char *const cache_stores[] = {
    "huggingface/token",
    "huggingface/stored_tokens",
};

static const char *const snap_stores[] = {
    "firefox",
    "chromium",
    "brave",
    "thunderbird",
};

/* The usual place counts even when the variable names another, since many programs ignore the variable. */
static const struct base_folder {
    const char *usual; /* In the home folder. */
    const char *variable;
    const char *const *stores;
    size_t count;
} base_folders[] = {
    { "",             NULL,              home_stores,   ARRAY_LEN(home_stores) },
    { ".config",      "XDG_CONFIG_HOME", config_stores, ARRAY_LEN(config_stores) },
    { ".local/share", "XDG_DATA_HOME",   data_stores,   ARRAY_LEN(data_stores) },
    { ".local/state", "XDG_STATE_HOME",  state_stores,  ARRAY_LEN(state_stores) },
    { ".cache",       "XDG_CACHE_HOME",  cache_stores,  ARRAY_LEN(cache_stores) },
    { "snap",         NULL,              snap_stores,   ARRAY_LEN(snap_stores) },
};

/* Variables that move a store. */
static const struct {
    const char *variable;
    const char *name;
} moved_stores[] = {
    { "CARGO_HOME", "credentials" },
    { "CARGO_HOME", "credentials.toml" },
    { "GNUPGHOME", "" },
    { "KUBECONFIG", "" },
    { "DOCKER_CONFIG", "config.json" },
    { "REGISTRY_AUTH_FILE", "" },
    { "XDG_RUNTIME_DIR", "containers/auth.json" },
    { "AWS_SHARED_CREDENTIALS_FILE", "" },
    { "GOOGLE_APPLICATION_CREDENTIALS", "" },
    { "CLOUDSDK_CONFIG", "" },
    { "AZURE_CONFIG_DIR", "" },
    { "GH_CONFIG_DIR", "" },
    { "GLAB_CONFIG_DIR", "" },
    { "NETRC", "" },
    { "PGPASSFILE", "" },
    { "PASSWORD_STORE_DIR", "" },
    { "SOPS_AGE_KEY_FILE", "" },
    { "RCLONE_CONFIG", "" },
    { "COMPOSER_HOME", "auth.json" },
    { "GRADLE_USER_HOME", "gradle.properties" },
    { "HF_HOME", "token" },
    { "HF_HOME", "stored_tokens" },
    { "CLAUDE_CONFIG_DIR", ".credentials.json" },
    { "CLAUDE_CONFIG_DIR", ".claude.json" },
    { "CODEX_HOME", "auth.json" },
    { "HISTFILE", "" },
    { "ZDOTDIR", ".zsh_history" },
};
// clang-format on

struct credential_stores {
    struct root {
        char *path;
        const struct base_folder *base;
    } roots[2 * ARRAY_LEN(base_folders)];
    size_t root_count;
    struct strlist moved;
    pthread_mutex_t lock;
    bool looked;
    struct strlist resolved;
};

static const char *place_named_by(const char *variable)
{
    const char *place = variable ? getenv(variable) : NULL;

    return place && place[0] == '/' && !str_starts(place, "/dev/") ? place : NULL;
}

struct credential_stores *credential_stores_open(const char *home)
{
    struct credential_stores *stores = xcalloc(1, sizeof(*stores));

    pthread_mutex_init(&stores->lock, NULL);
    for (const struct base_folder *base = base_folders; base < base_folders + ARRAY_LEN(base_folders); base++) {
        const char *chosen = place_named_by(base->variable);

        stores->roots[stores->root_count++] = (struct root){ path_clean(home, base->usual), base };
        if (chosen)
            stores->roots[stores->root_count++] = (struct root){ path_clean("/", chosen), base };
    }
    for (size_t i = 0; i < ARRAY_LEN(moved_stores); i++) {
        const char *place = place_named_by(moved_stores[i].variable);

        if (place)
            strlist_take(&stores->moved, path_clean(place, moved_stores[i].name));
    }
    return stores;
}

void credential_stores_free(struct credential_stores *stores)
{
    for (size_t i = 0; i < stores->root_count; i++)
        free(stores->roots[i].path);
    strlist_free(&stores->moved);
    strlist_free(&stores->resolved);
    pthread_mutex_destroy(&stores->lock);
    free(stores);
}

/* The length of `path` up to the end of the store in `names` that holds `rest`, which is its tail. */
static size_t match(const char *path, const char *rest, const char *const names[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (rest[1] == names[i][1] && path_within(rest, names[i]))
            return (size_t)(rest - path) + strlen(names[i]);
    return 0;
}

static size_t match_list(const char *path, const struct strlist *list)
{
    return match(path, path, (const char *const *)list->items, list->count);
}

static void resolve_all(struct strlist *into, const char *folder, const char *const names[], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *path = path_join(folder, names[i]);
        char *resolved = access(path, F_OK) == 0 ? realpath(path, NULL) : NULL;

        /* A store that is switched off by a link to /dev/null must not take that with it. */
        if (resolved && !str_starts(resolved, "/dev/"))
            strlist_add(into, resolved);
        free(resolved);
    }
}

static size_t match_root(const char *path, const struct root *root)
{
    const char *rest = path_below(path, root->path);

    /* Each store in the home folder starts with a dot, which rules out most paths. */
    if (!rest || !rest[0] || (root->base->stores == home_stores && rest[0] != '.'))
        return 0;
    return match(path, rest, root->base->stores, root->base->count);
}

size_t credential_store_length(struct credential_stores *stores, const char *path, bool thorough)
{
    size_t length = match_list(path, &stores->moved);

    for (size_t i = 0; !length && i < stores->root_count; i++)
        length = match_root(path, &stores->roots[i]);
    if (length || !thorough)
        return length;

    pthread_mutex_lock(&stores->lock);
    if (!stores->looked) {
        for (const struct root *root = stores->roots; root < stores->roots + stores->root_count; root++)
            if (access(root->path, F_OK) == 0)
                resolve_all(&stores->resolved, root->path, root->base->stores, root->base->count);
        resolve_all(&stores->resolved, "/", (const char *const *)stores->moved.items, stores->moved.count);
        stores->looked = true;
    }
    pthread_mutex_unlock(&stores->lock);
    return match_list(path, &stores->resolved);
}
