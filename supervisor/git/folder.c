#include "git/folder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/path.h"
#include "resolve/name_match.h"

#define SIGNATURE_NAMES 3

/* The names that make a folder a git folder. One that only serves linked worktrees needs no HEAD of its own. */
static const char *const signatures[][SIGNATURE_NAMES] = {
    { "objects", "refs", "HEAD" },
    { "objects", "refs", "worktrees" },
    { "commondir", "HEAD" },
};

/* People also keep worktrees in a bare repository, and files that those share. */
// clang-format off
static const char *const bare_names[] = {
    "branches", "common", "config", "config.lock", "config.worktree", "description", "fetch_head", "gc.*", "head",
    "head.lock", "hooks", "index", "info", "lfs", "logs", "modules", "objects", "orig_head", "packed-refs*",
    "rebase-apply", "rebase-merge", "refs", "reftable", "remotes", "rr-cache", "sequencer", "shallow*", "worktrees",
};
// clang-format on

static bool same_name(const char *name, const char *signature_name)
{
    return name_is(name, str_eq(signature_name, "HEAD") ? "head" : signature_name);
}

/* A dangling link counts, since its target can be made later. */
static bool has_name(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    struct stat st;

    return lstat(path, &st) == 0 || errno == ENAMETOOLONG || errno == ENOMEM;
}

/* `assumed`, if not NULL, counts as present. */
static bool has_signature(const char *folder, const char *assumed)
{
    for (size_t row = 0; row < ARRAY_LEN(signatures); row++) {
        const char *const *names = signatures[row];
        bool complete = true;

        for (size_t i = 0; complete && i < SIGNATURE_NAMES && names[i]; i++)
            complete = (assumed && same_name(assumed, names[i])) || has_name(folder, names[i]);
        if (complete)
            return true;
    }
    return false;
}

static bool is_by_itself(const char *folder)
{
    return name_is(path_base(folder), ".git") || has_signature(folder, NULL);
}

bool git_folder_is(const char *path, size_t length)
{
    AUTO_FREE char *folder = length ? xstrndup(path, length) : xstrdup("/");
    if (is_by_itself(folder))
        return true;

    AUTO_FREE char *parent = path_parent(folder);
    AUTO_FREE char *owner = path_parent(parent);
    return name_is(path_base(parent), "worktrees") && is_by_itself(owner);
}

bool git_folder_is_sign(const char *name)
{
    for (size_t row = 0; row < ARRAY_LEN(signatures); row++) {
        for (size_t i = 0; i < SIGNATURE_NAMES && signatures[row][i]; i++) {
            if (same_name(name, signatures[row][i]))
                return true;
        }
    }
    return false;
}

bool git_folder_completed_by(const char *path)
{
    if (!git_folder_is_sign(path_base(path)))
        return false;

    AUTO_FREE char *folder = path_parent(path);
    return !git_folder_is(folder, strlen(folder)) && has_signature(folder, path_base(path));
}

bool git_folder_uses_name(const char *path)
{
    return NAME_MATCH_ANY(path, bare_names) != NULL;
}

/* Whether `path` is or lies in a checkout whose top is at or below `name`, one of its components. */
static bool is_in_checkout(const char *path, const char *name)
{
    for (; name; name = path_next_name(name)) {
        AUTO_FREE char *dot_git = xformat("%.*s/.git", (int)(strchrnul(name, '/') - path), path);
        struct stat st;

        if (lstat(dot_git, &st) == 0)
            return true;
    }
    return false;
}

bool git_folder_holds(const char *path)
{
    for (const char *name = path; (name = path_next_name(name));) {
        if (name_match(name, ".git"))
            return true;
    }
    for (const char *name = path; (name = path_next_name(name));) {
        const char *inside = path_next_name(name);

        if (git_folder_is(path, (size_t)(strchrnul(name, '/') - path)) &&
            (!inside || git_folder_uses_name(inside) || !is_in_checkout(path, inside)))
            return true;
    }
    return false;
}

static char *written_path(const char *text, const char *prefix)
{
    if (!str_starts(text, prefix))
        return NULL;
    text += strlen(prefix);

    size_t length = strlen(text);
    while (length && (text[length - 1] == '\n' || text[length - 1] == '\r'))
        length--;
    return length ? xstrndup(text, length) : NULL;
}

char *git_pointer_spelled(const char *folder, const char *text, const char *prefix)
{
    AUTO_FREE char *written = written_path(text, prefix);
    bool has_name = false;

    for (const char *name = written; name; name = path_next_name(name)) {
        if (!name_match(name, ".."))
            has_name = true;
        else if (has_name)
            return NULL;
    }
    return written ? path_clean(folder, written) : NULL;
}

char *git_pointer_resolve(const char *folder, const char *text, const char *prefix)
{
    AUTO_FREE char *written = written_path(text, prefix);
    if (!written)
        return NULL;

    AUTO_FREE char *path = written[0] == '/' ? xstrdup(written) : path_join(folder, written);
    char *resolved = realpath(path, NULL);
    struct stat st;
    if (resolved || errno != ENOENT || lstat(path, &st) == 0)
        return resolved;

    AUTO_FREE char *parent = path_parent(path);
    AUTO_FREE char *resolved_parent = realpath(parent, NULL);
    return resolved_parent ? path_clean(resolved_parent, path_base(path)) : NULL;
}

int git_pointer_load(const char *folder, const char *name, struct buf *into)
{
    AUTO_FREE char *path = path_join(folder, name);

    return file_read_at(AT_FDCWD, path, O_NOFOLLOW, GIT_POINTER_MAX_BYTES, into);
}

char *git_pointer_read(const char *folder, const char *name, const char *prefix)
{
    AUTO_BUF struct buf text = { 0 };

    return git_pointer_load(folder, name, &text) < 0 ? NULL : git_pointer_resolve(folder, buf_str(&text), prefix);
}

char *git_folder_of_tree(const char *top)
{
    AUTO_FREE char *path = path_join(top, ".git");
    struct stat st;

    if (lstat(path, &st) < 0)
        return NULL;
    if (S_ISREG(st.st_mode))
        return git_pointer_read(top, ".git", "gitdir: ");
    return S_ISDIR(st.st_mode) ? xstrdup(path) : realpath(path, NULL);
}

bool git_folder_is_around(const char *git_folder, const char *tree)
{
    for (const char *at = git_folder; (at = strstr(at, "/.git/")); at++)
        if (strncmp(tree, git_folder, (size_t)(at - git_folder) + 1) == 0)
            return true;
    return false;
}

char *git_folder_common(const char *git_folder)
{
    char *common = git_pointer_read(git_folder, "commondir", "");

    return common ? common : xstrdup(git_folder);
}
