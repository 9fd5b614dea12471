/* Flags and config files, read into one struct that nothing changes afterwards. */
#pragma once

#include "common/strlist.h"
#include "config/lending.h"
#include "policy/policy.h"

struct coding_agent;

enum build_outputs {
    BUILD_OUTPUTS_AUTO,
    BUILD_OUTPUTS_VISIBLE,
    BUILD_OUTPUTS_HIDDEN,
};

enum hide {
    HIDE_IGNORED,
    HIDE_SECRETS, /* .gitignore hides nothing. */
};

/* Which command line is being read: it decides which options are valid. */
enum config_use {
    CONFIG_FOR_RUN,
    CONFIG_FOR_MCP,
    CONFIG_FOR_CHECK,
    CONFIG_FOR_TRUST,   /* Finds the workspace, and reads no config file. */
    CONFIG_FOR_GRANTS,  /* The same, and it takes the options that can be kept. */
    CONFIG_FOR_CHANGES, /* These two do the same, and need no workspace. */
    CONFIG_FOR_UNDO,
    CONFIG_FOR_TRACE, /* Only the options, the operands and the user's folders. */
};

struct provider {
    char *name;
    char *driver; /* This and the next three may be NULL. */
    char *api_key;
    char *base_url;
    char *model;
    double timeout_seconds; /* 0: the default. */
    struct strlist headers; /* "Name: value" */
};

struct judge_config {
    char *provider; /* This and the next may be NULL. */
    char *model;
    double threshold;
    struct provider *providers;
    size_t provider_count;
    struct strlist keys; /* The providers' credentials, which are secrets whatever they look like. */
};

/* Paths are absolute and resolved as far as they exist. A string that was not given is NULL. */
struct config {
    char *home;
    char *pegg_home;
    char *cwd;
    char *workspace; /* NULL only for an MCP server started in the home folder or in "/". */
    char *tool;      /* policy.tool and policy.mcp_server point at these two. */
    char *server;
    struct policy policy;
    struct strlist files; /* The config files, and the links on the way to them, the homes and the workspace. */

    struct strlist command; /* What to run, or the operands of `check`. Empty with -c. */
    char *line;             /* -c */

    struct strlist read_grants;
    struct strlist write_grants;
    struct strlist file_grants;   /* The write grants that are no folder. */
    struct strlist delete_grants; /* What --allow-delete names, which is also a rule. */
    struct strlist socket_grants; /* A path, or "@NAME". */
    struct strlist env;           /* NAME or NAME=VALUE; for an MCP server, its entry's too. */
    enum build_outputs build_outputs;
    enum hide hide;

    double undo_days, undo_megabytes; /* 0 for a subcommand that leaves the journal's size alone. */
    char *since;
    struct strlist undo_paths;
    bool no_undo;
    bool diff;
    bool force;

    struct credential_list credentials;

    char *data_folder; /* In pegg-run's state, and this run's alone to use. */

    /* For an MCP server. `pegg-run mcp` fills these in, and adds to `env`, before the run starts. */
    struct strlist entry_variables; /* The names that the client set for the server's entry. */
    struct strlist server_mirrors;  /* The folders in `data_folder` that have links to the user's files. */
    bool is_entry_unknown;          /* The client's environment cannot be read. */

    bool is_whole_agent;                     /* The run is `coding_agent` itself, under its profile. */
    const struct coding_agent *coding_agent; /* The one that this run is, or is a call of; else NULL. */
    struct strlist agent_arguments;          /* What the profile adds to `command`. */
    char *session;
    pid_t session_owner;    /* The process that the session ends with; 0 for none. */
    unsigned max_processes; /* For this and the next, 0 is no limit. */
    uint64_t max_memory;    /* In bytes. */
    char *report_file;

    struct judge_config judge;
    char *approver;
    char *history_file;
    char *reason;
    char *model;
    bool non_interactive;
    bool notify;

    bool log;
    char *log_file;
    double timeout_seconds; /* 0: none. */
    bool no_shim;
    bool show_refused;
    bool quiet;
    bool json;
    bool suggest;
    bool yes;
    bool revoke;
    bool help;
    bool version;
};

/*
 * Reads `argv`, which holds only the arguments after the program's or the subcommand's name, and then the config
 * files. With --help or --version it stops at the flag. Warnings go out as notices. Free `ret` whatever the result.
 */
int config_load(enum config_use use, char *const argv[], struct config *ret, struct error *error);
void config_free(struct config *config);

/* Where pegg-run keeps its state, as a new string: `pegg_home` for a subcommand that needs no config. */
char *config_pegg_home(void);

/* Appends one aligned line for each option that is valid for `use`. */
struct buf;
void config_describe_options(enum config_use use, struct buf *out);
