#include "preload/ahead.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "common/glob.h"
#include "common/util.h"
#include "preload/hook.h"
#include "preload/lease.h"
#include "preload/pipe.h"

enum {
    FILE_COUNT = 1 << 16,
    NAME_SIZE = 76,
    PREFETCHED_LIMIT = 256,
    DESCRIPTORS_NEEDED = 1024, /* A program with a lower limit gets no read-ahead. */
    PATH_LIMIT = 1024,
    YIELD_LIMIT = 1000,
};

static const char *const tree_readers[] = { "grep", "rg", "ag", "ugrep", "tar" };

/* A file's state is one of these, or a prefetched descriptor, which is a higher number. */
enum {
    FILE_TAKEN,
    FILE_COMING, /* A thread is asking for it. */
    FILE_UNOPENED,
};

struct file {
    uint64_t identity;
    uint32_t listing;
    uint32_t kind; /* Of its name's ending. */
    _Atomic int state;
    bool was_fetched;
    struct moment opened_at;
    char name[NAME_SIZE];
};

/* The latest files that were listed, in the order of listing. */
struct memory {
    bool is_ours;
    _Atomic uint32_t listings, file_count, prefetched_count, last_opened;
    _Atomic uint64_t kinds_opened; /* Only these are prefetched: a search for *.c gets no *.png. */
    _Atomic uint32_t prefetched[PREFETCHED_LIMIT];
    _Atomic uint32_t index[FILE_COUNT]; /* Their numbers, by identity. A later one may take the slot. */
    struct file files[FILE_COUNT];
};

/* Files of one listing that a thread is asking for. */
struct claim {
    bool only_new; /* A program that sorts a large folder jumps about in it: each batch would push out the last. */
    uint32_t numbers[WIRE_PREFETCH_LIMIT];
    size_t count;
};

static struct memory *memory;

