#include "proc/descriptors.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>

#include "common/folder.h"
#include "common/util.h"
#include "proc/thread.h"

void descriptors_close_all_but(const int kept[], size_t count)
{
    for (unsigned from = 0, next = 0; next != ~0U; from = next + 1) {
        next = ~0U;
        for (size_t i = 0; i < count; i++)
            if ((unsigned)kept[i] >= from && (unsigned)kept[i] < next)
                next = (unsigned)kept[i];
        if (next > from)
            close_range(from, next - 1, 0);
    }
}

void descriptors_void(int fd)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

    if (nothing >= 0 && nothing != fd) {
        dup3(nothing, fd, O_CLOEXEC);
        close(nothing);
    }
}

/* All that pegg-run opens itself is close-on-exec, and nothing that it inherits can be. */
static int void_if_inherited(void *context, int folder, const struct dirent *entry)
{
    int fd = (int)strtol(entry->d_name, NULL, 10);

    (void)context;
    if (fd != folder && fcntl(fd, F_GETFD) == 0)
        descriptors_void(fd);
    return 0;
}

void descriptors_void_inherited(void)
{
    folder_visit(AT_FDCWD, "/proc/self/fd", void_if_inherited, NULL);
}

void descriptors_raise_limit(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static void *drain(void *context)
{
    AUTO_FREE struct pollfd *source = context;
    char bytes[16 * 1024];

    for (ssize_t got; (got = read(source->fd, bytes, sizeof(bytes))) > 0 || (got < 0 && errno == EAGAIN);)
        if (got < 0)
            poll(source, 1, -1);
    return NULL;
}

void descriptors_drain(int fd)
{
    struct pollfd *source = xcalloc(1, sizeof(*source));

    *source = (struct pollfd){ .fd = fd, .events = POLLIN };
    if (thread_start(drain, source) < 0)
        out_of_memory();
}
