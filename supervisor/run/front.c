#include "run/front.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/fdpass.h"
#include "common/file.h"
#include "common/patience.h"
#include "proc/descriptors.h"
#include "session/link.h"

enum {
    STREAM_COUNT = 2, /* Stdout and stderr. */
};

struct stream {
    int from; /* Our end of the pipe that the supervisor has in the place of `to`; or -1. */
    int to;
    int inlet;
    bool has_input; /* So it waits for room. */
    int64_t owed;   /* Once the call has ended: at most this much is from before. */
};

/* From the supervisor: to stop, if that has a signal, or else to end. */
struct wish {
    struct stop stop;
    struct ending ending;
};

struct front {
    pid_t supervisor;
    int socket, signals, children;
    struct stream streams[STREAM_COUNT];
    int64_t moved_at_ms;
    unsigned continue_count;
    bool has_ended;
    struct ending ending;
};

/* Sends a blocked signal to this process or its whole job, and lets it act. */
static void raise_blocked(int number, bool is_for_job)
{
    sigset_t only;

    sigemptyset(&only);
    sigaddset(&only, number);
    kill(is_for_job ? 0 : getpid(), number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    pthread_sigmask(SIG_BLOCK, &only, NULL);
}

static bool take_continue(void)
{
    sigset_t only;

    sigemptyset(&only);
    sigaddset(&only, SIGCONT);
    return sigtimedwait(&only, NULL, &(struct timespec){ 0 }) == SIGCONT;
}

void front_stop(struct stop stop)
{
    if (take_continue())
        return;
    raise_blocked(stop.signal_number, stop.is_for_job);
    take_continue();
}

void front_end(struct ending ending)
{
    if (ending.signal_number) {
        /* The command has left its core, if it was to leave one. */
        prctl(PR_SET_DUMPABLE, 0);
        signal(ending.signal_number, SIG_DFL);
        raise_blocked(ending.signal_number, ending.is_for_job);
    }
    _exit(ending.status);
}

/* A pipe that has room takes PIPE_BUF bytes without waiting. If the reader has gone, the writers get their SIGPIPE. */
static void move(struct front *front, struct stream *stream)
{
    char bytes[PIPE_BUF];
    ssize_t got = read(stream->from, bytes, sizeof(bytes));

    if (got > 0 ? fd_write_waiting(stream->to, bytes, (size_t)got) < 0 : got == 0 || errno != EAGAIN)
        fd_close(&stream->from);
    stream->has_input = got == sizeof(bytes);
    stream->owed = got > 0 ? stream->owed - got : 0;
    front->moved_at_ms = monotonic_ms();
}

static void note_end(struct front *front, struct ending ending)
{
    if (front->has_ended)
        return;
    front->has_ended = true;
    front->ending = ending;
    front->moved_at_ms = monotonic_ms();
    /* Twice a pipeful, for lines of pegg-run's that were waiting for room. */
    for (struct stream *stream = front->streams; stream < front->streams + STREAM_COUNT; stream++)
        stream->owed = stream->from < 0 ? 0 : 2 * fcntl(stream->from, F_GETPIPE_SZ);
}

static void pass_on(struct front *front, int number, bool from_kernel)
{
    struct front_news news;

    memset(&news, 0, sizeof(news));
    news.signal_number = number;
    news.from_kernel = from_kernel;
    patience_note_signal(number);
    if (fdpass_send(front->socket, &news, sizeof(news), -1, MSG_DONTWAIT) >= 0)
        front->continue_count += number == SIGCONT;
}

static void read_signal(struct front *front)
{
    struct signalfd_siginfo info;

    if (read(front->signals, &info, sizeof(info)) == sizeof(info))
        pass_on(front, (int)info.ssi_signo, info.ssi_code == SI_KERNEL);
}

/* False if there was none. */
static bool read_wish(struct front *front)
{
    struct wish wish;
    ssize_t got = recv(front->socket, &wish, sizeof(wish), MSG_DONTWAIT);

    if (got != sizeof(wish)) {
        if (got >= 0 || errno != EAGAIN)
            fd_close(&front->socket);
    } else if (!wish.stop.signal_number) {
        note_end(front, wish.ending);
    } else if (front->supervisor && wish.stop.continue_count == front->continue_count) {
        front_stop(wish.stop);
        pass_on(front, SIGCONT, false);
    }
    return got == sizeof(wish);
}

static void follow_supervisor(struct front *front)
{
    struct signalfd_siginfo info;
    int status = 0;

    (void)!read(front->children, &info, sizeof(info));
    if (waitpid(front->supervisor, &status, WNOHANG) <= 0)
        return;
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;

    front->supervisor = 0;
    while (read_wish(front))
        continue;
    note_end(front, (struct ending){ number ? SIGNAL_STATUS + number : WEXITSTATUS(status), number, false });
}

static bool is_wanted(const struct front *front, const struct stream *stream)
{
    return stream->from >= 0 && (!front->has_ended || stream->owed > 0);
}

static void take_events(struct front *front)
{
    struct pollfd sources[3 + 2 * STREAM_COUNT] = {
        { front->signals, POLLIN, 0 },
        { front->socket, POLLIN, 0 },
        { front->supervisor ? front->children : -1, POLLIN, 0 },
    };
    struct pollfd *inputs = sources + 3, *outputs = inputs + STREAM_COUNT;
    int timeout_ms = front->has_ended ? PATIENCE_CHECK_MS : -1;

    for (size_t i = 0; i < STREAM_COUNT; i++) {
        const struct stream *stream = &front->streams[i];
        bool wanted = is_wanted(front, stream);

        inputs[i] = (struct pollfd){ wanted && !stream->has_input ? stream->from : -1, POLLIN, 0 };
        outputs[i] = (struct pollfd){ wanted ? stream->to : -1, stream->has_input ? POLLOUT : 0, 0 };
        if (front->has_ended && inputs[i].fd >= 0)
            timeout_ms = 0;
    }
    if (poll(sources, ARRAY_LEN(sources), timeout_ms) < 0)
        return;
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        struct stream *stream = &front->streams[i];

        if (outputs[i].revents & (POLLERR | POLLHUP | POLLNVAL))
            fd_close(&stream->from);
        else if (outputs[i].revents)
            move(front, stream);
        else if (inputs[i].revents)
            stream->has_input = true;
        else if (inputs[i].fd >= 0)
            stream->owed = 0;
    }
    if (sources[0].revents)
        read_signal(front);
    if (sources[1].revents)
        read_wish(front);
    if (sources[2].revents)
        follow_supervisor(front);
}

