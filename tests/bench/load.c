/*
 * The static program that the benchmark runs inside each sandbox. `open`, `tcp` and `udp` time themselves, so that a
 * sandbox's start-up does not count, and write "elapsed MICROSECONDS" to stderr.
 *
 *     bench-load open FILE    the time of one open and close
 *     bench-load tcp MIB      the time to send this much over loopback
 *     bench-load udp COUNT    the time to open this many sockets on loopback, and have each send itself a datagram
 *     bench-load pace LIST    for each number on stdin, opens that many of the files in LIST, then says "done"
 */
#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "common/util.h"
#include "state/store.h"

enum {
    OPENS = 10000,
    CHUNK = 128 * 1024,
    CHUNKS_PER_MIB = 8,
};

static void report(int64_t start, int count)
{
    fprintf(stderr, "elapsed %.3f\n", (double)(clock_ns(CLOCK_MONOTONIC) - start) / 1e3 / count);
}

static void open_and_close(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        err(1, "%s", path);
    close(fd);
}

static void load_open(const char *path)
{
    int64_t start = clock_ns(CLOCK_MONOTONIC);

    for (int i = 0; i < OPENS; i++)
        open_and_close(path);
    report(start, OPENS);
}

static void load_tcp(const char *mebibytes)
{
    static char chunk[CHUNK];
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof(address);
    int listener = socket(AF_INET, SOCK_STREAM, 0), sender = socket(AF_INET, SOCK_STREAM, 0);

    if (listener < 0 || sender < 0 || bind(listener, &address, size) < 0 || listen(listener, 1) < 0 ||
        getsockname(listener, &address, &size) < 0 || connect(sender, &address, size) < 0)
        err(1, "cannot connect over loopback");
    int receiver = accept(listener, NULL, NULL);
    pid_t child = receiver < 0 ? -1 : fork();
    if (child < 0)
        err(1, "cannot start the sender");
    if (child == 0) {
        for (long left = strtol(mebibytes, NULL, 10) * CHUNKS_PER_MIB; left > 0; left--)
            if (write(sender, chunk, CHUNK) != CHUNK)
                err(1, "write");
        _exit(0);
    }
    close(sender);

    int64_t start = clock_ns(CLOCK_MONOTONIC);
    long received = 0;
    for (ssize_t count; (count = read(receiver, chunk, CHUNK)) > 0;)
        received += count;
    report(start, 1);
    waitpid(child, NULL, 0);
    printf("%ld bytes\n", received);
}

/* All stay open. */
static void load_udp(const char *count)
{
    struct rlimit limit;
    long echoed = 0;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
    int64_t start = clock_ns(CLOCK_MONOTONIC);
    for (long left = strtol(count, NULL, 10); left > 0; left--) {
        struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
        socklen_t size = sizeof(address);
        int fd = socket(AF_INET, SOCK_DGRAM, 0);
        long back = 0;

        if (fd < 0 || bind(fd, &address, size) < 0 || getsockname(fd, &address, &size) < 0 ||
            setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ .tv_sec = 5 }, sizeof(struct timeval)) < 0 ||
            sendto(fd, &left, sizeof(left), 0, &address, size) < 0 || recv(fd, &back, sizeof(back), 0) < 0)
            err(1, "cannot send a datagram over loopback");
        echoed += back == left;
    }
    report(start, 1);
    printf("%ld datagrams\n", echoed);
}

static void load_pace(const char *list_path)
{
    FILE *list = fopen(list_path, "re");
    char number[32], path[4096];

    if (!list)
        err(1, "%s", list_path);
    while (fgets(number, sizeof(number), stdin)) {
        for (long left = strtol(number, NULL, 10); left > 0; left--) {
            if (!fgets(path, sizeof(path), list) && (fseek(list, 0, SEEK_SET) < 0 || !fgets(path, sizeof(path), list)))
                errx(1, "%s is empty", list_path);
            path[strcspn(path, "\n")] = '\0';
            open_and_close(path);
        }
        puts("done");
        fflush(stdout);
    }
    fclose(list);
}

static const struct {
    const char *name;
    void (*run)(const char *argument);
} loads[] = {
    { "open", load_open },
    { "tcp", load_tcp },
    { "udp", load_udp },
    { "pace", load_pace },
};

int main(int argc, char *argv[])
{
    for (size_t i = 0; argc == 3 && i < ARRAY_LEN(loads); i++)
        if (str_eq(argv[1], loads[i].name)) {
            loads[i].run(argv[2]);
            return 0;
        }
    errx(2, "usage: bench-load open FILE | tcp MIB | udp COUNT | pace LIST");
}
