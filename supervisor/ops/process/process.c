/*
 * Calls that name another process. Their arguments are in registers, so the kernel may go on with them once checked. A
 * signal to another call of the session is sent from here, through a pidfd, since Landlock keeps the calls apart.
 */
#include <ctype.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>

#include "common/file.h"
#include "common/folder.h"
#include "common/notice.h"
#include "ops/operations.h"
#include "ops/trapped.h"
#include "proc/tree.h"
#include "resolve/owner.h"
#include "session/link.h"

enum {
    KILL_ROUNDS = 8, /* A group is signalled one member at a time, and a member may fork meanwhile. */
    FDINFO_LIMIT = 4096,
};

/* Others can have a process work for the sender: SIGUSR1 makes Node open its debugger's port. */
static const int ending_signals[] = { 0, SIGHUP, SIGINT, SIGQUIT, SIGKILL, SIGTERM, SIGSTOP, SIGTSTP, SIGCONT };

struct group_signal {
    pid_t group; /* 0: every process but the sender. */
    pid_t sender;
    int number;
    bool reached;
};

/*
 * A signal interrupts a trapped call that we have not yet received, and programs do not expect EINTR from open or
 * getdents. SIGCHLD is the signal that comes unasked, so its handlers restart calls.
 */
int op_watch_children(struct request *request)
{
    uint64_t address = request->data[0] + sizeof(uint64_t), flags = 0;

    if (caller_read(&request->caller, address, &flags, sizeof(flags)) == 0 && !(flags & SA_RESTART)) {
        flags |= SA_RESTART;
        (void)trapped_write(request, address, &flags, sizeof(flags));
    }
    return OUTCOME_PROCEED;
}

static void visit_group(const struct process *process, void *context)
{
    struct group_signal *signal = context;

    if (signal->group ? process->group == signal->group : process->pid != signal->sender) {
        signal->reached = true;
        if (signal->number)
            kill(process->pid, signal->number);
    }
}

/* The run has sessions of its own, and nothing of it can join the keeper's group: one member speaks for all. */
static bool is_group_of_run(pid_t group)
{
    struct group_signal probe = { .group = group };

    tree_walk(0, visit_group, &probe);
    return probe.reached;
}

int op_aim_at_process(struct request *request)
{
    pid_t pid = (pid_t)request->data[0];

    if (pid == 0 || pid == request->caller.tid || pid == caller_pid(&request->caller))
        return OUTCOME_PROCEED;
    if (pid == INT_MIN)
        return -ESRCH;
    if (pid > 0 ? tree_contains(pid) : is_group_of_run(-pid))
        return OUTCOME_PROCEED;
    return kill(pid, 0) < 0 && errno == ESRCH ? -ESRCH : -EPERM;
}

static bool may_signal_peer(const struct request *request, pid_t pid, int number)
{
    enum peer_access access = link_access_to(pid);

    for (size_t i = 0; access == PEER_END && i < ARRAY_LEN(ending_signals); i++)
        if (number == ending_signals[i])
            return true;
    if (access == PEER_END && !request->broker->decider->config->quiet)
        notice("denied signal %d to process %d: its call has rights that this one lacks, so this one can only end, "
               "stop or continue it",
               number, pid);
    return access == PEER_SIGNAL;
}

/* A process that is alive to take the signal has had its id since the pidfd was opened, and so during the checks. */
static int signal_peer(const struct request *request, pid_t pid, const struct group_signal *signal)
{
    AUTO_CLOSE int pidfd = or_errno(syscall(SYS_pidfd_open, pid, 0));

    if (pidfd < 0)
        return pidfd == -ESRCH ? -ESRCH : -EPERM;
    if ((signal->group && getpgid(pid) != signal->group) || !may_signal_peer(request, pid, signal->number))
        return -EPERM;
    return or_errno(syscall(SYS_pidfd_send_signal, pidfd, signal->number, NULL, 0));
}

struct peer_group {
    const struct request *request;
    struct group_signal signal;
};

static int visit_peer(void *context, int folder, const struct dirent *entry)
{
    struct peer_group *group = context;
    pid_t pid = isdigit((unsigned char)entry->d_name[0]) ? (pid_t)strtol(entry->d_name, NULL, 10) : 0;

    (void)folder;
    if (pid && getpgid(pid) == group->signal.group && signal_peer(group->request, pid, &group->signal) == 0)
        group->signal.reached = true;
    return 0;
}

static int signal_peers(const struct request *request, pid_t pid, int number)
{
    struct peer_group group = { request, { .group = pid < 0 ? -pid : 0, .number = number } };
    int result = -EPERM;

    if (pid > 0)
        return signal_peer(request, pid, &group.signal);
    for (int round = 0; round < (number == SIGKILL ? KILL_ROUNDS : 1); round++, result = 0) {
        group.signal.reached = false;
        folder_visit(AT_FDCWD, "/proc", visit_peer, &group);
        if (!group.signal.reached)
            break;
    }
    return result;
}

/* Whose pidfd, or folder in /proc as killall has it, `fd` is. -ESRCH if that has ended, -EBADF if it is neither. */
static pid_t pid_of_pidfd(int fd)
{
    AUTO_FREE char *path = xformat("/proc/self/fdinfo/%d", fd);
    AUTO_BUF struct buf text = { 0 };
    char target[PATH_MAX];

    if (fd_target(fd, target, sizeof(target)) > 0 && owner_proc_entry(target))
        return owner_proc_entry(target);
    const char *line = file_read_at(AT_FDCWD, path, 0, FDINFO_LIMIT, &text) < 0 ? NULL : strstr(text.data, "\nPid:");
    pid_t pid = line ? (pid_t)strtol(line + strlen("\nPid:"), NULL, 10) : 0;

    return !line ? -EBADF : pid > 0 ? pid : -ESRCH;
}

/* The caller could swap the descriptor, so this is sent from here to the run's own processes too. */
int op_signal_by_pidfd(struct request *request)
{
    int number = (int)request->data[1];
    siginfo_t info;

    if (!caller_can_copy_fds())
        return -ENOSYS;
    AUTO_CLOSE int pidfd = caller_fd_copy(&request->caller, (int)request->data[0]);
    pid_t pid = pidfd < 0 ? pidfd : pid_of_pidfd(pidfd);
    if (pid < 0)
        return pid;
    if (request->data[2] && caller_read(&request->caller, request->data[2], &info, sizeof(info)) < 0)
        return -EFAULT;
    if (!trapped_is_live(request) || !(tree_contains(pid) || may_signal_peer(request, pid, number)))
        return -EPERM;
    return or_errno(
        syscall(SYS_pidfd_send_signal, pidfd, number, request->data[2] ? &info : NULL, (unsigned)request->data[3]));
}

int op_kill(struct request *request)
{
    struct group_signal signal = { .sender = caller_pid(&request->caller), .number = (int)request->data[1] };
    pid_t pid = (pid_t)request->data[0];

    if (pid != -1) {
        int result = op_aim_at_process(request);

        return result == -EPERM && link_socket() >= 0 ? signal_peers(request, pid, signal.number) : result;
    }
    if (signal.number < 0 || signal.number > SIGRTMAX)
        return -EINVAL;
    tree_walk(0, visit_group, &signal);
    return signal.reached ? 0 : -ESRCH;
}

/* The keeper leads the run's first session, so the kernel would let anyone there into its group, to signal it. */
int op_join_group(struct request *request)
{
    return tree_is_keeper((pid_t)request->data[0]) ? -EPERM : OUTCOME_PROCEED;
}
