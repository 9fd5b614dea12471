/* What is decided on, and what comes of it. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "shell/action.h"

enum action_kind {
    ACTION_UNKNOWN,
    ACTION_READ_FILE,
    ACTION_WRITE_FILE,
    ACTION_EDIT_FILE,
    ACTION_DELETE_FILE,
    ACTION_SHELL,
    ACTION_NETWORK,
    ACTION_MCP_TOOL,
    ACTION_PLUGIN_TOOL,
    ACTION_KIND_COUNT,
};

/* What a call does to a path. */
enum file_op {
    FILE_READ,      /* Open a file for reading. */
    FILE_LIST,      /* Open or list a folder. */
    FILE_EXECUTE,   /* Run a program or a #! interpreter. */
    FILE_CREATE,    /* Make a new name. */
    FILE_WRITE,     /* Change content in place. */
    FILE_METADATA,  /* Change mode, owner, times or attributes. */
    FILE_REMOVE,    /* Unlink or rmdir. */
    FILE_MOVE_AWAY, /* Be the source of a rename. */
    FILE_REPLACE,   /* Be the existing destination of a rename. */
    FILE_LINK_FROM, /* Be the source of a hard link. */
    FILE_CONNECT,   /* Connect to a Unix socket; the path of an abstract one is "@NAME". */
};

static inline bool file_op_changes(enum file_op op)
{
    return op != FILE_READ && op != FILE_LIST && op != FILE_EXECUTE && op != FILE_CONNECT;
}

/* Where a path lies, for the operation in hand. */
enum zone {
    ZONE_OUTSIDE,   /* Out of bounds. */
    ZONE_WORKSPACE, /* Also the git folder of a workspace that is a linked worktree, a submodule or a subfolder. */
    ZONE_BASELINE,  /* Readable by every run. */
    ZONE_SCRATCH,   /* Baseline and writable, for agents too: temp files, caches, /dev/null, the run's ptys. */
    ZONE_ABOVE,     /* A folder above the workspace or a grant: it opens, and lists only the way down. */
    ZONE_FOREIGN,   /* The /proc entry or the terminal of a process outside the run: never opens. */
};

enum grant {
    GRANT_NONE,
    GRANT_READ,
    GRANT_WRITE, /* Includes read. For FILE_CONNECT, a socket grant. */
};

enum hidden_by {
    HIDDEN_NOT,
    HIDDEN_BY_GITIGNORE,
    HIDDEN_BY_PEGGIGNORE,
    HIDDEN_BY_SECRETS_LIST,
    HIDDEN_FOR_LOGINS, /* It could be read through a copy, but the descriptor is to write as well. */
};

/* Why a path is hidden, once the exceptions and `!` lines have had their say. */
struct hiding {
    enum hidden_by by;
    bool also_secret; /* HIDDEN_BY_GITIGNORE: the built-in list has it too. */
    const char *file; /* The ignore file, relative to the workspace; it lives as long as the workspace. */
    uint32_t line;
    const char *why_not_masked; /* What is wrong with a dotenv file, at `mistake_line` unless that is 0; or NULL. */
    uint32_t mistake_line;
};

enum pegg_scope {
    PEGG_SCOPE_NONE,
    PEGG_SCOPE_FOLDER, /* .pegg itself. */
    PEGG_SCOPE_PLANS,
    PEGG_SCOPE_RULES,
    PEGG_SCOPE_OTHER,
};

enum own_state {
    OWN_STATE_NOT,
    OWN_STATE_READABLE, /* The active config, pegg-run's programs, ~/.pegg/skills, and the folders above any of it. */
    OWN_STATE_SECRET,   /* The rest of ~/.pegg, and the ledger. */
};

enum key_status {
    KEY_NOT,       /* Also one that the run generated, and a committed one for the system's git. */
    KEY_COMMITTED, /* Tracked, with the content that git has: a grant that names it opens it. */
    KEY_PRIVATE,
};

