/*
 * The file that holds one workspace's records: a header, then hash tables of growing size. A record never moves and its
 * marks are written first, so a kill does no harm and readers take no lock. Writers of the header take store_lock(),
 * and writers of a record take made_table_lock().
 */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "common/hash_keyed.h"
#include "common/util.h"

/* Further runs share slots. */
#define MADE_SLOTS 64
/* Earlier releases lock one of these at a time. */
#define MADE_LOCK_BYTES 32
/* The byte that each run marks before it waits for that lock. */
#define MADE_PRESENT (MADE_SLOTS + MADE_LOCK_BYTES)

struct made_record {
    uint64_t inode; /* 0 in a free place. */
    uint64_t runs;  /* One bit for each slot whose run may still change the file unseen. */
    int64_t until;  /* Changes up to this time were made by runs. */
    uint32_t generation;
    uint16_t links;
    uint8_t marks;
    uint8_t creator; /* The slot of the run that created it, counted from 1; or 0. */
};

/* A run that has changed something. The zero value is a free slot. */
struct made_slot {
    int64_t until;   /* When it ended; while it lives, a moment after its last change. */
    uint64_t runner; /* Tells the run from others, for its keeper; 0 once it has ended. */
};

struct made_header {
    char format[16];
    uint64_t swept_records; /* How many were left when the workspace was last searched for them. */
    uint64_t tidied_size;   /* The file's size when slots were last freed. */
    struct made_slot slots[MADE_SLOTS];
    char workspace[PATH_MAX];
    struct hash_key key; /* For names. Format 1 ends before it. */
};

/* A record may be about one name of a file. Its `inode` is then this key, which has a bit that inode numbers lack. */
#define MADE_NAME_KEY_BIT (UINT64_C(1) << 63)
uint64_t made_table_name_key(struct hash_key key, uint64_t folder, const char *name);
/* Names cannot be had back from the keys that format 1 left, so those are still looked up. None is added. */
uint64_t made_table_old_name_key(uint64_t folder, const char *name);

/* The table that is searched most is mapped into memory, so close one with this. */
void made_table_close(int fd);

/* -EBADMSG if the file is not a table in a known format. */
int made_table_read_header(int fd, struct made_header *ret);
int made_table_write_header(int fd, const struct made_header *header);
/* Brings a table of format 1, whose header is `header`, up to date. */
int made_table_upgrade(int fd, struct made_header *header);
int made_table_drop_records(int fd);
/* Empties the file and makes it `workspace`'s. */
int made_table_reset(int fd, const char *workspace);

int made_table_read_slots(int fd, struct made_slot ret[MADE_SLOTS]);
int made_table_write_slot(int fd, unsigned index, struct made_slot slot);

/* Waits until no other run writes records, or lets go. The threads of one run count as one. */
int made_table_lock(int fd, bool is_held);

/* Returns where the record of `inode` is or would go, or a negative errno. `ret` is all zero if there is none. */
off_t made_table_find(int fd, uint64_t inode, struct made_record *ret);
/* A record with no marks and no links is removed. */
int made_table_write(int fd, off_t place, const struct made_record *record);

/* Lets `edit` change every record. Returns how many are left. */
int64_t made_table_edit_all(int fd, void (*edit)(void *context, struct made_record *record), void *context);
