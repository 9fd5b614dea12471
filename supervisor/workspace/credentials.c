#include "workspace/credentials.h"

#include <ctype.h>
#include <pthread.h>
#include <strings.h>

#include "common/path.h"
#include "common/service_key.h"

/* In the home folder. Each starts with a dot, which is how most paths are ruled out. */
static const char *const home_stores[] = {
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".oci",
    ".docker/config.json",
    ".netrc",
    ".authinfo",
    ".git-credentials",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".my.cnf",
    ".s3cfg",
    ".boto",
    ".vault-token",
    ".password-store",
    ".terraformrc",
    ".terraform.d/credentials.tfrc.json",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".gem/credentials",
    ".bundle/config",
    ".composer/auth.json",
    ".m2/settings.xml",
    ".m2/settings-security.xml",
    ".gradle/gradle.properties",
    ".nuget/NuGet",
    ".claude.json",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".cache/huggingface/token",
    ".local/share/keyrings",
    ".local/share/kwalletd",
    ".pki",
    ".mozilla",
    ".thunderbird",
};

/* In XDG_CONFIG_HOME. */
static const char *const config_stores[] = {
    "gh",
    "glab-cli",
    "hub",
    "gcloud",
    "doctl",
    "op",
    "rclone",
    "sops",
    "git/credentials",
    "containers/auth.json",
    "composer/auth.json",
    "pypoetry/auth.toml",
    "github-copilot",
    "google-chrome",
    "chromium",
    "BraveSoftware",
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
    { "AWS_SHARED_CREDENTIALS_FILE", "" },
    { "GOOGLE_APPLICATION_CREDENTIALS", "" },
};

/* A word of a name that is one of these makes it a secret's; with `as_ending`, so does a word that ends in it. */
#define WORD(text, as_ending)             \
    {                                     \
        text, sizeof(text) - 1, as_ending \
    }
static const struct {
    const char *text;
    size_t length;
    bool as_ending;
} secret_words[] = {
    WORD("key", false),       WORD("keys", false),      WORD("auth", false),       WORD("pass", false),
    WORD("pat", false),       WORD("dsn", false),       WORD("otp", false),        WORD("jwt", false),
    WORD("cookie", false),    WORD("creds", false),     WORD("webhook", false),    WORD("token", true),
    WORD("secret", true),     WORD("secrets", true),    WORD("password", true),    WORD("passwd", true),
    WORD("passphrase", true), WORD("credential", true), WORD("credentials", true), WORD("apikey", true),
    WORD("accesskey", true),  WORD("secretkey", true),  WORD("privatekey", true),  WORD("authorization", true),
};

/* What holds a secret wherever it stands: a key, a JSON web token's header, an HTTP or a database login. */
static const char *const secret_marks[] = { "PRIVATE KEY-----", "eyJhbGciOi",     "eyJ0eXAiOi",
                                            "Bearer ",          "uthorization: ", "UTHORIZATION: ",
                                            ";Password=",       "?password=",     "&password=" };

struct credential_stores {
    const char *home;
    const char *config_home;
    struct strlist moved;
    pthread_mutex_t lock;
    bool looked;
    struct strlist resolved;
};

struct credential_stores *credential_stores_open(const char *home, const char *config_home)
{
    struct credential_stores *stores = xcalloc(1, sizeof(*stores));

    stores->home = home;
    stores->config_home = config_home;
    pthread_mutex_init(&stores->lock, NULL);
    for (size_t i = 0; i < ARRAY_LEN(moved_stores); i++) {
        const char *place = getenv(moved_stores[i].variable);

        if (place && place[0] == '/' && !str_starts(place, "/dev/"))
            strlist_take(&stores->moved, path_clean(place, moved_stores[i].name));
    }
    return stores;
}

void credential_stores_free(struct credential_stores *stores)
{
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

size_t credential_store_length(struct credential_stores *stores, const char *path, bool thorough)
{
    const char *in_home = path_below(path, stores->home), *in_config = path_below(path, stores->config_home);
    size_t length = match_list(path, &stores->moved);

    if (!length && in_home && in_home[0] == '.')
        length = match(path, in_home, home_stores, ARRAY_LEN(home_stores));
    if (!length && in_config && in_config[0])
        length = match(path, in_config, config_stores, ARRAY_LEN(config_stores));
    if (length || !thorough)
        return length;

    pthread_mutex_lock(&stores->lock);
    if (!stores->looked) {
        resolve_all(&stores->resolved, stores->home, home_stores, ARRAY_LEN(home_stores));
        resolve_all(&stores->resolved, stores->config_home, config_stores, ARRAY_LEN(config_stores));
        resolve_all(&stores->resolved, "/", (const char *const *)stores->moved.items, stores->moved.count);
        stores->looked = true;
    }
    pthread_mutex_unlock(&stores->lock);
    return match_list(path, &stores->resolved);
}

static bool is_secret_word(const char *word, size_t length)
{
    for (size_t i = 0; i < ARRAY_LEN(secret_words); i++) {
        size_t size = secret_words[i].length;

        if ((length == size || (length > size && secret_words[i].as_ending)) &&
            (word[length - size] | ' ') == secret_words[i].text[0] &&
            strncasecmp(word + length - size, secret_words[i].text, size) == 0)
            return true;
    }
    return false;
}

bool credential_name(const char *name, size_t length)
{
    /* Words end at anything but a letter, and where a capital follows a small letter. */
    for (size_t start = 0, end; start<length; start = end> start ? end : start + 1) {
        for (end = start; end < length && isalpha((unsigned char)name[end]); end++)
            if (end > start && isupper((unsigned char)name[end]) && islower((unsigned char)name[end - 1]))
                break;
        /* MYSQL_PWD, but not the shell's PWD. */
        if (is_secret_word(name + start, end - start) ||
            (start && end - start == 3 && strncasecmp(name + start, "pwd", 3) == 0))
            return true;
    }
    return false;
}

bool credential_value(const char *text)
{
    for (size_t i = 0; i < ARRAY_LEN(secret_marks); i++)
        if (strstr(text, secret_marks[i]))
            return true;
    /* Only whole words count, and not the parts of a path. */
    for (; *text; text += strcspn(text, " =\"',"), text += *text != '\0') {
        size_t length = 0;

        while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '-')
            length++;
        if (is_service_key(text, length))
            return true;
    }
    return false;
}

void credential_strip_logins(const char *text, struct buf *out)
{
    for (const char *mark; (mark = strstr(text, "://"));) {
        const char *host = mark + strlen("://");
        const char *at = memrchr(host, '@', strcspn(host, "/ \t\n\"<"));

        buf_add(out, text, (size_t)(host - text));
        /* The name in ssh://git@host is no secret; the one in https://TOKEN@host is. */
        bool is_ssh = mark - text >= 3 && str_starts(mark - 3, "ssh");
        if (at && is_ssh && !memchr(host, ':', (size_t)(at - host)))
            at = NULL;
        text = at ? at + 1 : host;
    }
    buf_add_str(out, text);
}
