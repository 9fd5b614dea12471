#include "protect/lfs_hook.h"

#include <fcntl.h>

#include "common/file.h"
#include "common/path.h"
#include "git/folder.h"

#define MAX_HOOK_BYTES 1024

static const char *const hook_names[] = { "pre-push", "post-checkout", "post-commit", "post-merge" };

/* git-lfs must know the text for one of its own, or it reports a conflict. Later versions all know this one. */
char *lfs_hook_text(const char *name)
{
    return xformat(
        "#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { echo >&2 \"\\nThis repository is configured for "
        "Git LFS but 'git-lfs' was not found on your path. If you no longer wish to use Git LFS, remove this "
        "hook by deleting .git/hooks/%s.\\n\"; exit 2; }\ngit lfs %s \"$@\"\n",
        name, name);
}

bool lfs_hook_fits(const struct target *target)
{
    const char *name = path_base(target->path);

    if (!STR_IN(name, hook_names))
        return false;
    AUTO_FREE char *hooks = path_parent(target->path);
    AUTO_FREE char *git_folder = path_parent(hooks);
    AUTO_FREE char *ours = lfs_hook_text(name);
    AUTO_BUF struct buf text = { 0 };

    if (!str_eq(path_base(hooks), "hooks") || !git_folder_is(git_folder, strlen(git_folder)))
        return false;
    /* git-lfs tries to bring an older text up to date each time. */
    return !target_exists(target) || (file_read_at(AT_FDCWD, fd_path(target->fd).text, 0, MAX_HOOK_BYTES, &text) == 0 &&
                                      str_eq(buf_str(&text), ours));
}
