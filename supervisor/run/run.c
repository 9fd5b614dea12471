/* A run's set-up and its end. */
#include "run/run.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "common/fdpass.h"
#include "common/notice.h"
#include "common/path.h"
#include "common/patience.h"
#include "decide/command.h"
#include "decide/denials.h"
#include "ledger/ledger.h"
#include "limits/limits.h"
#include "ops/files/drafts.h"
#include "ops/net/http_proxy.h"
#include "ops/rollback.h"
#include "places/authorities.h"
#include "places/sweeper.h"
#include "proc/callers_stderr.h"
#include "proc/outside.h"
#include "proc/parts.h"
#include "proc/ptys.h"
#include "proc/thread.h"
#include "profile/profile.h"
#include "profile/servers.h"
#include "report/report.h"
#include "run/diagnose.h"
#include "run/environment.h"
#include "run/filter.h"
#include "run/front.h"
#include "run/internal.h"
#include "run/lending.h"
#include "session/link.h"
#include "undo/journal.h"

enum {
    DESCRIPTORS_AT_HAND = 511,
};

static const int passed_on[] = {
    SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGTSTP, SIGCONT, SIGWINCH
};
static const int only_blocked[] = { SIGCHLD, SIGPIPE, SIGTTIN, SIGTTOU, SIGXFSZ, SIGURG };

void run_hold_standard_fds(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR | O_CLOEXEC) != fd)
            _exit(EXIT_CANNOT_START);
}

void run_set_own_status(struct run *run, int status)
{
    atomic_compare_exchange_strong(&run->own_status, &(int){ 0 }, status);
}

bool run_blame_host(void)
{
    struct error error;

    if (diagnose_calls(&error) == 0)
        return false;
    notice("%s", error.text);
    return true;
}

int64_t run_deadline_ms(const struct run *run)
{
    double seconds = run->config->timeout_seconds;

    return seconds > 0 ? run->started_ms + 1 + (int64_t)(seconds * 1000) : 0;
}

static int take_signals(struct run *run)
{
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < ARRAY_LEN(passed_on); i++)
        sigaddset(&set, passed_on[i]);
    run->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    for (size_t i = 0; i < ARRAY_LEN(only_blocked); i++)
        sigaddset(&set, only_blocked[i]);
    run->launch.ignores_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
    return run->signals < 0 ? -errno : or_errno(sigprocmask(SIG_BLOCK, &set, &run->launch.mask));
}

static int become_supervisor(struct run *run)
{
    int control[2];
    int result = confine_drop_capabilities();

    if (result == 0)
        result = sweeper_start();
    if (result < 0)
        return result;
    run->jobs = outside_open();
    run->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (run->jobs < 0 || run->wake < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, control) < 0)
        return -errno;
    run->control = control[0];
    run->launch.control = control[1];
    run->umask = umask(0);
    umask(run->umask);
    /* Growing the descriptor table takes milliseconds once there are threads, and microseconds before. */
    fd_close(&(int){ fcntl(run->wake, F_DUPFD_CLOEXEC, DESCRIPTORS_AT_HAND) });
    return 0;
}

static const char *search_path(const struct config *config)
{
    const char *path = getenv("PATH");

    for (size_t i = 0; i < config->env.count; i++)
        if (str_starts(config->env.items[i], "PATH="))
            path = config->env.items[i] + strlen("PATH=");
    return path;
}

static int find_shell(struct run *run)
{
    static const char *const shells[] = { "/bin/bash", "/usr/bin/bash", "/bin/sh" };
    int result = -ENOENT;

    /* By fixed paths: the line is approved as a shell's, and PATH may lead into the workspace. */
    for (size_t i = 0; result < 0 && i < ARRAY_LEN(shells); i++) {
        free(run->called);
        result = command_find(shells[i], NULL, &run->called, &run->program);
    }
    strlist_add(&run->argv, strrchr(run->called, '/') + 1);
    strlist_add(&run->argv, "-c");
    strlist_add(&run->argv, run->config->line);
    return result;
}

static int find_program(struct run *run)
{
    const struct config *config = run->config;
    /* An agent's call has both: the model's line, and the command that runs it in the agent's way. */
    int result = config->command.count
                     ? command_find(config->command.items[0], search_path(config), &run->called, &run->program)
                     : find_shell(run);

    run->launch.program = run->called;
    profile_command(config, &run->argv);
    run->launch.argv = run->argv.count ? run->argv.items : config->command.items;
    if (result == 0)
        return 0;
    if (run_blame_host())
        return EXIT_CANNOT_START;
    bool is_missing = result == -ENOENT || result == -ENOTDIR;
    /* A bare "Permission denied" from pegg-run would be taken for a denial of its own. */
    notice("%s: %s%s", run->launch.argv[0], is_missing ? "command not found" : strerror(-result),
           result == -EACCES ? " (it is not an executable file)" : "");
    return is_missing ? EXIT_NOT_FOUND : EXIT_DENIED;
}

