#include "preload/ahead.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "common/util.h"
#include "preload/hook.h"
#include "preload/pipe.h"
#include "preload/vouched.h"

enum {
    FILE_COUNT = 1 << 17,
    INDEX_BITS = 14,
    NAME_SIZE = 76,
    HELD_LIMIT = 256,
    PATH_LIMIT = 1024,
    DESCRIPTORS_NEEDED = 1024,
};

static const char *const search_programs[] = { "grep", "rg", "ag", "ugrep" };

/* A file's state is one of these, or a spare descriptor above them. */
enum {
    FILE_TAKEN,
    FILE_UNOPENED,
};

struct file {
    uint64_t identity;
    uint32_t listing;
    uint32_t kind; /* Of its name's ending. */
    _Atomic int state;
    uint32_t next; /* With the same hash, counted from 1. */
    uint64_t opened_at;
    char name[NAME_SIZE];
};

/* The latest files that were listed, in the order of listing. */
struct memory {
    bool is_ours;
    _Atomic uint32_t listings, file_count, held_count;
    _Atomic uint64_t kinds_opened; /* A program that skips a kind of file never gets it as a spare. */
    _Atomic uint32_t held[HELD_LIMIT];
    _Atomic uint32_t index[1 << INDEX_BITS];
    struct file files[FILE_COUNT];
};

static struct memory *memory;

