/* A config while it is being built, and the changes to it that flags and files share. Later changes win. */
#pragma once

#include "common/buf.h"
#include "common/map.h"
#include "config/config.h"

struct loader {
    enum config_use use;
    struct config *config;
    struct error *error;
    struct strlist warnings; /* Shown only once the whole load has succeeded. */

    bool has_hosts;
    struct strlist hosts;
    bool has_outer_hosts;
    struct strlist outer_hosts; /* Of the nearest trusted config around the workspace that has a list. */
    struct strlist links;       /* Those that loader_resolve() has followed. */
    struct map permissions;     /* A key of permission.rules to its place in the policy's list, from 1. */

    /* The settings that could lift the sandbox, as "KEY in FILE". NULL where a flag or nothing set them. */
    char *mode_setting;
    char *default_permission_setting;
};

void loader_free(struct loader *loader);

/* A value that was given in a flag or a file. The functions below leave it to their caller to say which. */
struct given {
    const char *text;
    const char *base;   /* What a relative path starts from. */
    const char *origin; /* The flag or the file. */
    bool typed;         /* On the command line. */
};

int loader_grant_read(struct loader *loader, const struct given *given);
int loader_grant_write(struct loader *loader, const struct given *given);
int loader_grant_socket(struct loader *loader, const struct given *given);
int loader_allow_host(struct loader *loader, const struct given *given);
int loader_allow_http(struct loader *loader, const struct given *given);
int loader_allow_command(struct loader *loader, const struct given *given);
int loader_allow_delete(struct loader *loader, const struct given *given);
int loader_pass_variable(struct loader *loader, const struct given *given);

/* Sets the permission mode for a tool's name or glob. `origin` is the file's name. */
void loader_set_permission(struct loader *loader, const char *tool, enum permission_mode mode, const char *origin);

/* Takes `setting`, which names the mode's origin for `mode_setting`. */
void loader_set_mode(struct loader *loader, enum policy_mode mode, char *setting);

/*
 * roots_resolve() for a path that pegg-run will open up or write to. An earlier run may have put a link wherever it
 * could write, so one in the workspace is refused here, and one in a write grant by loader_check_links().
 */
int loader_resolve(struct loader *loader, const char *base, const char *path, char **ret);
int loader_check_links(const struct loader *loader);

/* The file that a command prefix names if its first word has a slash, as a new string; or NULL. */
char *loader_command_file(const struct loader *loader, const struct given *prefix);

/* What relative paths in config files start from. */
const char *loader_base(const struct loader *loader);

/* Moves the hosts into the policy. */
int loader_finish_policy(struct loader *loader);

/* Frees `*place` and puts `text`, which must come from malloc or be NULL, there. */
void replace_string(char **place, char *text);
