/*
 * The limits are polled. RLIMIT_AS breaks runtimes that reserve address space, and RLIMIT_NPROC counts all the user's
 * threads and spares root. A fork that waited for the supervisor could fail with EINTR, which no shell expects.
 */
#include "limits/limits.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <time.h>

#include "common/notice.h"
#include "config/bounds.h"
#include "limits/memory_use.h"
#include "proc/thread.h"

enum {
    TICK_MS = 5,
    LONGEST_GAP_MS = 250,
    BYTES_PER_MS = 8 * 1024 * 1024, /* More than a few cores can touch. */
    COST_FACTOR = 10,               /* Measuring memory takes at most one part in this many of a core. */
    COUNT_SLACK = 8,                /* For processes that end while they are being counted. */
};

static struct watcher {
    const struct config *config;
    void (*on_passed)(void *context, const char *option);
    void *context;

    int load;            /* /proc/loadavg */
    long counted_at_pid; /* The machine's newest process id at the last count. */
    size_t count;
    int64_t count_due_ms;

    uint64_t least_shared;
    int64_t measure_due_ms;
    _Atomic(char *) line;
} the_watcher;

static long newest_pid(const struct watcher *watcher)
{
    char text[128] = "";
    const char *last = pread(watcher->load, text, sizeof(text) - 1, 0) > 0 ? strrchr(text, ' ') : NULL;

    return last ? strtol(last, NULL, 10) : -1;
}

/* Ids are given out in order, so one read bounds how many processes are new. A container may show a stale one. */
static bool may_have_too_many(const struct watcher *watcher, long newest)
{
    return newest <= 0 || newest < watcher->counted_at_pid || monotonic_ms() >= watcher->count_due_ms ||
           watcher->count + (size_t)(newest - watcher->counted_at_pid) > watcher->config->max_processes;
}

static bool has_too_many(struct watcher *watcher)
{
    size_t limit = watcher->config->max_processes, alive = 0;
    long newest = newest_pid(watcher);
    AUTO(pids_free) struct pids pids = { 0 };

    if (!may_have_too_many(watcher, newest))
        return false;
    tree_list(2 * limit + COUNT_SLACK, &pids);
    watcher->count = pids.count;
    watcher->counted_at_pid = newest;
    watcher->count_due_ms = monotonic_ms() + LONGEST_GAP_MS;
    /* Listing takes time. Those that are still there afterwards were all there at once. */
    for (size_t i = 0; pids.count > limit && i < pids.count && alive <= limit; i++)
        alive += getpgid(pids.items[i]) >= 0;
    return alive > limit;
}

static uint64_t measure(struct watcher *watcher)
{
    AUTO(pids_free) struct pids pids = { 0 };
    uint64_t shared = memory_use_of_all_shared();

    watcher->least_shared = MIN(watcher->least_shared, shared);
    tree_list(SIZE_MAX, &pids);
    return memory_use_measure(&pids, shared - watcher->least_shared, watcher->config->max_memory);
}

static int64_t own_time_ms(void)
{
    struct timespec used;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

static bool takes_too_much(struct watcher *watcher)
{
    if (monotonic_ms() < watcher->measure_due_ms)
        return false;
    int64_t before = own_time_ms();
    uint64_t limit = watcher->config->max_memory, used = measure(watcher);

    /* A process that ends during a measurement has its share of a page counted again for the others. */
    if (used > limit && (used = measure(watcher)) > limit)
        return true;
    int64_t to_fill = (int64_t)((limit - used) / BYTES_PER_MS), to_rest = (own_time_ms() - before) * COST_FACTOR;

    watcher->measure_due_ms = monotonic_ms() + MIN(MAX(to_fill, to_rest), LONGEST_GAP_MS);
    return false;
}

static void kill_with_group(const struct process *process, void *context)
{
    (void)context;
    /* No fork outruns a signal to the group. The keeper's session holds no group that is not the run's. */
    if (process->group > 1 && !tree_is_keeper(process->group))
        kill(-process->group, SIGKILL);
    kill(process->pid, SIGKILL);
}

/* There is no time for SIGTERM. What this misses, the keeper ends. Takes `amount`. */
static void end_all(struct watcher *watcher, const char *option, const char *key, char *amount)
{
    watcher->line =
        xformat("the run was killed: it passed its limit of %s (set by %s or sandbox.%s)", amount, option, key);
    free(amount);
    watcher->on_passed(watcher->context, option);
    tree_walk(0, kill_with_group, NULL);
}

static void *watch(void *context)
{
    struct watcher *watcher = context;
    const struct config *config = watcher->config;

    for (;;) {
        int64_t sleep_ms = config->max_processes ? TICK_MS : watcher->measure_due_ms - monotonic_ms();

        usleep((useconds_t)MAX(sleep_ms, TICK_MS) * 1000);
        if (config->max_processes && has_too_many(watcher)) {
            end_all(watcher, "--max-processes", "maxProcesses",
                    xformat("%u process%s", config->max_processes, config->max_processes == 1 ? "" : "es"));
            break;
        }
        if (config->max_memory && takes_too_much(watcher)) {
            AUTO_FREE char *size = bounds_size_text(config->max_memory);

            end_all(watcher, "--max-memory", "maxMemory", xformat("%s of memory", size));
            break;
        }
    }
    return NULL;
}

int limits_watch(const struct config *config, void (*on_passed)(void *context, const char *option), void *context)
{
    if (!config->max_memory && !config->max_processes)
        return 0;
    the_watcher = (struct watcher){
        .config = config,
        .on_passed = on_passed,
        .context = context,
        .load = open("/proc/loadavg", O_RDONLY | O_CLOEXEC),
        .least_shared = memory_use_of_all_shared(),
    };
    return thread_start(watch, &the_watcher);
}

void limits_tell(void)
{
    AUTO_FREE char *line = atomic_exchange(&the_watcher.line, NULL);

    if (line)
        notice("%s", line);
}
