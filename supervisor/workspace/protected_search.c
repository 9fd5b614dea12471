#include "workspace/protected_search.h"

#include <dirent.h>
#include <limits.h>
#include <sys/stat.h>

#include "common/path.h"
#include "proc/outside.h"
#include "workspace/git_config.h"
#include "workspace/git_folder.h"
#include "workspace/name_match.h"
#include "workspace/places.h"
#include "workspace/protected_names.h"
#include "workspace/protected_pointers.h"

#define SYSTEM_CONFIG "/etc/gitconfig"
#define MAX_LINKS 40
#define MAX_INCLUDE_DEPTH 10
#define MAX_STEPS_PER_FOLDER 4096 /* Names looked at in protected folders, and files included. */

/* The search of one folder, with the lock held. */
struct search {
    struct protected_aliases *aliases;
    const char *folder; /* NULL for the user's config. */
    unsigned steps;
    bool failed;
    bool is_git_folder;   /* It is searched as one, and not as a checkout. */
    struct strlist named; /* What git would run, relative to the folder. */
};

static const char *const hook_names[] = {
    "applypatch-msg",  "commit-msg",       "fsmonitor-watchman", "p4-*",
    "post-applypatch", "post-checkout",    "post-commit",        "post-index-change",
    "post-merge",      "post-receive",     "post-rewrite",       "post-update",
    "pre-applypatch",  "pre-auto-gc",      "pre-commit",         "pre-merge-commit",
    "pre-push",        "pre-rebase",       "pre-receive",        "prepare-commit-msg",
    "proc-receive",    "push-to-checkout", "sendemail-validate", "reference-transaction",
    "update",
};

bool protected_aliases_is_hook_name(const char *name)
{
    return NAME_MATCH_ANY(name, hook_names);
}

static void note_error(struct search *search, const char *path, int error)
{
    search->failed |= git_repo_error_hides(search->aliases->repo, path, error);
}

static void record(struct search *search, const char *path, enum alias alias)
{
    const char *workspace = search->aliases->config->workspace;

    /* Whoever chose the workspace means to work in it, whatever else leads there. */
    if (workspace && path_within(workspace, path))
        return;
    enum alias *known = map_put(&search->aliases->found, path, strlen(path), sizeof(*known));
    if (*known < alias)
        *known = alias;
}

/* Resolves `path` from `base` as far as it exists, into a new string, and records each link and folder on the way. */
static char *follow(struct search *search, const char *base, const char *path, unsigned *links)
{
    AUTO_FREE char *names = xstrdup(path);
    char *at = xstrdup(path[0] == '/' ? "/" : base), *rest = names;

    for (const char *name; (name = strsep(&rest, "/"));) {
        AUTO_FREE char *folder = at;
        char text[PATH_MAX];

        at = path_clean(folder, *name ? name : ".");
        ssize_t length = readlink(at, text, sizeof(text) - 1);
        if (length < 0)
            note_error(search, at, errno);
        record(search, at, length < 0 ? ALIAS_WAY : ALIAS_WHOLE);
        if (length >= 0 && ++*links <= MAX_LINKS) {
            text[length] = '\0';
            free(at);
            at = follow(search, folder, text, links);
        }
    }
    return at;
}

static void protect(struct search *search, const char *base, const char *path);

static void protect_links_in(struct search *search, const char *folder)
{
    DIR *dir = opendir(folder);
    if (!dir) {
        note_error(search, folder, errno);
        return;
    }
    for (struct dirent *entry; search->steps < MAX_STEPS_PER_FOLDER && (entry = readdir(dir));) {
        AUTO_FREE char *path = path_join(folder, entry->d_name);

        /* A run may make any number of samples, which must not use up the steps. */
        search->steps += !str_ends(entry->d_name, ".sample");
        if (entry->d_type == DT_REG || str_eq(entry->d_name, ".") || str_eq(entry->d_name, ".."))
            continue;
        /* The checkouts in .claude/worktrees are no settings, and may well link to the main one's packages. */
        if (entry->d_type != DT_DIR)
            protect(search, folder, entry->d_name);
        else if (!str_eq(entry->d_name, "worktrees"))
            protect_links_in(search, path);
    }
    closedir(dir);
}

static void protect(struct search *search, const char *base, const char *path)
{
    unsigned links = 0;
    AUTO_FREE char *resolved = follow(search, base, path, &links);
    const enum alias *known = map_get(&search->aliases->found, resolved, strlen(resolved));

    if (!known || *known == ALIAS_WHOLE)
        return;
    record(search, resolved, ALIAS_WHOLE);
    protect_links_in(search, resolved);
}