static int find_shim(const struct config *config, const char **ret, struct error *error)
{
    const struct parts *parts = parts_locate();

    *ret = NULL;
    if (config->no_shim)
        return 0;
    if (!parts || access(parts->shim, R_OK) < 0)
        return error_set(error, -ENOENT, "cannot find the shim, %s: reinstall, or run with --no-shim",
                         parts ? parts->shim : "libpegg-shim.so");
    /* The verdicts are the same without it. */
    if (parts->can_preload)
        *ret = parts->shim;
    return 0;
}

static unsigned filter_variant(const struct config *config, const struct domains *domains)
{
    const struct policy *policy = &config->policy;

    return (domains->scopes_signals ? 0U : FILTER_NO_SIGNAL_SCOPE) |
           (policy_needs_names(policy) && !policy->no_network ? FILTER_LIMITED_LOOKUPS : 0U) |
           (config->session ? FILTER_IN_SESSION : 0U) | (config->show_refused ? FILTER_TRAPS_REFUSALS : 0U);
}

static int tell_of_removed_variables(const struct run *run, struct error *error)
{
    AUTO_STRLIST struct strlist names = { 0 };

    if (run->decider.ledger || run->config->show_refused || report_is_open())
        environment_removed(environ, &run->environment, &names);
    if (!names.count)
        return 0;
    AUTO_FREE char *list = strlist_join(&names, ", ");
    int result = ledger_variables_removed(run->decider.ledger, &names);

    report_removed_variables(&names);
    if (run->config->show_refused)
        notice("removed from the environment: %s (pass one with --env NAME)", list);
    return result < 0 ? error_set(error, result, "cannot write the ledger: %s", strerror(-result)) : 0;
}

static int prepare(struct run *run, struct error *error)
{
    const struct config *config = run->config;
    const char *shim = NULL;
    int result = find_shim(config, &shim, error);

    if (result == 0)
        result = profile_prepare(config, &run->lent, error);
    if (result == 0 && !config->policy.mcp_server)
        result = terminal_open(&run->terminal, error);
    if (result == 0 && run->terminal && (result = ptys_add_slave(terminal_slave(run->terminal))) < 0)
        error_set(error, result, "cannot keep hold of the pty: %s", strerror(-result));
    if (result == 0)
        result = decider_open(config, true, run->terminal, &run->decider, error);
    if (result == 0)
        result = profile_describe_servers(config, places_temp(run->decider.places), error);
    if (result < 0)
        return result;
    if (config->is_whole_agent)
        terminal_expect_agent(run->terminal);
    callers_stderr_spare(terminal_slave(run->terminal));
    run->decider.lent = &run->lent;
    if ((result = lending_check(&run->decider, error)) < 0 || (result = http_proxy_start(&run->decider, error)) < 0)
        return result;
    const char *authority = http_proxy_certificate(run->decider.http_proxy);
    if (authority && (result = authorities_add_own(run->decider.places, authority, error)) < 0)
        return result;
    places_add_program(run->decider.places, run->program.target.path);
    environment_build(config, run->decider.places, environ, shim, &run->environment);
    environment_lend(&run->lent, &run->environment);
    result = tell_of_removed_variables(run, error);
    if (result == 0)
        result = confine_build(run->decider.places, policy_lifts_sandbox(&config->policy), &run->domains, error);
    run->launch.environment = run->environment.items;
    run->launch.ruleset = run->domains.sandbox;
    run->launch.filter_variant = filter_variant(config, &run->domains);
    run->launch.terminal = run->terminal;
    run->launch.workspace = run->decider.workspace;
    return result;
}

int run_open(const struct config *config, struct run **ret)
{
    /* Threads may still be at work when the process exits, so the run is never freed. */
    static struct run run;
    struct error error;

    run = (struct run){
        .config = config, .front = -1, .launch = { .input = -1, .output = -1 }, .started_ms = monotonic_ms()
    };
    *ret = &run;
    if (run_deadline_ms(&run))
        patience_end_at(run_deadline_ms(&run));
    int result = take_signals(&run);
    /* Before the lent values are loaded, which no child inherits. */
    if (result == 0 && config->session && (run.front = front_split(run.signals)) < 0)
        result = run.front;
    if (lent_load(config, &run.lent, &error) < 0) {
        notice("%s", error.text);
        return EXIT_CANNOT_START;
    }
    if (result == 0)
        result = become_supervisor(&run);
    if (result < 0)
        error_set(&error, result, "cannot start: %s", strerror(-result));
    int status = result < 0 ? 0 : find_program(&run);
    if (result == 0 && status == 0 && prepare(&run, &error) == 0)
        return 0;
    if (run.decider.places)
        places_remove_temp(run.decider.places);
    sweeper_dismiss();
    sweeper_wait();
    if (status == 0 && !run_blame_host())
        notice("%s", error.text);
    return status ? status : EXIT_CANNOT_START;
}

