#include "cli/trial.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include "common/file.h"
#include "common/path.h"
#include "hooks/settings.h"
#include "places/temp.h"

enum {
    OUTPUT_LIMIT = 64 * 1024,
};

/* It writes, starts a program, reads and lists. */
#define LINE "echo text >file && /bin/sh -c 'read word <file && echo $word *'"
#define EXPECTED "text file\n"

static int make_folder(char **ret, struct error *error)
{
    const char *const parents[] = { getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm" };
    int result = -ENOENT;

    for (size_t i = 0; result < 0 && i < ARRAY_LEN(parents); i++)
        if (parents[i] && parents[i][0] == '/')
            result = temp_make(parents[i], ret);
    return result < 0 ? error_set(error, result, "cannot make a temp folder: %s (set TMPDIR)", strerror(-result)) : 0;
}

/* Called in a child, in the temp folder's workspace. Returns only if it fails. */
typedef void starter(const void *context, const char *folder);

static void become_run(const void *context, const char *folder)
{
    const struct parts *parts = context;
    const char *shim = access(parts->shim, R_OK) == 0 ? "--quiet" : "--no-shim";
    char *environment[] = { xformat("HOME=%s/home", folder), xformat("TMPDIR=%s", folder), NULL };

    if (mkdir("../home", 0700) == 0)
        execle(parts->program, parts->program, shim, "--workspace", ".", "--timeout", "20", "--", "/bin/sh", "-c", LINE,
               NULL, environment);
}

static _Noreturn void become(starter *start, const void *context, const char *folder, int output)
{
    if (dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(output, STDERR_FILENO) >= 0 && chdir(folder) == 0 && mkdir("work", 0700) == 0 && chdir("work") == 0)
        start(context, folder);
    _exit(EXIT_CANNOT_START);
}

/* Returns the wait status. */
static int run_in(starter *start, const void *context, const char *folder, struct buf *output)
{
    int ends[2], status = 0;

    signal(SIGCHLD, SIG_DFL);
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;
    pid_t pid = or_errno(fork());
    if (pid == 0)
        become(start, context, folder, ends[1]);
    close(ends[1]);
    (void)fd_read_all(ends[0], OUTPUT_LIMIT, output);
    close(ends[0]);
    return pid < 0 ? pid : waitpid(pid, &status, 0) < 0 ? -errno : status;
}

int trial_run(const struct parts *parts, struct trial *ret, struct error *error)
{
    AUTO_FREE char *folder = NULL;
    AUTO_BUF struct buf output = { 0 };
    struct statvfs filesystem;
    int result = make_folder(&folder, error);

    *ret = (struct trial){ 0 };
    if (result < 0)
        return result;
    ret->temp_is_noexec = statvfs(folder, &filesystem) == 0 && (filesystem.f_flag & ST_NOEXEC);
    int status = run_in(become_run, parts, folder, &output);
    temp_remove(folder);

    const char *said = buf_str(&output);
    if (status < 0)
        return error_set(error, status, "cannot start a process: %s", strerror(-status));
    if (status == 0 && str_eq(said, EXPECTED))
        return 0;
    ret->was_killed_by_filter = WIFSIGNALED(status) && WTERMSIG(status) == SIGSYS;
    if (ret->was_killed_by_filter)
        return error_set(error, -EPERM,
                         "a seccomp filter killed it: start pegg-run outside the sandbox or service that it is in");
    if (!said[0])
        return error_set(error, -EIO, "it ended with wait status %d, and said nothing", status);
    return error_set(error, -EIO, "%.*s", (int)output.length - str_ends(said, "\n"), said);
}

struct hook_call {
    const struct coding_agent *agent;
    const char *path;
};

static void become_hook(const void *context, const char *folder)
{
    const struct hook_call *call = context;
    const char *variable = call->agent->hooks->folder_variable;
    AUTO_FREE char *workspace = path_join(folder, "work"), *path = path_clean(workspace, call->path);
    AUTO_FREE char *payload = hooks_sample(call->agent, workspace, path), *command = hooks_command(call->agent);

    if (file_replace_at(AT_FDCWD, "file", 0600, payload, strlen(payload), false) == 0 &&
        dup2(open("file", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 &&
        (!variable || setenv(variable, workspace, 1) == 0))
        execl("/bin/sh", "sh", "-c", command, NULL);
}

static int ask_hook(const struct hook_call *call, bool should_allow, struct error *error)
{
    AUTO_FREE char *folder = NULL;
    AUTO_BUF struct buf output = { 0 };
    int result = make_folder(&folder, error);

    if (result < 0)
        return result;
    int status = run_in(become_hook, call, folder, &output);
    temp_remove(folder);
    if ((status == 0) == should_allow)
        return 0;
    if (status == 0)
        return error_set(error, -EIO, "the hook let a read of %s go ahead", call->path);
    return error_set(error, -EIO, "the hook refuses every call: %.*s", (int)strcspn(buf_str(&output), "\n"),
                     buf_str(&output));
}

int trial_hook(const struct coding_agent *agent, const char *secret, struct error *error)
{
    return ask_hook(&(struct hook_call){ agent, "file" }, true, error)
               ?: ask_hook(&(struct hook_call){ agent, secret }, false, error);
}
