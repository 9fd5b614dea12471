#include "hooks/call.h"

#include <fcntl.h>
#include <inttypes.h>

#include "common/hash.h"
#include "common/notice.h"
#include "common/path.h"
#include "holder/join.h"
#include "hooks/own_paths.h"
#include "run/confine.h"
#include "run/run.h"

static void add_unless_named(struct strlist *to, const struct strlist *grants, const char *conversation)
{
    AUTO_FREE char *folder = conversation ? xformat("/%s/", conversation) : NULL;

    for (size_t i = 0; i < grants->count; i++)
        if (!folder || !strstr(grants->items[i], folder))
            strlist_add(to, grants->items[i]);
}

/* The agent's folders for one conversation do not count as rights, or the next could not reach the last one's servers.
 */
static int join(const struct config *config, const char *conversation, struct error *error)
{
    AUTO_STRLIST struct strlist reads = { 0 };
    AUTO_STRLIST struct strlist writes = { 0 };
    struct config shown = *config;

    add_unless_named(&reads, &config->read_grants, conversation);
    add_unless_named(&writes, &config->write_grants, conversation);
    shown.read_grants = reads;
    shown.write_grants = writes;
    return holder_join(&shown, error);
}

static int load_in_start_folder(const struct owner *owner, enum call_kind kind, const struct shell_call *shell,
                                char *const argv[], struct config *ret, struct error *error)
{
    AUTO_CLOSE int here = open(".", O_PATH | O_DIRECTORY | O_CLOEXEC);

    *ret = (struct config){ 0 };
    if (chdir(owner->folder) < 0)
        return error_set(error, -errno, "cannot enter %s, where %s started: %m", owner->folder, owner->agent->title);
    int result = config_load(kind == CALL_RUNS ? CONFIG_FOR_RUN : CONFIG_FOR_CHECK, argv, ret, error);
    if (result < 0)
        return result;
    ret->coding_agent = owner->agent;
    own_paths_guard_settings(owner, ret);
    /* Before the session is told of the call's rights. */
    if (shell && shell->restraints.has_no_network && !shell->restraints.is_read_only &&
        (result = policy_add_host(&ret->policy, NULL, error)) < 0)
        return result;
    if (kind != CALL_READS && (result = join(ret, shell ? shell->session_id : NULL, error)) < 0 && result != -ESTALE)
        return result;
    char *cwd = fchdir(here) == 0 ? getcwd(NULL, 0) : NULL;

    if (!cwd)
        return error_set(error, -errno, "cannot find the current folder: %m");
    free(ret->cwd);
    ret->policy.cwd = ret->cwd = cwd;
    return result;
}

int call_load(const struct owner *owner, enum call_kind kind, const struct shell_call *shell, struct config *ret,
              struct error *error)
{
    AUTO_FREE char *identity = xformat("%" PRIu64 " %s", owner->started, owner->folder);
    AUTO_STRLIST struct strlist argv = { 0 };

    strlist_add(&argv, "--tool=run");
    strlist_add(&argv, "--non-interactive");
    strlist_take(&argv, xformat("--session=%s-%d-%08" PRIx32, owner->agent->name, owner->pid,
                                (uint32_t)hash_bytes(identity, strlen(identity))));
    strlist_take(&argv, xformat("--session-owner=%d", owner->pid));
    for (size_t i = 0; shell && i < shell->options.count; i++)
        strlist_add(&argv, shell->options.items[i]);
    int result = load_in_start_folder(owner, kind, shell, argv.items, ret, error);

    if (result != -ESTALE)
        return result;
    config_free(ret);
    return load_in_start_folder(owner, kind, shell, argv.items, ret, error);
}

static int load_for_shell(const struct owner *owner, struct shell_call *call, struct config *ret, struct error *error)
{
    own_paths_add_options(owner, call->session_id, &call->options);
    if (call->restraints.is_read_only)
        strlist_add(&call->options, "--agent=explorer");
    strlist_add(&call->options, "-c");
    strlist_add(&call->options, call->line);
    if (confine_check(error) < 0 || call_load(owner, CALL_RUNS, call, ret, error) < 0)
        return -EINVAL;
    ret->command = call->command;
    return 0;
}

int call_run(const struct owner *owner, struct shell_call *call)
{
    static struct config config;
    struct run *run = NULL;
    struct error error;

    if (load_for_shell(owner, call, &config, &error) < 0) {
        notice("%s", error.text);
        return EXIT_CANNOT_START;
    }
    int status = run_open(&config, &run);
    if (status != 0)
        return status;
    run_keep_fd(run, call->kept_fd);
    run_wait(run);
    run_exit(run);
}

void call_add_shell(struct strlist *command, const char *shell, const char *line)
{
    bool is_known = shell && shell[0] == '/' && (str_eq(path_base(shell), "bash") || str_eq(path_base(shell), "zsh"));

    if (!is_known)
        shell = access("/bin/bash", X_OK) == 0 ? "/bin/bash" : "/bin/sh";
    strlist_add(command, shell);
    /* The user's start-up files are closed to a run, and bash tries one whenever its input is a socket. */
    if (!str_eq(shell, "/bin/sh"))
        strlist_add(command, str_ends(shell, "zsh") ? "--no-rcs" : "--norc");
    strlist_add(command, "-c");
    strlist_add(command, line);
}