__attribute__((constructor)) static void start(void)
{
    struct rlimit descriptors = { 0 };

    if (!glob_in(program_invocation_short_name, tree_readers, ARRAY_LEN(tree_readers), GLOB_PLAIN) ||
        RAW(getrlimit, RLIMIT_NOFILE, &descriptors) < 0 || descriptors.rlim_cur < DESCRIPTORS_NEEDED)
        return;
    long address = RAW(mmap, NULL, sizeof(*memory), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    /* A forked child finds it empty. */
    if (address < 0 || RAW(madvise, address, sizeof(*memory), MADV_WIPEONFORK) < 0)
        return;
    memory = (struct memory *)address;
    memory->is_ours = true;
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

static struct file *file_at(uint32_t number)
{
    return &memory->files[number % FILE_COUNT];
}

static bool find(uint64_t identity, uint32_t *ret)
{
    *ret = memory->index[identity % FILE_COUNT];
    return file_at(*ret)->identity == identity;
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

/* Only so many descriptors are kept, and only low ones: the oldest is closed, and its file counts as unopened again. */
static void keep_prefetched(uint32_t number, int fd)
{
    uint32_t oldest = atomic_exchange(&memory->prefetched[memory->prefetched_count++ % PREFETCHED_LIMIT], number + 1);

    if (oldest)
        has_fresh_descriptor(file_at(oldest - 1), NULL);
    if (fd <= STDERR_FILENO || fd >= DESCRIPTORS_NEEDED / 2 || !change_state(file_at(number), FILE_COMING, fd))
        RAW(close, fd);
}

static void claim_file(struct claim *claim, uint32_t number, struct moment now)
{
    struct file *file = file_at(number);

    if (claim->count < WIRE_PREFETCH_LIMIT && (memory->kinds_opened >> file->kind & 1) &&
        !has_fresh_descriptor(file, &now) && !(claim->only_new && file->was_fetched) &&
        change_state(file, FILE_UNOPENED, FILE_COMING)) {
        file->opened_at = now;
        file->was_fetched = true;
        claim->numbers[claim->count++] = number;
    }
}

static bool take_next_part(void);

static bool ask(struct wire_request head, const char *payload, size_t length)
{
    uint64_t identities[WIRE_PREFETCH_LIMIT];
    int fds[WIRE_PREFETCH_LIMIT];
    struct question question = { head, payload,        length,        -1, identities, sizeof(identities),
                                 fds,  ARRAY_LEN(fds), take_next_part };
    bool is_answered = pipe_ask(&question, &(long){ 0 });
    uint32_t number;

    for (size_t i = 0; is_answered && i < question.fd_count; i++)
        if (find(identities[i], &number))
            keep_prefetched(number, fds[i]);
        else
            RAW(close, fds[i]);
    return is_answered;
}

static bool take_next_part(void)
{
    return ask((struct wire_request){ .op = PIPE_NEXT_PART }, NULL, 0);
}

/* Asks for the claimed files, whose folder is the first `length` bytes of `path`. A lone thread waits only for the
 * first. */
static void fetch(int dir, const char *path, size_t length, const struct claim *claim)
{
    char payload[PATH_LIMIT + WIRE_PREFETCH_LIMIT * NAME_SIZE], *end = stpcpy(mempcpy(payload, path, length), "") + 1;
    struct wire_request head = { WIRE_READ_AHEAD, dir, 0, hook_is_alone() ? WIRE_IN_PARTS : 0 };

    for (size_t i = 0; i < claim->count; i++)
        end = stpcpy(end, file_at(claim->numbers[i])->name) + 1;
    if (claim->count && !(ask(head, payload, (size_t)(end - payload)) && head.mode == WIRE_IN_PARTS))
        for (size_t i = 0; i < claim->count; i++)
            change_state(file_at(claim->numbers[i]), FILE_COMING, FILE_TAKEN);
}

static uint32_t note_file(const struct dirent *entry, dev_t device, uint32_t listing)
{
    uint32_t number = memory->file_count++;
    struct file *file = file_at(number);

    close_prefetched(atomic_exchange(&file->state, FILE_TAKEN));
    file->identity = wire_identity(device, entry->d_ino);
    file->listing = listing;
    file->was_fetched = false;
    file->kind = kind_of(entry->d_name);
    stpcpy(file->name, entry->d_name);
    memory->index[file->identity % FILE_COUNT] = number;
    file->state = FILE_UNOPENED;
    return number;
}

/* Asking now, and not at the first open, keeps the threads that share a folder's files from waiting for each other. */
void ahead_note_listing(int dir, dev_t device, const char *batch, size_t length)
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
            numbers[count++ % WIRE_PREFETCH_LIMIT] = note_file(entry, device, listing);
    }
    struct moment now = lease_now();
    for (size_t i = 0; count <= WIRE_PREFETCH_LIMIT && i < count; i++)
        claim_file(&claim, numbers[i], now);
    fetch(dir, "", 0, &claim);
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

/* A file with another name may have another verdict there. */
bool ahead_open(int dir, const char *path, int flags, const struct stat *st, long *ret)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    uint32_t number;

    if (!is_on() || (flags & ~(O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK)) || name - path >= PATH_LIMIT ||
        st->st_nlink != 1 || !find(wire_identity(st->st_dev, st->st_ino), &number) ||
        !str_eq(file_at(number)->name, name))
        return false;

    struct file *file = file_at(number);
    struct moment now = lease_now();
    uint32_t last = atomic_exchange(&memory->last_opened, number);
    while (file->state == FILE_COMING && take_next_part())
        continue;
    if (!has_fresh_descriptor(file, &now) && file->state != FILE_TAKEN) {
        struct claim claim = { .only_new = file_at(last)->listing == file->listing && last - number + 2 > 4 };

        memory->kinds_opened |= 1ULL << file->kind;
        claim_around(&claim, number, now);
        fetch(dir, path, (size_t)(name - path), &claim);
    }
    /* If it is still coming, another thread is asking for it; or else it was passed over. */
    for (unsigned i = 0; i < YIELD_LIMIT && file->state == FILE_COMING && !hook_is_alone(); i++)
        RAW(sched_yield, 0);
    *ret = atomic_exchange(&file->state, FILE_TAKEN);
    /* Another thread's listing may have put another file in its place meanwhile. */
    if (memory->file_count - number <= FILE_COUNT)
        return *ret > FILE_UNOPENED;
    close_prefetched((int)*ret);
    return false;
}
