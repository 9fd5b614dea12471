/*
 * What sandboxed runs made in one workspace, by inode, shared with the runs before, beside and after this one. Without
 * a writable home it is kept for this run alone. Whatever goes wrong leaves a file the user's. Any thread may call.
 */
#pragma once

#include "state/store.h"

enum made_mark {
    MADE_NAME = 1,         /* A run brought it into being, so removing it is not a delete. */
    MADE_CONTENT = 2,      /* It holds nothing that runs have not seen, so .gitignore does not hide it. */
    MADE_MAY_BE_USERS = 4, /* The system's git wrote it, or a run renamed the user's file to it. */
    MADE_ALL_MARKS = 7,
};

struct made_facts {
    unsigned marks; /* None if the file has been changed by anything but a run. */
    bool by_this_run;
    unsigned links; /* How many names it had when runs last accounted for all of them; 0 if it has changed since. */
};

struct made_change {
    bool is_new; /* This run has just created the file. */
    unsigned add_marks;
    unsigned drop_marks;
    bool sets_links;
    nlink_t links;
};

struct made;

/* Does no I/O. `config` must outlive the result. */
struct made *made_open(const struct config *config);
/* Marks the end of the run: from now on, a change to one of its files makes that the user's. */
void made_finish(struct made *made);
/* The keeper does so if the supervisor is killed. The keeper cannot open the table, so it is sent over `socket`. */
void made_set_keeper(struct made *made, int socket);
void made_finish_in_keeper(const struct made *made, int socket);
void made_free(struct made *made);

/* About the object behind `fd`, whose inode number is `inode`. */
struct made_facts made_get(struct made *made, int fd, uint64_t inode);

/*
 * The same for the delete rule and for undo, never for a read. The inode number and the exact time of the last change
 * are enough to know a file by, bar a twin on another filesystem.
 */
struct made_facts made_get_leaving(struct made *made, int fd, const struct stat *st);

/* A file or folder, as this run is about to change it. */
struct made_file {
    int fd;
    const struct stat *st;
    const char *path;
};

enum made_use {
    MADE_TO_CHANGE,
    MADE_TO_NAME,  /* To move it or link it. */
    MADE_TO_OPEN,  /* For writing. */
    MADE_TO_ADOPT, /* It comes from a temp folder, where it may have been opened. */
};

/*
 * Bracket each change by this run, so that the file's marks outlast it. If the first fails, refuse the change. The
 * second comes after a failed change too, with the path that the file then has.
 */
int made_begin(struct made *made, struct made_file file, enum made_use use);
void made_end(struct made *made, uint64_t inode, const char *path, bool has_opened);

/* Records the file that this run has just created at `path`, and has open if it is a regular one. */
void made_create(struct made *made, const struct identity *file, const char *path, unsigned marks);

/* Whether this run created the regular file, and has had it open for writing ever since. */
bool made_is_being_written(struct made *made, const struct stat *st);

/* If a record cannot be changed so as to take a right away, all records are dropped. */
int made_amend(struct made *made, const struct identity *file, struct made_change change);
void made_forget(struct made *made, uint64_t inode);

/*
 * A name that a run gave to the user's file by linking. It is known by its folder's inode and its last component, which
 * stay the same when a folder above is renamed.
 */
struct made_link {
    uint64_t folder;
    const char *name;
    int file; /* A descriptor of what it names. */
};

void made_link_add(struct made *made, const struct made_link *link);
void made_link_remove(struct made *made, const struct made_link *link);
struct made_facts made_link_get(struct made *made, const struct made_link *link);