__attribute__((constructor)) static void start(void)
{
    struct rlimit descriptors = { 0 };
    bool is_search = false;

    for (size_t i = 0; i < ARRAY_LEN(search_programs); i++)
        is_search |= str_eq(program_invocation_short_name, search_programs[i]);
    if (!is_search || RAW(getrlimit, RLIMIT_NOFILE, &descriptors) < 0 || descriptors.rlim_cur < DESCRIPTORS_NEEDED)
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

static _Atomic uint32_t *chain_of(uint64_t identity)
{
    return &memory->index[identity * 0x9e3779b97f4a7c15ULL >> (64 - INDEX_BITS)];
}

static struct file *file_at(uint32_t number)
{
    return &memory->files[number % FILE_COUNT];
}

/* Returns the file's spare descriptor if it has one, or its former state. */
static int take(struct file *file)
{
    return atomic_exchange(&file->state, FILE_TAKEN);
}

static void close_spare(int state)
{
    if (state > FILE_UNOPENED)
        RAW(close, state);
}

void ahead_note_listing(dev_t device, const char *batch, size_t length)
{
    uint32_t listing = is_on() ? ++memory->listings : 0;

    for (const char *at = batch; listing && at < batch + length;) {
        const struct dirent *entry = (const void *)at;

        at += entry->d_reclen;
        if (entry->d_type != DT_REG || strlen(entry->d_name) >= NAME_SIZE)
            continue;
        uint32_t number = memory->file_count++;
        struct file *file = file_at(number);
        close_spare(take(file));
        file->identity = wire_identity(device, entry->d_ino);
        file->listing = listing;
        file->kind = kind_of(entry->d_name);
        stpcpy(file->name, entry->d_name);
        file->next = atomic_exchange(chain_of(file->identity), number + 1);
        file->state = FILE_UNOPENED;
    }
}

/* Its number, counted from 1; or 0. */
static uint32_t find(uint64_t identity, const char *name)
{
    for (uint32_t link = *chain_of(identity); link && memory->file_count - link < FILE_COUNT;) {
        const struct file *file = file_at(link - 1);

        if (file->identity == identity && str_eq(file->name, name))
            return link;
        link = file->next < link ? file->next : 0;
    }
    return 0;
}

/* Claims the unopened files of the same listing: those that follow, then those before, since some programs go back. */
static size_t choose(uint32_t number, uint32_t ret[WIRE_SPARE_LIMIT])
{
    const uint32_t listing = file_at(number)->listing, reach = 8 * WIRE_SPARE_LIMIT;
    size_t count = 0;

    for (uint32_t step = 1, turns = 0; turns < 2; step = -step, turns++)
        for (uint32_t i = 1; i < reach && count < WIRE_SPARE_LIMIT; i++) {
            struct file *file = file_at(number + i * step);

            if (file->listing != listing)
                break;
            if ((memory->kinds_opened >> file->kind & 1) &&
                atomic_compare_exchange_strong(&file->state, &(int){ FILE_UNOPENED }, FILE_TAKEN))
                ret[count++] = number + i * step;
        }
    return count;
}

/* Closes the spare of the file with this number, counted from 1, unless it was opened at `moment`. */
static void expire(uint32_t link, uint64_t moment)
{
    struct file *file = file_at(link - 1);
    int state = link && file->opened_at != moment ? file->state : FILE_TAKEN;

    if (state > FILE_UNOPENED && atomic_compare_exchange_strong(&file->state, &state, FILE_UNOPENED))
        close_spare(state);
}

/* Only so many are held: the oldest goes back to being unopened. */
static void hold(uint32_t number, int fd, uint64_t moment)
{
    expire(atomic_exchange(&memory->held[memory->held_count++ % HELD_LIMIT], number + 1), 0);
    file_at(number)->opened_at = moment;
    close_spare(atomic_exchange(&file_at(number)->state, fd));
}

static bool ask_with_spares(int dir, const char *path, int flags, uint32_t number, long *ret)
{
    char payload[PATH_LIMIT + WIRE_SPARE_LIMIT * NAME_SIZE], *end = stpcpy(payload, path) + 1;
    uint64_t identities[WIRE_SPARE_LIMIT], moment = vouched_moment();
    uint32_t chosen[WIRE_SPARE_LIMIT];
    int fds[1 + WIRE_SPARE_LIMIT];
    size_t count = choose(number, chosen), next_fd = 1;

    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, file_at(chosen[i])->name) + 1;
    struct question question = { .head = { .op = WIRE_OPEN, .dir = dir, .flags = flags },
                                 .payload = payload,
                                 .length = (size_t)(end - payload),
                                 .extra = identities,
                                 .extra_length = sizeof(identities),
                                 .fds = fds,
                                 .fd_count = ARRAY_LEN(fds) };
    bool is_answered = pipe_ask(&question, ret);

    for (size_t i = 0; i < count; i++) {
        if (!is_answered || *ret < 0 || i >= question.extra_length / sizeof(*identities))
            atomic_compare_exchange_strong(&file_at(chosen[i])->state, &(int){ FILE_TAKEN }, FILE_UNOPENED);
        else if (identities[i] == file_at(chosen[i])->identity && next_fd < question.fd_count &&
                 fds[next_fd] > STDERR_FILENO)
            hold(chosen[i], fds[next_fd++], moment);
        else if (identities[i] && next_fd < question.fd_count)
            RAW(close, fds[next_fd++]);
    }
    return is_answered;
}

bool ahead_open(int dir, const char *path, int flags, const struct stat *st, long *ret)
{
    if (!is_on() || (flags & ~(O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK)) || strlen(path) >= PATH_LIMIT)
        return false;
    const char *slash = strrchr(path, '/');
    uint32_t link = find(wire_identity(st->st_dev, st->st_ino), slash ? slash + 1 : path);
    if (!link)
        return false;

    struct file *file = file_at(link - 1);
    uint64_t moment = vouched_moment();
    int state = take(file);
    if (state > FILE_UNOPENED && file->opened_at == moment) {
        *ret = state;
        return true;
    }
    close_spare(state);
    /* Its neighbours' spares are as old as its own. */
    for (uint32_t i = 0; state > FILE_UNOPENED && i < HELD_LIMIT; i++)
        expire(memory->held[i], moment);
    memory->kinds_opened |= 1ULL << file->kind;
    return ask_with_spares(dir, path, flags, link - 1, ret);
}
