#include "protect/named.h"

#include <ctype.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>

#include "common/folder.h"
#include "common/map.h"
#include "common/path.h"
#include "git/config.h"
#include "git/folder.h"
#include "places/places.h"
#include "proc/outside.h"
#include "protect/settings.h"
#include "resolve/name_match.h"

#define SYSTEM_CONFIG "/etc/gitconfig"
#define MAX_LINKS 40
#define MAX_INCLUDE_DEPTH 10
#define MAX_STEPS 16384 /* Names looked at in protected folders, and files included. */

struct entry {
    bool is_whole; /* Otherwise it is a folder on the way to one that is, and only must not become a link. */
    const char *reason;
};

struct named_paths {
    const struct config *config;
    const struct git_repo *repo;
    pthread_mutex_t lock; /* Not needed once the list is complete. */
    atomic_bool is_complete;
    struct map paths;            /* To struct entry. */
    struct strlist hook_folders; /* Each relative core.hooksPath, in lower case. */
    struct map reasons;          /* Holds their text. */

    /* While the list is being made. */
    struct strlist trees; /* The tops of the checkouts that hold the workspace, and the workspace. */
    const char *doubt;
    unsigned steps;
};

struct named_paths *named_paths_open(const struct config *config, const struct git_repo *repo)
{
    struct named_paths *named = xcalloc(1, sizeof(*named));

    named->config = config;
    named->repo = repo;
    pthread_mutex_init(&named->lock, NULL);
    return named;
}

void named_paths_free(struct named_paths *named)
{
    map_free(&named->paths);
    map_free(&named->reasons);
    strlist_free(&named->hook_folders);
    strlist_free(&named->trees);
    pthread_mutex_destroy(&named->lock);
    free(named);
}

/* The three parts, with `path` as the user would write it, as text that lasts. */
static const char *make_reason(struct named_paths *named, const char *before, const char *path, const char *after)
{
    const char *workspace = named->config->workspace;
    AUTO_FREE char *text = xformat("%s%s%s", before, (workspace ? path_below(path, workspace) : NULL) ?: path, after);
    char *kept = map_put(&named->reasons, text, strlen(text), strlen(text) + 1);

    return kept[0] ? kept : memcpy(kept, text, strlen(text) + 1);
}

static void note_error(struct named_paths *named, const char *path, int error)
{
    if (git_repo_error_hides(named->repo, path, error))
        named->doubt = make_reason(named, "may be named by ", path, ", which cannot be read");
}

/* Returns whether that is news. */
static bool record(struct named_paths *named, const char *path, bool is_whole, const char *reason)
{
    const char *workspace = named->config->workspace;

    /* Whoever chose the workspace means to work in it, whatever else leads there. */
    if (workspace && path_within(workspace, path))
        return false;
    struct entry *entry = map_put(&named->paths, path, strlen(path), sizeof(*entry));
    if (entry->is_whole)
        return false;
    *entry = (struct entry){ is_whole, reason };
    return true;
}

/* Resolves `path` from `base` as far as it exists, into a new string, and records each link and folder on the way. */
static char *follow(struct named_paths *named, const char *base, const char *path, const char *reason, unsigned *links)
{
    AUTO_FREE char *names = xstrdup(path);
    char *at = xstrdup(path[0] == '/' ? "/" : base), *rest = names;

    for (const char *name; (name = strsep(&rest, "/"));) {
        AUTO_FREE char *folder = at;
        char text[PATH_MAX];

        at = path_clean(folder, *name ? name : ".");
        ssize_t length = readlink(at, text, sizeof(text) - 1);
        if (length < 0)
            note_error(named, at, errno);
        record(named, at, length >= 0, reason);
        if (length >= 0 && ++*links <= MAX_LINKS) {
            text[length] = '\0';
            free(at);
            at = follow(named, folder, text, reason, links);
        }
    }
    return at;
}

static void add_links_from(struct named_paths *named, const char *path);

static void add_path(struct named_paths *named, const char *base, const char *path, const char *reason)
{
    AUTO_FREE char *resolved = follow(named, base, path, reason, &(unsigned){ 0 });

    if (record(named, resolved, true, reason))
        add_links_from(named, resolved);
}

