/* A temp home, workspace and outside folder for one end-to-end test. A failure here fails the calling test. */
#pragma once

#include <sys/types.h>

#include "common/strlist.h"

/* How commands run in a world. PEGG_TEST_ABI=2 and PEGG_TEST_OUTER_FILTER=1 add the last two to every world. */
enum variant {
    VARIANT_PLAIN = 0,             /* With the shim, as whoever runs the tests. */
    VARIANT_NO_SHIM = 1 << 0,      /* With --no-shim. */
    VARIANT_ROOT = 1 << 1,         /* Skips the test unless the tests run as root. */
    VARIANT_USER = 1 << 2,         /* As an ordinary user: uid 65534 if the tests run as root. */
    VARIANT_OUTER_FILTER = 1 << 3, /* Under a seccomp filter and capabilities like Docker's default ones. */
    VARIANT_ABI_2 = 1 << 4,        /* With Landlock held to ABI 2. */
};

/*
 * All paths are resolved. In every name, text, argument, option and variable that the harness takes, the mark beside a
 * field stands for its path. A world, and whatever the harness returns, lasts until the test's process exits.
 */
struct world {
    unsigned variant;      /* May be changed between runs, bar VARIANT_ROOT and VARIANT_USER. */
    uid_t uid;             /* Commands run as this user, who is given the world's files before each run. */
    const char *root;      /* @root@: the folder that holds the next three. */
    const char *home;      /* @home@ */
    const char *workspace; /* @ws@: empty at first. Commands start here, and relative names are taken from here. */
    const char *outside;   /* @out@, or ../elsewhere from the workspace. */
    const char *pegg_run;  /* @pegg-run@ */
    const char *fixtures;  /* @fixtures@: out of bounds, so a fixture must follow -- or be granted or copied. */
    struct strlist marks;  /* Pairs of a mark and its value. */
};

struct world *world_new(unsigned variant);

/* A new world for the variant after that of `last`, or NULL: with and without the shim, as each user that there is. */
struct world *world_next(const struct world *last);
#define FOR_EACH_WORLD(name) for (struct world * (name) = NULL; ((name) = world_next(name));)

/* Makes `mark`, such as "@port@", stand for the formatted text. */
void world_mark(struct world *world, const char *mark, const char *format, ...) PRINTF_LIKE(3, 4);

/* `text` with its marks replaced; world_path() also makes it absolute. */
const char *world_expand(const struct world *world, const char *text);
const char *world_path(const struct world *world, const char *name);

/* These make the folders on the way. */
void world_write(const struct world *world, const char *name, const char *text);
void world_script(const struct world *world, const char *name, const char *text);
void world_folder(const struct world *world, const char *name);
void world_symlink(const struct world *world, const char *name, const char *target);
void world_copy(const struct world *world, const char *from, const char *name);

/* A regular file's content, or NULL. */
const char *world_read(const struct world *world, const char *name);
/* A dangling link exists. */
bool world_exists(const struct world *world, const char *name);

enum tree_detail {
    TREE_CONTENT, /* Names, types, modes, link counts, content, link targets and extended attributes. */
    TREE_EXACT,   /* Also inode numbers, owners, and times of modification and change. */
};

/* Everything in the folder `name`, one sorted line an entry, for comparing with another time or another world. */
const char *world_tree(const struct world *world, const char *name, enum tree_detail detail);

/* The first line in which two such texts differ, in words, or NULL. */
const char *tree_difference(const char *expected, const char *actual);

/* Gives the world's files to its user. Those that are theirs already are left alone, change times included. */
void world_hand_over(const struct world *world);

/* Holds `text`, from malloc, until the test's process exits. */
const char *test_keep(char *text);
#define TEXT(...) test_keep(xformat(__VA_ARGS__))

/* `whole` with PEGG_TEST_LONG=1, else `brief`: how far a race or a sweep goes. */
int test_size(int brief, int whole);

/* For the few tests that a sanitizer's own memory, threads or malloc would spoil. */
bool product_is_sanitized(void);
bool product_has_tsan(void);
