/* Which config files a run reads, and how far it believes each. */
#pragma once

#include "config/document.h"
#include "config/options.h"

/* Reads the user's files, and checks their shape. Free `ret` whatever the result. */
int files_load_user(struct loader *loader, struct user_files *ret);

/* Reads and checks the workspace's file called `name`, and lists the keys in it that only trust would apply. */
int files_review(struct config *config, const char *name, struct document *ret, struct strlist *loosening,
                 struct error *error);

/*
 * Applies the user's files, the deny rules of enclosing repositories, the project's files or `named` in their place,
 * and the entry of the run's MCP server. `wrapper_options` is as for servers_apply().
 */
int files_apply(struct loader *loader, const struct user_files *user, const char *named,
                struct strlist *wrapper_options);
