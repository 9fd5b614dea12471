/*
 * The earlier patterns of ignore files that a run changed. They apply until the user edits the file or trusts the
 * workspace. Pins go by the file, not by the workspace, so nested workspaces share them. Any thread may call these.
 */
#pragma once

#include "config/config.h"
#include "ignore/pin_file.h"
#include "state/stamp.h"

#define IGNORE_FILE_MAX_BYTES (1024 * 1024)

struct pins;

struct pins *pins_open(const struct config *config);
/* Notes what this run has left in the files that it changed, so that the user's next edit is recognised. */
void pins_finish(struct pins *pins);
void pins_free(struct pins *pins);

/* Reads the ignore file at `path`, which is empty if it is not there, and the versions that apply beside it. */
int pins_read(struct pins *pins, const char *path, struct buf *ret_content, struct pin *ret_pin);

/* False if the ignore file at `path` has no pin. Quicker with the inode number of its `folder` than with 0. */
bool pins_has(const struct pins *pins, const char *path, uint64_t folder);

/*
 * Adds the folders, of any project, that have a pin and may lack its file; or none, if the pins are as they were at
 * `seen`, which is then updated. Fails while they are changing.
 */
int pins_find_bare_folders(const struct pins *pins, struct stamp *seen, struct strlist *ret);

/* Call before the run changes, creates or removes the ignore file at `path`. */
int pins_keep(struct pins *pins, const char *path);

/* For `pegg-run trust`: the workspace's ignore files count as they stand. Returns how many were pinned, or -errno. */
int pins_release(const struct config *config);
