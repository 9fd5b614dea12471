#include "decide/agent_lines.h"

#include <fcntl.h>
#include <pthread.h>

#include "agents/profiles.h"
#include "common/file.h"
#include "common/path.h"
#include "common/text.h"
#include "proc/callers_stderr.h"
#include "proc/tree.h"
#include "session/link.h"

enum {
    BURST_LINES = 20,
    BURST_MS = 1000,
    PROCESS_SLOTS = 64,
    FILE_LIMIT = 8192,
};

/* Each command must hear of its own denials, so nothing is left out but a flood from one process. */
static bool is_flood(pid_t pid)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct burst {
        pid_t pid;
        unsigned lines;
        int64_t since_ms;
    } bursts[PROCESS_SLOTS];
    struct burst *burst = &bursts[(unsigned)pid % PROCESS_SLOTS];
    int64_t now_ms = monotonic_ms();

    LOCK_SCOPE(&lock);
    if (burst->pid != pid || now_ms - burst->since_ms > BURST_MS)
        *burst = (struct burst){ .pid = pid, .since_ms = now_ms };
    return ++burst->lines > BURST_LINES;
}

/* The run owns the folder, so the file may be anything by now. One that is full starts afresh. */
static void leave_for_hook(const struct decider *decider, const struct buf *line)
{
    AUTO_FREE char *path = path_join(places_temp(decider->places), AGENT_LINES_FILE);
    AUTO_CLOSE int fd =
        open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, S_IRUSR | S_IWUSR);
    struct stat st;

    if (fd >= 0 && fstat(fd, &st) == 0 && S_ISREG(st.st_mode) && st.st_nlink == 1 &&
        (st.st_size < FILE_LIMIT || ftruncate(fd, 0) == 0))
        (void)fd_write_all(fd, line->data, line->length);
}

bool agent_lines_tell(struct decider *decider, const struct caller *caller, const char *line)
{
    AUTO_BUF struct buf text = { 0 };

    if (!(decider->config->is_whole_agent || link_has_returned()) || decider->config->quiet || !caller->tid)
        return false;
    /* After a long prompt the caller may be gone, and its number another's. */
    if (!tree_contains(caller->tid))
        return false;
    if (is_flood(caller_pid(caller)))
        return true;
    buf_add_str(&text, "pegg-run: ");
    text_add_escaped(&text, line, strlen(line));
    buf_add_char(&text, '\n');
    if (callers_stderr_write(caller, text.data))
        return true;
    if (decider->config->is_whole_agent)
        leave_for_hook(decider, &text);
    return false;
}
