/* Inside made.h: the table that this run uses, and the run's slot in it. A table is a descriptor, or -1 for none. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "common/map.h"
#include "state/linger.h"
#include "state/made.h"
#include "state/made_table.h"

struct made {
    const char *workspace;
    char *folder;
    char *path;
    uint64_t runner;
    int keeper;              /* A socket. */
    atomic_int shared;       /* The workspace's table, once it has been opened. */
    int memory;              /* Stands in for that, if this run can have no slot there. */
    atomic_int own;          /* The one of the two that this run has a slot in. */
    unsigned slot;           /* Set before `own`. */
    _Atomic uint64_t key[2]; /* For names. Set before `shared`, or else before `own`. */
    pthread_mutex_t lock;    /* For the slot, the records and the next two. */
    struct map created;      /* The inode numbers of this run's files. The slot in a record could be a shared one. */
    bool keeps_table_lock;
    struct lingering linger;
    struct made_watch *watch;
    _Atomic int64_t alive_until;
    atomic_bool is_finished;
    atomic_bool has_complained;
    atomic_bool is_broken; /* The table gives rights that could not be taken away. */
};

/* The second makes the table and takes a slot, if that is still to do. */
int made_table_to_read(struct made *made);
int made_table_to_write(struct made *made);

/* This run's bit in the `runs` of a record of `table`; 0 if its slot is not there. */
static inline uint64_t made_run_bit(const struct made *made, int table)
{
    return table == made->own ? UINT64_C(1) << made->slot : 0;
}

/* Leaves an end time in the slot, in case the run and its keeper are killed together. The first: one is there. */
bool made_run_seems_alive(const struct made *made);
void made_run_note_alive(struct made *made);

/* After an edit: in a burst, while no other run has a slot, keeps the table's lock for a moment. */
void made_run_linger(struct made *made);
void made_run_end_linger(void *made);

/* Gives up the slot. No record changes afterwards. */
void made_run_finish(struct made *made);
