/* The main thread while the command runs: signals, the keeper's reports, the clock, and jobs from the broker. */
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include "common/fdpass.h"
#include "common/notice.h"
#include "common/patience.h"
#include "limits/limits.h"
#include "proc/descriptors.h"
#include "proc/outside.h"
#include "proc/thread.h"
#include "proc/tree.h"
#include "report/report.h"
#include "run/diagnose.h"
#include "run/front.h"
#include "run/internal.h"
#include "session/link.h"

enum {
    KEEPER_PATIENCE_MS = 3000,
    STOP_PATIENCE_MS = 20 * 1000, /* For changes to end. Other runs would wait while we are stopped in one. */
};

enum source {
    FROM_KEEPER,
    FROM_SIGNALS,
    FROM_FRONT,
    FROM_SESSION,
    FROM_BROKER,
    FROM_THREADS,
    FROM_LEDGER,
    SOURCE_COUNT,
};

struct watch {
    struct run *run;
    int64_t deadline_ms; /* 0: none. */
    bool is_ending;
    bool is_over;
    bool lost_session;
    bool has_last_report;
    bool stop_asked;  /* SIGTSTP has been passed on. */
    int fatal_signal; /* One that came before there was a command to take it. */
    unsigned continue_count;
    struct stop stop; /* The one that waits for changes to end, if it has a signal. */
    int64_t stop_due_ms;
    struct report last;
};

static bool give_order(const struct run *run, struct order order)
{
    return fdpass_send(run->control, &order, sizeof(order), -1, MSG_DONTWAIT) >= 0;
}

static void call_off_stop(struct watch *watch)
{
    if (watch->stop.signal_number)
        broker_hold_back(watch->run->broker, false);
    watch->stop.signal_number = 0;
}

static void end_run(struct watch *watch, int own_status)
{
    if (watch->is_ending)
        return;
    watch->is_ending = true;
    call_off_stop(watch);
    watch->deadline_ms = monotonic_ms() + KEEPER_PATIENCE_MS;
    if (own_status) {
        run_set_own_status(watch->run, own_status);
        patience_end_at(0);
    }
    give_order(watch->run, (struct order){ .kind = ORDER_END });
    /* A denial would let the command that asked go on, so that waits until the keeper has signalled it. */
    if (!watch->run->keeper)
        gate_cancel(watch->run->decider.gate);
}

static void continue_command(struct watch *watch)
{
    call_off_stop(watch);
    watch->stop_asked = false; /* The command may have ignored it. */
    terminal_resume(watch->run->terminal);
    watch->continue_count += give_order(watch->run, (struct order){ ORDER_SIGNAL_GROUP, SIGCONT });
}

/* The shell that started us learns of a stop only if we stop too, or the front does. */
static void stop_with_command(struct watch *watch, int number)
{
    const struct run *run = watch->run;
    struct stop stop = { number, terminal_took_signal(run->terminal, number), watch->continue_count };

    if (run->front >= 0) {
        terminal_suspend(run->terminal);
        front_ask_to_stop(run->front, stop);
    } else {
        watch->stop = stop;
        watch->stop_due_ms = monotonic_ms() + STOP_PATIENCE_MS;
        broker_hold_back(run->broker, true);
    }
}

static void stop_if_idle(struct watch *watch)
{
    const struct run *run = watch->run;
    bool is_paused = broker_pause(run->broker);

    if (!is_paused && monotonic_ms() < watch->stop_due_ms)
        return;
    terminal_suspend(run->terminal);
    front_stop(watch->stop);
    if (is_paused)
        broker_resume(run->broker);
    continue_command(watch);
}

/* A command that stops itself must not be able to stop the clock, but its user may. */
static bool should_stop_too(struct watch *watch, int number)
{
    const struct run *run = watch->run;
    bool was_asked = watch->stop_asked || terminal_took_signal(run->terminal, SIGTSTP);

    watch->stop_asked = false;
    return was_asked || ((run->terminal || number == SIGTSTP) && run->config->timeout_seconds <= 0);
}

/* --timeout is for the call, and not for what it leaves running. */
static void return_early(struct watch *watch, int wait_status)
{
    if (watch->is_ending)
        return;
    watch->deadline_ms = 0;
    watch->run->wait_status = wait_status;
    run_return(watch->run);
}

