#include "places/pnpm_store.h"

#include <fcntl.h>

#include "common/path.h"
#include "common/text.h"
#include "places/places_map.h"
#include "proc/outside.h"
#include "resolve/name_match.h"
#include "secrets/settings_text.h"

/* pnpm 11 and later read the first, and earlier ones the others. npm warns of those, so they are set only at need. */
static const char *const store_variables[] = { "pnpm_config_store_dir", "PNPM_CONFIG_STORE_DIR", "npm_config_store_dir",
                                               "NPM_CONFIG_STORE_DIR" };
static const char *const settings_files[] = { "~/.config/pnpm/config.yaml", "~/.npmrc", "~/.config/pnpm/rc" };
static const char *const store_keys[] = { "storeDir", "store-dir" };

/* Where a record names its store, which ends in the layout's version: /home/me/.local/share/pnpm/store/v11. */
struct mention {
    size_t start, end;
    char *store; /* Without the version; NULL if there is no mention. */
    char *version;
};

static void mention_free(struct mention *mention)
{
    free(mention->store);
    free(mention->version);
}

bool pnpm_is_record(const char *path)
{
    const char *name = path_base(path);

    return str_starts(name, PNPM_RECORD) &&
           strstr(path, "/node_modules/" PNPM_RECORD) == name - strlen("/node_modules/");
}

/* Older versions write YAML, and newer ones JSON with one key a line. */
static struct mention find_mention(const char *record)
{
    const char *key = strstr(record, "\nstoreDir: ") ?: strstr(record, "\n  \"storeDir\": ");
    struct mention mention = { 0 };

    if (!key)
        return mention;
    const char *value = strchr(key, ':') + strlen(": ");
    size_t length = strcspn(value, "\r\n");
    size_t quotes = *value == '"' || *value == '\'';

    length -= length && quotes && value[length - 1] == ',';
    if (length <= 2 * quotes || value[quotes] != '/')
        return mention;
    AUTO_FREE char *path = xstrndup(value + quotes, length - 2 * quotes);
    mention.start = (size_t)(value - record);
    mention.end = mention.start + length;
    mention.store = path_parent(path);
    mention.version = xstrdup(path_base(path));
    return mention;
}

/* A JSON string is YAML too. */
static void replace_store(struct buf *record, const struct mention *mention, const char *store)
{
    AUTO_FREE char *path = path_join(store, mention->version);
    AUTO_FREE char *rest = xstrdup(record->data + mention->end);

    buf_set_length(record, mention->start);
    text_add_json(record, path, strlen(path));
    buf_add_str(record, rest);
}

static const char *runs_cache(const struct places *places)
{
    return places->cache ?: places->temp;
}

static char *runs_store(const struct places *places)
{
    return path_join(runs_cache(places), "pnpm/store");
}

static const char *store_by_variable(void)
{
    for (size_t i = 0; i < ARRAY_LEN(store_variables); i++)
        if (getenv(store_variables[i]))
            return getenv(store_variables[i]);
    return NULL;
}

static bool share_a_mount(const char *a, const char *b)
{
    struct statx of_a, of_b;

    return statx(AT_FDCWD, a, 0, STATX_MNT_ID, &of_a) < 0 || statx(AT_FDCWD, b, 0, STATX_MNT_ID, &of_b) < 0 ||
           of_a.stx_mnt_id == of_b.stx_mnt_id;
}

/* If it cannot link from its home to the project, pnpm searches the project's disk for a place, from the top down. */
static bool must_be_told(const struct places *places)
{
    const char *workspace = places->config->workspace;
    AUTO_FREE char *lock_file = workspace ? path_join(workspace, "pnpm-lock.yaml") : NULL;

    return store_by_variable() || (lock_file && !share_a_mount(lock_file, runs_cache(places)));
}

void pnpm_store_add(struct places *places)
{
    if (!runs_cache(places) || !must_be_told(places))
        return;
    AUTO_FREE char *store = runs_store(places);
    for (size_t i = 0; i < ARRAY_LEN(store_variables); i++)
        strlist_take(&places->variables, xformat("%s=%s", store_variables[i], store));
}

static char *store_by_settings(const struct places *places)
{
    char *value = NULL;

    for (size_t i = 0; !value && i < ARRAY_LEN(settings_files); i++) {
        AUTO_FREE char *path = regions_expand(places, settings_files[i]);
        AUTO_BUF struct buf text = { 0 };

        if (settings_read(path, &text) == 0)
            value = settings_next_value(&(const char *){ buf_str(&text) }, store_keys, ARRAY_LEN(store_keys));
    }
    return value;
}

/* Where that search ends, or NULL if it is at the workspace itself. */
static char *store_on_own_disk(const char *workspace)
{
    for (const char *name = workspace + 1; name; name = path_next_name(name)) {
        AUTO_FREE char *folder = xstrndup(workspace, (size_t)(name - workspace));

        if (share_a_mount(folder, workspace) && access(folder, W_OK) == 0)
            return xformat("%s.pnpm-store", folder);
    }
    return NULL;
}

struct search {
    const struct places *places;
    char *found;
};

/* As pnpm would choose it outside. */
static int find_users_store(void *context)
{
    struct search *search = context;
    const struct config *config = search->places->config;
    const char *given = store_by_variable(), *home = variable_path("PNPM_HOME"), *data = variable_path("XDG_DATA_HOME");
    AUTO_FREE char *chosen = given ? xstrdup(given) : store_by_settings(search->places);
    AUTO_FREE char *expanded = chosen ? regions_expand(search->places, chosen) : NULL;

    if (expanded)
        search->found = path_clean(config->workspace, expanded);
    else if (!share_a_mount(home ?: config->home, config->workspace))
        search->found = store_on_own_disk(config->workspace);
    if (!search->found)
        search->found = home   ? path_join(home, "store")
                        : data ? path_join(data, "pnpm/store")
                               : path_join(config->home, ".local/share/pnpm/store");
    return 0;
}

static char *users_store(const struct places *places)
{
    struct search search = { places, NULL };

    outside_call(find_users_store, &search);
    return search.found;
}

/* A store that a run can write was chosen by the project or by an option, which holds in a run too. */
static bool is_shared(const struct places *places, const char *store)
{
    if (!regions_writable(places, store) || must_be_told(places))
        return false;
    AUTO_FREE char *users = users_store(places);
    return users && !str_eq(users, store);
}

void pnpm_record_for_run(const struct places *places, struct buf *record)
{
    AUTO(mention_free) struct mention mention = find_mention(buf_str(record));
    AUTO_FREE char *own = runs_store(places);

    if (mention.store && !is_shared(places, mention.store))
        replace_store(record, &mention, own);
}

void pnpm_record_for_user(const struct places *places, const char *before, struct buf *record)
{
    AUTO(mention_free) struct mention mention = find_mention(buf_str(record));
    AUTO(mention_free) struct mention earlier = find_mention(before);
    AUTO_FREE char *own = runs_store(places);

    if (!mention.store || !str_eq(mention.store, own))
        return;
    AUTO_FREE char *users =
        earlier.store && !regions_writable(places, earlier.store) ? xstrdup(earlier.store) : users_store(places);
    if (users)
        replace_store(record, &mention, users);
}