/* What it is to take a name away. */
enum removal {
    REMOVAL_DELETES, /* No run made it. */
    REMOVAL_FREE,    /* It is a run's or a build output; or, for git, tracked or one of git's own. */
};

/* What undo keeps of a path. The values are stored. */
enum keeping {
    KEEP_NOTHING,    /* A temp file or a cache. */
    KEEP_DEPENDENCY, /* Only the name of its folder. */
    KEEP_OUTPUT,     /* Its content only if no run made it, and it is removed or replaced. */
    KEEP_OBJECT,     /* One of git's: it comes back, and is never taken away. */
    KEEP_GIT,        /* The rest of a git folder. */
    KEEP_FILE,
};

enum move_effect {
    MOVE_STAYS_KEPT,
    MOVE_LEAVES_KEEPING, /* It goes where undo does not keep it, or into or out of a git folder. */
    MOVE_RECLASSIFIES,   /* Something in it would stop being hidden, or change protected status. */
};

/* Why a change in /tmp is out of bounds. */
enum tmp_refusal {
    TMP_REFUSAL_NONE,
    TMP_NEEDS_SESSION,
    TMP_NAME_TAKEN,
    TMP_NAME_RESERVED,
};

/* How an allowed call is carried out. */
enum route {
    ROUTE_DIRECT,
    ROUTE_COPY,      /* The caller reads a copy without the logins. */
    ROUTE_MASKED,    /* The caller reads a hidden dotenv file with placeholders for its secrets. */
    ROUTE_AUTHORITY, /* The caller reads a trust store with the run's certificate authority added. */
    ROUTE_DRAFT,     /* The caller writes a draft, which is decided on when it is closed. */
    ROUTE_CHECKED,   /* The content that was found harmless is installed in place of the rename. */
    ROUTE_ADOPTION,  /* The same for the config beside a name that makes a git folder. */
    ROUTE_LFS_HOOK,  /* Our text of git-lfs's hook is installed, whatever the caller writes. */
    ROUTE_OWN_STORE, /* pnpm reads a copy of its record that names the run's store. */

    /* These two hand a connection to pegg-proxy. The later is the stronger. */
    ROUTE_LENDING,   /* It reads HTTPS to a credential's host, and passes anything else on as it is. */
    ROUTE_INSPECTED, /* It passes on only HTTP requests, each with a verdict of its own. */
};

/* What is known of a path, for the call in hand. The zero value is out of bounds. */
struct path_facts {
    enum zone zone;
    enum grant covered; /* The widest grant at or above the path. */
    enum grant named;   /* The widest grant that names it: the path itself, or its hidden or protected folder. */
    struct hiding hiding;
    enum pegg_scope pegg;
    enum own_state own_state;
    enum key_status key;
    enum removal removal;
    enum keeping keeping;
    enum move_effect move;
    enum tmp_refusal tmp_refusal;
    enum route route;          /* The way that the call would have to take. */
    bool is_protected;         /* The change would run code outside the sandbox later, or loosen the sandbox. */
    const char *why_protected; /* What follows "it" in a denial, or NULL: "sets core.pager". */
    bool marks_folder;         /* It is protected as a marker or a build file, and runs no code. */
    bool credential_store;     /* Takes a grant that names it, and is never prompted for. */
    bool in_plain_folder;      /* No .gitignore excludes its folder. False if that was not looked into. */
    bool undo_excuses_delete;  /* The run is a coding agent's, and undo would bring this visible file back. */
    bool block_device;
    bool moves_folder;   /* It is either end of the renaming of a folder. */
    bool linked_outside; /* FILE_WRITE and FILE_METADATA: it has hard links outside the workspace. */
    bool redirects;      /* It puts a link, or a folder that could hold one, on the way to a grant or the workspace. */
    bool routine_probe;  /* Programs try this and survive: a denial takes no line and no prompt. */
};

struct file_action {
    enum file_op op;
    const char *path; /* Absolute and resolved. */
    struct path_facts facts;
};