/* For a name that is protected as it stands: only what it leads to by links is added. */
static void protect_links_from(struct search *search, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    struct stat st;

    if (lstat(path, &st) < 0)
        note_error(search, path, errno);
    else if (S_ISLNK(st.st_mode))
        protect(search, folder, name);
    else if (S_ISDIR(st.st_mode))
        protect_links_in(search, path);
}

/* A git folder's own hooks folder has its rules already, which let `git init` make it. */
static void add_named(struct search *search, const char *name)
{
    AUTO_FREE char *path = path_clean("/", name);

    if (name[0] == '/')
        protect(search, "/", name);
    else if (!search->folder || !str_eq(path, search->is_git_folder ? "/hooks" : "/.git/hooks") || strstr(name, ".."))
        strlist_add(&search->named, name);
}

static void search_config(struct search *search, const char *base, const char *name, unsigned depth)
{
    const char *home = search->aliases->config->home;
    AUTO_FREE char *path = name[0] == '/' ? xstrdup(name) : path_join(base, name);
    AUTO_FREE char *folder = path_parent(path);
    AUTO_GIT_CONFIG struct git_config config = { 0 };

    note_error(search, path, -git_config_read(path, &config));
    for (size_t i = 0; i < config.count; i++) {
        const char *key = config.settings[i].name, *value = config.settings[i].value;
        if (!value || !*value)
            continue;

        if (str_starts(value, ":(optional)"))
            value += strlen(":(optional)");
        AUTO_FREE char *named = home && str_starts(value, "~/") ? path_join(home, value + 2) : xstrdup(value);
        if (str_eq(key, "core.hookspath") || (str_eq(key, "core.fsmonitor") && strchr(value, '/')) ||
            (str_eq(key, "init.templatedir") && named[0] == '/')) {
            /* husky's hooks, in a folder called _, run the scripts beside that folder. */
            if (str_eq(key, "core.hookspath") && str_ends(named, "/_"))
                named[strlen(named) - strlen("/_")] = '\0';
            add_named(search, named);
        } else if (git_setting_is_include(&config.settings[i]) && depth < MAX_INCLUDE_DEPTH &&
                   search->steps++ < MAX_STEPS_PER_FOLDER) {
            AUTO_FREE char *included = named[0] == '/' ? xstrdup(named) : path_join(folder, named);

            protect(search, "/", included);
            search_config(search, folder, named, depth + 1);
        }
    }
}

bool protected_search_user(struct protected_aliases *aliases)
{
    struct search search = { .aliases = aliases };
    AUTO_STRLIST struct strlist configs = { 0 };

    if (aliases->knows_user)
        return true;
    places_git_configs(aliases->config, &configs);
    strlist_add(&configs, SYSTEM_CONFIG);
    for (size_t i = 0; i < configs.count; i++) {
        const char *path = configs.items[i];

        if (git_repo_in_bounds(aliases->repo, path, GRANT_WRITE))
            protect(&search, "/", path);
        else
            protect_links_from(&search, "/", path + 1);
        search_config(&search, "/", path, 0);
    }
    strlist_free(&aliases->users_named);
    aliases->users_named = search.named;
    aliases->knows_user = !search.failed;
    return aliases->knows_user;
}

static void search_repository(struct search *search, const char *git_folder)
{
    const struct strlist *users_named = &search->aliases->users_named;
    AUTO_FREE char *common = git_folder_common(git_folder);
    AUTO_FREE char *parent = path_parent(git_folder);

    /* A worktree's commondir can be written afterwards. */
    if (str_eq(common, git_folder) && str_eq(path_base(parent), "worktrees")) {
        AUTO_FREE char *owner = path_parent(parent);
        search_repository(search, owner);
    }
    protect_links_from(search, common, "hooks");
    protect_links_from(search, common, "config");
    search_config(search, common, "config", 0);
    search_config(search, git_folder, "config.worktree", 0);
    search->failed |= !protected_search_user(search->aliases);
    for (size_t i = 0; i < users_named->count; i++)
        add_named(search, users_named->items[i]);
}

struct errand {
    struct search *search;
    const char *git_folder;
};

static int run_errand(void *context)
{
    const struct errand *errand = context;

    search_repository(errand->search, errand->git_folder);
    return 0;
}

/*
 * Where the pointer leads need not exist yet. Every run finds the workspace's own, so its way can be guarded. With any
 * other that a link could turn aside, no one can say which of the checkout's files will be hooks.
 */
