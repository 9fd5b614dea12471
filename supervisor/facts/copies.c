#include "facts/copies.h"

#include <fcntl.h>

#include "agents/agents.h"
#include "common/file.h"
#include "common/path.h"
#include "places/authorities.h"
#include "proc/callers_stderr.h"
#include "secrets/file_names.h"
#include "secrets/trust_store.h"
#include "shell/read_only.h"

/* Beside the read-only commands, these show, store or send a file as it is, so a copy would pass for the original. */
static const char *const copying_tools[] = {
    "7z",    "7za",    "7zz", "ack",   "ag",   "ar",    "bat",   "batcat", "bsdtar", "bzip2", "cp",      "cpio",
    "curl",  "dd",     "ed",  "emacs", "gawk", "gh",    "gitui", "gix",    "gpg",    "gzip",  "install", "jj",
    "lz4",   "mawk",   "mv",  "nano",  "nvim", "pax",   "pigz",  "rclone", "rsync",  "scp",   "sftp",    "sl",
    "split", "sponge", "svn", "tar",   "tee",  "ugrep", "vi",    "vim",    "wget",   "xz",    "zip",     "zstd",
};

/* Of those, these read a trust store to use it. */
static const char *const tls_clients[] = { "curl", "gh", "gix", "jj", "rclone", "sl", "svn", "wget" };

static const char *const multi_call_programs[] = { "busybox", "coreutils", "toybox" };

static bool is_git(const char *tool)
{
    return str_eq(tool, "git") || str_starts(tool, "git-");
}

/* The applet in `cat FILE` or `busybox cat FILE`, which `words` holds on return. */
static const char *applet_of(const struct caller *caller, struct buf *words)
{
    AUTO_FREE char *path = xformat("/proc/%d/cmdline", caller->tid);

    (void)file_read_at(AT_FDCWD, path, 0, PATH_MAX, words);
    const char *first = buf_str(words);
    bool names_program = STR_IN(path_base(first), multi_call_programs) && strlen(first) < words->length;
    return path_base(names_program ? first + strlen(first) + 1 : first);
}

/* The caller's program without its folder and ending, as a new string: empty if it is the project's own, or unknown. */
static char *tool_name(struct workspace *workspace, const struct caller *caller)
{
    char program[PATH_MAX];
    AUTO_BUF struct buf words = { 0 };

    if (!caller->tid || caller_program(caller, program) < 0)
        return xstrdup("");
    const char *name = path_base(program);
    /* A project may build a program called `test` or `tree`. */
    if (git_repo_in_bounds(workspace->repo, program, GRANT_WRITE) && !is_git(name))
        return xstrdup("");
    if (STR_IN(name, multi_call_programs))
        name = applet_of(caller, &words);
    return xstrndup(name, strcspn(name, "."));
}

static bool shows_or_copies(const char *tool)
{
    return is_git(tool) || is_read_only_name(tool) || STR_IN(tool, copying_tools);
}

int copies_read_dotenv(const struct target *target, struct buf *text, struct dotenv *ret,
                       struct dotenv_mistake *ret_mistake)
{
    int result = file_read_at(AT_FDCWD, fd_path(target->fd).text, 0, DOTENV_MAX_BYTES, text);

    *ret_mistake = (struct dotenv_mistake){ .what = result == -EFBIG ? "it is over 256 KiB" : NULL };
    return result < 0 ? result : dotenv_parse(text, ret, ret_mistake);
}

/* A run that could remove the file could put the masked copy in its place. */
static bool may_be_removed(struct subject *subject)
{
    const struct policy *policy = &subject->workspace->config->policy;
    struct action removal = { .kind = ACTION_READ_FILE,
                              .tool = policy->tool,
                              .file = { .op = FILE_REMOVE, .path = subject->target->path } };

    return subject_facts(subject, true, FILE_REMOVE, &removal.file.facts) < 0 ||
           policy_decide(policy, &removal).decision != DECISION_DENY;
}

static bool is_ordinary_run(const struct policy *policy)
{
    return policy->agent == AGENT_NONE && policy->mode != MODE_PLAN && !policy->mcp_server;
}

static void describe_dotenv(struct workspace *workspace, const struct file_call *call, struct path_facts *facts)
{
    const struct policy *policy = &workspace->config->policy;
    struct subject subject;

    if (!is_ordinary_run(policy) || policy_lifts_sandbox(policy) || facts->named || facts->credential_store ||
        facts->hiding.by == HIDDEN_BY_PEGGIGNORE || (facts->zone != ZONE_WORKSPACE && !facts->covered))
        return;
    /* An agent's own file tool shows the file, as `cat` does. */
    if (workspace->config->is_whole_agent && !workspace->config->coding_agent->profile->loads_dotenv &&
        callers_stderr_is_runs(call->caller))
        return;
    AUTO_FREE char *tool = tool_name(workspace, call->caller);
    if (shows_or_copies(tool) || subject_open(workspace, call->caller, call->target, &subject) < 0 ||
        subject.status.in_secret_folder || may_be_removed(&subject))
        return;

    AUTO_BUF struct buf text = { 0 };
    AUTO_DOTENV struct dotenv dotenv = { 0 };
    struct dotenv_mistake mistake;
    if (copies_read_dotenv(call->target, &text, &dotenv, &mistake) == 0) {
        facts->route = ROUTE_MASKED;
    } else if (!mistake.line || memchr(buf_str(&text), '=', text.length)) {
        facts->hiding.why_not_masked = mistake.what;
        facts->hiding.mistake_line = mistake.line;
    }
}

static bool is_java_keystore(const struct target *target)
{
    return str_eq(path_base(target->path), "cacerts") || str_eq(path_base(target->path), "jssecacerts");
}

int copies_add_authority(const struct workspace *workspace, const struct target *target, struct buf *out)
{
    AUTO_BUF struct buf store = { 0 };
    const char *own = authorities_own(workspace->places);
    int result = file_read_at(AT_FDCWD, fd_path(target->fd).text, 0, TRUST_STORE_MAX_BYTES, &store);

    if (result < 0)
        return result;
    if (!authorities_is_bundle(workspace->places, target->path))
        return trust_store_extend_java(&store, own, out);
    /* Last, so that a program that reads only as much as stat() gave has all the others. */
    buf_add(out, buf_str(&store), store.length);
    buf_format(out, "\n%s", own);
    return 0;
}

static void describe_trust_store(struct workspace *workspace, const struct file_call *call, struct path_facts *facts)
{
    bool is_bundle = authorities_is_bundle(workspace->places, call->target->path);

    if (!is_bundle && !is_java_keystore(call->target))
        return;
    AUTO_FREE char *tool = tool_name(workspace, call->caller);
    AUTO_BUF struct buf copy = { 0 };
    bool uses_it = is_bundle ? !shows_or_copies(tool) || str_starts(tool, "git-") || STR_IN(tool, tls_clients)
                             : str_eq(tool, "java");

    if (uses_it && copies_add_authority(workspace, call->target, &copy) == 0)
        facts->route = ROUTE_AUTHORITY;
}

void copies_describe(struct workspace *workspace, const struct file_call *call, struct path_facts *facts)
{
    const struct target *target = call->target;

    if (call->opens_for_writing || facts->route != ROUTE_DIRECT || !target_exists(target) ||
        !S_ISREG(target->st.st_mode))
        return;
    if (facts->hiding.by != HIDDEN_NOT && secret_is_dotenv(path_base(target->path)))
        describe_dotenv(workspace, call, facts);
    else if (authorities_own(workspace->places))
        describe_trust_store(workspace, call, facts);
}
