#include "protect/git_names.h"

#include <fts.h>

#include "common/file.h"
#include "common/path.h"
#include "git/folder.h"
#include "resolve/name_match.h"

#define MAX_ADOPTED_NAMES 100000

/* By their place in a git folder. */
static const struct {
    const char *pattern;
    enum protected_kind kind;
} git_names[] = {
    { "hooks", PROTECTED_FIXED },
    /* The old ways to give a remote its URL. */
    { "branches/*", PROTECTED_FIXED },
    { "remotes/*", PROTECTED_FIXED },
    { "config", PROTECTED_GIT_CONFIG },
    { "config.worktree", PROTECTED_GIT_CONFIG },
    { "gitdir", PROTECTED_GIT_BACK_LINK },
    { "commondir", PROTECTED_GIT_COMMON_LINK },
    { "objects/info/alternates", PROTECTED_GIT_ALTERNATES },
    /* `git rebase --continue` and `git cherry-pick --continue` run exec lines and merge strategies from these. */
    { "rebase-merge/git-rebase-todo", PROTECTED_GIT_TODO },
    { "rebase-merge/strategy", PROTECTED_GIT_STRATEGY },
    { "sequencer/opts", PROTECTED_GIT_CONFIG },
};

/* What `relative` would be in a git folder; `ret_end` is where its protected name ends. */
static enum protected_kind kind_in_git_folder(const char *relative, mode_t type, const char **ret_end)
{
    for (size_t i = 0; i < ARRAY_LEN(git_names); i++) {
        const char *end = *ret_end = name_match(relative, git_names[i].pattern);

        if (!end)
            continue;
        if (git_names[i].kind != PROTECTED_FIXED)
            return !*end && S_ISREG(type) ? git_names[i].kind : PROTECTED_FIXED;

        /* `git init` makes the hooks folder and its samples, which git never runs. */
        bool is_sample = *end && !strchr(end + 1, '/') && str_ends(end, ".sample") && S_ISREG(type);
        return is_sample || (!*end && S_ISDIR(type)) ? PROTECTED_NOT : PROTECTED_FIXED;
    }
    return PROTECTED_NOT;
}

struct protected_match protected_match_git(const char *path, const char *relative, mode_t type)
{
    for (const char *name = relative; name; name = path_next_name(name)) {
        const char *end;
        enum protected_kind kind = kind_in_git_folder(name, type, &end);
        size_t folder_length = (size_t)(name - 1 - path);

        if (kind != PROTECTED_NOT && git_folder_is(path, folder_length))
            return (struct protected_match){ kind, (size_t)(end - path), folder_length, NULL };
    }

    struct protected_match whole = { .root_length = strlen(path) };
    if (name_is(path_base(path), ".git") && !S_ISDIR(type))
        whole.kind = S_ISREG(type) ? PROTECTED_GIT_FILE : PROTECTED_FIXED;
    else if (name_is(path_base(path), FILE_NEW_PREFIX "*"))
        whole.kind = PROTECTED_FIXED; /* Checked content on its way in, which another run must not open. */
    else if (S_ISLNK(type) && git_folder_holds(path))
        whole.kind = PROTECTED_GIT_SYMLINK;
    return whole;
}

static enum protected_kind kind_once_adopted(const FTSENT *entry, const char *relative)
{
    const char *end;

    if (entry->fts_info != FTS_F && entry->fts_info != FTS_D && entry->fts_info != FTS_DP)
        return PROTECTED_FIXED;
    if (entry->fts_info == FTS_F && str_eq(relative, "config"))
        return PROTECTED_NEW_GIT_FOLDER;
    if (name_match(relative, "worktrees") || kind_in_git_folder(relative, entry->fts_statp->st_mode, &end))
        return PROTECTED_FIXED;
    return PROTECTED_NOT;
}

enum protected_kind protected_match_new_git_folder(const char *path)
{
    if (!git_folder_completed_by(path))
        return PROTECTED_NOT;
    if (name_is(path_base(path), "commondir"))
        return PROTECTED_FIXED;

    AUTO_FREE char *folder = path_parent(path);
    FTS *walk = fts_open((char *[]){ folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    enum protected_kind found = PROTECTED_NOT;
    if (!walk)
        return PROTECTED_FIXED;

    for (size_t count = 0; found != PROTECTED_FIXED; count++) {
        errno = 0;
        const FTSENT *entry = fts_read(walk);
        if (!entry && errno == 0)
            break;

        enum protected_kind kind = !entry || count == MAX_ADOPTED_NAMES
                                       ? PROTECTED_FIXED
                                       : kind_once_adopted(entry, path_below(entry->fts_path, folder));
        if (kind != PROTECTED_NOT)
            found = kind;
    }
    fts_close(walk);
    return found;
}
