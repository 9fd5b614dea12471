#include "policy/critical.h"

#include "common/glob.h"
#include "common/path.h"
#include "shell/walk.h"

/* Also every mkfs.TYPE. */
static const char *const filesystem_makers[] = {
    "mkfs", "mke2fs", "mkdosfs", "mkntfs", "mkexfatfs", "mkswap", "newfs", "wipefs", "blkdiscard",
};

static const char *const disk_prefixes[] = {
    "/dev/sd",   "/dev/hd", "/dev/vd",  "/dev/xvd",     "/dev/nvme",  "/dev/mmcblk",
    "/dev/loop", "/dev/md", "/dev/dm-", "/dev/mapper/", "/dev/disk/",
};

/* With nothing but these beside it, find's -delete takes the whole tree. */
static const char *const unselective_find_words[] = {
    "-delete", "-depth", "-xdev", "-mount", "-print", "-H", "-L", "-P",
};

static const char *const informational_options[] = { "--help", "--version", "-V" };

/* Whether `path` is `folder` or a folder above it; with `is_glob`, whether it would expand to one. */
static bool reaches(const char *path, bool is_glob, const char *folder)
{
    if (!folder)
        return false;
    if (path_within(folder, path))
        return true;
    AUTO_FREE char *above = is_glob ? xstrdup(folder) : NULL;

    for (char *cut; above && (cut = strrchr(above, '/')); *cut = '\0')
        if (glob_match(path, above, GLOB_PLAIN))
            return true;
    return false;
}

static bool is_vital_folder(const struct policy *policy, const struct invocation *invocation, const char *word)
{
    AUTO_FREE char *path = invocation_path(invocation, word);
    bool is_glob = invocation->syntax && strpbrk(word, "*?[");

    if (!path)
        return false;
    const char *in_home = policy->home ? path_below(path, policy->home) : NULL;
    bool empties_home = is_glob && in_home && str_eq(in_home, "*");

    return !strchr(path + 1, '/') || empties_home || reaches(path, is_glob, policy->home) ||
           reaches(path, is_glob, policy->workspace);
}

static bool rm_removes_tree(const struct policy *policy, const struct invocation *invocation)
{
    bool recursive = false, vital = false, options = true;

    for (const char *const *word = invocation->arguments; *word; word++) {
        if (options && str_eq(*word, "--"))
            options = false;
        else if (options && (*word)[0] == '-')
            recursive |= option_has_letter(*word, "rR") || option_is_long(*word, "--recursive");
        else
            vital = vital || is_vital_folder(policy, invocation, *word);
    }
    return recursive && vital;
}

static bool find_removes_tree(const struct policy *policy, const struct invocation *invocation)
{
    bool deletes = false, vital = false, has_start = false;

    for (const char *const *word = invocation->arguments; *word; word++) {
        if ((*word)[0] != '-') {
            has_start = true;
            vital = vital || is_vital_folder(policy, invocation, *word);
        } else if (STR_IN(*word, unselective_find_words)) {
            deletes |= str_eq(*word, "-delete");
        } else {
            return false;
        }
    }
    return deletes && (has_start ? vital : is_vital_folder(policy, invocation, "."));
}

static bool wipes_filesystem(const struct invocation *invocation)
{
    const char *const *words = invocation->arguments;
    bool is_dd = str_eq(invocation->name, "dd"), is_shred = str_eq(invocation->name, "shred");

    if (STR_IN(invocation->name, filesystem_makers) || str_starts(invocation->name, "mkfs."))
        return !words[0] || words[1] || !STR_IN(words[0], informational_options);
    for (; (is_dd || is_shred) && *words; words++)
        if (is_dd ? str_starts(*words, "of=") && STR_STARTS_ANY(*words + strlen("of="), disk_prefixes)
                  : STR_STARTS_ANY(*words, disk_prefixes))
            return true;
    for (size_t i = 0; invocation->syntax && i < invocation->syntax->outputs.count; i++)
        if (STR_STARTS_ANY(invocation->syntax->outputs.items[i], disk_prefixes))
            return true;
    return false;
}

static int visit(const struct invocation *invocation, void *context)
{
    const struct policy *const *policy = context;

    if (invocation->runs_download)
        return DANGER_RUNS_DOWNLOAD;
    if ((str_eq(invocation->name, "rm") && rm_removes_tree(*policy, invocation)) ||
        (str_eq(invocation->name, "find") && find_removes_tree(*policy, invocation)))
        return DANGER_REMOVES_TREE;
    return wipes_filesystem(invocation) ? DANGER_WIPES_FILESYSTEM : DANGER_NONE;
}

enum danger critical_find(const struct policy *policy, const struct shell_action *shell)
{
    int result = walk_commands(shell, policy->home, visit, &policy);

    /* A link gives a program another name, but not another nature. */
    if (!result && !shell->line && shell->program && !str_eq(exec_name(shell), path_base(shell->program))) {
        struct shell_action resolved = *shell;

        resolved.called = shell->program;
        /* One file that is many programs, as busybox is, goes by the name that it was called by. */
        if (launch_find(exec_name(&resolved), exec_arguments(shell)).form != LAUNCH_COMMAND)
            result = walk_commands(&resolved, policy->home, visit, &policy);
    }
    return result < 0 ? DANGER_TOO_DEEP : (enum danger)result;
}
