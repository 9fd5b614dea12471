/* Making a temp folder, and removing whatever a hostile program left in it. */
#pragma once

int temp_make(const char *parent, char **ret_path);

/* Removes a file or a tree of any depth and any permissions. Follows no link, and stays on one filesystem. */
void temp_remove(const char *path);
