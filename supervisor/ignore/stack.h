/* The ignore files on the way down to a folder, and what their patterns say of a name there, before any exception. */
#pragma once

#include <limits.h>

#include "ignore/cache.h"
#include "ignore/markers.h"

/* How many folders with ignore files may lie above one path. */
#define IGNORE_MAX_LEVELS 128

/* Files in it are hidden with their sources, whether or not it is ignored. */
#define IGNORE_BYTECODE_FOLDER "__pycache__"

struct exclusion {
    uint32_t root; /* The length of the path that the pattern matched: the file's or a folder's above. 0 for none. */
    uint32_t line;
    const char *file;
    bool takes_all; /* The pattern matches all that its folder holds. */
};

/* The zero value is a path that nothing hides. */
struct ignore_status {
    struct exclusion pegg;
    struct exclusion git;
    struct exclusion in_output; /* A pattern that names this very file, which lies in an output: a copy, as a rule. */
    uint32_t secret_root;
    uint32_t git_folder;    /* The length of the path of the .git folder that it is in. */
    enum ignored_kind kind; /* Of what `git` excludes. */
    bool is_certain;        /* It is excluded by every version of the ignore files, not only by some. */
    bool in_dependency;     /* A folder above it is a dependency, or has the name of one. */
    bool has_hidden_source; /* It is bytecode, and `in_output` is the pattern for its source. */
    bool in_secret_folder;
    bool in_pegg_folder;
    bool is_in_ignored_folder; /* `git` excludes its folder, even if a "!" line reveals the path itself. */
};

static inline bool ignore_status_hides(const struct ignore_status *status)
{
    return status->pegg.root || status->git.root || status->secret_root;
}

/* Where ignore files apply. */
struct ignore_scope {
    const char *workspace; /* May be NULL. */
    const char *top;       /* The workspace, or the outermost project around it. */
    struct ignore_cache *cache;
    struct markers *markers;
};

/* What changes on entering a folder. Copy it before, and hand it to ignore_stack_return() after. */
struct ignore_place {
    size_t length; /* Of the folder's path, with its last slash. */
    size_t level_count;
    uint64_t descent;
    struct ignore_status status;
    bool knows_kind;
    enum ignored_kind kind; /* What the folder would be if it were ignored. Found on first need. */
};

struct ignore_stack {
    const struct ignore_scope *scope;
    size_t inside; /* The length of the workspace's path with a slash; 0 if the stack is elsewhere. */
    bool workspace_is_ignored;
    struct supposed supposed; /* May be set once the stack is open. */
    struct ignore_place place;
    struct ignore_level {
        struct folder_rules *rules;
        size_t base;
    } levels[IGNORE_MAX_LEVELS];
    char path[PATH_MAX + 1]; /* The folder, then the name that was judged last. */
};

#define AUTO_IGNORE_STACK AUTO(ignore_stack_close)

/* Leads to the folder that is the first `length` bytes of `path`. Close `ret` whatever the result. */
int ignore_stack_open(const struct ignore_scope *scope, const char *path, size_t length, struct ignore_stack *ret);
void ignore_stack_close(struct ignore_stack *stack);

/* For a name in the folder. */
int ignore_stack_judge(struct ignore_stack *stack, const char *name, bool is_folder, struct ignore_status *ret);

/* For any path, with a stack of its own. */
int ignore_stack_judge_path(const struct ignore_scope *scope, const char *path, bool is_folder,
                            struct ignore_status *ret);

/* What the folder at `path`, which is below the workspace, would be if it were ignored. */
enum ignored_kind ignore_folder_kind(const struct ignore_scope *scope, const char *path,
                                     const struct supposed *supposed);

/* Goes into a folder without reading its ignore files. Follow it with one of the next two for those to count. */
int ignore_stack_enter(struct ignore_stack *stack, const char *name);
int ignore_stack_load(struct ignore_stack *stack);
/* Takes the ignore files of the folder that `other` is in. */
int ignore_stack_borrow(struct ignore_stack *stack, const struct ignore_stack *other);
void ignore_stack_return(struct ignore_stack *stack, const struct ignore_place *place);

/* Whether a "!" line of a .peggignore spells out a path below the folder that was judged last. */
bool ignore_stack_reveals_below(const struct ignore_stack *stack);
