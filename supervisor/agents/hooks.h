/* What each coding agent's hooks send and take, once `pegg-run setup` has run. A list ends in NULL or an empty row. */
#pragma once

#include <stdbool.h>

enum tool_kind {
    TOOL_SHELL,  /* Its line is rewritten. An agent with a `shell_link` needs none. */
    TOOL_READ,   /* A file, or a folder's names. */
    TOOL_SEARCH, /* The content of every file in a folder. */
    TOOL_WRITE,
    TOOL_PATCH, /* Its text names the files, in lines such as "*** Update File: PATH". */
    TOOL_MOVES, /* It changes the agent's folder, which must be on record by then. */
};

/* The strings after `kind` are names of the tool's parameters. */
struct agent_tool {
    const char *name;
    enum tool_kind kind;
    const char *subject;   /* The line, the path or the patch. */
    bool may_lack_subject; /* Then it is the working folder. */
    const char *globs;     /* Those that a search is limited to. They beat .gitignore. */
    bool takes_exclusion;  /* A glob such as !/{a,b/c} there leaves out those files of the searched folder. */
    const char *no_ignore; /* If true, a search does not heed .gitignore. */
    const char *old_text;  /* Unless that is empty, the agent looks elsewhere for a file that is not there. */
};

enum own_access {
    OWN_SETTINGS, /* It switches the hooks on, or runs outside, so no run may change it. */
    OWN_READ_BY_TOOLS,
    OWN_READ,           /* Shell commands too. */
    OWN_WRITE_BY_TOOLS, /* Shell commands only read. */
    OWN_WRITE,
};

#define OWN_PROGRAM "program"

struct own_base {
    const char *variable; /* If it is set, it takes the place of `fallback`. May be NULL. */
    const char *fallback; /* Absolute, "~/...", "." for where the agent started, or OWN_PROGRAM. */
};

/* An ordinary file or folder of the agent's. `path` may hold {uid}, {project}, {session} and a glob. */
struct own_path {
    const struct own_base *base;
    const char *path;
    enum own_access access;
};

enum hook_format {
    HOOK_FORMAT_CLAUDE,
    HOOK_FORMAT_CODEX,
    HOOK_FORMAT_GEMINI,
    HOOK_FORMAT_OPENCODE,
};

struct agent_hooks {
    enum hook_format format;
    const char *before_event, *after_event;
    const char *shell_link;      /* The link to pegg-run, among its parts, that the agent runs lines with; or NULL. */
    const char *own_file;        /* A whole file of pegg-run's in the agent's settings folder; or NULL. */
    const char *folder_variable; /* Where the agent started, for a shell link; or NULL. */
    bool has_many_folders;       /* One process may serve several projects. */
    const struct agent_tool *tools;
    const struct own_path *own_paths;
    const char *const *limits; /* What cannot be promised for this agent. */
};

extern const struct agent_hooks claude_hooks, codex_hooks, gemini_hooks, opencode_hooks;
