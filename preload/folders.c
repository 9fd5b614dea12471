/* The DIR functions. libc's own would make a trapped call for each batch of names, and one more for the end. */
#include <dirent.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/name_filter.h"
#include "preload/ahead.h"
#include "preload/hook.h"
#include "preload/lease.h"
#include "preload/pipe.h"

enum {
    BATCH_SIZE = WIRE_PAYLOAD_LIMIT,
    NAME_COUNT_LIMIT = BATCH_SIZE / offsetof(struct dirent, d_name),
};

struct __dirstream {
    int fd;
    atomic_bool is_locked; /* For readdir_r. */
    bool has_begun;
    bool has_ended; /* The kernel has said that nothing follows this batch. */
    struct stat st;
    off_t position; /* Of the next entry. */
    size_t at, length;
    _Alignas(struct dirent) char batch[BATCH_SIZE];
};

/* For one WIRE_LIST question. Too large for the stack of a thread that is not ours. */
struct list_buffers {
    char names[BATCH_SIZE];
    char answer[NAME_COUNT_LIMIT + NAME_FILTER_TEXT_LIMIT];
};

static struct dirent *entry_at(DIR *folder, size_t at)
{
    return (struct dirent *)(folder->batch + at);
}

#define FOR_EACH_ENTRY(entry, folder)                                                                 \
    for (struct dirent * (entry) = entry_at(folder, 0); (entry) < entry_at(folder, (folder)->length); \
         (entry) = (struct dirent *)((char *)(entry) + (entry)->d_reclen))

static long read_marked(DIR *folder)
{
    long got = 1;

    while (got > 0 && BATCH_SIZE - folder->length >= sizeof(struct dirent)) {
        got = MARKED(getdents64, folder->fd, folder->batch + folder->length, BATCH_SIZE - folder->length);
        folder->length += got > 0 ? (size_t)got : 0;
    }
    folder->has_ended = got == 0;
    return folder->length ? 0 : got;
}

static bool is_clean(DIR *folder)
{
    FOR_EACH_ENTRY(entry, folder)
        if (lease_filter_catches(entry->d_name))
            return false;
    return true;
}

/* A dot folder may be one that does not open, such as a credential store. */
static void lease_subfolders(DIR *folder, struct moment now, bool are_clean)
{
    FOR_EACH_ENTRY(entry, folder)
        if (entry->d_type == DT_DIR && entry->d_name[0] != '.' && (are_clean || !lease_filter_catches(entry->d_name)))
            lease_add(&folder->st, entry->d_ino, now);
}

static void keep_shown(DIR *folder, const char *shown)
{
    size_t kept = 0;

    for (size_t at = 0; at < folder->length; shown++) {
        size_t size = entry_at(folder, at)->d_reclen;

        if (*shown)
            memmove(folder->batch + kept, folder->batch + at, size);
        kept += *shown ? size : 0;
        at += size;
    }
    folder->length = kept;
}

static bool ask_what_is_shown(DIR *folder, struct list_buffers *buffers, struct moment now)
{
    struct question question = { .head = { .op = WIRE_LIST, .dir = folder->fd, .mode = now.filter_length },
                                 .payload = buffers->names,
                                 .extra = buffers->answer,
                                 .extra_length = sizeof(buffers->answer) };
    size_t count = 0;
    long result = 0;

    FOR_EACH_ENTRY(entry, folder) {
        buffers->names[question.length++] = (char)(entry->d_type + 1);
        question.length = (size_t)(stpcpy(buffers->names + question.length, entry->d_name) - buffers->names) + 1;
        count++;
    }
    if (!pipe_ask(&question, &result) || result < 0 || question.extra_length < count)
        return false;
    keep_shown(folder, buffers->answer);
    if (result == WIRE_LEASED && lease_filter_extend(&now, buffers->answer + count, question.extra_length - count)) {
        lease_renew(&folder->st, now);
        lease_subfolders(folder, now, false);
    }
    return true;
}

static bool leave_out_hidden(DIR *folder, bool is_whole)
{
    struct moment now = lease_now();

    if (is_whole && lease_has(&folder->st, now) && is_clean(folder)) {
        lease_inherit(&folder->st, now);
        lease_subfolders(folder, now, true);
        return true;
    }
    struct list_buffers *buffers = malloc(sizeof(*buffers));
    bool is_done = buffers && ask_what_is_shown(folder, buffers, now);
    free(buffers);
    return is_done;
}

