#include "facts/hidden.h"

#include <fcntl.h>

#include "common/path.h"
#include "facts/agent_names.h"
#include "places/git_command.h"
#include "secrets/editor_copy.h"
#include "secrets/file_names.h"
#include "secrets/keys.h"

/* A larger tracked file is listed whatever it holds. */
#define MAX_HASHED_FOR_LISTING (1 << 20)

int subject_open(struct workspace *workspace, const struct caller *caller, const struct target *target,
                 struct subject *ret)
{
    *ret = (struct subject){ .workspace = workspace, .caller = caller, .target = target };
    return ignore_stack_judge_path(&workspace->scope, target->path, S_ISDIR(target->st.st_mode), &ret->status);
}

int subject_target_at(const struct ignore_stack *stack, int folder, struct target *ret)
{
    AUTO_CLOSE int fd = openat(folder, stack->path + stack->place.length, O_PATH | O_NOFOLLOW | O_CLOEXEC);

    if (fd < 0 || fstat(fd, &ret->st) < 0)
        return -errno;
    memcpy(ret->path, stack->path, strlen(stack->path) + 1);
    ret->fd = fd_take(&fd);
    ret->parent = folder;
    ret->owner = TARGET_FILESYSTEM;
    return 0;
}

struct made_facts subject_made(struct subject *subject)
{
    const struct target *target = subject->target;

    if (!subject->knows_made && target_exists(target))
        subject->made = subject->is_leaving ? made_get_leaving(subject->workspace->made, target->fd, &target->st)
                                            : made_get(subject->workspace->made, target->fd, target->st.st_ino);
    subject->knows_made = true;
    return subject->made;
}

bool subject_is_tracked(struct subject *subject)
{
    if (!subject->knows_tracked)
        subject->is_tracked = git_repo_tracks(subject->workspace->repo, subject->target->path);
    subject->knows_tracked = true;
    return subject->is_tracked;
}

static bool link_of(const struct target *name, const struct target *file, struct made_link *ret)
{
    struct stat folder;

    if (S_ISDIR(file->st.st_mode))
        return false;
    AUTO_FREE char *parent = path_parent(name->path);
    if ((name->parent >= 0 ? fstat(name->parent, &folder) : lstat(parent, &folder)) < 0)
        return false;
    *ret = (struct made_link){ folder.st_ino, path_base(name->path), file->fd };
    return true;
}

void own_link_add(struct workspace *workspace, const struct target *file, const struct target *name)
{
    struct made_link link;

    if (link_of(name, file, &link))
        made_link_add(workspace->made, &link);
}

void own_link_remove(struct workspace *workspace, const struct target *target)
{
    struct made_link link;

    if (link_of(target, target, &link))
        made_link_remove(workspace->made, &link);
}

/* A file's last name is the user's, whoever made it. */
static struct made_facts own_link(const struct subject *subject)
{
    struct made_link link;

    if (subject->target->st.st_nlink < 2 || !link_of(subject->target, subject->target, &link))
        return (struct made_facts){ 0 };
    return made_link_get(subject->workspace->made, &link);
}

static bool by_system_git(const struct subject *subject)
{
    return git_repo_is_system_git(subject->workspace->repo, subject->caller);
}

/* Packages ship test keys and .env files. What a run unpacks among them is not the user's secret. */
static bool is_among_outputs(const struct subject *subject)
{
    const char *root = subject->workspace->config->workspace;
    const char *relative = root ? path_below(subject->target->path, root) : NULL;

    return relative && output_folder_holds(relative);
}

/* A program that is ignored by its own name is an output. No run can write a private file so as to look like one. */
static enum ignored_kind kind_of(const struct subject *subject)
{
    const struct ignore_status *status = &subject->status;

    return !status->kind && status->git.root == strlen(subject->target->path) && markers_is_binary(subject->target)
               ? IGNORED_OUTPUT
               : status->kind;
}

/* The folder of an output that is ignored by its own ignore file, or by a pattern for all its content, and that file,
 * go with the rest. */
static enum ignored_kind kind_of_content(const struct subject *subject)
{
    const struct target *target = subject->target;
    bool is_folder = S_ISDIR(target->st.st_mode);

    if (!target_exists(target) || subject->status.git.root ||
        !(is_folder || str_eq(path_base(target->path), ignore_file_names[IGNORE_GIT])))
        return IGNORED_PRIVATE;
    AUTO_FREE char *folder = is_folder ? xstrdup(target->path) : path_parent(target->path);
    const struct ignore_scope *scope = &subject->workspace->scope;
    const char *relative = scope->workspace ? path_below(folder, scope->workspace) : NULL;

    if (!relative || !relative[0] || !ignore_folder_kind(scope, folder, &(struct supposed){ 0 }))
        return IGNORED_PRIVATE;
    AUTO_FREE char *any = path_join(folder, "any");
    struct ignore_status status;

