#include "ops/files/copies.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "facts/content.h"
#include "facts/installers.h"
#include "ops/verdicts.h"
#include "places/git_repo.h"

/* Git gives a config that it rewrites the mode that fstat() showed. */
static int open_sealed(const char *text, size_t length, const struct stat *like)
{
    AUTO_CLOSE int memory = or_errno(memfd_create("copy", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    int result = memory < 0 ? memory : fd_write_all(memory, text, length);

    if (result < 0)
        return result;
    if (fcntl(memory, F_ADD_SEALS, F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) < 0 ||
        fchmod(memory, (like->st_mode & DEFFILEMODE) | S_IRUSR) < 0 ||
        futimens(memory, (struct timespec[]){ like->st_atim, like->st_mtim }) < 0)
        return -errno;
    return fd_reopen(memory, O_RDONLY);
}

/* The line is printed once the request is over. */
static void say_logins_are_missing(struct request *request, const char *path)
{
    const char *cwd = request->broker->session->config->cwd, *shown = (cwd ? path_below(path, cwd) : NULL) ?: path;

    buf_set_length(&request->denial, 0);
    buf_format(&request->denial, "%s is read without its logins, so git sends none (allow with --allow-read ", shown);
    text_add_shell_word(&request->denial, shown);
    buf_add_char(&request->denial, ')');
}

int copies_open(struct request *request, const struct target *target)
{
    struct session *session = request->broker->session;
    AUTO_BUF struct buf copy = { 0 };
    int result = content_copy(session->workspace, target, &copy);

    if (result <= 0)
        return result < 0 ? result : OUTCOME_AGAIN;
    if (!places_settings_copy(session->places, target->path) &&
        git_repo_program(workspace_repo(session->workspace), &request->caller) == SYSTEM_GIT_REMOTE)
        say_logins_are_missing(request, target->path);
    return open_sealed(copy.data, copy.length, &target->st);
}

int copies_open_record(struct request *request, const struct target *target)
{
    AUTO_BUF struct buf copy = { 0 };
    int result = installer_copy(request->broker->session->workspace, target, &copy);

    return result < 0 ? result : open_sealed(buf_str(&copy), copy.length, &target->st);
}
