/*
 * The journal on disk. Each step of a run has one file, RUN.N: a head, some strings about the run, and then records.
 * A small file's content follows its record, or lies in RUN.N.outputs. A large one is RUN.N.K or RUN.N.outputs.K.
 */
#pragma once

#include <sys/stat.h>

#include "config/config.h"

#define STEP_MAGIC "pegg-run undo 2\n"
#define STEP_MAGIC_1 "pegg-run undo 1\n" /* The same, but with no word of extended attributes. */
#define STEP_OUTPUTS ".outputs"
#define RUN_ID_LENGTH 6
#define STEP_NAME_SIZE 48

/* While a step is open its file is touched this often, which tells when a killed run was last alive. */
#define STEP_PULSE_MS 50
/* An undo touches it only between changes, so it may go on for longer unseen. */
#define UNDO_SILENCE_MS 2000

enum step_flag {
    STEP_OF_SERVER = 1,    /* Or of a whole agent. Its run lasts for many tasks, so `undo` takes one step at a time. */
    STEP_UNDOES = 2,       /* It is an undo, of the steps that it names. */
    STEP_UNDOES_PART = 4,  /* Of some paths only, or it failed and was taken back. */
    STEP_IS_EMPTY = 8,     /* All that it changed is as it was. */
    STEP_AWAITS_TOOL = 16, /* As in outside_change.h, and nobody has said what came of it. */
};

/* The workspace, the command, the step's title and the steps that it undoes follow, each with a NUL. */
struct step_head {
    char magic[sizeof(STEP_MAGIC) - 1];
    int64_t started; /* Times are in nanoseconds. */
    uint64_t length; /* Of the file when the step ended; 0 until then. */
    uint32_t flags;
    uint32_t strings_length;
    uint64_t checksum; /* Of all the rest, and the strings. */
};

/* What a name led to at some moment. A mode of 0 means that there was no such name. */
struct file_state {
    uint32_t mode;
    uint32_t links;
    uint32_t owner, group;
    uint64_t device, inode;
    int64_t size;
    int64_t accessed, modified, changed;
    uint64_t staged; /* For git's index, a digest of its entries without their times; else 0. */
};

enum content_place {
    CONTENT_IN_PLACE, /* The step has not changed it, so it is wherever the file now is. */
    CONTENT_NOT_KEPT,
    CONTENT_IN_STEP,
    CONTENT_IN_OUTPUTS,
    CONTENT_IN_FILE,
    CONTENT_IN_OUTPUT_FILE,
};

/* A link is made before its record is written. This tells where to find it, should a kill come in between. */
#define KEPT_LINK_NUMBER(file) (2 * (file))

struct kept_content {
    uint32_t place;
    uint32_t number; /* K, for a file of its own: a KEPT_LINK_NUMBER(), or else odd. */
    uint64_t offset, length;
    uint64_t checksum; /* Unless it has a file of its own. */
};

enum record_kind {
    RECORD_BEFORE =
        1,            /* A path is about to change for the first time in the step. Paths count from 1, in this order. */
    RECORD_CONTENT,   /* Where the content that `file` had at first is kept. A later record replaces an earlier one. */
    RECORD_AFTER,     /* Path number `number` as the step left it. The same holds. */
    RECORD_NOT_KEPT,  /* A dependency folder was changed. */
    RECORD_ATTRIBUTE, /* One extended attribute that `file` had at first, as in attributes.h. */
};

enum after_mark {
    AFTER_AS_BEFORE = 1,  /* Its content is kept only for another name's sake. */
    AFTER_SHARED = 2,     /* Something else changed it too, after the git command that it is recorded for. */
    AFTER_STILL_OPEN = 4, /* It may have been written since, through a descriptor from this step. */
    AFTER_NEW_ATTRIBUTES = 8,
};

/* `data_length` bytes follow: a path, content or an attribute. */
struct record {
    uint8_t kind;
    uint8_t keeping;    /* enum keeping. */
    uint8_t protection; /* enum protected_kind, of the path as it was. */
    uint8_t marks;      /* enum after_mark. */
    uint32_t number;
    uint32_t file; /* Counts from 1. Hard links share one, and 0 is for a name that was not there. */
    uint32_t git;  /* Which of the run's git commands made the change, or 0. */
    uint64_t data_length;
    union {
        struct file_state state;
        struct kept_content content;
    };
    uint64_t checksum; /* Of all the rest, and of any data but content. */
};

/* Where the journal is, as a new string. */
char *journal_folder(const struct config *config);

uint64_t step_head_checksum(const struct step_head *head, const char *strings);
uint64_t record_checksum(const struct record *record, const char *data);

/* The file in the journal's folder that holds `content` of the step called `step`. */
struct step_name {
    char text[STEP_NAME_SIZE];
};
struct step_name kept_content_file(const char *step, const struct kept_content *content);

/* `path` is looked at only if it is git's index. */
struct file_state file_state_of(const struct stat *st, const char *path);

/* A path with a link on its way counts as missing: what the link leads to is not what a run changed there. */
int file_state_at(const char *path, struct file_state *ret);

/* The same, quicker for a series of paths of which most lie in the folder of the one before. Start with a zero value.
 */
struct last_folder {
    char *path;
    int fd;
};
int file_state_after(struct last_folder *last, const char *path, struct file_state *ret);
void last_folder_close(struct last_folder *last);

/* Whether the two would look the same to a user: type, mode, size and time, or for git's index what is staged. */
bool file_state_alike(const struct file_state *a, const struct file_state *b);

/* Whether a name that was `before`, with its content in `place`, and is `after` has not changed at all. */
bool file_state_unchanged(const struct file_state *before, enum content_place place, const struct file_state *after);
