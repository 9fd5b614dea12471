#include "state/made_table.h"

#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

#include "common/map.h"
#include "state/store.h"

#define FORMAT "pegg-run made 2"
#define FORMAT_1 "pegg-run made 1"
#define RECORDS_START 8192
#define BUCKET_RECORDS 16
#define FIRST_BUCKETS 128
#define SEARCHES_UNMAPPED 64
#define MAPPED_BYTES (256 << 20)
#define LEVELS 8 /* Each is four times the last: 44 million records in all. */

_Static_assert(sizeof(struct made_record) == 32, "a record must not straddle a page");
_Static_assert(sizeof(struct made_header) <= RECORDS_START, "the header must fit");

/* Unlike a place that was never used, it does not end a search. */
static const struct made_record tombstone = { .until = 1 };

uint64_t made_table_name_key(struct hash_key key, uint64_t folder, const char *name)
{
    uint64_t parts[] = { folder, hash_keyed(key, name, strlen(name)) };

    return hash_keyed(key, parts, sizeof(parts)) | MADE_NAME_KEY_BIT;
}

uint64_t made_table_old_name_key(uint64_t folder, const char *name)
{
    uint64_t parts[] = { folder, hash_bytes(name, strlen(name)) };

    return hash_bytes(parts, sizeof(parts)) | MADE_NAME_KEY_BIT;
}

/* The table that this process has mapped, as far as it is known to reach. */
static struct {
    atomic_int fd;
    _Atomic uint64_t *words;
    _Atomic off_t end;
    atomic_uint searches;
} mapped = { .fd = -1 };

static _Thread_local sigjmp_buf *_Atomic on_fault;

/* The file has been cut short, or the disk is full. */
static void take_fault(int number)
{
    if (on_fault)
        siglongjmp(*on_fault, 1);
    signal(number, SIG_DFL);
    raise(number);
}

/* A short run does without. */
static void map_if_busy(int fd)
{
    if (mapped.searches >= SEARCHES_UNMAPPED || ++mapped.searches != SEARCHES_UNMAPPED)
        return;
    (void)fallocate(fd, 0, RECORDS_START, sizeof(struct made_record) * BUCKET_RECORDS * FIRST_BUCKETS);
    mapped.words = mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    sigaction(SIGBUS, &(struct sigaction){ .sa_handler = take_fault, .sa_flags = SA_NODEFER }, NULL);
    mapped.fd = mapped.words == MAP_FAILED ? -1 : fd;
}

void made_table_close(int fd)
{
    atomic_compare_exchange_strong(&mapped.fd, &(int){ fd }, -1);
    fd_close(&fd);
}

/* Words are written backwards and read forwards, so whoever sees a record's new time also sees the marks that it lost.
 */
static bool copy_mapped(int fd, uint64_t *words, size_t length, off_t place, bool writes)
{
    sigjmp_buf fault;

    if (fd != mapped.fd || place + (off_t)length > mapped.end)
        return false;
    if (sigsetjmp(fault, 0)) {
        on_fault = NULL;
        mapped.end = 0;
        return false;
    }
    on_fault = &fault;
    for (size_t i = 0, count = length / sizeof(*words), first = (size_t)place / sizeof(*words); i < count; i++)
        if (writes)
            mapped.words[first + count - 1 - i] = words[count - 1 - i];
        else
            words[i] = mapped.words[first + i];
    on_fault = NULL;
    return true;
}

static void note_reach(int fd, off_t place, ssize_t length)
{
    if (fd == mapped.fd && length > 0 && place + length > mapped.end && place + length <= MAPPED_BYTES)
        mapped.end = place + length;
}

static int write_at(int fd, const void *bytes, size_t length, off_t place)
{
    if (length <= sizeof(struct made_record) && copy_mapped(fd, (void *)bytes, length, place, true))
        return 0;
    ssize_t put = pwrite(fd, bytes, length, place);

    note_reach(fd, place, put);
    if (put < 0)
        return -errno;
    return (size_t)put == length ? 0 : -ENOSPC;
}

/* The file is sparse, and what lies past its end counts as zeros too. Returns how many bytes were there. */
static int read_at(int fd, void *bytes, size_t length, off_t place)
{
    if (length <= BUCKET_RECORDS * sizeof(struct made_record) && copy_mapped(fd, bytes, length, place, false))
        return (int)length;
    int got = or_errno(pread(fd, bytes, length, place));

    note_reach(fd, place, got);
    if (got >= 0)
        memset((char *)bytes + got, 0, length - (size_t)got);
    return got;
}

