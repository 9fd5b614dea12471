#include "broker/git_lfs.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "common/file.h"
#include "common/path.h"
#include "proc/tree.h"
#include "workspace/git_folder.h"
#include "workspace/git_repo.h"
#include "workspace/protected_aliases.h"

enum {
    MAX_HOOK_BYTES = 1024,
};

static const char *const hook_names[] = { "pre-push", "post-checkout", "post-commit", "post-merge" };

/* git-lfs must know the text for one of its own, or it reports a conflict. Later versions all know this one. */
static char *hook_text(const char *name)
{
    return xformat(
        "#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { echo >&2 \"\\nThis repository is configured for "
        "Git LFS but 'git-lfs' was not found on your path. If you no longer wish to use Git LFS, remove this "
        "hook by deleting .git/hooks/%s.\\n\"; exit 2; }\ngit lfs %s \"$@\"\n",
        name, name);
}

static bool is_system_lfs(const struct request *request)
{
    char program[PATH_MAX];

    return caller_program(&request->caller, program) == 0 && str_eq(path_base(program), "git-lfs") &&
           !git_repo_in_bounds(workspace_repo(request->broker->session->workspace), program, GRANT_WRITE);
}

/* git-lfs tries to bring an older text up to date each time. */
static bool has_our_text(const struct target *hook)
{
    AUTO_FREE char *ours = hook_text(path_base(hook->path));
    AUTO_BUF struct buf text = { 0 };

    return file_read_at(AT_FDCWD, fd_path(hook->fd).text, 0, MAX_HOOK_BYTES, &text) == 0 &&
           str_eq(buf_str(&text), ours);
}

bool git_lfs_installs_hook(struct request *request, const struct target *target)
{
    const char *name = path_base(target->path);

    if (!STR_IN(name, hook_names))
        return false;
    AUTO_FREE char *hooks = path_parent(target->path);
    AUTO_FREE char *git_folder = path_parent(hooks);
    return str_eq(path_base(hooks), "hooks") && git_folder_is(git_folder, strlen(git_folder)) &&
           is_system_lfs(request) && (!target_exists(target) || has_our_text(target));
}

int git_lfs_open_hook(struct request *request, struct resolved *file,
                      int (*open_file)(struct request *request, struct resolved *file))
{
    if (!target_exists(&file->target)) {
        AUTO_FREE char *text = hook_text(path_base(file->target.path));

        request->is_draft = true;
        AUTO_CLOSE int hook = open_file(request, file);
        request->is_draft = false;
        int result = hook < 0 ? hook : fd_write_all(hook, text, strlen(text));
        if (result < 0)
            return result;
    }
    return or_errno(memfd_create("discarded", MFD_CLOEXEC));
}

static bool is_git(const struct process *process, void *repo)
{
    return git_repo_is_system_git(repo, &(struct caller){ .tid = process->pid });
}

bool git_lfs_lost_hook(const struct request *request)
{
    const char *path = request->op == OP_RENAME || request->op == OP_LINK ? request->path2 : request->path;

    return request->changes_file && path && protected_aliases_is_hook_name(path_base(path)) &&
           (is_system_lfs(request) ||
            tree_any_ancestor(request->caller.tid, is_git, workspace_repo(request->broker->session->workspace)));
}
