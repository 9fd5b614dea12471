/*
 * Runs a command and keeps its output. Prints its exit status, the microseconds from spawning it to reaping it, and the
 * peak resident KiB of its largest process.
 *
 *     bench-time STDOUT-FILE STDERR-FILE COMMAND [ARG...]
 */
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "common/util.h"
#include "state/store.h"

static void redirect(posix_spawn_file_actions_t *actions, int target, const char *path, int flags)
{
    int fd = open(path, flags | O_CLOEXEC, 0600);

    if (fd < 0)
        err(1, "%s", path);
    posix_spawn_file_actions_adddup2(actions, fd, target);
}

int main(int argc, char *argv[])
{
    posix_spawn_file_actions_t actions;
    struct rusage usage;
    pid_t pid;
    int status;

    if (argc < 4)
        errx(2, "usage: bench-time STDOUT-FILE STDERR-FILE COMMAND [ARG...]");
    posix_spawn_file_actions_init(&actions);
    redirect(&actions, STDIN_FILENO, "/dev/null", O_RDONLY);
    redirect(&actions, STDOUT_FILENO, argv[1], O_WRONLY | O_CREAT | O_TRUNC);
    redirect(&actions, STDERR_FILENO, argv[2], O_WRONLY | O_CREAT | O_TRUNC);

    int64_t start = clock_ns(CLOCK_MONOTONIC);
    errno = posix_spawnp(&pid, argv[3], &actions, NULL, argv + 3, environ);
    if (errno || wait4(pid, &status, 0, &usage) < 0)
        err(1, "%s", argv[3]);
    printf("%d %.1f %ld\n", WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
           (double)(clock_ns(CLOCK_MONOTONIC) - start) / 1e3, usage.ru_maxrss);
    return 0;
}
