#include "preload/ahead.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>

#include "common/glob.h"
#include "common/hash.h"
#include "common/util.h"
#include "preload/hook.h"
#include "preload/lease.h"
#include "preload/pipe.h"

enum {
    FILE_COUNT = 1 << 16,
    INDEX_BITS = 14,
    NAME_SIZE = 76,
    PREFETCHED_LIMIT = 256,
    DESCRIPTORS_NEEDED = 1024, /* A program with a lower limit gets no read-ahead. */
    PATH_LIMIT = 1024,
    YIELD_LIMIT = 1000, /* While another thread asks for the same file. */
};

static const char *const search_programs[] = { "grep", "rg", "ag", "ugrep" };

/* A file's state is one of these, or a prefetched descriptor, which is a higher number. */
enum {
    FILE_TAKEN,
    FILE_COMING, /* A thread is asking for it. */
    FILE_UNOPENED,
};

struct file {
    uint64_t key; /* Of its folder and its name. */
    uint64_t identity;
    uint32_t listing;
    uint32_t kind; /* Of its name's ending. */
    _Atomic int state;
    uint32_t next; /* With the same hash, counted from 1. */
    struct moment opened_at;
    char name[NAME_SIZE];
};

/* The latest files that were listed, in the order of listing. */
struct memory {
    bool is_ours;
    uint64_t secret;
    _Atomic uint32_t listings, file_count, prefetched_count;
    _Atomic uint64_t kinds_opened; /* Only these are prefetched: a search for *.c gets no *.png. */
    _Atomic uint32_t prefetched[PREFETCHED_LIMIT];
    _Atomic uint32_t index[1 << INDEX_BITS];
    struct file files[FILE_COUNT];
};

/* Files of one listing that a thread is asking for. */
struct claim {
    uint32_t numbers[WIRE_PREFETCH_LIMIT];
    size_t count;
};

static struct memory *memory;

__attribute__((constructor)) static void start(void)
{
    struct rlimit descriptors = { 0 };

    if (!glob_in(program_invocation_short_name, search_programs, ARRAY_LEN(search_programs), GLOB_PLAIN) ||
        RAW(getrlimit, RLIMIT_NOFILE, &descriptors) < 0 || descriptors.rlim_cur < DESCRIPTORS_NEEDED)
        return;
    long address = RAW(mmap, NULL, sizeof(*memory), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    /* A forked child finds it empty. */
    if (address < 0 || RAW(madvise, address, sizeof(*memory), MADV_WIPEONFORK) < 0)
        return;
    memory = (struct memory *)address;
    memory->is_ours = RAW(getrandom, &memory->secret, sizeof(memory->secret), GRND_NONBLOCK) > 0;
}

static bool is_on(void)
{
    return memory && memory->is_ours;
}

static uint32_t kind_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    uint32_t hash = 0;

    for (; dot && *dot; dot++)
        hash = (hash + (unsigned char)*dot) * 0x9e3779b1U;
    return hash >> 26;
}

/* A polynomial at a secret point, modulo 2^61 - 1: a repository can hold names that collide under hash_bytes(). */
static uint64_t key_of_bytes(uint64_t key, const unsigned char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        __uint128_t product = (__uint128_t)(key + bytes[i]) * (memory->secret >> 4);

        key = ((uint64_t)product & (UINT64_MAX >> 3)) + (uint64_t)(product >> 61);
    }
    return key;
}

static uint64_t key_of_path(const char *path, size_t length)
{
    while (length && path[length - 1] == '/')
        length--;
    return key_of_bytes(0, (const unsigned char *)path, length);
}

/* A path may mean another file afterwards, so the prefetched descriptors expire. */
static int changed_folder(long result)
{
    if (is_on())
        lease_forget();
    return as_libc(result);
}

HOOK int chdir(const char *path)
{
    return changed_folder(RAW(chdir, path));
}

HOOK int fchdir(int fd)
{
    return changed_folder(RAW(fchdir, fd));
}

