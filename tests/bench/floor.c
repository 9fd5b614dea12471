/*
 * What asking costs before anything is decided: pegg-run's filter, shim and two transports, under a supervisor that
 * checks nothing. It opens or removes what it is asked to with one call, and leaves every other call to the kernel. It
 * has no config, keeper, temp folder or state. It is not a sandbox.
 *
 *     bench-floor COMMAND [ARG...]
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>

#include "broker/broker.h"
#include "common/fdpass.h"
#include "common/kernel.h"
#include "common/path.h"
#include "ops/operations.h"
#include "proc/parts.h"
#include "proc/thread.h"
#include "run/confine.h"
#include "run/filter.h"

/* The linker puts this in the place of the supervisor's own. */
int floor_serve(struct request *request) __asm__("__wrap_dispatch_serve");

enum {
    DESCRIPTORS_AT_HAND = 511,
    SIGNAL_STATUS = 128,
    WHOLE_SIZE = 2 * PATH_MAX,
};

static struct config config;
static struct decider decider = { .config = &config };
static struct broker broker = { .decider = &decider };

static const char *as_caller(const struct request *request, char whole[WHOLE_SIZE])
{
    const char *path = request->path, *own = path_below(path, "/proc/self");

    if (own)
        snprintf(whole, WHOLE_SIZE, "/proc/%d/%s", request->caller.tid, own);
    else if (path[0] != '/' && request->dir == AT_FDCWD)
        snprintf(whole, WHOLE_SIZE, "/proc/%d/cwd/%s", request->caller.tid, path);
    else if (path[0] != '/')
        snprintf(whole, WHOLE_SIZE, "/proc/%d/fd/%d/%s", request->caller.tid, request->dir, path);
    return own || path[0] != '/' ? whole : path;
}

static int open_as_caller(const struct request *request, int flags)
{
    char whole[WHOLE_SIZE];

    return or_errno(open(as_caller(request, whole), flags | O_CLOEXEC, request->mode));
}

static int remove_as_caller(const struct request *request)
{
    char whole[WHOLE_SIZE];

    return or_errno(unlinkat(AT_FDCWD, as_caller(request, whole), request->flags));
}

#define FOR_EACH_NAME(name, request)                                                                 \
    for (const char *(name) = (request)->names; (name) < (request)->names + (request)->names_length; \
         (name) += strlen(name) + 1)

static int read_ahead(struct request *request)
{
    AUTO_CLOSE int folder = open_as_caller(request, O_PATH);
    struct stat st;
    size_t count = 0;

    FOR_EACH_NAME(name, request)
    {
        int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);

        if (fd < 0 || fstat(fd, &st) < 0)
            continue;
        buf_add(&request->reply, &(uint64_t){ wire_identity(st.st_dev, st.st_ino) }, sizeof(uint64_t));
        request->prefetched[request->prefetched_count++] = fd;
        if (count++ % WIRE_PART_SIZE == 0 && request->mode == WIRE_IN_PARTS && request->has_idle_core)
            request_send(request, WIRE_PART, 0);
    }
    return 0;
}

/* Shows every name. The shim is to ask again only where there is another ignore file. */
static int filter_names(struct request *request)
{
    static const char globs[] = ".gitignore";

    FOR_EACH_NAME(name, request)
    buf_add_char(&request->reply, 1);
    if (request->mode == 0)
        buf_add(&request->reply, globs, sizeof(globs));
    return WIRE_LEASED;
}

int floor_serve(struct request *request)
{
    switch (request->op) {
    case OP_OPEN:
        return request_reply_fd(request, open_as_caller(request, request->flags), request->flags & O_CLOEXEC);
    case OP_REMOVE:
        return request->transport == TRANSPORT_PIPE ? remove_as_caller(request) : OUTCOME_PROCEED;
    case OP_READ_AHEAD:
        return read_ahead(request);
    case OP_FILTER_NAMES:
        return filter_names(request);
    case OP_WATCH_CHILDREN:
        return op_watch_children(request);
    default:
        return OUTCOME_PROCEED;
    }
}

/* A wall that stops nothing, but that the kernel checks as it does pegg-run's. */
static int enter_domain(void)
{
    const uint64_t rights = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
    const char *const places[] = { ".", "/usr", "/" };
    struct kernel_ruleset handled = { .handled_access_fs = rights | LANDLOCK_ACCESS_FS_REFER };
    AUTO_CLOSE int ruleset = or_errno(syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0));

    for (size_t i = 0; ruleset >= 0 && i < ARRAY_LEN(places); i++) {
        AUTO_CLOSE int fd = open(places[i], O_PATH | O_CLOEXEC);
        struct landlock_path_beneath_attr rule = { handled.handled_access_fs, fd };

        if (syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) < 0)
            return -errno;
    }
    return ruleset < 0 ? ruleset : confine_enter(ruleset);
}

static _Noreturn void become_command(int handoff, char *const argv[])
{
    unsigned variant = confine_landlock_abi() < LANDLOCK_ABI_SCOPES ? FILTER_NO_SIGNAL_SCOPE : 0;
    int listener = enter_domain() < 0 ? -1 : confine_install_filter(variant);

    if (listener < 0 || fdpass_send(handoff, "", 1, listener, 0) < 0)
        errx(1, "cannot install Landlock and the filter");
    execvp(argv[0], argv);
    err(1, "%s", argv[0]);
}

static void *serve(void *handoff)
{
    int listener = -1;
    char byte;

    if (fdpass_receive_parcel(*(int *)handoff, &(struct parcel){ { { &byte, 1 } }, &listener, 1, 0 }) > 0)
        broker_serve(&broker, listener);
    return NULL;
}

int main(int argc, char *argv[])
{
    int handoff[2], status = 0;

    if (argc < 2)
        errx(2, "usage: bench-floor COMMAND [ARG...]");
    if (setenv("LD_PRELOAD", parts_locate()->shim, 1) < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, handoff) < 0)
        err(1, "cannot start");
    broker.locks = path_locks_new(&config, NULL);
    pid_t command = fork();
    if (command == 0)
        become_command(handoff[1], argv + 1);
    /* Growing the descriptor table is slow once there are threads. */
    close(fcntl(handoff[0], F_DUPFD_CLOEXEC, DESCRIPTORS_AT_HAND));
    if (command < 0 || thread_start(serve, handoff) < 0 || waitpid(command, &status, 0) < 0)
        err(1, "cannot run %s", argv[1]);
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS + WTERMSIG(status));
}
