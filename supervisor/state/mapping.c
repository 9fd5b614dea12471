#include "state/mapping.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/uio.h>

enum {
    MAP_AFTER_CALLS = 256, /* Most runs make a few, which cost less than a mapping and its page faults. */
};

static _Thread_local sigjmp_buf *volatile way_out;

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (way_out && info->si_code > 0)
        siglongjmp(*way_out, 1);
    signal(number, SIG_DFL);
    raise(number);
}

/* The threads have the signal mask that pegg-run was started with, and a fault kills if its signal is blocked. */
static void map(struct mapping *mapping)
{
    struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO | SA_NODEFER };
    sigset_t blocked;

    if (pthread_sigmask(SIG_BLOCK, NULL, &blocked) != 0 || sigismember(&blocked, SIGBUS) ||
        sigaction(SIGBUS, &action, NULL) < 0)
        return;
    char *bytes = mmap(NULL, mapping->limit, PROT_READ | PROT_WRITE, MAP_SHARED, mapping->fd, 0);
    if (bytes != MAP_FAILED)
        mapping->bytes = bytes;
}

void mapping_close(struct mapping *mapping)
{
    if (mapping->bytes)
        munmap(mapping->bytes, mapping->limit);
    if (mapping->fd >= 0)
        close(mapping->fd);
}

bool mapping_try(struct mapping *mapping, off_t place, size_t length, void (*access)(void *bytes, void *context),
                 void *context)
{
    off_t end = place + (off_t)length;
    sigjmp_buf here;

    if (!mapping->bytes || end > mapping->size || end > (off_t)mapping->limit)
        return false;
    if (sigsetjmp(here, 0)) {
        way_out = NULL;
        mapping->size = 0;
        return false;
    }
    way_out = &here;
    atomic_signal_fence(memory_order_seq_cst);
    access(mapping->bytes + place, context);
    atomic_signal_fence(memory_order_seq_cst);
    way_out = NULL;
    return true;
}

/* A word at a time, since a writer may be at work. */
static void copy_out(void *bytes, void *context)
{
    const struct iovec *into = context;
    const _Atomic uint64_t *words = bytes;

    for (size_t i = 0; i < into->iov_len / sizeof(uint64_t); i++)
        memcpy((uint64_t *)into->iov_base + i, &(uint64_t){ words[i] }, sizeof(uint64_t));
}

int mapping_read(struct mapping *mapping, void *into, size_t length, off_t place)
{
    if (mapping_try(mapping, place, length, copy_out, &(struct iovec){ into, length }))
        return (int)length;
    if (mapping->calls < MAP_AFTER_CALLS && ++mapping->calls == MAP_AFTER_CALLS)
        map(mapping);

    int got = or_errno(pread(mapping->fd, into, length, place));
    if (got > 0 && place + got > mapping->size)
        mapping->size = place + got;
    return got;
}