static bool is_over(const struct front *front)
{
    return front->has_ended && ((!is_wanted(front, &front->streams[0]) && !is_wanted(front, &front->streams[1])) ||
                                patience_is_over(front->moved_at_ms));
}

static _Noreturn void stand_in_front(struct front *front)
{
    struct front_news news;
    int pipes[STREAM_COUNT];
    struct parcel parcel = { .parts = { { &news, sizeof(news) } }, .fds = pipes };

    link_set(-1);
    while (!is_over(front))
        take_events(front);
    memset(&news, 0, sizeof(news));
    news.kind = FRONT_LEFT;
    for (size_t i = 0; i < STREAM_COUNT; i++)
        if (front->streams[i].from >= 0)
            pipes[parcel.fd_count++] = front->streams[i].from;
    (void)fdpass_send_parcel(front->socket, &parcel, 0);
    front_end(front->ending);
}

/* Stdout and stderr share one pipe if they did before, which keeps their order. */
static int open_streams(struct stream streams[STREAM_COUNT])
{
    struct stat st[STREAM_COUNT] = { 0 };

    for (int i = 0; i < STREAM_COUNT; i++) {
        int ends[2];

        streams[i] = (struct stream){ .from = -1, .to = STDOUT_FILENO + i, .inlet = -1 };
        if (fstat(streams[i].to, &st[i]) < 0 || !(S_ISFIFO(st[i].st_mode) || S_ISSOCK(st[i].st_mode)))
            continue;
        if (i > 0 && st[i].st_dev == st[0].st_dev && st[i].st_ino == st[0].st_ino) {
            streams[i].inlet = streams[0].inlet;
            continue;
        }
        if (pipe2(ends, O_CLOEXEC) < 0 || fcntl(ends[0], F_SETFL, O_NONBLOCK) < 0)
            return -errno;
        streams[i].from = ends[0];
        streams[i].inlet = ends[1];
    }
    return 0;
}

int front_split(int signals)
{
    struct front front = { .signals = signals };
    sigset_t children;
    int ends[2];

    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    AUTO_CLOSE int children_fd = front.children = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
    if (children_fd < 0 || open_streams(front.streams) < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0 || (front.supervisor = fork()) < 0)
        return -errno;
    for (struct stream *stream = front.streams; !front.supervisor && stream < front.streams + STREAM_COUNT; stream++) {
        if (stream->inlet >= 0)
            dup2(stream->inlet, stream->to);
        fd_close(&stream->from);
    }
    if (front.streams[1].inlet != front.streams[0].inlet)
        fd_close(&front.streams[1].inlet);
    fd_close(&front.streams[0].inlet);
    close(ends[front.supervisor != 0]);
    if (!front.supervisor)
        return ends[1];
    front.socket = ends[0];
    stand_in_front(&front);
}

struct front_news front_read(int socket)
{
    struct front_news news;
    int pipes[STREAM_COUNT];
    struct parcel parcel = { { { &news, sizeof(news) } }, pipes, STREAM_COUNT, 0 };

    if (fdpass_receive_parcel(socket, &parcel) != sizeof(news))
        return (struct front_news){ .kind = FRONT_DIED };
    for (size_t i = 0; i < parcel.fd_count; i++)
        descriptors_drain(pipes[i]);
    return news;
}

void front_return(int socket, struct ending ending)
{
    (void)fdpass_send(socket, &(struct wish){ .ending = ending }, sizeof(struct wish), -1, 0);
}

void front_ask_to_stop(int socket, struct stop stop)
{
    (void)fdpass_send(socket, &(struct wish){ .stop = stop }, sizeof(struct wish), -1, MSG_DONTWAIT);
}
