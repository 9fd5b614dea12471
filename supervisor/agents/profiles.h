/* What each coding agent needs in order to run whole inside the sandbox. A list ends in NULL, or in an empty row. */
#pragma once

#include <stdbool.h>

enum import_way {
    IMPORT_READ,     /* It is read where it is. */
    IMPORT_LINK,     /* The same, through a link in the state folder. */
    IMPORT_ENTRIES,  /* A link for each entry, in a folder that the agent can add to. */
    IMPORT_POINTERS, /* The same, but the links open nothing that was closed: other programs share that variable. */
    IMPORT_COPY,     /* A new copy for each run, without credentials. Its `keys` last, unless the user sets them. */
    IMPORT_KEYS,     /* The file is the agent's own, and gets the user's `keys`. */
};

/* One of the user's files or folders. */
struct import {
    const char *from; /* In the user's folder for the agent, or "~/...". The last name may be a glob, but for a copy. */
    enum import_way way;
    const char *to; /* In the state folder. NULL: the same name, in the agent's `folder`. */
    bool is_fixed;  /* It holds the user's rules, which a run must not change or add to. */
    /* Of JSON, paths with '|' between the names, and "@" for the workspace. Of TOML, the starts of tables' names. */
    const char *const *keys;
    const char *default_name, *default_text; /* Of TOML: a top-level string that the copy gets if it has none. */
};

struct model_provider {
    const char *const *keys; /* The variables that may hold its API key. */
    const char *url;         /* Where requests go, unless one of the next two says otherwise. */
    const char *url_variable;
    const char *url_setting; /* A path in the user's settings, as for `keys` above. */
    bool url_is_option;      /* The agent knows no `url_variable`, and takes `-c url_setting=URL`. */
    const char *id;          /* Its name in the table of the user's providers. */
};

/* The table in the user's settings in which providers are described, and the paths in each entry. */
struct provider_table {
    const char *path;
    const char *url;
    const char *key; /* Its value names a variable, as NAME or {env:NAME}. */
};

/* What makes the agent use a lent key without asking. "{key}" is the placeholder, and "{key-end}" its last 20 bytes. */
struct key_notice {
    const char *file; /* JSON, in the state folder. */
    const char *path; /* What is set; NULL for the whole file, which then leaves a login alone. */
    const char *value;
};

/* A file of pegg-run's in the state folder. */
struct own_file {
    const char *path;
    const char *text;
};

/* How the user sets the mode of the agent's own sandbox, in the first of its `settings` or of its `project_settings`.
 */
struct own_sandbox {
    const char *setting;
    const char *const *paths; /* The first that is set counts. "@" stands for the chosen profile of the agent's. */
    const char *profile_setting;
    const char *const *mode_options, *const *profile_options, *const *setting_options, *const *off_flags;
    const char *read_only, *writable, *off; /* Modes. */
};

/* In the run's temp folder: the lines about the agent's own calls, which a hook shows to the model. */
#define AGENT_LINES_FILE "pegg-denials"

struct agent_profile {
    const char *user_variable; /* It moves the user's folder, to `user_suffix` in its value. */
    const char *user_suffix;
    const char *user_folder;
    const char *folder;           /* What takes that folder's place, in the state folder. */
    const char *const *variables; /* With "{state}", "{temp}" and "{user}" for those folders. */
    const char *const *arguments; /* They go straight after the agent's name. */
    const struct import *imports;
    const struct own_file *own_files;
    const char *const *settings; /* The imports that may name providers. The first that has a setting counts. */
    const struct model_provider *providers;
    struct provider_table provider_table;
    const char *const *login_hosts; /* They join a host list when there is no key. */
    struct key_notice key_notice;
    const struct own_sandbox *own_sandbox; /* NULL if it has no read-only mode. */
    const char *const *probes; /* The ends of paths that it tries by itself and goes on without: no line, no prompt. */
    bool loads_dotenv;         /* It needs the masked .env for itself, and its file tools refuse that name. */
    /* In a project, at any depth, as name_match() takes them. Both are read though git ignores them. */
    const char *const *project_settings;
    const char *const *project_instructions;
};

extern const struct agent_profile claude_profile, codex_profile, gemini_profile, opencode_profile;