uint64_t ahead_folder_key(const char *path, const struct stat *folder)
{
    const uint64_t numbers[] = { folder->st_dev, folder->st_ino };
    unsigned char bytes[sizeof(numbers)];

    if (!is_on())
        return 0;
    memcpy(bytes, numbers, sizeof(bytes));
    /* No byte of a path is as large as this first term. */
    return path ? key_of_path(path, strlen(path)) : key_of_bytes(UINT8_MAX + 1, bytes, sizeof(bytes));
}

/* The hash only spreads them: names are compared, and for one name this is one to one in the folder's key. */
static uint64_t key_of_file(uint64_t folder_key, const char *name)
{
    return folder_key + hash_bytes(name, strlen(name));
}

static _Atomic uint32_t *chain_of(uint64_t key)
{
    return &memory->index[key * 0x9e3779b97f4a7c15ULL >> (64 - INDEX_BITS)];
}

static struct file *file_at(uint32_t number)
{
    return &memory->files[number % FILE_COUNT];
}

static bool change_state(struct file *file, int from, int to)
{
    return atomic_compare_exchange_strong(&file->state, &from, to);
}

static void close_prefetched(int state)
{
    if (state > FILE_UNOPENED)
        RAW(close, state);
}

/* Closes the file's prefetched descriptor if that has expired, or if `now` is NULL. Returns whether one is left. */
static bool has_fresh_descriptor(struct file *file, const struct moment *now)
{
    int state = file->state;

    if (state > FILE_UNOPENED && now && lease_is_recent(file->opened_at, *now))
        return true;
    if (state > FILE_UNOPENED && change_state(file, state, FILE_UNOPENED))
        close_prefetched(state);
    return false;
}

/* Only so many descriptors are kept: the oldest is closed, and its file counts as unopened again. */
static void keep_prefetched(uint32_t number, int fd, struct moment asked_at)
{
    uint32_t oldest = atomic_exchange(&memory->prefetched[memory->prefetched_count++ % PREFETCHED_LIMIT], number + 1);
    struct file *file = file_at(number);

    if (oldest)
        has_fresh_descriptor(file_at(oldest - 1), NULL);
    file->opened_at = asked_at;
    if (!change_state(file, FILE_COMING, fd))
        close_prefetched(fd);
}

static void claim_file(struct claim *claim, uint32_t number, struct moment now)
{
    struct file *file = file_at(number);

    if (claim->count < WIRE_PREFETCH_LIMIT && (memory->kinds_opened >> file->kind & 1) &&
        !has_fresh_descriptor(file, &now) && change_state(file, FILE_UNOPENED, FILE_COMING))
        claim->numbers[claim->count++] = number;
}

/* Asks for the claimed files, whose folder is the first `length` bytes of `path`. */
static void fetch(int dir, const char *path, size_t length, const struct claim *claim, struct moment now)
{
    char payload[PATH_LIMIT + WIRE_PREFETCH_LIMIT * NAME_SIZE], *end = stpcpy(mempcpy(payload, path, length), "") + 1;
    uint64_t identities[WIRE_PREFETCH_LIMIT];
    int fds[WIRE_PREFETCH_LIMIT];
    long result = 0;

    for (size_t i = 0; i < claim->count; i++)
        end = stpcpy(end, file_at(claim->numbers[i])->name) + 1;
    struct question question = { .head = { .op = WIRE_READ_AHEAD, .dir = dir },
                                 .payload = payload,
                                 .length = (size_t)(end - payload),
                                 .extra = identities,
                                 .extra_length = sizeof(identities),
                                 .fds = fds,
                                 .fd_count = ARRAY_LEN(fds) };
    size_t answered = pipe_ask(&question, &result) ? question.extra_length / sizeof(*identities) : 0;

    for (size_t i = 0, next = 0; i < claim->count; i++) {
        struct file *file = file_at(claim->numbers[i]);
        int fd = i < answered && identities[i] && next < question.fd_count ? fds[next++] : -1;

        if (fd > STDERR_FILENO && identities[i] == file->identity) {
            keep_prefetched(claim->numbers[i], fd, now);
            continue;
        }
        if (fd >= 0)
            RAW(close, fd);
        change_state(file, FILE_COMING, FILE_TAKEN);
    }
}