enum network_op {
    NETWORK_CONNECT, /* A connection or a datagram. */
    NETWORK_LISTEN,  /* On an address that is not loopback. */
    NETWORK_LOOKUP,  /* A name, with no address yet. */
    NETWORK_REQUEST, /* An HTTP request that pegg-proxy has read. */
};

struct http_request {
    const char *method;
    const char *path;        /* As it was sent, without the query. */
    const char *flaw;        /* What lets servers read it in two ways, or NULL. */
    const char *credentials; /* The names of those that it uses, with commas between; or NULL. */
};

struct network_action {
    enum network_op op;
    bool has_address;
    struct in6_addr address; /* IPv4 in its mapped form. */
    uint16_t port;
    const char *host;   /* The name that was looked up, or that gave `address`: lower case, no final dot. Or NULL. */
    bool routine_probe; /* As for a path. */
    bool is_datagram;
    enum route route; /* What the address takes on account of its other names, or for being the upstream proxy's. */
    struct http_request request;
};

/* A `kind` of ACTION_READ_FILE stands for any file action until policy_decide() has classified it. */
struct action {
    enum action_kind kind;
    const char *tool; /* `run`, `bash`, --tool's name, or mcp__SERVER__TOOL. */
    struct file_action file;
    struct shell_action shell;
    struct network_action network;
    const char *detail; /* A tool call's arguments as JSON, or what an unknown action is. */
};

static inline bool action_kind_is_file(enum action_kind kind)
{
    return kind >= ACTION_READ_FILE && kind <= ACTION_DELETE_FILE;
}

static inline bool action_is_file(const struct action *action)
{
    return action_kind_is_file(action->kind);
}

enum decision {
    DECISION_DENY,
    DECISION_ASK,
    DECISION_ALLOW,
};

enum risk {
    RISK_LOW,
    RISK_MEDIUM,
    RISK_HIGH,
    RISK_CRITICAL,
};

/* What settled a verdict. Each has a rule id and a reason in policy/explain.h. */
enum cause {
    CAUSE_ERROR,    /* The facts could not be had. */
    CAUSE_NOT_KEPT, /* Undo cannot keep what the change would destroy. */
    CAUSE_MODE,
    CAUSE_DENY_RULE,
    CAUSE_ALLOW_RULE,
    CAUSE_ASK_RULE,
    CAUSE_MATCH_LIMIT,
    CAUSE_TOOL_ITSELF,
    CAUSE_INHERITED,
    CAUSE_PERMISSION_MODE, /* The tool's permission mode gates the call before it runs. */
    CAUSE_DESTRUCTIVE_SHELL,
    CAUSE_PIPE_TO_SHELL,
    CAUSE_BLOCK_DEVICE,
    CAUSE_PRIVATE_KEY,
    CAUSE_UNREGISTERED_MCP,
    CAUSE_OWN_STATE,
    CAUSE_TOO_DEEP, /* A shell line is nested too deeply to look for the critical denies in it. */
    CAUSE_BASELINE,
    CAUSE_GRANT,
    CAUSE_OUT_OF_BOUNDS,
    CAUSE_FOREIGN,
    CAUSE_CREDENTIAL_STORE,
    CAUSE_HIDDEN,
    CAUSE_PROTECTED,
    CAUSE_RECLASSIFIES,
    CAUSE_REDIRECTS,
    CAUSE_PEGG_SCOPE,
    CAUSE_AGENT_SCOPE,
    CAUSE_NO_NETWORK,
    CAUSE_HOST_LIST,
    CAUSE_LINK_LOCAL,
    CAUSE_ONLY_HTTP,
    CAUSE_AMBIGUOUS_REQUEST,
    CAUSE_COUNT,
};

/* The zero value denies. */
struct verdict {
    enum decision decision;
    enum action_kind kind; /* What the action counted as: removing a build output is an edit. */
    enum risk risk;
    enum cause cause;
    enum route route;
    enum decision rule_list; /* For the causes that are rules: the list, and the place in it. */
    uint32_t rule_index;
    bool needs_person; /* DECISION_ASK: the judge may not answer. */
    bool passes_on;    /* Once the command is allowed, that holds for what it starts. */
};