static void read_report(struct watch *watch)
{
    struct run *run = watch->run;
    struct report report;

    if (recv(run->control, &report, sizeof(report), 0) != sizeof(report)) {
        watch->is_over = true;
    } else if (report.kind == REPORT_ENDED) {
        watch->last = report;
        watch->is_over = watch->has_last_report = true;
    } else if (report.kind == REPORT_RETURNED) {
        return_early(watch, report.value);
    } else if (report.kind == REPORT_SIGNALLED) {
        gate_cancel(run->decider.gate);
    } else if (report.kind == REPORT_STOPPED) {
        if (!watch->is_ending && report.continue_count == watch->continue_count && should_stop_too(watch, report.value))
            stop_with_command(watch, report.value == SIGSTOP ? SIGTSTP : report.value);
    } else if (report.kind == REPORT_CANNOT_CONFINE) {
        struct error error;

        diagnose_confinement(report.value, &error);
        notice("%s", error.text);
        run_set_own_status(run, EXIT_CANNOT_START);
    } else if (diagnose_calls(&(struct error){ 0 }) < 0) {
        run_set_own_status(run, EXIT_CANNOT_START);
    } else {
        if (!broker_denied_tool(run->broker))
            notice("cannot run %s: %s", run->called, strerror(report.value));
        run_set_own_status(run, report.value == ENOENT ? EXIT_NOT_FOUND : EXIT_DENIED);
    }
}

static void take_signal(struct watch *watch, int number, bool from_kernel)
{
    struct run *run = watch->run;
    bool is_job_control = number == SIGTSTP || number == SIGWINCH;

    patience_note_signal(number);
    watch->stop_asked |= number == SIGTSTP;
    if (number == SIGCONT) {
        continue_command(watch);
    } else if (number == SIGWINCH && run->terminal) {
        terminal_resize(run->terminal);
    } else if (run->has_returned && !is_job_control) {
        end_run(watch, 0);
    } else if (run->keeper || is_job_control) {
        /* What a terminal sends to a whole job goes to the command's whole group. */
        bool to_group = is_job_control || number == SIGINT || number == SIGQUIT || from_kernel;

        give_order(run, (struct order){ to_group ? ORDER_SIGNAL_GROUP : ORDER_SIGNAL_COMMAND, number });
    } else {
        watch->fatal_signal = number;
        end_run(watch, EXIT_CANCELLED);
    }
}

/* While there is a front, it passes on the signals. One to the whole job would otherwise count twice. */
static void read_signal(struct watch *watch)
{
    struct signalfd_siginfo info;

    if (read(watch->run->signals, &info, sizeof(info)) == sizeof(info) && watch->run->front < 0)
        take_signal(watch, (int)info.ssi_signo, info.ssi_code == SI_KERNEL);
}

static void read_front(struct watch *watch)
{
    struct run *run = watch->run;
    struct front_news news = front_read(run->front);

    if (news.kind == FRONT_SIGNALLED) {
        take_signal(watch, news.signal_number, news.from_kernel);
        return;
    }
    fd_close(&run->front);
    if (news.kind == FRONT_LEFT)
        descriptors_void_inherited();
    else
        end_run(watch, SIGNAL_STATUS + SIGKILL);
}

static void lose_session(struct watch *watch)
{
    watch->lost_session = true;
    end_run(watch, SIGNAL_STATUS + SIGKILL);
}

static void read_wishes(struct watch *watch)
{
    eventfd_t count;

    eventfd_read(watch->run->wake, &count);
    end_run(watch, watch->run->cancel_wanted ? EXIT_CANCELLED : 0);
}

static void pass_deadline(struct watch *watch)
{
    if (watch->is_ending)
        watch->is_over = true;
    else
        end_run(watch, EXIT_TIMED_OUT);
}

