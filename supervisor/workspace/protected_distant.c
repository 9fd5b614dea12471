#include "workspace/protected_distant.h"

#include <fcntl.h>

#include "common/file.h"
#include "common/folder.h"
#include "common/path.h"
#include "workspace/git_config.h"
#include "workspace/name_match.h"
#include "workspace/protected_names.h"

#define MAX_INCLUDED_BYTES (64 << 10)
/* A depth, since a run could use up any count. It cannot move a folder that holds a protected link or config. */
#define SEARCH_DEPTH 2

/* One folder of the search. */
struct visit {
    struct protected_aliases *aliases;
    const struct git_repo *repo;
    const char *folder;
    unsigned depth;
    bool has_lead; /* It holds a name that links and config are found from. */
};

static const char *without_dot(const char *name)
{
    return name + (name[0] == '.');
}

/* What a link called .envrc or .claude leads to is as a rule called envrc or claude. */
static bool is_like_setting(const char *name)
{
    for (size_t i = 0; i < protected_setting_count; i++) {
        const struct protected_setting *setting = &protected_settings[i];

        if (name_match(without_dot(name), without_dot(setting->folder ?: setting->name)))
            return true;
    }
    return false;
}

bool protected_distant_by_name(const char *relative)
{
    for (const char *name = relative; name; name = path_next_name(name)) {
        if (is_like_setting(name))
            return true;
    }
    return protected_aliases_is_hook_name(path_base(relative));
}

/* Git stops at an included file that is not valid, so one that is in use passes. In doubt, yes. */
static bool reads_as_git_config(const struct target *file)
{
    AUTO_GIT_CONFIG struct git_config config = { 0 };

    if (!file->st.st_size || file->st.st_size > MAX_INCLUDED_BYTES)
        return false;
    int result = git_config_read(fd_path(file->fd).text, &config);
    return result < 0 ? result != -EINVAL : config.count && strchr(config.settings[0].name, '.');
}

bool protected_distant_by_content(enum file_op op, const struct target *target)
{
    mode_t mode = target->st.st_mode;

    if (!S_ISREG(mode))
        return S_ISLNK(mode) || (S_ISDIR(mode) && op == FILE_MOVE_AWAY);
    return (mode & S_IXUSR) || str_ends(target->path, ".json") || reads_as_git_config(target);
}

static int search(struct visit *visit);

static int visit_entry(void *context, int folder, const struct dirent *entry)
{
    struct visit *visit = context;
    const char *name = entry->d_name;

    (void)folder;
    visit->has_lead |= name_is(name, ".git") || name_is(name, "head") || is_like_setting(name);
    if (entry->d_type != DT_DIR || visit->depth == SEARCH_DEPTH || protected_is_package_folder(name) ||
        str_eq(name, ".git"))
        return 0;

    AUTO_FREE char *path = path_join(visit->folder, name);
    return search(&(struct visit){ visit->aliases, visit->repo, path, visit->depth + 1, false });
}

/* Returns 1 if something is out of sight. */
static int search(struct visit *visit)
{
    int result = folder_visit(AT_FDCWD, visit->folder, visit_entry, visit);

    if (result < 0)
        return git_repo_error_hides(visit->repo, visit->folder, -result);
    return result || (visit->has_lead && !protected_aliases_search(visit->aliases, visit->folder));
}

bool protected_distant_search(struct protected_aliases *aliases, const struct git_repo *repo, const char *workspace)
{
    return search(&(struct visit){ .aliases = aliases, .repo = repo, .folder = workspace }) == 0;
}