    if (ignore_stack_judge_path(scope, any, false, &status) < 0 || !status.is_certain)
        return IGNORED_PRIVATE;
    return git_repo_tracks_below(subject->workspace->repo, folder) ? IGNORED_PRIVATE : status.kind;
}

/* Only if every version of the patterns agrees: a run must not turn the user's folder into an output. */
static enum ignored_kind built_kind(const struct subject *subject)
{
    if (subject->status.pegg.root)
        return IGNORED_PRIVATE;
    enum ignored_kind kind = subject->status.is_certain ? kind_of(subject) : kind_of_content(subject);

    return ignored_kind_is_built(kind) ? kind : IGNORED_PRIVATE;
}

bool subject_is_built(const struct subject *subject)
{
    return built_kind(subject) != IGNORED_PRIVATE;
}

bool ignore_status_shows_by_kind(const struct workspace *workspace, const struct ignore_status *status)
{
    return status->kind >= workspace->first_shown && !status->pegg.root &&
           (!status->secret_root || status->in_dependency);
}

static bool discloses_content(enum file_op op)
{
    return op == FILE_READ || op == FILE_EXECUTE || op == FILE_MOVE_AWAY || op == FILE_LINK_FROM;
}

static bool escapes_gitignore(struct subject *subject, bool is_named_in_output, enum file_op op)
{
    if (op == FILE_CREATE && !target_exists(subject->target))
        return true;
    if (!file_op_changes(op) && agent_names_instructions(subject->workspace->config, subject->target, &subject->status))
        return true;
    enum ignored_kind first = subject->workspace->first_shown, kind = subject->status.kind;

    /* A run that was granted the source writes its bytecode, too. */
    if (is_named_in_output && subject->status.has_hidden_source)
        return first == IGNORED_PRIVATE;
    if (first == IGNORED_OUTPUT &&
        (kind == IGNORED_LOG ? op == FILE_WRITE || op == FILE_METADATA : kind == IGNORED_LOADED && subject->is_listed))
        return true;
    return first == IGNORED_PRIVATE || (!is_named_in_output && kind_of(subject) >= first) ||
           (subject_made(subject).marks & MADE_CONTENT) || own_link(subject).by_this_run ||
           protection_is_hook(subject->workspace->protection, subject->target);
}

/* A second name would go on showing the file after the user has put a secret in it. */
static bool is_lone_dotenv(const struct subject *subject, enum file_op op)
{
    const struct target *target = subject->target;

    return op != FILE_LINK_FROM && S_ISREG(target->st.st_mode) && target->st.st_nlink <= 1 &&
           secret_is_dotenv(path_base(target->path)) && !subject->status.in_secret_folder;
}

/* Git checks a tracked secret out, and may read it again, before the index says that it is tracked. */
static bool escapes_secrets_list(struct subject *subject, enum file_op op)
{
    bool may_be_runs = is_among_outputs(subject) || is_lone_dotenv(subject, op);

    if (op == FILE_CREATE && !target_exists(subject->target))
        return may_be_runs || by_system_git(subject);
    if ((op == FILE_REMOVE || op == FILE_LIST) && ignore_status_shows_by_kind(subject->workspace, &subject->status))
        return true;
    struct made_facts made = subject_made(subject);

    return (made.marks & MADE_CONTENT) && (may_be_runs || (made.by_this_run && by_system_git(subject)));
}

/* Git takes a file that it cannot read for a changed one, and its history has this one anyway. */
static bool is_checked_by_git(const struct subject *subject, enum file_op op)
{
    static const char *const searching[] = { "grep" };

    return op == FILE_READ && !S_ISDIR(subject->target->st.st_mode) && by_system_git(subject) &&
           !GIT_COMMAND_IN(subject->caller, searching);
}

static bool is_as_git_has_it(const struct subject *subject, enum file_op op)
{
    const struct target *target = subject->target;

    if (S_ISDIR(target->st.st_mode))
        return git_repo_tracks_below(subject->workspace->repo, target->path);
    if (subject->is_listed && target->st.st_size > MAX_HASHED_FOR_LISTING)
        return git_repo_tracks(subject->workspace->repo, target->path);
    /* A second name would go on showing the file after the user has put a secret in it. */
    return op != FILE_LINK_FROM && target_exists(target) && git_repo_has_content(subject->workspace->repo, target);
}

