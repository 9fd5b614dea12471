/* What `setup --remove` cannot tell from an agent's settings themselves, kept in ~/.pegg/setup. */
#pragma once

#include "common/strlist.h"

/* Each is stored as its letter. */
enum note {
    NOTE_PROGRAM = 'p', /* The pegg-run that the settings name. */
    NOTE_FOLDER = 'd',  /* setup made this folder. */
    NOTE_FILE = 'f',    /* setup made this file. */
    NOTE_MADE = 'm',    /* setup made this table or list. */
    NOTE_SET = 't',     /* setup turned this setting on. */
    NOTE_WAS = 'w',     /* The value that setup replaced, as it was written. */
    NOTE_WRAPPED = 's', /* setup wrapped this server, and not the user. */
    NOTE_HASH = 'h',    /* setup told Codex to trust the hook that has this hash. */
};

struct setup_record {
    char *path;
    bool existed;
    struct strlist pairs; /* A letter with its subject, then its text. */
};

/* The record for the agent's settings in `folder`, which need not exist. Free `ret` whatever the result. */
int record_load(const char *agent, const char *folder, struct setup_record *ret, struct error *error);
void record_free(struct setup_record *record);

/* NULL if there is no such note. */
const char *record_get(const struct setup_record *record, enum note note, const char *subject);
/* With no `text`, drops the note. */
void record_set(struct setup_record *record, enum note note, const char *subject, const char *text);

/* Notes which folders on the way to `path` are missing. */
void record_missing_folders(struct setup_record *record, const char *path);

int record_save(struct setup_record *record, struct error *error);

/* Removes the record, and those of the folders that setup made which are empty. */
void record_remove(const struct setup_record *record);