struct decider *run_decider(struct run *run)
{
    return &run->decider;
}

void run_redirect(struct run *run, int input, int output)
{
    run->launch.input = input;
    run->launch.output = output;
}

void run_keep_fd(struct run *run, int fd)
{
    run->launch.kept_fd = fd;
}

int run_outcome(const struct run *run)
{
    return run->own_status ? W_EXITCODE(run->own_status, 0) : run->wait_status;
}

void run_stop(struct run *run)
{
    run->stop_wanted = true;
    eventfd_write(run->wake, 1);
}

/* Git's own status does not tell a refused file from any other failure, or even from a success. */
static bool hides_refusal(const struct run *run)
{
    const struct strlist *command = &run->config->command;
    bool is_git = command->count && str_eq(path_base(command->items[0]), "git");

    if (broker_took_back(run->broker))
        return WIFEXITED(run->wait_status) || WTERMSIG(run->wait_status) == SIGKILL;
    return broker_lost_change(run->broker) && WIFEXITED(run->wait_status) &&
           (is_git || WEXITSTATUS(run->wait_status) == 0);
}

static struct ending settle_ending(struct run *run)
{
    if (run->broker && (broker_denied_tool(run->broker) || hides_refusal(run)))
        run_set_own_status(run, EXIT_DENIED);
    int number = !run->own_status && WIFSIGNALED(run->wait_status) ? WTERMSIG(run->wait_status) : 0;
    int status = run->own_status ? run->own_status : number ? SIGNAL_STATUS + number : WEXITSTATUS(run->wait_status);

    return (struct ending){ status, number, number && terminal_took_signal(run->terminal, number) };
}

/* All that the caller is told when the call ends, once its step in the journal has. Fails if the ledger does. */
static int conclude_call(struct run *run, struct ending ending)
{
    struct decider *decider = &run->decider;

    denials_finish(decider->denials);
    if (run->own_status == EXIT_PAST_LIMIT)
        limits_tell();
    journal_tell_of_losses(decider->journal);
    return ledger_tool_finished(decider->ledger, run->config->policy.tool, ending.status != 0,
                                monotonic_ms() - run->started_ms);
}

static void write_report(const struct run *run, struct ending ending, bool had_undo)
{
    report_write(&(struct call_end){ ending.status, run->own_status != 0, ending.signal_number, !had_undo },
                 run->decider.journal);
}

static struct ending blame_ledger(struct run *run, int code)
{
    run->own_status = EXIT_CANNOT_START;
    notice("cannot write the ledger %s: %s", ledger_path(run->decider.ledger), strerror(-code));
    return (struct ending){ .status = EXIT_CANNOT_START };
}

struct settling {
    struct run *run;
    atomic_bool is_done;
};

static void *settle_changes(void *context)
{
    struct settling *settling = context;
    struct run *run = settling->run;

    drafts_settle(run->broker, false);
    rollback_settle(run->broker, false);
    journal_next_step(run->decider.journal, NULL);
    settling->is_done = true;
    return NULL;
}

void run_return(struct run *run)
{
    struct settling settling = { .run = run };

    /* On a thread of its own, since a change that is under way may be waiting for a job outside. */
    if (thread_start(settle_changes, &settling) < 0)
        out_of_memory();
    while (!settling.is_done)
        if (poll(&(struct pollfd){ run->jobs, POLLIN, 0 }, 1, 1) > 0)
            outside_serve();
    terminal_leave(run->terminal);
    (void)fdpass_send(run->control, &(struct order){ .kind = ORDER_LET_GO }, sizeof(struct order), -1, 0);

    struct ending ending = settle_ending(run);
    int result = conclude_call(run, ending);
    if (result < 0)
        ending = blame_ledger(run, result);
    write_report(run, ending, journal_is_on(run->decider.journal));
    run->has_returned = true;
    /* Callers end a finished command's whole process group. */
    setsid();
    link_tell_of_return();
    front_return(run->front, ending);
}

void run_exit(struct run *run)
{
    struct decider *decider = &run->decider;
    struct ending ending = settle_ending(run);
    bool had_undo = journal_is_on(decider->journal);

    http_proxy_finish(decider->http_proxy);
    workspace_finish(decider->workspace);
    journal_finish(decider->journal, 0);
    places_remove_temp(decider->places);
    sweeper_dismiss();
    (void)fdpass_send(run->control, &(struct order){ .kind = ORDER_LEAVE }, sizeof(struct order), -1, 0);
    int result = run->has_returned ? 0 : conclude_call(run, ending);
    if (result == 0)
        result = ledger_finish(decider->ledger, ending.status, ending.signal_number);
    /* Left to the last, so that the keeper's exit overlaps with ours. */
    if (run->keeper)
        waitpid(run->keeper, NULL, 0);
    sweeper_wait();
    if (result < 0)
        ending = blame_ledger(run, result);
    write_report(run, ending, had_undo);
    notice_finish();
    front_end(ending);
}
