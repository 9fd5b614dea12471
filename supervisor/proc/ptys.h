/* The ptys that belong to the run. A number may later go to someone else's, so each is held by its inode. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Records the pty whose slave side is open as `slave`. */
int ptys_add_slave(int slave);
int ptys_add_master(int master);

bool ptys_is_slave(const struct stat *st);
bool ptys_are_none(void);
bool ptys_has(const struct stat *st);

/* A new O_PATH descriptor of the run's pty with this device number, or -ENXIO. */
int ptys_find(dev_t device);
