#include "cli/trial.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include "common/file.h"
#include "common/path.h"
#include "places/temp.h"

enum {
    OUTPUT_LIMIT = 64 * 1024,
};

/* It writes, starts a program, reads and lists. */
#define LINE "echo text >file && /bin/sh -c 'read word <file && echo $word *'"
#define EXPECTED "text file\n"

static int make_folder(char **ret)
{
    const char *const parents[] = { getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm" };
    int result = -ENOENT;

    for (size_t i = 0; result < 0 && i < ARRAY_LEN(parents); i++)
        if (parents[i] && parents[i][0] == '/')
            result = temp_make(parents[i], ret);
    return result;
}

static _Noreturn void become_run(const struct parts *parts, const char *folder, int output)
{
    const char *shim = access(parts->shim, R_OK) == 0 ? "--quiet" : "--no-shim";
    char *environment[] = { xformat("HOME=%s/home", folder), xformat("TMPDIR=%s", folder), NULL };

    if (dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(output, STDERR_FILENO) >= 0 && chdir(folder) == 0 && mkdir("home", 0700) == 0 &&
        mkdir("work", 0700) == 0 && chdir("work") == 0)
        execle(parts->program, parts->program, shim, "--workspace", ".", "--timeout", "20", "--", "/bin/sh", "-c", LINE,
               NULL, environment);
    _exit(EXIT_CANNOT_START);
}

/* Returns the wait status. */
static int run_in(const struct parts *parts, const char *folder, struct buf *output)
{
    int ends[2], status = 0;

    signal(SIGCHLD, SIG_DFL);
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -errno;
    pid_t pid = or_errno(fork());
    if (pid == 0)
        become_run(parts, folder, ends[1]);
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
    int result = make_folder(&folder);

    *ret = (struct trial){ 0 };
    if (result < 0)
        return error_set(error, result, "cannot make a temp folder: %s (set TMPDIR)", strerror(-result));
    ret->temp_is_noexec = statvfs(folder, &filesystem) == 0 && (filesystem.f_flag & ST_NOEXEC);
    int status = run_in(parts, folder, &output);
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
