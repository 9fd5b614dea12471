/* From the verdict on the call to a running command. */
#include <stdio.h>
#include <sys/socket.h>

#include "common/fdpass.h"
#include "common/notice.h"
#include "decide/command.h"
#include "proc/descriptors.h"
#include "proc/outside.h"
#include "proc/tree.h"
#include "run/internal.h"

/* Returns the listener; -EPIPE if the keeper has reported why there is none. */
static int start_keeper(struct run *run)
{
    int handoff[2], listener = -1;
    char byte;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, handoff) < 0)
        return -errno;
    AUTO_CLOSE int ours = handoff[0];
    run->launch.handoff = handoff[1];
    pid_t keeper = or_errno(fork());
    if (keeper == 0) {
        close(run->control);
        close(ours);
        keeper_run(&run->launch);
    }
    if (keeper > 0) {
        tree_set_keeper(keeper);
        run->keeper = keeper;
        fd_close(&run->launch.control);
    }
    fd_close(&run->launch.handoff);
    fd_close(&run->launch.input);
    fd_close(&run->launch.output);
    if (keeper < 0)
        return keeper;
    /* One descriptor for each pipe and each waiting call soon passes the usual limit. The command keeps its own. */
    descriptors_raise_limit();
    struct parcel parcel = { { { &byte, sizeof(byte) } }, &listener, 1, 0 };
    if (fdpass_receive_parcel(ours, &parcel) <= 0 || listener < 0)
        return -EPIPE;
    workspace_set_keeper(run->decider.workspace, fd_take(&ours));
    return listener;
}

static int launch(struct run *run)
{
    struct action call;

    /* Already, so that an approver or a judge is started as it is later in the run: by a thread outside. */
    outside_leave();
    command_describe_call(&run->decider, run->called, &run->program.target, &call);
    struct verdict verdict = decide_call(&run->decider, &(struct asker){ .patience = ASK_AND_WAIT }, &call);
    resolved_close(&run->program);
    if (verdict.decision != DECISION_ALLOW || run->own_status)
        return EXIT_DENIED;

    run->broker = broker_new(&run->decider, run->umask, verdict.passes_on);
    int result = confine_enter(run->domains.broker);
    if (result < 0) {
        notice("cannot enter a Landlock domain: %s", strerror(-result));
        return EXIT_CANNOT_START;
    }

    int listener = start_keeper(run);
    if (listener >= 0)
        broker_serve(run->broker, listener);
    else if (listener != -EPIPE)
        notice("cannot start the sandbox: %s", strerror(-listener));
    return listener < 0 && listener != -EPIPE ? EXIT_CANNOT_START : 0;
}

void *launcher_run(void *context)
{
    struct run *run = context;
    int status = launch(run);

    if (status)
        run_set_own_status(run, status);
    fd_close(&run->launch.input);
    fd_close(&run->launch.output);
    /* With no keeper, closing its end of the socket is what tells the main thread. */
    if (!run->keeper)
        fd_close(&run->launch.control);
    return NULL;
}
