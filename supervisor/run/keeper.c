#include "run/keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/fdpass.h"
#include "proc/descriptors.h"
#include "proc/tree.h"
#include "run/confine.h"
#include "session/link.h"

enum {
    LINGER_MS = 100, /* For what is about to end by itself, such as the far end of a process substitution. */
    GRACE_MS = 500,  /* Between SIGTERM and SIGKILL. */
    NAMED_LIMIT = 5,
};

struct keeper {
    const struct launch *launch;
    int children; /* A signalfd. */
    pid_t command;
    bool command_ended;
    bool has_children;
    bool told_to_end;
    bool dismissed;
    bool orphaned;
    bool has_let_go;
    sigset_t passed_on;
    unsigned continue_count;
    unsigned leftover_count;
    struct report last;
};

static void send_report(const struct launch *launch, const struct report *report)
{
    (void)fdpass_send(launch->control, report, sizeof(*report), -1, 0);
}

static _Noreturn void fail(const struct launch *launch, struct report report)
{
    send_report(launch, &report);
    _exit(EXIT_CANNOT_START);
}

static int confine_command(const struct launch *launch)
{
    int terminal = terminal_slave(launch->terminal);

    if (setpgid(0, 0) < 0 || (terminal >= 0 && tcsetpgrp(terminal, getpid()) < 0) ||
        close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) < 0 ||
        (launch->kept_fd && fcntl(launch->kept_fd, F_SETFD, 0) < 0))
        return -errno;
    /* Still unfiltered: once the filter is on, this call would wait for a supervisor that has no listener yet. */
    if (launch->ignores_children)
        signal(SIGCHLD, SIG_IGN);
    int result = confine_enter(launch->ruleset);
    int listener = result < 0 ? result : confine_install_filter(launch->filter_variant);
    if (listener < 0)
        return listener;
    result = fdpass_send(launch->handoff, "", 1, listener, 0);
    close(listener);
    return result;
}

/* Runs on the keeper's memory until the exec. */
static _Noreturn void become_command(const struct launch *launch, char **as_script)
{
    int result = confine_command(launch);

    if (result < 0)
        fail(launch, (struct report){ .kind = REPORT_CANNOT_CONFINE, .value = -result });
    sigprocmask(SIG_SETMASK, &launch->mask, NULL);
    execve(launch->program, launch->argv, launch->environment);
    if (errno == ENOEXEC)
        execve(as_script[0], as_script, launch->environment);
    fail(launch, (struct report){ .kind = REPORT_CANNOT_EXECUTE, .value = errno });
}

static pid_t start_command(const struct launch *launch)
{
    AUTO_STRLIST struct strlist as_script = { 0 };

    /* As in a shell, a text file with no #! line is a shell script. */
    strlist_add(&as_script, "/bin/sh");
    strlist_add(&as_script, launch->program);
    for (char *const *argument = launch->argv + 1; *argument; argument++)
        strlist_add(&as_script, *argument);

    pid_t pid = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): posix_spawn cannot confine the child.
    if (pid == 0)
        become_command(launch, as_script.items); // NOLINT(clang-analyzer-unix.Vfork): it makes only system calls.
    return pid < 0 ? -errno : pid;
}

static int set_up(struct keeper *keeper)
{
    const struct launch *launch = keeper->launch;
    sigset_t all, children;

    sigemptyset(&keeper->passed_on);
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    keeper->children = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
    /* SIGCONT, so that a keeper that someone has stopped still does its job. */
    if (keeper->children < 0 || setsid() < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 ||
        prctl(PR_SET_PDEATHSIG, SIGCONT) < 0 || prctl(PR_SET_NAME, "pegg-keeper") < 0)
        return -errno;
    int result = terminal_attach(launch->terminal);
    if (result < 0)
        return result;
    if ((launch->input >= 0 && dup2(launch->input, STDIN_FILENO) < 0) ||
        (launch->output >= 0 && dup2(launch->output, STDOUT_FILENO) < 0))
        return -errno;
    return 0;
}

static void reap(struct keeper *keeper)
{
    struct signalfd_siginfo signal;
    int status = 0;
    pid_t pid;

    (void)!read(keeper->children, &signal, sizeof(signal));
    while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED | __WALL)) > 0) {
        if (pid != keeper->command)
            continue;
        if (WIFSTOPPED(status)) {
            send_report(keeper->launch, &(struct report){ .kind = REPORT_STOPPED,
                                                          .value = WSTOPSIG(status),
                                                          .continue_count = keeper->continue_count });
        } else {
            keeper->command_ended = true;
            keeper->last.value = status;
        }
    }
    keeper->has_children = pid == 0;
}

static void let_go(struct keeper *keeper)
{
    fd_close(&(int){ terminal_device(keeper->launch->terminal) });
    keeper->has_let_go = true;
}

static void pass_on(struct keeper *keeper, struct order order)
{
    sigaddset(&keeper->passed_on, order.signal_number);
    keeper->continue_count += order.signal_number == SIGCONT;
    kill(order.kind == ORDER_SIGNAL_GROUP ? -getpgid(keeper->command) : keeper->command, order.signal_number);
}