static void search_pointer(struct search *search, const char *pointer)
{
    AUTO_FREE char *resolved = git_pointer_resolve(search->folder, pointer, "gitdir: ");
    AUTO_FREE char *spelled = git_pointer_spelled(search->folder, pointer, "gitdir: ");
    AUTO_FREE char *dot_git = path_join(search->folder, ".git");
    const struct config *config = search->aliases->config;

    /* A repository that the broker cannot read still has its hooks in this checkout. */
    if (resolved && !git_repo_in_bounds(search->aliases->repo, resolved, GRANT_READ))
        search->failed = outside_call(run_errand, &(struct errand){ search, resolved }) < 0 || search->failed;
    else
        search_repository(search, resolved ? resolved : spelled ? spelled : dot_git);
    if (!config->workspace || !path_within(config->workspace, search->folder)) {
        if (protected_pointer_is_loose(search->aliases->repo, search->folder, pointer))
            record(search, search->folder, ALIAS_WHOLE);
    } else if (spelled &&
               (path_within(spelled, config->workspace) || path_within_any(spelled, &config->write_grants))) {
        free(follow(search, "/", spelled, &(unsigned){ 0 }));
    }
}

/* Git runs hooks from the top of a checkout, and from the git folder itself if it is bare or is pushed to. */
static void search_git(struct search *search)
{
    AUTO_FREE char *dot_git = path_join(search->folder, ".git");
    AUTO_BUF struct buf pointer = { 0 };
    struct stat st;

    search->is_git_folder = git_folder_is(search->folder, strlen(search->folder));
    if (search->is_git_folder)
        search_repository(search, search->folder);
    /* It may be a checkout too, and stay one when it is a git folder no longer. */
    search->is_git_folder = false;
    if (lstat(dot_git, &st) < 0) {
        note_error(search, dot_git, errno);
        return;
    }
    if (S_ISREG(st.st_mode)) {
        note_error(search, dot_git, -git_pointer_load(search->folder, ".git", &pointer));
        search_pointer(search, buf_str(&pointer));
        return;
    }

    AUTO_FREE char *git_folder = git_folder_of_tree(search->folder);
    if (git_folder)
        search_repository(search, git_folder);
}

static void protect_named(struct search *search)
{
    for (size_t i = 0; i < search->named.count; i++)
        protect(search, search->folder, search->named.items[i]);
    strlist_free(&search->named);
}

bool protected_search_folder(struct protected_aliases *aliases, const char *folder)
{
    struct search search = { .aliases = aliases, .folder = folder };
    bool has_settings = !git_repo_in_cache(aliases->repo, folder);

    search_git(&search);
    protect_named(&search);
    for (size_t i = 0; has_settings && i < protected_setting_count; i++) {
        const struct protected_setting *setting = &protected_settings[i];
        AUTO_FREE char *parent = setting->folder ? path_join(folder, setting->folder) : NULL;
        struct stat st;

        if (!parent) {
            protect_links_from(&search, folder, setting->name);
        } else if (lstat(parent, &st) == 0) {
            AUTO_FREE char *relative = path_join(setting->folder, setting->name);
            protect(&search, folder, relative);
        }
    }
    return !search.failed;
}

bool protected_search_tree(struct protected_aliases *aliases, const char *git_folder, const char *tree)
{
    struct search search = { .aliases = aliases, .folder = tree };

    search_repository(&search, git_folder);
    protect_named(&search);
    return !search.failed;
}

/* Whether `name` is there, or a link on the way to it. In doubt, yes. */
static bool is_occupied(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);

    for (const char *end = path + strlen(folder); *end;) {
        end = strchrnul(end + 1, '/');
        AUTO_FREE char *part = xstrndup(path, (size_t)(end - path));
        struct stat st;

        if (lstat(part, &st) < 0)
            return errno != ENOENT && errno != ENOTDIR;
        if (S_ISLNK(st.st_mode))
            break;
    }
    return true;
}

bool protected_aliases_would_adopt(const struct protected_aliases *aliases, const char *name, const char *pointer,
                                   const char *content)
{
    AUTO_FREE char *folder = path_parent(name);
    struct search search = { .aliases = protected_aliases_open(aliases->config, aliases->repo), .folder = folder };

    search.is_git_folder = git_folder_is_sign(path_base(name));
    if (pointer)
        search_pointer(&search, pointer);
    else
        search_repository(&search, search.is_git_folder ? folder : name);

    bool adopts = search.failed;
    /* A folder beside the checkout can be filled by a run that never comes upon the checkout. */
    for (size_t i = 0; !adopts && i < search.named.count; i++)
        adopts = strstr(search.named.items[i], "../") || is_occupied(content, search.named.items[i]);
    strlist_free(&search.named);
    protected_aliases_free(search.aliases);
    return adopts;
}