struct visit {
    struct named_paths *named;
    const char *folder;
    bool takes_all; /* The folder is protected as a whole. Otherwise only the settings in it are. */
};

static void visit_folder(struct visit visit);

static int visit_entry(void *context, int folder, const struct dirent *entry)
{
    const struct visit *visit = context;
    struct named_paths *named = visit->named;

    (void)folder;
    if (entry->d_type != DT_LNK && entry->d_type != DT_DIR)
        return 0;
    AUTO_FREE char *path = path_join(visit->folder, entry->d_name);
    const char *relative = visit->takes_all ? NULL : path_below(path, named->config->workspace);

    /* The checkouts in .claude/worktrees are no settings, and may well link to the main one's packages. */
    if (visit->takes_all ? !str_eq(entry->d_name, "worktrees") && named->steps++ < MAX_STEPS
                         : protected_match_setting(path, relative, (mode_t)DTTOIF(entry->d_type)).kind != PROTECTED_NOT)
        add_links_from(named, path);
    if (relative && protected_holds_settings(relative) && entry->d_type == DT_DIR)
        visit_folder((struct visit){ named, path, false });
    return 0;
}

static void visit_folder(struct visit visit)
{
    note_error(visit.named, visit.folder, -folder_visit(AT_FDCWD, visit.folder, visit_entry, &visit));
}

/* For a path that is protected already: adds where it leads if it is a link, and where the links in it lead. */
static void add_links_from(struct named_paths *named, const char *path)
{
    struct stat st;

    if (lstat(path, &st) < 0)
        note_error(named, path, errno);
    else if (S_ISDIR(st.st_mode))
        visit_folder((struct visit){ named, path, true });
    /* .claude/CLAUDE.md may lead to AGENTS.md, which starts no command. */
    else if (S_ISLNK(st.st_mode) && !str_ends(path, ".md"))
        add_path(named, "/", path, make_reason(named, "is where the link ", path, " leads"));
}

/* Git takes a relative path from the top of whichever checkout it works in. */
static void add_program_path(struct named_paths *named, const char *path, const char *reason)
{
    for (size_t i = 0; i < (path[0] == '/' ? 1 : named->trees.count); i++)
        add_path(named, path[0] == '/' ? "/" : named->trees.items[i], path, reason);
}

