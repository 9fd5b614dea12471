#include "secrets/login_files.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/map.h"
#include "common/path.h"
#include "git/config.h"
#include "git/folder.h"
#include "resolve/name_match.h"
#include "secrets/git_logins.h"

enum {
    MAX_FILES_FOR_A_CONFIG = 256,
    MAX_REMEMBERED_FOLDERS = 16384,
    MAX_LINES_BYTES = 256 << 20,
};

/* By their place in a git folder; the first that matches counts. */
static const struct {
    const char *pattern;
    enum login_file kind;
} git_names[] = {
    { "config.lock", LOGIN_FILE_LOCK },       { "config.worktree.lock", LOGIN_FILE_LOCK },
    { FILE_NEW_PREFIX "*", LOGIN_FILE_LOCK }, { "config*", LOGIN_FILE_CONFIG },
    { ".config.*", LOGIN_FILE_CONFIG },       { "#config#", LOGIN_FILE_CONFIG },
    { "fetch_head", LOGIN_FILE_LINES },       { "logs/*", LOGIN_FILE_LINES },
    { "remotes/*", LOGIN_FILE_LINES },        { "branches/*", LOGIN_FILE_LINES },
    { "lfs/logs/*", LOGIN_FILE_LINES },
};

struct login_files {
    const struct config *config;
    pthread_rwlock_t lock;
    struct map searched; /* Folders. */
    struct map included; /* Files. */
    struct map written;  /* Paths, to the text as a string. */
};

struct login_files *login_files_open(const struct config *config)
{
    struct login_files *files = xcalloc(1, sizeof(*files));

    files->config = config;
    pthread_rwlock_init(&files->lock, NULL);
    return files;
}

void login_files_free(struct login_files *files)
{
    map_free(&files->searched);
    map_free(&files->included);
    map_free(&files->written);
    pthread_rwlock_destroy(&files->lock);
    free(files);
}

static bool has_key(struct login_files *files, const struct map *map, const char *key, size_t length)
{
    pthread_rwlock_rdlock(&files->lock);
    bool found = map_get(map, key, length) != NULL;
    pthread_rwlock_unlock(&files->lock);
    return found;
}

/* A run can take the permissions off the user's config. What Landlock or another user closes is not our business. */
static bool error_hides_includes(const char *path, int error)
{
    AUTO_FREE char *folder = path_parent(path);
    struct stat st;

    if (error != -EACCES)
        return error == -EMFILE || error == -ENFILE || error == -ENOMEM;
    return access(path, R_OK) < 0 && (stat(folder, &st) < 0 || st.st_uid == geteuid());
}

/* Adds to `queue` what the config at `path` includes, whatever the condition. These return whether all is known. */
static bool queue_includes(const struct login_files *files, const char *path, struct strlist *queue)
{
    AUTO_GIT_CONFIG struct git_config config = { 0 };
    AUTO_FREE char *folder = path_parent(path);

    int result = git_config_read(path, &config);
    for (size_t i = 0; i < config.count && queue->count < MAX_FILES_FOR_A_CONFIG; i++) {
        const char *value = config.settings[i].value;

        if (!value || !git_setting_is_include(&config.settings[i]))
            continue;
        AUTO_FREE char *spelled = git_setting_path(&config.settings[i], files->config->home);
        AUTO_FREE char *named = spelled[0] == '/' ? xstrdup(spelled) : path_join(folder, spelled);
        if (!strlist_has(queue, named))
            strlist_add(queue, named);
    }
    return !error_hides_includes(path, result);
}

static bool learn_includes(struct login_files *files, const char *path)
{
    AUTO_STRLIST struct strlist queue = { 0 };

    bool is_known = queue_includes(files, path, &queue);
    for (size_t i = 0; i < queue.count; i++) {
        AUTO_FREE char *resolved = git_pointer_resolve("/", queue.items[i], "");

        if (!resolved)
            continue;
        pthread_rwlock_wrlock(&files->lock);
        map_put(&files->included, resolved, strlen(resolved), 1);
        pthread_rwlock_unlock(&files->lock);
        is_known &= queue_includes(files, queue.items[i], &queue);
    }
    return is_known;
}

static bool search_git_folder(struct login_files *files, const char *git_folder)
{
    AUTO_FREE char *common = git_folder_common(git_folder);
    AUTO_FREE char *shared = path_join(common, "config");
    AUTO_FREE char *own = path_join(git_folder, "config.worktree");

    return learn_includes(files, shared) && learn_includes(files, own);
}

/* A folder is marked only after those above it, and only once what it includes is known. */
static bool search_folder(struct login_files *files, const char *path, size_t length)
{
    if (!length || has_key(files, &files->searched, path, length))
        return true;
    AUTO_FREE char *folder = xstrndup(path, length);
    if (!search_folder(files, path, (size_t)(strrchr(folder, '/') - folder)))
        return false;

    AUTO_FREE char *git_folder = git_folder_of_tree(folder);
    bool may_be_bare = strstr(folder, "/.git/modules/") || (str_ends(folder, ".git") && !str_ends(folder, "/.git"));
    if ((git_folder || may_be_bare) && !search_git_folder(files, git_folder ?: folder))
        return false;

    pthread_rwlock_wrlock(&files->lock);
    if (files->searched.count == MAX_REMEMBERED_FOLDERS)
        map_free(&files->searched);
    map_put(&files->searched, path, length, 1);
    pthread_rwlock_unlock(&files->lock);
    return true;
}