static void obey(struct keeper *keeper)
{
    struct order order;

    if (recv(keeper->launch->control, &order, sizeof(order), 0) != sizeof(order))
        keeper->orphaned = true;
    else if (order.kind == ORDER_END)
        keeper->told_to_end = true;
    else if (order.kind == ORDER_LEAVE)
        keeper->dismissed = true;
    else if (order.kind == ORDER_LET_GO)
        let_go(keeper);
    else if (!keeper->command_ended)
        pass_on(keeper, order);
}

static void wait_for_news(struct keeper *keeper, int timeout_ms)
{
    struct pollfd sources[] = { { .fd = keeper->children, .events = POLLIN },
                                { .fd = keeper->launch->control, .events = POLLIN },
                                { .fd = keeper->told_to_end ? -1 : link_socket(), .events = POLLRDHUP } };

    if (poll(sources, ARRAY_LEN(sources), timeout_ms) <= 0)
        return;
    if (sources[0].revents)
        reap(keeper);
    if (sources[1].revents)
        obey(keeper);
    /* The session is over. The supervisor sees that too, unless it is stopped. */
    if (sources[2].revents)
        keeper->told_to_end = true;
}

static void wait_for_the_rest(struct keeper *keeper, int ms)
{
    for (int64_t end = monotonic_ms() + ms, left = ms; keeper->has_children && !keeper->orphaned && left > 0;) {
        wait_for_news(keeper, (int)left);
        left = end - monotonic_ms();
    }
}

static void ask_to_end(const struct process *process, void *context)
{
    struct keeper *keeper = context;
    char *names = keeper->last.leftovers;
    size_t length = strlen(names);

    if (process->is_zombie)
        return;
    kill(process->pid, SIGTERM);
    kill(process->pid, SIGCONT);
    if (!keeper->told_to_end && keeper->leftover_count++ < NAMED_LIMIT)
        snprintf(names + length, sizeof(keeper->last.leftovers) - length, "%s%s (%d)", length ? ", " : "",
                 process->name, process->pid);
}

/* A command that died of a signal to pegg-run was meant to end, with all that it started. */
static bool may_stay(const struct keeper *keeper)
{
    int status = keeper->last.value;

    return link_socket() >= 0 && keeper->has_children && !keeper->told_to_end && !keeper->orphaned &&
           !(WIFSIGNALED(status) && sigismember(&keeper->passed_on, WTERMSIG(status)));
}

static void stay_for_the_rest(struct keeper *keeper)
{
    if (may_stay(keeper))
        send_report(keeper->launch, &(struct report){ .kind = REPORT_RETURNED, .value = keeper->last.value });
    while (may_stay(keeper))
        wait_for_news(keeper, -1);
}

static void end_the_rest(struct keeper *keeper)
{
    char *names = keeper->last.leftovers;

    if (!keeper->told_to_end)
        wait_for_the_rest(keeper, LINGER_MS);
    stay_for_the_rest(keeper);
    if (keeper->has_children && !keeper->orphaned) {
        tree_walk(getpid(), ask_to_end, keeper);
        send_report(keeper->launch, &(struct report){ .kind = REPORT_SIGNALLED });
        wait_for_the_rest(keeper, GRACE_MS);
    }
    tree_kill_all();
    keeper->command_ended = true;
    if (keeper->leftover_count > NAMED_LIMIT)
        snprintf(names + strlen(names), sizeof(keeper->last.leftovers) - strlen(names), " and %u more",
                 keeper->leftover_count - NAMED_LIMIT);
}

void keeper_run(const struct launch *launch)
{
    struct keeper keeper = { .launch = launch,
                             .has_children = true,
                             .last = { .kind = REPORT_ENDED, .value = SIGKILL } };
    int result = set_up(&keeper);

    keeper.command = result < 0 ? result : start_command(launch);
    if (keeper.command < 0)
        fail(launch, (struct report){ .kind = REPORT_CANNOT_CONFINE, .value = -keeper.command });
    /* Not before the exec: until then, the command's process shows pegg-run's own arguments. */
    if (link_socket() >= 0)
        (void)session_tell_of_process(link_socket(), (struct session_message){ SESSION_KEEPER, .number = getpid() });
    /* A descriptor that the keeper held would keep a pipe from ending. */
    const int kept[] = { launch->control, launch->handoff, keeper.children, terminal_device(launch->terminal),
                         link_socket() };
    descriptors_close_all_but(kept, ARRAY_LEN(kept));

    while (!keeper.command_ended && !keeper.told_to_end && !keeper.orphaned)
        wait_for_news(&keeper, -1);
    end_the_rest(&keeper);
    send_report(launch, &keeper.last);
    /* The supervisor may yet be killed, or have been and not have closed its end. */
    while (!keeper.dismissed && !keeper.orphaned)
        obey(&keeper);
    if (keeper.orphaned) {
        workspace_finish_in_keeper(launch->workspace, launch->handoff);
        terminal_rescue(keeper.has_let_go ? NULL : launch->terminal);
    }
    _exit(EXIT_SUCCESS);
}