static uint32_t note_file(const struct dirent *entry, dev_t device, uint64_t folder_key, uint32_t listing)
{
    uint32_t number = memory->file_count++;
    struct file *file = file_at(number);

    close_prefetched(atomic_exchange(&file->state, FILE_TAKEN));
    file->key = key_of_file(folder_key, entry->d_name);
    file->identity = wire_identity(device, entry->d_ino);
    file->listing = listing;
    file->kind = kind_of(entry->d_name);
    stpcpy(file->name, entry->d_name);
    file->next = atomic_exchange(chain_of(file->key), number + 1);
    file->state = FILE_UNOPENED;
    return number;
}

/* Asking now, and not at the first open, keeps the threads that share a folder's files from waiting for each other. */
void ahead_note_listing(int dir, dev_t device, uint64_t folder_key, const char *batch, size_t length)
{
    uint32_t numbers[WIRE_PREFETCH_LIMIT];
    struct claim claim = { .count = 0 };
    size_t count = 0;

    if (!is_on())
        return;
    uint32_t listing = ++memory->listings;
    for (const char *at = batch; at < batch + length;) {
        const struct dirent *entry = (const void *)at;

        at += entry->d_reclen;
        if (entry->d_type == DT_REG && strlen(entry->d_name) < NAME_SIZE)
            numbers[count++ % WIRE_PREFETCH_LIMIT] = note_file(entry, device, folder_key, listing);
    }
    struct moment now = lease_now();
    for (size_t i = 0; count <= WIRE_PREFETCH_LIMIT && i < count; i++)
        claim_file(&claim, numbers[i], now);
    if (claim.count)
        fetch(dir, "", 0, &claim, now);
}

static bool is_remembered(uint32_t link)
{
    return memory->file_count - link < FILE_COUNT;
}

/* The listed file's number, counted from 1; or 0. */
static uint32_t find(int dir, const char *path, const char *name)
{
    struct stat folder = { 0 };

    if (dir == AT_FDCWD ? name == path : name != path || RAW(fstat, dir, &folder) < 0)
        return 0;
    uint64_t key =
        key_of_file(dir == AT_FDCWD ? key_of_path(path, (size_t)(name - path)) : ahead_folder_key(NULL, &folder), name);
    for (uint32_t link = *chain_of(key); link && is_remembered(link);) {
        const struct file *file = file_at(link - 1);

        if (file->key == key && str_eq(file->name, name))
            return link;
        link = file->next < link ? file->next : 0;
    }
    return 0;
}

/* The file and its listing's others: those that follow, then those before, since some programs go back. */
static void claim_around(struct claim *claim, uint32_t number, struct moment now)
{
    const uint32_t listing = file_at(number)->listing, reach = 8 * WIRE_PREFETCH_LIMIT;

    claim_file(claim, number, now);
    for (uint32_t step = 1, passes = 0; passes < 2; step = -step, passes++)
        for (uint32_t i = 1; i < reach && claim->count < WIRE_PREFETCH_LIMIT; i++) {
            if (file_at(number + i * step)->listing != listing)
                break;
            claim_file(claim, number + i * step, now);
        }
}

bool ahead_open(int dir, const char *path, int flags, long *ret)
{
    if (!is_on() || (flags & ~(O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK)) || strlen(path) >= PATH_LIMIT)
        return false;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    uint32_t link = find(dir, path, name);
    if (!link)
        return false;

    struct file *file = file_at(link - 1);
    struct moment now = lease_now();
    if (!has_fresh_descriptor(file, &now) && file->state != FILE_TAKEN) {
        struct claim claim = { .count = 0 };

        memory->kinds_opened |= 1ULL << file->kind;
        claim_around(&claim, link - 1, now);
        if (claim.count)
            fetch(dir, path, (size_t)(name - path), &claim, now);
    }
    for (unsigned i = 0; i < YIELD_LIMIT && file->state == FILE_COMING; i++)
        RAW(sched_yield, 0);
    *ret = atomic_exchange(&file->state, FILE_TAKEN);
    /* Another thread's listing may have put another file in its place meanwhile. */
    if (is_remembered(link))
        return *ret > FILE_UNOPENED;
    close_prefetched((int)*ret);
    return false;
}