bool login_files_search_above(struct login_files *files, const char *path)
{
    const char *workspace = files->config->workspace, *objects = strstr(path, "/.git/objects/");

    return (!workspace || path_within(path, workspace) || search_folder(files, workspace, strlen(workspace))) &&
           search_folder(files, path, (size_t)((objects ?: strrchr(path, '/')) - path));
}

/* A submodule's folder still counts after a run has moved its HEAD away. */
static bool is_or_was_git_folder(const char *path, size_t length)
{
    AUTO_FREE char *config = xformat("%.*s/config", (int)length, path);

    return git_folder_is(path, length) ||
           (strstr(config, "/.git/modules/") && !strstr(config, "/refs/") && access(config, F_OK) == 0);
}

static enum login_file kind_by_name(const char *path)
{
    for (const char *name = path + 1; name; name = path_next_name(name))
        for (size_t i = 0; i < ARRAY_LEN(git_names); i++) {
            const char *end = name_match(name, git_names[i].pattern);
            size_t length = (size_t)(name - 1 - path);

            if (end && (!*end || git_names[i].kind == LOGIN_FILE_LINES) && is_or_was_git_folder(path, length))
                return git_names[i].kind;
        }
    if (name_is(path_base(path), "config.worktree"))
        return LOGIN_FILE_CONFIG;
    return name_is(path_base(path), "config") ? LOGIN_FILE_MAYBE_CONFIG : LOGIN_FILE_NOT;
}

enum login_file login_file_kind(struct login_files *files, const char *path)
{
    const struct config *config = files->config;
    enum login_file kind =
        has_key(files, &files->included, path, strlen(path)) ? LOGIN_FILE_CONFIG : kind_by_name(path);

    if (kind == LOGIN_FILE_NOT || strlist_has(&config->read_grants, path) || strlist_has(&config->write_grants, path) ||
        policy_lifts_sandbox(&config->policy))
        return LOGIN_FILE_NOT;
    return kind;
}

static bool is_config(const struct buf *text)
{
    AUTO_GIT_CONFIG struct git_config config = { 0 };

    return git_config_parse(buf_str(text), text->length, &config) == 0;
}

static bool is_repository_config(const struct buf *text)
{
    AUTO_GIT_CONFIG struct git_config config = { 0 };

    git_config_parse(buf_str(text), text->length, &config);
    return git_config_get(&config, "core.repositoryformatversion") != NULL;
}

static bool was_written_by_run(struct login_files *files, const char *path, const struct buf *text)
{
    pthread_rwlock_rdlock(&files->lock);
    const char *written = map_get(&files->written, path, strlen(path));
    bool is_same = written && strlen(written) == text->length && str_eq(written, buf_str(text));
    pthread_rwlock_unlock(&files->lock);
    return is_same;
}

void login_files_note_written(struct login_files *files, const char *path, const struct buf *text)
{
    if (!strchr(buf_str(text), '@'))
        return;
    pthread_rwlock_wrlock(&files->lock);
    map_remove(&files->written, path, strlen(path));
    memcpy(map_put(&files->written, path, strlen(path), text->length + 1), buf_str(text), text->length + 1);
    pthread_rwlock_unlock(&files->lock);
}

int login_file_copy(struct login_files *files, enum login_file kind, const char *path, const char *source,
                    struct buf *out)
{
    AUTO_BUF struct buf text = { 0 };

    if (kind == LOGIN_FILE_NOT)
        return 0;
    int result =
        file_read_at(AT_FDCWD, source, 0, kind == LOGIN_FILE_LINES ? MAX_LINES_BYTES : GIT_CONFIG_MAX_BYTES, &text);
    if (kind == LOGIN_FILE_UNKNOWN && (result == 0 || result == -EFBIG))
        return result == 0 && is_config(&text) && git_logins_hide(&text, out) ? -EACCES : 0;
    if (kind == LOGIN_FILE_MAYBE_CONFIG && (result == -EFBIG || (result == 0 && !is_repository_config(&text))))
        return 0;
    if (result < 0)
        return result;
    if (kind == LOGIN_FILE_LINES)
        return memchr(buf_str(&text), '@', text.length) && git_logins_hide_in_lines(&text, out);
    /* The user may have added one since the search. */
    if (strcasestr(buf_str(&text), "[include"))
        learn_includes(files, path);
    return (git_logins_hide(&text, out) && !was_written_by_run(files, path, &text)) || kind == LOGIN_FILE_LOCK;
}

bool login_file_holds_login(struct login_files *files, enum login_file kind, const char *path)
{
    AUTO_BUF struct buf copy = { 0 };
    struct stat st;

    return kind != LOGIN_FILE_NOT && lstat(path, &st) == 0 && S_ISREG(st.st_mode) &&
           login_file_copy(files, kind, path, path, &copy) != 0;
}