static void take_events(struct watch *watch)
{
    struct run *run = watch->run;
    struct pollfd sources[SOURCE_COUNT] = {
        [FROM_KEEPER] = { run->control, POLLIN, 0 },
        [FROM_SIGNALS] = { run->signals, POLLIN, 0 },
        [FROM_FRONT] = { run->front, POLLIN, 0 },
        [FROM_SESSION] = { watch->is_ending ? -1 : link_socket(), POLLRDHUP, 0 },
        [FROM_BROKER] = { run->jobs, POLLIN, 0 },
        [FROM_THREADS] = { run->wake, POLLIN, 0 },
        [FROM_LEDGER] = { watch->is_ending ? -1 : run->decider.stop_fd, POLLIN, 0 },
    };
    int64_t left = watch->deadline_ms ? watch->deadline_ms - monotonic_ms() : -1;

    if (watch->deadline_ms && left <= 0) {
        pass_deadline(watch);
        return;
    }
    if (watch->stop.signal_number)
        left = 1;
    if (poll(sources, SOURCE_COUNT, left > INT_MAX ? INT_MAX : (int)left) <= 0)
        return;
    if (sources[FROM_BROKER].revents)
        outside_serve();
    if (sources[FROM_SIGNALS].revents)
        read_signal(watch);
    if (sources[FROM_FRONT].revents)
        read_front(watch);
    if (sources[FROM_SESSION].revents)
        lose_session(watch);
    if (sources[FROM_THREADS].revents)
        read_wishes(watch);
    if (sources[FROM_LEDGER].revents)
        end_run(watch, EXIT_CANNOT_START);
    if (sources[FROM_KEEPER].revents)
        read_report(watch);
}

static void cancel(void *context)
{
    struct run *run = context;

    run->cancel_wanted = true;
    run_stop(run);
}

static void end_past_limit(void *context, const char *option)
{
    struct run *run = context;

    report_limit(option);
    run_set_own_status(run, EXIT_PAST_LIMIT);
    run_stop(run);
}

/* A change that is under way may be waiting for a job outside, so those are served until it is done. */
static void finish_broker(struct run *run)
{
    struct pollfd jobs = { run->jobs, POLLIN, 0 };

    for (int64_t end = monotonic_ms() + KEEPER_PATIENCE_MS; !broker_finish(run->broker) && monotonic_ms() < end;)
        if (poll(&jobs, 1, 1) > 0)
            outside_serve();
}

static void wind_up(struct watch *watch)
{
    struct run *run = watch->run;

    gate_cancel(run->decider.gate);
    if (!watch->has_last_report)
        tree_kill_all();
    if (run->broker)
        finish_broker(run);
    /* The command counts as still running until its output has been passed on. */
    if (!terminal_finish(run->terminal) && run_deadline_ms(run) && monotonic_ms() >= run_deadline_ms(run))
        run_set_own_status(run, EXIT_TIMED_OUT);

    run->wait_status = watch->last.value;
    if (watch->fatal_signal) {
        run->wait_status = watch->fatal_signal;
        run->own_status = 0;
    } else if (!watch->has_last_report && !run->own_status) {
        notice("the keeper process died, so the run was ended");
        run_set_own_status(run, EXIT_CANNOT_START);
    }
    if (run_outcome(run) != 0)
        run_blame_host();
    if (watch->lost_session)
        notice("the session %s has ended, and this call with it", run->config->session);
    if (run->config->quiet || watch->lost_session)
        return;
    if (run->own_status == EXIT_TIMED_OUT)
        notice("timed out after %g seconds", run->config->timeout_seconds);
    else if (run->own_status == EXIT_CANCELLED)
        notice("cancelled");
    if (watch->last.leftovers[0])
        notice("ended what the command left running: %s", watch->last.leftovers);
}

void run_wait(struct run *run)
{
    struct watch watch = { .run = run, .deadline_ms = run_deadline_ms(run) };
    int result = terminal_start(run->terminal, cancel, run);

    if (result == 0 && run->terminal && isatty(STDERR_FILENO))
        (run->config->is_whole_agent ? notice_redirect_sparing_screen : notice_redirect)(terminal_slave(run->terminal));
    if (result == 0)
        result = limits_watch(run->config, end_past_limit, run);
    if (result == 0)
        result = thread_start(launcher_run, run);
    if (result < 0) {
        notice("cannot start a thread: %s", strerror(-result));
        run_set_own_status(run, EXIT_CANNOT_START);
    }
    while (result == 0 && !watch.is_over) {
        if (watch.stop.signal_number)
            stop_if_idle(&watch);
        take_events(&watch);
    }
    call_off_stop(&watch);
    wind_up(&watch);
}
