#include "protect/harmless.h"

#include "common/map.h"
#include "common/path.h"
#include "git/folder.h"
#include "protect/harmless_keys.h"
#include "resolve/name_match.h"

/* One change, as each check sees it. The checks return 0 or -EPERM. */
struct check {
    const struct git_repo *repo;
    const struct git_change *change;
    const char *folder; /* The one that the file is in. */
    const char *text;
    struct error *why;
};

/*
 * Git fills a working tree with whatever its commits hold, so that must be a folder that has this one for its .git.
 * A folder called .git has its tree around it.
 */
static bool is_own_working_tree(const struct check *check, const char *value)
{
    AUTO_FREE char *around = path_parent(check->folder);
    bool is_dot_git = name_is(path_base(check->folder), ".git");

    if (is_dot_git && !str_eq(value, "..") && !str_eq(value, around))
        return false;
    AUTO_FREE char *tree = !strpbrk(value, "\t\n\r") ? git_pointer_resolve(check->folder, value, "") : NULL;
    AUTO_FREE char *git_folder = tree ? git_folder_of_tree(tree) : NULL;
    AUTO_FREE char *spelled = git_pointer_spelled(check->folder, value, "");

    /* opencode keeps snapshots of the workspace in a git folder of its own, where no git outside the sandbox looks. */
    if (!is_dot_git && git_repo_is_agents_snapshot(check->repo, check->folder, value))
        return true;
    return git_folder && str_eq(git_folder, check->folder) && git_repo_in_bounds(check->repo, tree, GRANT_WRITE) &&
           !git_folder_holds(tree) && spelled && str_eq(spelled, tree);
}

/* The next setting from `*at` on that is not harmless, or NULL. Where the working tree is, is judged apart. */
static const struct git_setting *next_active(const struct git_config *config, size_t *at)
{
    while (*at < config->count) {
        const struct git_setting *setting = &config->settings[(*at)++];

        if (!git_setting_is_harmless(setting) && !str_eq(setting->name, "core.worktree"))
            return setting;
    }
    return NULL;
}

static bool same_value(const char *a, const char *b)
{
    return a && b ? str_eq(a, b) : a == b;
}

/* The settings that are not harmless must stay as they are and in their order: one may be there to switch another off.
 */
static int check_config(const struct check *check)
{
    const struct buf *before = check->change->before, *after = check->change->after;
    AUTO_GIT_CONFIG struct git_config old = { 0 };
    AUTO_GIT_CONFIG struct git_config new = { 0 };

    if (git_config_parse(buf_str(after), after->length, &new) < 0)
        return error_set(check->why, -EPERM, "is not valid git config");
    if (git_config_parse(buf_str(before), before->length, &old) < 0)
        return error_set(check->why, -EPERM, "replaces a file that is not valid git config");

    const char *tree = git_config_get(&new, "core.worktree");
    if (tree && !same_value(tree, git_config_get(&old, "core.worktree")) && !is_own_working_tree(check, tree))
        return error_set(check->why, -EPERM, "sets core.worktree");

    for (size_t old_at = 0, new_at = 0;;) {
        const struct git_setting *was = next_active(&old, &old_at), *is = next_active(&new, &new_at);

        if (!was && !is)
            return 0;
        if (was && !git_config_get(&new, was->name) && (!is || !str_eq(was->name, is->name)))
            return error_set(check->why, -EPERM, "removes %s", was->name);
        if (!was || !is || !str_eq(was->name, is->name) || !same_value(was->value, is->value))
            return error_set(check->why, -EPERM, "sets %s", is ? is->name : was->name);
    }
}

static int check_leads_in_bounds(const struct check *check, const char *target, enum grant access)
{
    if (target && git_repo_in_bounds(check->repo, target, access))
        return 0;
    return error_set(check->why, -EPERM, "points %s", target ? "out of bounds" : "nowhere");
}

/* Every git folder in bounds is guarded, bar those in the temp folder. */
static int check_git_file(const struct check *check)
{
    AUTO_FREE char *target = git_pointer_resolve(check->folder, check->text, "gitdir: ");

    /* An empty one only stops git from looking further up. */
    if (!check->text[0])
        return 0;
    if (target && git_repo_in_temp(check->repo, target))
        return error_set(check->why, -EPERM, "points into the temp folder");
    /* With core.worktree pointing back, this would hand a repository's main checkout to a later run. */
    if (target && str_eq(path_base(target), ".git"))
        return error_set(check->why, -EPERM, "points at another checkout's .git");

    int result = check_leads_in_bounds(check, target, GRANT_WRITE);
    if (result < 0)
        return result;
    /* As the workspace of a later run, the checkout would reach that repository with no grant. */
    if (git_repo_is_granted(check->repo, target) &&
        (git_repo_in_workspace(check->repo, check->folder) || !git_folder_is_around(target, check->folder)))
        return error_set(check->why, -EPERM, "attaches a checkout to a granted repository");
    if (!git_folder_holds(target))
        return error_set(check->why, -EPERM, "points at no git folder");
    /* Git writes no link into a pointer, and one such as /proc/self/cwd would lead git elsewhere than it leads us. */
    AUTO_FREE char *spelled = git_pointer_spelled(check->folder, check->text, "gitdir: ");
    return same_value(spelled, target) ? 0 : error_set(check->why, -EPERM, "points through a link");
}

