#include "holder/holder.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include "common/fdpass.h"
#include "common/file.h"
#include "holder/calls.h"
#include "holder/remains.h"
#include "places/sweeper.h"
#include "places/temp.h"
#include "proc/descriptors.h"

#define TITLE "pegg-session"

enum {
    IDLE_SECONDS = 60 * 60,        /* With no call and no process. */
    UNUSED_SECONDS = 24 * 60 * 60, /* With no call. */
    ENDING_MS = 3000,              /* For the calls to end: a supervisor that is stopped never would. */
};

enum source {
    FROM_LISTENER,
    FROM_OWNER,
    FROM_TIMER,
    FROM_SIGNALS,
    SOURCE_COUNT,
};

struct holder {
    struct holding holding;
    struct clients clients;
    int owner_pidfd, timer, signals;
    pid_t owner;
    time_t started;
    time_t emptied;     /* When the processes of a call that had returned last ended. */
    int64_t ends_by_ms; /* Not 0 once the session is ending. */
};

/* Our own would be the first call's, and `pkill -f` on that call's command would end the session. */
static void set_title(const char *name)
{
    AUTO_BUF struct buf arguments = { 0 };
    AUTO_FREE char *title = xformat(TITLE " %s", name);

    prctl(PR_SET_NAME, TITLE);
    if (file_read_at(AT_FDCWD, "/proc/self/cmdline", 0, SIZE_MAX, &arguments) < 0)
        return;
    memset(program_invocation_name, 0, arguments.length);
    snprintf(program_invocation_name, arguments.length, "%s", title);
}

static void set_up(struct holder *holder)
{
    const struct holding *holding = &holder->holding;
    const int kept[] = { holding->dir, holding->info, holding->listener };
    sigset_t all, ending;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    signal(SIGCHLD, SIG_IGN);
    setsid();
    (void)!chdir("/");
    descriptors_close_all_but(kept, ARRAY_LEN(kept));
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        descriptors_void(fd);
    descriptors_raise_limit();
    set_title(holding->name);
    /* The first call's credentials have no reason to last as long as the session. */
    for (char **entry = environ; *entry; entry++)
        explicit_bzero(*entry, strlen(*entry));
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGINT);
    holder->signals = signalfd(-1, &ending, SFD_CLOEXEC);
    holder->timer = timerfd_create(CLOCK_REALTIME, TFD_CLOEXEC);
    holder->started = time(NULL);
}

static void begin_to_end(struct holder *holder)
{
    if (holder->ends_by_ms)
        return;
    holder->ends_by_ms = monotonic_ms() + ENDING_MS;
    fd_close(&holder->holding.info);
    fd_close(&holder->holding.listener);
    for (size_t i = 0; i < holder->clients.count; i++)
        if (holder->clients.items[i].state != CLIENT_STOPS)
            shutdown(holder->clients.items[i].socket, SHUT_WR);
}

static time_t last_call(const struct holder *holder)
{
    struct stat st;

    return fstat(holder->holding.info, &st) == 0 ? st.st_mtime : 0;
}

/* When the session ends if nothing happens; 0 for never. */
static time_t deadline(const struct holder *holder)
{
    time_t called = last_call(holder);

    if (clients_count(&holder->clients, CLIENT_CALLS))
        return 0;
    if (clients_count(&holder->clients, CLIENT_STAYS))
        return called + UNUSED_SECONDS;
    time_t idle = (holder->emptied > called ? holder->emptied : called) + IDLE_SECONDS;
    return idle < called + UNUSED_SECONDS ? idle : called + UNUSED_SECONDS;
}

/* A client that does not take its answer is cut off, and holds up no other. */
static void answer(const struct client *client, enum session_message_kind kind, int64_t number, const struct buf *bytes)
{
    struct session_message message = { kind, .number = number };
    struct parcel parcel = { .parts = { { &message, sizeof(message) } } };

    if (bytes)
        parcel.parts[1] = (struct iovec){ bytes->data, bytes->length };
    if (fdpass_send_parcel(client->socket, &parcel, MSG_DONTWAIT) < 0)
        shutdown(client->socket, SHUT_WR);
}

/* Calls name processes to each other by number, so they must be one user's, in one pid namespace. */
static int admit(struct holder *holder, struct client *client, pid_t own_id, const struct buf *rights)
{
    struct ucred peer;

    if (getsockopt(client->socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) < 0 ||
        peer.uid != geteuid() || peer.pid != own_id)
        return -EPERM;
    client->state = CLIENT_CALLS;
    buf_add(&client->rights, rights->data, rights->length);
    futimens(holder->holding.info, NULL);
    return 0;
}

static void summarise(const struct holder *holder, const struct client *client)
{
    struct session_summary summary;
    AUTO_BUF struct buf bytes = { 0 };

    memset(&summary, 0, sizeof(summary));
    summary.started = holder->started;
    summary.last_call = last_call(holder);
    summary.holder = getpid();
    summary.owner = holder->owner;
    summary.calls = clients_count(&holder->clients, CLIENT_CALLS);
    buf_add(&bytes, &summary, sizeof(summary));
    for (size_t i = 0; i < holder->clients.count; i++)
        if (holder->clients.items[i].keeper)
            buf_add(&bytes, &holder->clients.items[i].keeper, sizeof(pid_t));
    answer(client, SESSION_LIST, 0, &bytes);
}

static void note_return(struct holder *holder, struct client *client)
{
    if (client->state == CLIENT_CALLS)
        futimens(holder->holding.info, NULL);
    else if (client->state == CLIENT_STAYS)
        holder->emptied = time(NULL);
}

