#include "proc/parts.h"

#include <limits.h>
#include <pthread.h>

#include "common/path.h"

static struct parts parts;

static void locate(void)
{
    char program[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", program, sizeof(program) - 1);

    if (length <= 0)
        return;
    program[length] = '\0';
    parts.program = xstrdup(program);
    parts.folder = path_clean(program, "../../" PEGG_PARTS_DIR);
    parts.shim = path_join(parts.folder, "libpegg-shim.so");
    parts.can_preload = !strpbrk(parts.shim, " :");
    parts.judge = path_join(parts.folder, "pegg-judge");
    parts.proxy = path_join(parts.folder, "pegg-proxy");
}

const struct parts *parts_locate(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, locate);
    return parts.program ? &parts : NULL;
}
