#include "mcp/entry.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/folder.h"
#include "common/path.h"
#include "proc/tree.h"

enum {
    ENVIRONMENT_LIMIT = 8 * 1024 * 1024,
    ANCESTOR_LIMIT = 16,
};

/* A shell between the client and us sets these. */
static const char *const shells_own[] = { "PWD", "OLDPWD", "SHLVL", "_" };
/* What in pegg-run's home has a say in verdicts. */
static const char *const config_files[] = { "pegg.json", "pegg-run.json", "permissions.json", "trust" };

/* The other end of one of our pipes. */
struct far_end {
    char link[64];
    mode_t access; /* /proc shows how a descriptor was opened in the mode of its link. */
};

static int is_far_end(void *context, int folder, const struct dirent *file)
{
    const struct far_end *end = context;
    char link[sizeof(end->link)] = "";
    struct stat st;

    return readlinkat(folder, file->d_name, link, sizeof(link) - 1) > 0 && str_eq(link, end->link) &&
           fstatat(folder, file->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0 && (st.st_mode & end->access);
}

/* 1 if `pid` is at the other end of our `fd`, or a negative errno if that cannot be told. */
static int talks_to(pid_t pid, int fd)
{
    struct far_end end = { .access = fd == STDIN_FILENO ? S_IWUSR : S_IRUSR };
    AUTO_FREE char *descriptors = xformat("/proc/%d/fd", (int)pid);
    struct ucred peer;

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) }) == 0)
        return peer.pid == pid;
    if (fd_target(fd, end.link, sizeof(end.link)) < 0 || !str_starts(end.link, "pipe:"))
        return 0;
    return folder_visit(AT_FDCWD, descriptors, is_far_end, &end);
}

/* A shell or a prefix that starts us only passes our stdin and stdout on. Returns 0 if no ancestor is the client. */
static pid_t find_client(void)
{
    struct process process = { .parent = getppid() };

    for (int i = 0; i < ANCESTOR_LIMIT && process.parent > 0; i++) {
        int result = talks_to(process.parent, STDIN_FILENO) ?: talks_to(process.parent, STDOUT_FILENO);

        if (result != 0)
            return result < 0 ? result : process.parent;
        if (process_describe(process.parent, &process) < 0)
            break;
    }
    return 0;
}

/* A program that sets its title, as Electron does, overwrites the text. All would then seem to be the entry's. */
static bool read_environment(pid_t pid, struct strlist *ret)
{
    AUTO_FREE char *path = xformat("/proc/%d/environ", (int)pid);
    AUTO_BUF struct buf text = { 0 };

    if (file_read_at(AT_FDCWD, path, 0, ENVIRONMENT_LIMIT, &text) < 0)
        return false;
    for (size_t at = 0; at < text.length; at += strlen(text.data + at) + 1) {
        if (!strchr(text.data + at, '='))
            return false;
        strlist_add(ret, text.data + at);
    }
    return ret->count > 0;
}

static const char *value_in(const struct strlist *environment, const char *name)
{
    for (size_t i = 0; i < environment->count; i++)
        if (str_starts(environment->items[i], name) && environment->items[i][strlen(name)] == '=')
            return environment->items[i] + strlen(name) + 1;
    return NULL;
}

/* To skip the config in the folder that the entry leads to could drop rules that were meant to hold. */
static int check_no_config_is_skipped(const char *entrys, const char *name, struct error *error)
{
    AUTO_FREE char *users = config_pegg_home();

    for (size_t i = 0; !str_eq(entrys, users) && i < ARRAY_LEN(config_files); i++) {
        AUTO_FREE char *skipped = path_join(entrys, config_files[i]);

        if (access(skipped, F_OK) == 0)
            return error_set(error, -EINVAL,
                             "the client's entry sets %s, but pegg-run keeps to %s and would skip %s: take it out of "
                             "the entry's env, and use --config FILE (the server gets it with --env %s=VALUE)",
                             name, users, skipped, name);
    }
    return 0;
}

/* Gives pegg-run the client's value of a variable that steers it. */
static int keep_from_ourselves(const struct strlist *clients, const char *name, struct entry *entry,
                               struct error *error)
{
    const char *value = value_in(clients, name), *given = getenv(name) ?: "";
    bool is_home = str_eq(name, "HOME");

    /* To ignore it could give the server a wider workspace than was meant. */
    if (str_eq(name, "PEGG_WORKSPACE") && given[0])
        return error_set(error, -EINVAL, "the client's entry sets PEGG_WORKSPACE: use --workspace DIR in its place");
    /* A client with no home has none to keep. */
    if (is_home || str_eq(name, "PEGG_HOME") ? !value && !value_in(clients, "HOME") : !str_starts(name, "PEGG_"))
        return 0;
    if (is_home && given[0])
        entry->home = xstrdup(given);
    if ((value ? setenv(name, value, 1) : unsetenv(name)) < 0)
        return error_set(error, -errno, "cannot reset %s: %m", name);
    return 0;
}

int entry_read(struct entry *ret, struct error *error)
{
    AUTO_STRLIST struct strlist clients = { 0 };
    AUTO_STRLIST struct strlist names = { 0 };
    AUTO_FREE char *entrys = config_pegg_home();
    pid_t client = find_client();

    *ret = (struct entry){ .is_unknown = client < 0 || (client > 0 && !read_environment(client, &clients)) };
    for (char **variable = environ; client > 0 && !ret->is_unknown && *variable; variable++)
        if (strchr(*variable, '=') && **variable != '=' && !strlist_has(&clients, *variable))
            strlist_take(&names, xstrndup(*variable, strcspn(*variable, "=")));
    for (size_t i = 0; i < names.count; i++) {
        if (keep_from_ourselves(&clients, names.items[i], ret, error) < 0)
            return -EINVAL;
        if (!str_starts(names.items[i], "PEGG_") && !STR_IN(names.items[i], shells_own))
            strlist_add(&ret->names, names.items[i]);
    }
    return check_no_config_is_skipped(entrys, strlist_has(&names, "PEGG_HOME") ? "PEGG_HOME" : "HOME", error);
}
