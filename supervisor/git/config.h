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

enum git_piece_kind {
    GIT_PIECE_COMMENT,
    GIT_PIECE_SECTION,
    GIT_PIECE_SETTING, /* With the comment that follows it on its line. */
};

/* A part of a config's text, without the space around it. */
struct git_piece {
    enum git_piece_kind kind;
    size_t start, length;
    const char *section;        /* The one that it starts or lies in, with a final dot: "remote.origin." */
    struct git_setting setting; /* A visitor may take the strings, and leave NULL. */
};

/* Visits each piece in turn, and fails as git_config_parse() does. */
int git_config_scan(const char *text, size_t length, void (*visit)(void *context, struct git_piece *piece),
                    void *context);

/* git_config_parse() for a regular file. */
int git_config_read(const char *path, struct git_config *config);
void git_config_free(struct git_config *config);

/* The last value of `name`, given in the spelling above; NULL if there is none. */
const char *git_config_get(const struct git_config *config, const char *name);

/* Its value as a path, in a new string: with no ":(optional)", and with `home` for a leading "~". */
char *git_setting_path(const struct git_setting *setting, const char *home);

/* Whether its value is the path of another config file. */
bool git_setting_is_include(const struct git_setting *setting);
