/* The files that a program keeps beside one that it was granted: SQLite's journals, and new ones called NAME.*. */
#pragma once

#include "config/config.h"

/* Fills `file_grants`, and grants the journals of each granted file. Call once all grants are in. */
void companions_grant(struct config *config);

/* Whether `path` is the journal of a file that has a write grant. */
bool companion_is_journal(const struct config *config, const char *path);

enum companion {
    COMPANION_NOT,
    COMPANION_OTHER,   /* data.csv.gz */
    COMPANION_PASSING, /* It is named as if it were not to stay: data.csv.tmp, data.csv.lock, data.csv.Xa81Kq. */
};

/* Whether `path` is NAME.* for a NAME that has a write grant and is no folder. No I/O. */
enum companion companion_of_grant(const struct config *config, const char *path);

/* Whether ".tmp", ".1234" or ".Xa81Kq" makes a name COMPANION_PASSING. */
bool companion_ending_is_passing(const char *ending);
