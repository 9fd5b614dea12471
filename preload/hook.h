/* What the hooks share. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "common/wire.h"

#define HOOK __attribute__((visibility("default")))
/* Exports the hook `name` under another of libc's names too. */
#define ALIAS(name, other) __asm__(".globl " #other "\n.type " #other ", %function\n.set " #other ", " #name)

/* A system call that leaves errno alone, and passes through no other preloaded library. */
static inline long raw_call(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;

    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
#endif
}

#define RAW_PADDED(number, a, b, c, d, e, f, ...) \
    raw_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define RAW(name, ...) RAW_PADDED(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)

/* A call with WIRE_MARK. The mark is then wiped from its register, where libc's next call would find it. */
static inline long marked_call(long number, long a, long b, long c)
{
    long result = raw_call(number, a, b, c, 0, 0, WIRE_MARK);

#if defined(__x86_64__)
    __asm__ volatile("xor %%r9d, %%r9d" ::: "r9", "cc");
#elif defined(__aarch64__)
    __asm__ volatile("mov x5, xzr" ::: "x5");
#endif
    return result;
}
#define MARKED(name, a, b, c) marked_call(SYS_##name, (long)(a), (long)(b), (long)(c))

/* A signal interrupts a trapped call only before the supervisor has seen it, so it is safe to make again. */
#define RAW_RETRY(name, ...)                                    \
    __extension__({                                             \
        long raw_result;                                        \
        while ((raw_result = RAW(name, __VA_ARGS__)) == -EINTR) \
            continue;                                           \
        raw_result;                                             \
    })

/* 0 if `path` leads to something, or a negative errno. Unlike access, it is never trapped. */
static inline long raw_lookup(const char *path)
{
    struct stat st;

    return RAW(newfstatat, AT_FDCWD, path, &st, 0);
}

/* A value or a negative errno, as libc returns it. */
static inline int as_libc(long result)
{
    if (result >= 0)
        return (int)result;
    errno = (int)-result;
    return -1;
}

/* open, for the hooks that build on it: a descriptor or a negative errno. */
int files_open(int dir, const char *path, int flags, mode_t mode);

/* Each takes libc's result, and makes up for a refusal in the /proc entry of another call of the session. */
int peers_stat(int result, const char *path, struct stat *st);
int peers_statx(int result, const char *path, struct statx *ret);

/* Whether the process is known to have one thread. */
bool hook_is_alone(void);

/* The definition of `name` that this library hides, looked up once into `*cache`. */
void *hook_next(void **cache, const char *name);
#define NEXT(name)                                          \
    __extension__({                                         \
        static void *next_cache;                            \
        (__typeof__(&(name)))hook_next(&next_cache, #name); \
    })