static void obey(struct holder *holder, struct client *client, struct session_message message, const struct buf *bytes,
                 int *fd)
{
    switch (message.kind) {
    case SESSION_JOIN:
        answer(client, message.kind, admit(holder, client, (pid_t)message.number, bytes), NULL);
        break;
    case SESSION_PROCESS:
        answer(client, message.kind, calls_access_to(&holder->clients, client, (pid_t)message.number), NULL);
        break;
    case SESSION_SOCKET_KNOWN:
        answer(client, message.kind, (int64_t)calls_find_socket(&holder->clients, client, bytes), NULL);
        break;
    case SESSION_LIST:
        summarise(holder, client);
        break;
    case SESSION_STOP:
        client->state = CLIENT_STOPS;
        begin_to_end(holder);
        break;
    case SESSION_OWNER:
        if (!holder->owner && (holder->owner_pidfd = fd_take(fd)) >= 0)
            holder->owner = (pid_t)message.number;
        break;
    case SESSION_KEEPER:
        if (!client->keeper && (client->keeper_pidfd = fd_take(fd)) >= 0)
            client->keeper = (pid_t)message.number;
        break;
    case SESSION_SOCKET_OWN:
        *(uint64_t *)map_put(&client->sockets, bytes->data, bytes->length, sizeof(uint64_t)) = (uint64_t)message.number;
        answer(client, message.kind, 0, NULL);
        break;
    case SESSION_RETURNED:
        note_return(holder, client);
        client->state = CLIENT_STAYS;
        break;
    case SESSION_SWEEP:
        sweeper_take_note(&client->temp_files, bytes->data, bytes->length);
        break;
    }
}

static void read_client(struct holder *holder, struct client *client)
{
    static char room[SESSION_MESSAGE_LIMIT];
    struct session_message message;
    AUTO_CLOSE int fd = -1;
    struct parcel parcel = { { { &message, sizeof(message) }, { room, sizeof(room) } }, &fd, 1, 0 };
    int length = fdpass_receive_parcel(client->socket, &parcel);

    if (length >= (int)sizeof(message)) {
        obey(holder, client, message, &(struct buf){ .data = room, .length = (size_t)length - sizeof(message) }, &fd);
    } else {
        note_return(holder, client);
        clients_drop(&holder->clients, client);
    }
}

static void accept_client(struct holder *holder)
{
    int socket = accept4(holder->holding.listener, NULL, NULL, SOCK_CLOEXEC);

    if (socket >= 0)
        clients_add(&holder->clients, socket);
    else if (errno == EMFILE || errno == ENFILE)
        usleep(10000);
}

static void take_events(struct holder *holder)
{
    size_t count = holder->clients.count;
    AUTO_FREE struct pollfd *sources = xcalloc(SOURCE_COUNT + count, sizeof(*sources));
    const int fds[SOURCE_COUNT] = { [FROM_LISTENER] = holder->holding.listener,
                                    [FROM_OWNER] = holder->owner_pidfd,
                                    [FROM_TIMER] = holder->timer,
                                    [FROM_SIGNALS] = holder->signals };
    int64_t left = holder->ends_by_ms - monotonic_ms();

    for (size_t i = 0; i < SOURCE_COUNT; i++)
        sources[i] = (struct pollfd){ holder->ends_by_ms ? -1 : fds[i], POLLIN, 0 };
    for (size_t i = 0; i < count; i++)
        sources[SOURCE_COUNT + i] = (struct pollfd){ holder->clients.items[i].socket, POLLIN, 0 };
    timerfd_settime(holder->timer, TFD_TIMER_ABSTIME, &(struct itimerspec){ .it_value.tv_sec = deadline(holder) },
                    NULL);
    if (poll(sources, SOURCE_COUNT + count, !holder->ends_by_ms ? -1 : left > 0 ? (int)left : 0) <= 0)
        return;
    /* From the last, since one that is dropped gets the last in its place. */
    for (size_t i = count; i-- > 0;)
        if (sources[SOURCE_COUNT + i].revents)
            read_client(holder, &holder->clients.items[i]);

    time_t end = deadline(holder);
    if (sources[FROM_OWNER].revents || sources[FROM_SIGNALS].revents || (end && time(NULL) >= end))
        begin_to_end(holder);
    if (sources[FROM_LISTENER].revents)
        accept_client(holder);
}

static bool is_over(const struct holder *holder)
{
    unsigned calls = clients_count(&holder->clients, CLIENT_CALLS) + clients_count(&holder->clients, CLIENT_STAYS);

    return holder->ends_by_ms && (calls == 0 || monotonic_ms() >= holder->ends_by_ms);
}

void holder_run(const struct holding *holding)
{
    struct holder holder = { .holding = *holding, .owner_pidfd = -1 };

    set_up(&holder);
    if (holder.timer < 0 || holder.signals < 0)
        begin_to_end(&holder);
    while (!is_over(&holder))
        take_events(&holder);
    for (size_t i = 0; i < holder.clients.count; i++)
        sweeper_remove_all(&holder.clients.items[i].temp_files);
    /* With SIGCHLD ignored, this returns once no child is sweeping. */
    wait(NULL);
    /* Also if the session's folder, which names it, has been removed. */
    if (temp_is_own(holding->temp))
        temp_remove(holding->temp);
    remains_clear(holding->pegg_home, holding->name, holding->dir);
    for (size_t i = 0; i < holder.clients.count; i++)
        if (holder.clients.items[i].state == CLIENT_STOPS)
            answer(&holder.clients.items[i], SESSION_STOP, 0, NULL);
    _exit(EXIT_SUCCESS);
}
