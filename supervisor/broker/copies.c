#include "broker/copies.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "workspace/git_repo.h"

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

int copies_open_settings(struct request *request, const struct target *target, const char *text)
{
    struct action action = { .kind = ACTION_READ_FILE,
                             .tool = request->broker->session->config->policy.tool,
                             .file = { .op = FILE_READ, .path = target->path, .facts.zone = ZONE_BASELINE } };
    int result = request_decide(request, &action, 1, NULL);

    return result < 0 ? result : open_sealed(text, strlen(text), &target->st);
}

static enum login_file kind_of(const struct request *request, const struct target *target)
{
    return S_ISREG(target->st.st_mode) ? places_login_file(request->broker->session->places, target->path)
                                       : LOGIN_FILE_NOT;
}

/* As login_file_copy(). What is committed is no secret, and git would take a copy of it for a change. */
static int make_copy(const struct request *request, const struct target *target, struct buf *out)
{
    struct session *session = request->broker->session;
    enum login_file kind = target_exists(target) ? kind_of(request, target) : LOGIN_FILE_NOT;

    if (kind == LOGIN_FILE_NOT)
        return 0;
    int result =
        login_file_copy(places_login_files(session->places), kind, target->path, fd_path(target->fd).text, out);
    if (result <= 0 || strstr(target->path, "/.git/"))
        return result;
    return !git_repo_has_content(workspace_repo(session->workspace), target);
}

bool copies_hide_login(const struct request *request, const struct target *target)
{
    AUTO_BUF struct buf copy = { 0 };

    return make_copy(request, target, &copy) != 0;
}

/* Another git folder could be the run's own, and stop being one. */
static bool stays_among_reflogs(const char *from, const char *to)
{
    const char *logs = strstr(from, "/logs/refs/");

    return logs && strncmp(from, to, (size_t)(logs - from) + strlen("/logs/refs/")) == 0;
}

bool copies_move_shows_login(const struct request *request, const struct target *from, const struct target *to)
{
    enum login_file before = kind_of(request, from);

    if (before == LOGIN_FILE_NOT || !copies_hide_login(request, from))
        return false;
    /* `git branch -m` moves a reflog, and a lock takes the place of its config. */
    if (before == LOGIN_FILE_LINES)
        return !stays_among_reflogs(from->path, to->path) || kind_of(request, to) != LOGIN_FILE_LINES;
    AUTO_FREE char *lock = xformat("%s.lock", to->path);
    return before != LOGIN_FILE_LOCK || request->op != OP_RENAME || !str_eq(from->path, lock);
}

/* The line is printed once the request is over. */
static void name_the_grant(struct request *request, const char *path, const char *text)
{
    const char *cwd = request->broker->session->config->cwd, *shown = (cwd ? path_below(path, cwd) : NULL) ?: path;

    buf_set_length(&request->denial, 0);
    buf_format(&request->denial, "%s %s (allow with --allow-read ", shown, text);
    text_add_shell_word(&request->denial, shown);
    buf_add_char(&request->denial, ')');
}

static bool talks_to_server(const struct request *request)
{
    char program[PATH_MAX];

    return caller_program(&request->caller, program) == 0 && str_starts(path_base(program), "git-remote-");
}

int copies_open_git_file(struct request *request, const struct target *target, bool also_writes)
{
    AUTO_BUF struct buf copy = { 0 };
    int result = make_copy(request, target, &copy);
    struct action action;

    if (result == 0)
        return COPY_NOT_NEEDED;
    if (result < 0)
        return request_describe(request, FILE_READ, target, &action) < 0 ? -EACCES
                                                                         : request_fail(request, &action, result);
    if (also_writes) {
        name_the_grant(request, target->path, "may hold a login, and cannot be opened to read and write");
        return -EACCES;
    }
    if (talks_to_server(request))
        name_the_grant(request, target->path, "is read without its logins, so git sends none");
    return open_sealed(copy.data, copy.length, &target->st);
}
