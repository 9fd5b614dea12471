#include "places/git_command.h"

#include <fcntl.h>
#include <stdio.h>

#define HEAD_SIZE 8192

static const char *const options_with_value[] = {
    "-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env"
};

/* Reads the start of a /proc file, ends it with two NULs and returns its length. */
static size_t read_head(pid_t pid, const char *name, char ret[HEAD_SIZE])
{
    char path[48];

    snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? 0 : read(fd, ret, HEAD_SIZE - 2);
    size_t length = got < 0 ? 0 : (size_t)got;

    ret[length] = ret[length + 1] = '\0';
    return length;
}

const char *git_command_among(const struct strlist *argv)
{
    for (size_t i = 1; i < argv->count; i += STR_IN(argv->items[i], options_with_value) ? 2 : 1)
        if (argv->items[i][0] != '-')
            return argv->items[i];
    return "";
}

static void read_argv(const struct caller *caller, struct strlist *into)
{
    char line[HEAD_SIZE];
    const char *end = line + read_head(caller->tid, "cmdline", line);

    for (const char *word = line; word < end; word += strlen(word) + 1)
        strlist_add(into, word);
}

bool git_command_in(const struct caller *caller, const char *const names[], size_t count)
{
    AUTO_STRLIST struct strlist argv = { 0 };

    read_argv(caller, &argv);
    return str_in(git_command_among(&argv), names, count);
}

void git_command_added_names(const struct caller *caller, struct strlist *into)
{
    static const char *const adding[] = { "add", "stage" };
    AUTO_STRLIST struct strlist argv = { 0 };

    read_argv(caller, &argv);
    const char *command = git_command_among(&argv);
    for (size_t i = argv.count; STR_IN(command, adding) && argv.items[--i] != command;)
        for (char *rest = argv.items[i], *name; (name = strsep(&rest, "/"));)
            strlist_add(into, name);
}

bool git_command_cleans_for_stash(const struct caller *caller)
{
    static const char *const clean[] = { "clean" }, *const stash[] = { "stash" };
    static const char field[] = "\nPPid:";
    char status[HEAD_SIZE];

    if (!GIT_COMMAND_IN(caller, clean))
        return false;
    read_head(caller->tid, "status", status);
    const char *line = strstr(status, field);
    struct caller parent = { .tid = line ? (pid_t)strtol(line + strlen(field), NULL, 10) : 0 };
    return GIT_COMMAND_IN(&parent, stash);
}