static int check_back_link(const struct check *check)
{
    AUTO_FREE char *target = git_pointer_resolve(check->folder, check->text, "");

    return check_leads_in_bounds(check, target && str_eq(path_base(target), ".git") ? target : NULL, GRANT_WRITE);
}

static int check_common_link(const struct check *check)
{
    AUTO_FREE char *worktrees = path_parent(check->folder);
    AUTO_FREE char *owner = path_parent(worktrees);

    if (str_eq(check->text, "../..\n") && str_eq(path_base(worktrees), "worktrees") &&
        git_folder_is(owner, strlen(owner)))
        return 0;
    return error_set(check->why, -EPERM, "points at another git folder");
}

/* Puts each line that `before` did not have to `check_line`. */
static int check_new_lines(const struct check *check, int (*check_line)(const struct check *, const char *))
{
    AUTO(map_free) struct map known = { 0 };
    AUTO_FREE char *before = xstrdup(buf_str(check->change->before));
    AUTO_FREE char *after = xstrdup(check->text);
    int result = 0;

    for (char *rest = before, *line; (line = strsep(&rest, "\n"));)
        map_put(&known, line, strlen(line), 1);
    for (char *rest = after, *line; result == 0 && (line = strsep(&rest, "\n"));) {
        if (*line && !map_get(&known, line, strlen(line)))
            result = check_line(check, line);
    }
    return result;
}

/* A line that starts with a quote has escapes in it, and is left to a person. */
static int check_alternate(const struct check *check, const char *line)
{
    AUTO_FREE char *objects = path_parent(check->folder);
    AUTO_FREE char *target = line[0] == '"' ? NULL : git_pointer_resolve(objects, line, "");

    return check_leads_in_bounds(check, target, GRANT_READ);
}

static int check_alternates(const struct check *check)
{
    return check_new_lines(check, check_alternate);
}

static int check_todo_line(const struct check *check, const char *line)
{
    line += strspn(line, " \t\r");
    return line[0] == 'x' || str_starts(line, "exec") ? error_set(check->why, -EPERM, "has an exec line") : 0;
}

static int check_todo(const struct check *check)
{
    return check_new_lines(check, check_todo_line);
}

static int check_strategy_line(const struct check *check, const char *line)
{
    return git_strategy_is_built_in(line) ? 0 : error_set(check->why, -EPERM, "names a merge program");
}

static int check_strategy(const struct check *check)
{
    const char *newline = strchr(check->text, '\n');

    if (newline && newline[1])
        return error_set(check->why, -EPERM, "has more than one line");
    return check_new_lines(check, check_strategy_line);
}

static int (*const checks[])(const struct check *) = {
    [PROTECTED_GIT_CONFIG] = check_config,         [PROTECTED_GIT_FILE] = check_git_file,
    [PROTECTED_GIT_BACK_LINK] = check_back_link,   [PROTECTED_GIT_COMMON_LINK] = check_common_link,
    [PROTECTED_GIT_ALTERNATES] = check_alternates, [PROTECTED_GIT_TODO] = check_todo,
    [PROTECTED_GIT_STRATEGY] = check_strategy,
};

/* Where core.worktree, set to `value`, leads in `moved`, as a new string; NULL if it leads elsewhere. */
static char *tree_below(const char *config_path, const char *value, const char *moved)
{
    AUTO_FREE char *folder = path_parent(config_path);
    AUTO_FREE char *tree = git_pointer_spelled(folder, value, "");
    const char *below = tree ? path_below(tree, moved) : NULL;

    return below ? xstrdup(below) : NULL;
}

bool git_config_can_move(const char *from, const char *to, const char *below)
{
    AUTO_FREE char *old_path = path_join(from, below);
    AUTO_FREE char *new_path = path_join(to, below);
    AUTO_GIT_CONFIG struct git_config config = { 0 };

    if (git_config_read(old_path, &config) < 0 || next_active(&config, &(size_t){ 0 }))
        return false;
    const char *tree = git_config_get(&config, "core.worktree");
    if (!tree)
        return true;

    AUTO_FREE char *was = tree_below(old_path, tree, from);
    AUTO_FREE char *is = tree_below(new_path, tree, to);
    return was && is && str_eq(was, is);
}

bool git_change_is_harmless(const struct git_repo *repo, const struct git_change *change, struct error *why)
{
    AUTO_FREE char *folder = path_parent(change->path);
    struct check check = { repo, change, folder, buf_str(change->after), why };

    if (strlen(check.text) != change->after->length)
        return error_set(why, -EPERM, "holds a NUL byte") == 0;
    /* What is too long for later runs to read, they would not guard. */
    if (change->kind != PROTECTED_GIT_CONFIG && change->kind != PROTECTED_GIT_TODO &&
        change->after->length > GIT_POINTER_MAX_BYTES)
        return error_set(why, -EPERM, "is too long") == 0;
    return checks[change->kind](&check) == 0;
}

bool git_objection_is_to_hooks(const char *why)
{
    return why && str_eq(why, "sets core.hookspath");
}
