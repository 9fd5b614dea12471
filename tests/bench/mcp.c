/*
 * What the MCP proxy adds to a small call, and its memory over 100,000 calls. This program is also the server, which
 * answers at once. Blocks of direct and proxied calls alternate, so that both meet the same load.
 */
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>

#include "common/file.h"

#define NO_HOME "/proc/nonexistent" /* Not even root can make it. */

enum {
    CALLS = 100000,
    BLOCK = 1000,
};

struct server {
    pid_t pid;
    FILE *in, *out;
    double micros[CALLS];
};

static int serve(void)
{
    char line[512];

    while (fgets(line, sizeof(line), stdin)) {
        printf("{\"jsonrpc\":\"2.0\",\"id\":%ld,\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"done\"}]}}\n",
               strtol(line + strlen("{\"id\":"), NULL, 10));
        fflush(stdout);
    }
    return 0;
}

static void start(struct server *server, char *const argv[])
{
    posix_spawn_file_actions_t actions;
    int in[2], out[2];

    if (pipe2(in, O_CLOEXEC) < 0 || pipe2(out, O_CLOEXEC) < 0)
        err(1, "pipe");
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out[1], STDOUT_FILENO);
    if (posix_spawn(&server->pid, argv[0], &actions, NULL, argv, environ) != 0)
        errx(1, "cannot start %s", argv[0]);
    posix_spawn_file_actions_destroy(&actions);
    close(in[0]);
    close(out[1]);
    server->in = fdopen(in[1], "w");
    server->out = fdopen(out[0], "r");
}

static double now_micros(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void call_block(struct server *server, int first)
{
    char line[512];

    for (int id = first; id < first + BLOCK; id++) {
        double began = now_micros();

        fprintf(server->in,
                "{\"id\":%d,\"jsonrpc\":\"2.0\",\"method\":\"tools/call\","
                "\"params\":{\"name\":\"read\",\"arguments\":{\"path\":\"file-%d\"}}}\n",
                id, id);
        if (fflush(server->in) != 0 || !fgets(line, sizeof(line), server->out) || !strstr(line, "done"))
            errx(1, "call %d failed", id);
        server->micros[id] = now_micros() - began;
    }
}

static long resident_kib(pid_t pid)
{
    AUTO_FREE char *path = xformat("/proc/%d/status", pid);
    AUTO_BUF struct buf status = { 0 };
    const char *field = file_read_at(AT_FDCWD, path, 0, 65536, &status) < 0 ? NULL : strstr(status.data, "VmRSS:");

    if (!field)
        errx(1, "cannot read %s", path);
    return strtol(field + strlen("VmRSS:"), NULL, 10);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Ends the server, prints its times and returns the median. */
static double report(const char *name, struct server *server)
{
    fclose(server->in);
    waitpid(server->pid, NULL, 0);
    qsort(server->micros, CALLS, sizeof(double), ascending);
    printf("%-8s median %.1f us, 90th percentile %.1f us\n", name, server->micros[CALLS / 2],
           server->micros[CALLS / 10 * 9]);
    return server->micros[CALLS / 2];
}

int main(int argc, char *argv[])
{
    static struct server direct, proxied;
    char folder[] = "/tmp/pegg-bench-XXXXXX";
    long early_kib = 0;

    if (argc > 1 && str_eq(argv[1], "serve"))
        return serve();
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    /* pegg-run takes PEGG_HOME only from what its client started with. */
    if (self && !str_eq(getenv("PEGG_HOME") ?: "", NO_HOME) &&
        (setenv("PEGG_HOME", NO_HOME, 1) < 0 || execv(self, argv) < 0))
        err(1, "cannot start again");
    if (!self || !mkdtemp(folder) || chdir(folder) < 0)
        err(1, "cannot set up");
    char *program = PEGG_BUILD_DIR "/bin/pegg-run";
    start(&direct, (char *[]){ self, "serve", NULL });
    start(&proxied, (char *[]){ program, "mcp", "--workspace", folder, "bench", "--", self, "serve", NULL });

    for (int first = 0; first < CALLS; first += BLOCK) {
        call_block(&direct, first);
        call_block(&proxied, first);
        early_kib = first ? early_kib : resident_kib(proxied.pid);
    }
    printf("resident %ld KiB after %d calls, %ld KiB after %d\n", early_kib, BLOCK, resident_kib(proxied.pid), CALLS);
    double baseline = report("direct", &direct);
    printf("added    %.1f us a call\n", report("proxied", &proxied) - baseline);
    return rmdir(folder) < 0;
}
