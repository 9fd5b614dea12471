#include "state/made_tidy.h"

#include <fcntl.h>

#include "common/folder.h"
#include "state/made_table.h"
#include "state/store.h"

/* A table below these sizes is not worth the work. */
#define SMALL_TABLE_BYTES (512 * 1024)
#define SMALL_TABLE_RECORDS 512

struct retirement {
    const struct made_slot *slots;
    uint64_t runs;
    bool saw_names;
};

/* Writes the end times of retiring runs into their records, so that their slots can be used again. */
static void retire_runs(void *context, struct made_record *record)
{
    struct retirement *retirement = context;

    retirement->saw_names |= record->inode >= MADE_NAME_KEY_BIT;
    for (uint64_t runs = record->runs & retirement->runs; runs; runs &= runs - 1) {
        int index = __builtin_ctzll(runs);

        if (retirement->slots[index].until > record->until)
            record->until = retirement->slots[index].until;
    }
    if (record->creator && (retirement->runs >> (record->creator - 1) % MADE_SLOTS & 1))
        record->creator = 0;
    record->runs &= ~retirement->runs;
}

struct inodes {
    uint64_t *numbers;
    size_t count;
    const struct hash_key *key; /* NULL if no record is about a name. */
};

static void add_number(struct inodes *inodes, uint64_t number)
{
    inodes->numbers = array_grow(inodes->numbers, inodes->count, sizeof(number));
    inodes->numbers[inodes->count++] = number;
}

static int collect_inode(void *context, int folder, const struct dirent *entry)
{
    struct inodes *inodes = context;
    struct stat st;

    add_number(inodes, entry->d_ino);
    if (inodes->key && fstat(folder, &st) == 0) {
        add_number(inodes, made_table_name_key(*inodes->key, st.st_ino, entry->d_name));
        add_number(inodes, made_table_old_name_key(st.st_ino, entry->d_name));
    }
    /* What a folder that cannot be read holds is forgotten, which only takes rights away. */
    if (entry->d_type == DT_DIR)
        folder_visit(folder, entry->d_name, collect_inode, inodes);
    return 0;
}

static int compare_inodes(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;

    return (left > right) - (left < right);
}

static void drop_if_gone(void *context, struct made_record *record)
{
    const struct inodes *inodes = context;

    if (!record->runs && !record->creator &&
        !bsearch(&record->inode, inodes->numbers, inodes->count, sizeof(uint64_t), compare_inodes))
        *record = (struct made_record){ 0 };
}

/* Forgets the files that were removed outside any run. Returns how many records are left. */
static int64_t sweep(int fd, const char *workspace, const struct hash_key *key)
{
    struct inodes inodes = { .numbers = array_grow(NULL, 0, sizeof(uint64_t)), .key = key };
    int64_t result = folder_visit(AT_FDCWD, workspace, collect_inode, &inodes);

    if (result == 0) {
        qsort(inodes.numbers, inodes.count, sizeof(uint64_t), compare_inodes);
        result = made_table_edit_all(fd, drop_if_gone, &inodes);
    }
    free(inodes.numbers);
    return result;
}

/* Slots are freed only after their records are rewritten, so a kill midway loses nothing. */
static int tidy(int fd, struct made_header *header, uint64_t size)
{
    struct retirement retirement = { .slots = header->slots };

    for (unsigned i = 0; i < MADE_SLOTS; i++)
        if (!store_is_in_use(fd, i, true))
            retirement.runs |= UINT64_C(1) << i;
    int64_t left = made_table_edit_all(fd, retire_runs, &retirement);
    if (left < 0)
        return (int)left;
    if ((uint64_t)left > 2 * header->swept_records + SMALL_TABLE_RECORDS &&
        (left = sweep(fd, header->workspace, retirement.saw_names ? &header->key : NULL)) >= 0)
        header->swept_records = (uint64_t)left;
    header->tidied_size = size;
    for (unsigned i = 0; i < MADE_SLOTS; i++)
        if (retirement.runs >> i & 1)
            header->slots[i] = (struct made_slot){ 0 };
    return made_table_write_header(fd, header);
}

static int free_slot(const struct made_header *header)
{
    for (int i = 0; i < MADE_SLOTS; i++)
        if (!header->slots[i].until)
            return i;
    return -EUSERS;
}

int made_claim_slot(int fd, uint64_t runner)
{
    struct made_header header;
    struct stat st;
    int result = made_table_read_header(fd, &header);

    if (result < 0 || (result = or_errno(fstat(fd, &st))) < 0)
        return result;
    bool has_grown = (uint64_t)st.st_size > 2 * header.tidied_size + SMALL_TABLE_BYTES;
    if ((has_grown || free_slot(&header) < 0) && (result = tidy(fd, &header, (uint64_t)st.st_size)) < 0)
        return result;

    int slot = free_slot(&header);
    bool is_shared = slot < 0;
    if (is_shared)
        slot = (int)(runner % MADE_SLOTS);
    if ((result = store_mark_in_use(fd, (uint64_t)slot)) == 0 && !is_shared)
        result = made_table_write_slot(fd, (unsigned)slot, (struct made_slot){ .until = 1, .runner = runner });
    return result < 0 ? result : slot;
}

static int drop_if_orphan(void *context, int folder, const struct dirent *entry)
{
    AUTO_CLOSE int fd = openat(folder, entry->d_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct made_header header;

    (void)context;
    if (fd >= 0 && made_table_read_header(fd, &header) == 0 && access(header.workspace, F_OK) < 0 && errno == ENOENT)
        unlinkat(folder, entry->d_name, 0);
    return 0;
}

void made_drop_orphans(const char *folder)
{
    folder_visit(AT_FDCWD, folder, drop_if_orphan, NULL);
}