int made_table_read_header(int fd, struct made_header *ret)
{
    int got = read_at(fd, ret, sizeof(*ret), 0);

    if (got < 0)
        return got;
    bool is_known =
        memcmp(ret->format, FORMAT, sizeof(FORMAT)) == 0 || memcmp(ret->format, FORMAT_1, sizeof(FORMAT_1)) == 0;
    return is_known && !ret->workspace[PATH_MAX - 1] ? 0 : -EBADMSG;
}

int made_table_write_header(int fd, const struct made_header *header)
{
    return write_at(fd, header, sizeof(*header), 0);
}

/* The slots are left alone, since live runs write theirs with no lock. */
int made_table_upgrade(int fd, struct made_header *header)
{
    if (memcmp(header->format, FORMAT, sizeof(FORMAT)) == 0)
        return 0;
    header->key = hash_key_new();
    int result = write_at(fd, &header->key, sizeof(header->key), offsetof(struct made_header, key));
    return result < 0 ? result : write_at(fd, FORMAT, sizeof(FORMAT), 0);
}

int made_table_drop_records(int fd)
{
    return or_errno(ftruncate(fd, sizeof(struct made_header)));
}

int made_table_reset(int fd, const char *workspace)
{
    struct made_header header = { .format = FORMAT, .key = hash_key_new() };

    snprintf(header.workspace, sizeof(header.workspace), "%s", workspace);
    return ftruncate(fd, 0) < 0 ? -errno : made_table_write_header(fd, &header);
}

int made_table_read_slots(int fd, struct made_slot ret[MADE_SLOTS])
{
    int got = read_at(fd, ret, MADE_SLOTS * sizeof(*ret), offsetof(struct made_header, slots));

    return got < 0 ? got : 0;
}

int made_table_write_slot(int fd, unsigned index, struct made_slot slot)
{
    return write_at(fd, &slot, sizeof(slot), (off_t)(offsetof(struct made_header, slots) + index * sizeof(slot)));
}

/* The bytes before these are locked by the runs in the slots. */
static int set_lock(int fd, short type)
{
    struct flock range = { .l_type = type, .l_start = MADE_SLOTS, .l_len = MADE_LOCK_BYTES };

    return or_errno(fcntl(fd, F_OFD_SETLK, &range));
}

static int try_lock(int fd)
{
    return set_lock(fd, F_WRLCK);
}

int made_table_lock(int fd, bool is_held)
{
    return is_held ? store_await(fd, try_lock) : set_lock(fd, F_UNLCK);
}

off_t made_table_find(int fd, uint64_t inode, struct made_record *ret)
{
    struct made_record bucket[BUCKET_RECORDS];
    uint64_t hash = hash_bytes(&inode, sizeof(inode)), buckets = FIRST_BUCKETS;
    off_t start = RECORDS_START, vacant = -ENOSPC;

    *ret = (struct made_record){ 0 };
    if (!inode)
        return -EINVAL;
    map_if_busy(fd);
    for (int level = 0; level < LEVELS; level++, start += (off_t)(buckets * sizeof(bucket)), buckets *= 4) {
        off_t place = start + (off_t)(hash % buckets * sizeof(bucket));
        int got = read_at(fd, bucket, sizeof(bucket), place);

        if (got < 0)
            return got;
        for (size_t i = 0; i < BUCKET_RECORDS; i++, place += (off_t)sizeof(*ret)) {
            if (bucket[i].inode == inode) {
                *ret = bucket[i];
                return place;
            }
            if (!bucket[i].inode && vacant < 0)
                vacant = place;
            if (!bucket[i].inode && !bucket[i].until)
                return vacant;
        }
    }
    return vacant;
}

static bool says_something(const struct made_record *record)
{
    return record->marks || record->links;
}

int made_table_write(int fd, off_t place, const struct made_record *record)
{
    return write_at(fd, says_something(record) ? record : &tombstone, sizeof(*record), place);
}

int64_t made_table_edit_all(int fd, void (*edit)(void *context, struct made_record *record), void *context)
{
    struct made_record page[128], before[ARRAY_LEN(page)];
    int64_t left = 0;

    for (off_t place = RECORDS_START;; place += (off_t)sizeof(page)) {
        int result = read_at(fd, page, sizeof(page), place);

        if (result <= 0)
            return result < 0 ? result : left;
        memcpy(before, page, sizeof(page));
        for (size_t i = 0; i < ARRAY_LEN(page); i++) {
            if (!page[i].inode)
                continue;
            edit(context, &page[i]);
            if (says_something(&page[i]))
                left++;
            else
                page[i] = tombstone;
        }
        if (memcmp(before, page, sizeof(page)) != 0 && (result = write_at(fd, page, (size_t)result, place)) < 0)
            return result;
    }
}