/* Reads the next batch. It may come out empty although more follow. */
static long read_batch(DIR *folder)
{
    bool is_first = !folder->has_begun;
    off_t start = is_first ? 0 : RAW(lseek, folder->fd, 0, SEEK_CUR);

    folder->has_begun = true;
    folder->at = folder->length = 0;
    if (!pipe_has_given_up()) {
        long result = read_marked(folder);

        if (folder->length == 0 || leave_out_hidden(folder, is_first && folder->has_ended))
            return result;
        RAW(lseek, folder->fd, start, SEEK_SET);
    }
    long got = RAW_RETRY(getdents64, folder->fd, folder->batch, BATCH_SIZE);
    folder->length = got > 0 ? (size_t)got : 0;
    folder->has_ended = got == 0;
    return got;
}

static long next_entry(DIR *folder, struct dirent **ret)
{
    *ret = NULL;
    while (folder->at >= folder->length) {
        if (folder->has_ended) {
            folder->has_ended = false;
            return 0;
        }
        long result = read_batch(folder);
        /* A folder that has been removed is empty. */
        if (result < 0)
            return result == -ENOENT ? 0 : result;
        ahead_note_listing(folder->fd, folder->st.st_dev, folder->batch, folder->length);
    }
    *ret = entry_at(folder, folder->at);
    folder->at += (*ret)->d_reclen;
    folder->position = (*ret)->d_off;
    return 0;
}

static DIR *adopt(int fd, off_t position)
{
    struct stat st = { 0 };
    long result = RAW(fstat, fd, &st);

    if (result < 0 || !S_ISDIR(st.st_mode)) {
        as_libc(result < 0 ? result : -ENOTDIR);
        return NULL;
    }
    DIR *folder = malloc(sizeof(*folder));
    if (!folder)
        return NULL;
    memset(folder, 0, offsetof(struct __dirstream, batch));
    folder->fd = fd;
    folder->st = st;
    folder->position = position;
    folder->has_begun = position != 0;
    return folder;
}

HOOK DIR *fdopendir(int fd)
{
    /* It fails, as it should, for a descriptor that was opened with O_PATH. */
    long position = RAW(lseek, fd, 0, SEEK_CUR);
    DIR *folder = position == -EBADF ? NULL : adopt(fd, position);

    if (position == -EBADF)
        errno = EBADF;
    if (folder)
        RAW(fcntl, fd, F_SETFD, FD_CLOEXEC);
    return folder;
}

HOOK DIR *opendir(const char *path)
{
    int fd = as_libc(files_open(AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_NONBLOCK | O_CLOEXEC, 0));
    DIR *folder = fd < 0 ? NULL : adopt(fd, 0);

    if (!folder && fd >= 0)
        RAW(close, fd);
    return folder;
}

HOOK int closedir(DIR *folder)
{
    /* Hidden from the compiler, which has libc's word that it is never null; libc accepts null all the same. */
    DIR *volatile given = folder;
    int fd = given ? given->fd : -1;

    free(given);
    return as_libc(fd < 0 ? -EINVAL : RAW(close, fd));
}

HOOK struct dirent *readdir(DIR *folder)
{
    struct dirent *entry = NULL;
    int saved = errno;
    long result = next_entry(folder, &entry);

    errno = result < 0 ? (int)-result : saved;
    return entry;
}
ALIAS(readdir, readdir64);

HOOK int readdir_r(DIR *folder, struct dirent *into, struct dirent **ret)
{
    struct dirent *entry = NULL;

    while (atomic_exchange(&folder->is_locked, true))
        RAW(sched_yield, 0);
    long result = next_entry(folder, &entry);
    if (entry)
        memcpy(into, entry, offsetof(struct dirent, d_name) + strnlen(entry->d_name, NAME_MAX) + 1);
    folder->is_locked = false;
    *ret = entry ? into : NULL;
    return (int)-result;
}
ALIAS(readdir_r, readdir64_r);

HOOK void seekdir(DIR *folder, long position)
{
    RAW(lseek, folder->fd, position, SEEK_SET);
    folder->position = position;
    folder->has_begun = position != 0;
    folder->has_ended = false;
    folder->at = folder->length = 0;
}

HOOK void rewinddir(DIR *folder)
{
    seekdir(folder, 0);
}

HOOK long telldir(DIR *folder)
{
    return folder->position;
}

HOOK int dirfd(DIR *folder)
{
    return folder->fd;
}