/* A pattern for all of a folder's content is the same to the user as one for the folder. */
size_t exclusion_naming_root(const struct workspace *workspace, const char *path, const struct exclusion *exclusion)
{
    if (!exclusion->takes_all)
        return exclusion->root;
    size_t folder = (size_t)((const char *)memrchr(path, '/', exclusion->root) - path);
    return folder > strlen(workspace->config->workspace) ? folder : exclusion->root;
}

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* A grant must reach the deepest thing that hides: naming an ignored folder does not name the .env in it. */
enum grant ignore_status_named(const struct workspace *workspace, const char *path, const struct ignore_status *status)
{
    size_t root = larger(status->secret_root, larger(exclusion_naming_root(workspace, path, &status->pegg),
                                                     exclusion_naming_root(workspace, path, &status->git)));

    const struct strlist *writable = &workspace->config->write_grants;

    /* An editor saves the file that it was granted by way of its copies. */
    if (path_within_any_from(path, writable, root) || editor_copy_is_of_listed(path, writable))
        return GRANT_WRITE;
    return path_within_any_from(path, &workspace->config->read_grants, root) ? GRANT_READ : GRANT_NONE;
}

struct hiding subject_hiding(struct subject *subject, enum file_op op, enum grant *ret_named)
{
    struct ignore_status left = subject->status;
    bool is_named_in_output = left.in_output.root && discloses_content(op);

    *ret_named = GRANT_NONE;
    if (is_named_in_output)
        left.git = left.in_output;
    if (left.git.root && (left.pegg.root || escapes_gitignore(subject, is_named_in_output, op)))
        left.git = (struct exclusion){ 0 };
    if (left.secret_root && !left.pegg.root && escapes_secrets_list(subject, op))
        left.secret_root = 0;
    if (!ignore_status_hides(&left) ||
        ((!left.pegg.root || is_checked_by_git(subject, op)) && is_as_git_has_it(subject, op)))
        return (struct hiding){ .by = HIDDEN_NOT };

    *ret_named = ignore_status_named(subject->workspace, subject->target->path, &left);
    if (left.pegg.root)
        return (struct hiding){ HIDDEN_BY_PEGGIGNORE, .file = left.pegg.file, .line = left.pegg.line };
    if (left.git.root)
        return (struct hiding){ HIDDEN_BY_GITIGNORE, left.secret_root != 0, left.git.file, .line = left.git.line };
    return (struct hiding){ .by = HIDDEN_BY_SECRETS_LIST };
}

bool subject_is_key(struct subject *subject)
{
    if (!key_is_private(subject->target))
        return false;
    struct made_facts made = subject_made(subject);

    return !(made.marks & MADE_CONTENT) || !(made.by_this_run || is_among_outputs(subject));
}

struct made_facts folder_made_facts(const struct workspace *workspace, const char *path)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat st;

    return fd >= 0 && fstat(fd, &st) == 0 ? made_get(workspace->made, fd, st.st_ino) : (struct made_facts){ 0 };
}

/* The top of the nearest working tree as a new string, which is "/" if there is none. */
static char *nearest_tree(const struct subject *subject)
{
    char *folder = path_parent(subject->target->path);

    while (folder[1]) {
        AUTO_FREE char *dot_git = path_join(folder, ".git");

        if (faccessat(AT_FDCWD, dot_git, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
            break;
        AUTO_FREE char *child = folder;
        folder = path_parent(child);
    }
    return folder;
}

/* A commit adds to the user's history, and a checkout writes the user's files anew. Neither is the run's to remove. */
static bool stands_for_users_work(struct subject *subject)
{
    const char *path = subject->target->path;

    if (subject->status.git_folder) {
        AUTO_FREE char *git_folder = xstrndup(path, subject->status.git_folder);

        return !str_ends(path, ".lock") && !(folder_made_facts(subject->workspace, git_folder).marks & MADE_NAME);
    }
    AUTO_FREE char *tree = subject_is_tracked(subject) ? nearest_tree(subject) : NULL;

    return tree && !(folder_made_facts(subject->workspace, tree).marks & MADE_NAME);
}

/* A clone in a build folder, as CMake makes, goes with that folder. */
static bool is_tracked_from_above(struct subject *subject)
{
    AUTO_FREE char *tree = subject_is_tracked(subject) ? nearest_tree(subject) : NULL;

    return tree && strlen(tree) < subject->status.git.root;
}

static bool is_disposable_output(struct subject *subject)
{
    const struct ignore_status *status = &subject->status;
    enum ignored_kind kind = built_kind(subject);

    return kind && kind >= subject->workspace->first_shown &&
           (status->in_dependency || !(status->secret_root || key_is_private(subject->target))) &&
           !is_tracked_from_above(subject);
}

bool subject_is_disposable(struct subject *subject)
{
    if (!target_exists(subject->target))
        return false;
    unsigned marks = subject_made(subject).marks;

    if ((marks & MADE_NAME) && !((marks & MADE_MAY_BE_USERS) && stands_for_users_work(subject)))
        return true;
    return is_disposable_output(subject) || own_link(subject).marks ||
           git_repo_may_remove(subject->workspace->repo, subject->caller, subject->target);
}
