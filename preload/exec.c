/* execve. The kernel has to make the call, and the supervisor sees that too: asking first only settles a denial. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "preload/hook.h"
#include "preload/pipe.h"

enum {
    MESSAGE_LIMIT = 2048, /* It lies on a stack that may be a signal handler's. */
};

static bool append(char message[MESSAGE_LIMIT], size_t *length, const char *text)
{
    size_t size = strnlen(text, MESSAGE_LIMIT) + 1;

    if (size > MESSAGE_LIMIT - *length)
        return false;
    memcpy(message + *length, text, size);
    *length += size;
    return true;
}

static bool ask(const char *path, char *const argv[], long *ret)
{
    char message[MESSAGE_LIMIT];
    size_t length = 0;
    bool fits = append(message, &length, path);

    for (size_t i = 0; fits && argv && argv[i]; i++)
        fits = append(message, &length, argv[i]);
    return fits &&
           pipe_ask(
               &(struct question){ .head = { .op = WIRE_EXEC, .dir = AT_FDCWD }, .payload = message, .length = length },
               ret);
}

HOOK int execve(const char *path, char *const argv[], char *const environment[])
{
    long result = pipe_has_given_up() ? -EINVAL : raw_lookup(path);

    /* A child between fork and exec has no pipe, and one is not worth making for this. */
    if (result == -ENOENT || (result == 0 && pipe_is_open() && ask(path, argv, &result)))
        return as_libc(result);
    return as_libc(RAW_RETRY(execve, path, argv, environment));
}

HOOK int execv(const char *path, char *const argv[])
{
    return execve(path, argv, environ);
}
