/* Git's config syntax. Includes are not followed. */
#pragma once

#include "common/buf.h"

#define GIT_CONFIG_MAX_BYTES (4U << 20)

struct git_setting {
    char *name;  /* section.key or section.Subsection.key, as `git config --list` prints it. */
    char *value; /* NULL for a key with no `=`, which means true. */
};

struct git_config {
    struct git_setting *settings;
    size_t count;
};

#define AUTO_GIT_CONFIG AUTO(git_config_free)

/*
 * Appends the settings in `text` to `config`. -EINVAL for what git refuses and for a NUL, at which git would cut a
 * name short; -EFBIG past the limit, which also holds for the sum of the names. On failure what came before is kept.
 */
int git_config_parse(const char *text, size_t length, struct git_config *config);

/* The same for a regular file. */
int git_config_read(const char *path, struct git_config *config);
void git_config_free(struct git_config *config);

/* The last value of `name`, given in the spelling above; NULL if there is none. */
const char *git_config_get(const struct git_config *config, const char *name);

/* Whether its value is the path of another config file. */
bool git_setting_is_include(const struct git_setting *setting);

/* Appends it as git would read it, under a section line of its own. One that has no section is left out. */
void git_setting_format(const struct git_setting *setting, struct buf *out);