static void add_hook_folder(struct named_paths *named, const char *path, const char *reason)
{
    AUTO_FREE char *from_root = path_clean("/", path);

    add_program_path(named, path, reason);
    for (char *at = from_root; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (path[0] != '/')
        strlist_add(&named->hook_folders, from_root + 1);
    /* husky's hooks, in a folder called _, run the scripts beside that folder. */
    if (str_ends(path, "/_")) {
        AUTO_FREE char *scripts = path_parent(path);

        add_hook_folder(named, scripts, reason);
    }
}

static void add_config(struct named_paths *named, const char *base, const char *name, unsigned depth)
{
    AUTO_FREE char *path = name[0] == '/' ? xstrdup(name) : path_join(base, name);
    AUTO_FREE char *folder = path_parent(path);
    AUTO_GIT_CONFIG struct git_config config = { 0 };

    note_error(named, path, -git_config_read(path, &config));
    for (const struct git_setting *setting = config.settings; setting < config.settings + config.count; setting++) {
        bool is_include = git_setting_is_include(setting), is_hooks = str_eq(setting->name, "core.hookspath");

        if (!setting->value || !setting->value[0] ||
            !(is_include || is_hooks || str_eq(setting->name, "init.templatedir") ||
              (str_eq(setting->name, "core.fsmonitor") && strchr(setting->value, '/'))))
            continue;
        AUTO_FREE char *value = git_setting_path(setting, named->config->home);
        const char *reason = make_reason(named, "is named by ", path, "");

        if (is_hooks) {
            add_hook_folder(named, value, reason);
        } else if (!is_include) {
            add_program_path(named, value, reason);
        } else if (depth < MAX_INCLUDE_DEPTH && named->steps++ < MAX_STEPS) {
            AUTO_FREE char *included = value[0] == '/' ? xstrdup(value) : path_join(folder, value);

            add_path(named, "/", included, reason);
            add_config(named, "/", included, depth + 1);
        }
    }
}

static void add_git_folder(struct named_paths *named, const char *git_folder)
{
    AUTO_FREE char *common = git_folder_common(git_folder);
    AUTO_FREE char *hooks = path_join(common, "hooks");
    AUTO_FREE char *config = path_join(common, "config");

    free(follow(named, "/", git_folder, "is on the way to the git folder", &(unsigned){ 0 }));
    add_links_from(named, hooks);
    add_links_from(named, config);
    add_config(named, "/", config, 0);
    add_config(named, git_folder, "config.worktree", 0);
}

/* The checkouts around the workspace count too: a run can make a repository of any folder, for a later run to start in.
 */
static void add_workspace(struct named_paths *named, const char *workspace)
{
    AUTO_STRLIST struct strlist git_folders = { 0 };

    for (const char *end = workspace; *end;) {
        end = strchrnul(end + 1, '/');
        AUTO_FREE char *folder = xstrndup(workspace, (size_t)(end - workspace));
        char *git_folder = git_folder_of_tree(folder);

        if (git_folder || !*end)
            strlist_add(&named->trees, folder);
        if (git_folder)
            strlist_take(&git_folders, git_folder);
    }
    if (git_folder_is(workspace, strlen(workspace)))
        strlist_add(&git_folders, workspace);
    for (size_t i = 0; i < git_folders.count; i++)
        add_git_folder(named, git_folders.items[i]);
    visit_folder((struct visit){ named, workspace, false });
}

static int make_list(void *context)
{
    struct named_paths *named = context;
    AUTO_STRLIST struct strlist configs = { 0 };

    strlist_free(&named->trees);
    strlist_free(&named->hook_folders);
    map_free(&named->paths);
    named->doubt = NULL;
    named->steps = 0;
    if (named->config->workspace)
        add_workspace(named, named->config->workspace);
    places_git_configs(named->config, &configs);
    strlist_add(&configs, SYSTEM_CONFIG);
    for (size_t i = 0; i < configs.count; i++) {
        add_path(named, "/", configs.items[i], "is git's config");
        add_config(named, "/", configs.items[i], 0);
    }
    return 0;
}

const char *named_paths_doubt(struct named_paths *named)
{
    if (named->is_complete)
        return NULL;
    pthread_mutex_lock(&named->lock);
    /* A git folder may lie beyond the broker's reach. */
    if (!named->is_complete && outside_call(make_list, named) < 0)
        named->doubt = "could not be checked";
    const char *doubt = named->doubt;
    named->is_complete = !doubt;
    pthread_mutex_unlock(&named->lock);
    return doubt;
}

/* With "tools/hooks": any tools/hooks/pre-commit, and any link called tools or tools/hooks. Returns the root's end. */
static const char *match_hook_folder(const char *folder, const char *path, mode_t type)
{
    const char *base = path_base(path);
    bool is_hook = !S_ISDIR(type) && protected_is_hook_name(base);

    if (!folder[0] || !(is_hook || S_ISLNK(type)))
        return is_hook ? strchr(base, '\0') : NULL;
    for (const char *name = path + 1; name; name = path_next_name(name)) {
        if (is_hook && name_match(name, folder) == base - 1)
            return base - 1;
        for (const char *end = folder; S_ISLNK(type) && *end;) {
            end = strchrnul(end + 1, '/');
            AUTO_FREE char *way = xstrndup(folder, (size_t)(end - folder));

            if (name_is(name, way))
                return strchr(name, '\0');
        }
    }
    return NULL;
}

struct protected_match named_paths_match(struct named_paths *named, const char *path, mode_t type)
{
    if (named_paths_doubt(named))
        return (struct protected_match){ 0 };
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        const struct entry *entry = map_get(&named->paths, path, (size_t)(end - path));

        if (entry && (entry->is_whole || (!*end && S_ISLNK(type))))
            return (struct protected_match){ PROTECTED_FIXED, (size_t)(end - path), .reason = entry->reason };
    }
    for (size_t i = 0; i < named->hook_folders.count; i++) {
        const char *end = match_hook_folder(named->hook_folders.items[i], path, type);

        if (end)
            return (struct protected_match){ PROTECTED_SETTING, (size_t)(end - path),
                                             .reason = "is at core.hooksPath" };
    }
    return (struct protected_match){ 0 };
}
