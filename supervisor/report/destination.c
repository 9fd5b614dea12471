#include "report/destination.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "common/file.h"
#include "common/path.h"
#include "common/patience.h"
#include "config/roots.h"

enum {
    READER_WAIT_MS = 5000,
    READER_STEP_US = 5000,
};

static const char shared_with_command[] = "the command could write to it: use a descriptor of its own, as /dev/fd/3";

/* The N of /dev/fd/N, or -1. */
static int named_descriptor(const char *path)
{
    static const char *const streams[] = { "/dev/stdin", "/dev/stdout", "/dev/stderr" };
    const char *digits = path_below(path, "/dev/fd") ?: path_below(path, "/proc/self/fd");

    for (size_t i = 0; i < ARRAY_LEN(streams); i++)
        if (str_eq(path, streams[i]))
            return (int)i;
    if (!digits || !digits[0] || strlen(digits) > 9 || digits[strspn(digits, "0123456789")])
        return -1;
    return (int)strtol(digits, NULL, 10);
}

/* The descriptor itself, not a copy, so that closing it ends the reader's wait. */
static int adopt(int fd, char **ret_path, struct error *why)
{
    int flags = fcntl(fd, F_GETFL);
    char target[PATH_MAX];

    if (fd <= STDERR_FILENO)
        return error_set(why, -EINVAL, "%s", shared_with_command);
    /* One that closes on exec was not inherited, but is our own. */
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY || fcntl(fd, F_GETFD) != 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0)
        return error_set(why, -EBADF, "pegg-run was not given that descriptor for writing");
    if (fd_target(fd, target, sizeof(target)) > 0 && target[0] == '/')
        *ret_path = xstrdup(target);
    return fd;
}

static bool runs_can_write(const struct config *config, const char *path)
{
    return (config->workspace && path_within(path, config->workspace)) || path_within_any(path, &config->write_grants);
}

/* The reader of a FIFO may have been started just before us. */
static int open_with_no_link(const char *path)
{
    struct open_how how = { .flags = O_WRONLY | O_CREAT | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
                            .mode = 0600,
                            .resolve = RESOLVE_NO_SYMLINKS };

    for (int64_t end = monotonic_ms() + READER_WAIT_MS;; usleep(READER_STEP_US)) {
        int fd = or_errno(syscall(SYS_openat2, AT_FDCWD, path, &how, sizeof(how)));

        if (fd != -ENXIO || monotonic_ms() > end)
            return fd;
    }
}

static int open_by_name(const struct config *config, bool is_config_whole, char **ret_path, struct error *why)
{
    AUTO_STRLIST struct strlist links = { 0 };
    AUTO_FREE char *cwd = getcwd(NULL, 0);

    if (!cwd || (config->report_file[0] == '~' && !config->home))
        return error_set(why, -ENOENT, "its folder is not known");
    *ret_path = roots_trace(config, cwd, config->report_file, &links);
    for (char **link = links.items; link && *link; link++)
        if (!is_config_whole || runs_can_write(config, *link) || str_starts(*link, "/tmp/"))
            return error_set(why, -ELOOP, "%.400s is a link that a run could have made: name %.400s", *link, *ret_path);
    if (config->log_file && str_eq(*ret_path, config->log_file))
        return error_set(why, -EINVAL, "it is the ledger");
    int fd = open_with_no_link(*ret_path);

    return fd < 0 ? error_set(why, fd, "%s", fd == -ENXIO ? "nothing reads it" : strerror(-fd)) : fd;
}

static int check_private(int fd, struct error *why)
{
    struct stat st, stream;

    if (fstat(fd, &st) < 0)
        return error_set(why, -errno, "%s", strerror(errno));
    if (S_ISREG(st.st_mode) && st.st_nlink > 1)
        return error_set(why, -EMLINK, "it has another name, by which a run could write to it");
    for (int i = 0; i <= STDERR_FILENO && !S_ISCHR(st.st_mode); i++)
        if (fstat(i, &stream) == 0 && stream.st_dev == st.st_dev && stream.st_ino == st.st_ino)
            return error_set(why, -EINVAL, "%s", shared_with_command);
    return 0;
}

int destination_open(const struct config *config, bool is_config_whole, struct destination *ret, struct error *error)
{
    int number = named_descriptor(config->report_file);
    char *path = NULL;
    struct error why;
    AUTO_CLOSE int fd = number < 0 ? open_by_name(config, is_config_whole, &path, &why) : adopt(number, &path, &why);
    int result = fd < 0 ? fd : check_private(fd, &why);

    /* Now, so that a pegg-run that is killed leaves no earlier call's report. Only a regular file can be cut. */
    if (result == 0 && number < 0 && ftruncate(fd, 0) < 0 && errno != EINVAL)
        result = error_set(&why, -errno, "%s", strerror(errno));
    if (result < 0 || (path && path_within(path, "/dev") && !path_within(path, "/dev/shm"))) {
        free(path);
        path = NULL;
    }
    if (result < 0)
        return error_set(error, result, "cannot write the report to %.200s: %.780s", config->report_file, why.text);
    *ret = (struct destination){ .fd = fd_take(&fd), .path = path };
    return 0;
}

int destination_write(struct destination *destination, const char *text, size_t length)
{
    AUTO_CLOSE int fd = fd_take(&destination->fd);
    int flags = fcntl(fd, F_GETFL), room = fcntl(fd, F_GETPIPE_SZ);

    signal(SIGPIPE, SIG_IGN);
    /* A reader may wait for our exit before it reads. */
    if (room >= 0 && (size_t)room < length)
        fcntl(fd, F_SETPIPE_SZ, (int)length);
    fcntl(fd, F_SETFL, flags | O_NONBLOCK);
    int result = patience_write(fd, text, length);

    fcntl(fd, F_SETFL, flags);
    return result;
}
