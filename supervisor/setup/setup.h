/* One agent's settings in memory, with the edits that setup would make to them. Nothing here writes to the disk. */
#pragma once

#include "setup/record.h"
#include "setup/settings_file.h"
#include "setup/table.h"

struct setup {
    const struct coding_agent *agent;
    const struct agent_setup *row;
    char *home;
    char *folder;        /* Of the agent's settings. */
    bool is_moved;       /* By its variable. */
    const char *program; /* This pegg-run. */
    struct setup_record record;
    struct settings_file files[AGENT_MAX_FILES + 1]; /* Those of the table, then any that is all pegg-run's. */
    size_t file_count;
    struct strlist changes; /* For the user. No list holds a value from the settings. */
    struct strlist remarks;
    struct strlist faults; /* Why the agent will not use the sandbox, and what only the user can do about it. */
    char *lock;
    struct error error;
};

#define AUTO_SETUP AUTO(setup_free)

/* Finds the settings and reads the record. Free `ret` whatever the result. */
int setup_open(const struct coding_agent *agent, struct setup *ret);
/* Reads the settings. With `will_save` it holds the agent's lock on them until setup_free(). */
int setup_read(struct setup *setup, bool will_save);
void setup_free(struct setup *setup);

/* The file that has the role, or NULL. */
struct settings_file *setup_file(struct setup *setup, enum file_role role);
bool setup_file_has(const struct setup *setup, size_t index, enum file_role role);

void setup_change(struct setup *setup, const struct settings_file *file, const char *format, ...) PRINTF_LIKE(3, 4);
void setup_remark(struct setup *setup, const char *format, ...) PRINTF_LIKE(2, 3);

/* The record's notes on `entry`, or with a `key` on that member of it. */
const char *setup_noted(const struct setup *setup, enum note note, const struct settings_file *file,
                        const struct entry *entry, const char *key);
void setup_note(struct setup *setup, enum note note, const struct settings_file *file, const struct entry *entry,
                const char *key, const char *text);

/* The table or list at the first `depth` keys of `path`, which is made if need be. NULL with the error set. */
struct entry *setup_reach(struct setup *setup, struct settings_file *file, const char *const path[], size_t depth,
                          enum entry_type type);

/* Gives the setting at `path` the string `text`, or with NULL the value true, and notes any other that it had, unless
 * `is_ours`. 1 if it changed. */
int setup_put(struct setup *setup, struct settings_file *file, const char *const path[], const char *text,
              bool is_ours);

/* Gives the entry at `path` its earlier value, or removes it and prunes. */
int setup_take_back(struct setup *setup, struct settings_file *file, const char *const path[]);

/* Removes what setup_reach() made on the way to `path`, as far as it is empty. */
int setup_prune(struct setup *setup, struct settings_file *file, const char *const path[]);
