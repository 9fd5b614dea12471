#include "facts/marking.h"

#include <fcntl.h>

#include "common/folder.h"
#include "common/path.h"
#include "facts/hidden.h"
#include "places/git_repo.h"

struct walk {
    struct workspace *workspace;
    struct ignore_stack now;
    struct ignore_stack then; /* With the new file. */
    struct target entry;
};

bool marking_spares(struct workspace *workspace, const struct target *file)
{
    return workspace_author(workspace, file, false) == AUTHOR_RUN || git_repo_has_content(workspace->repo, file);
}

static int walk_folder(struct walk *walk, int parent, const char *path);

/* Returns 1 for a file of the user's that would be of another kind. */
static int visit_entry(void *context, int folder, const struct dirent *entry)
{
    struct walk *walk = context;
    struct ignore_status now, then;
    int result;

    if (entry->d_type == DT_DIR)
        return walk_folder(walk, folder, entry->d_name);
    if ((result = ignore_stack_judge(&walk->now, entry->d_name, false, &now)) < 0 ||
        (result = ignore_stack_judge(&walk->then, entry->d_name, false, &then)) < 0 || now.kind == then.kind ||
        (result = subject_target_at(&walk->now, folder, &walk->entry)) < 0)
        return result == -ENOENT ? 0 : result;
    result = !marking_spares(walk->workspace, &walk->entry);
    close(walk->entry.fd);
    return result;
}

static int walk_folder(struct walk *walk, int parent, const char *path)
{
    struct ignore_place now = walk->now.place, then = walk->then.place;
    int result;

    if ((result = ignore_stack_enter(&walk->now, path_base(path))) == 0 &&
        (result = ignore_stack_load(&walk->now)) == 0 &&
        (result = ignore_stack_enter(&walk->then, path_base(path))) == 0 &&
        (result = ignore_stack_borrow(&walk->then, &walk->now)) == 0)
        result = folder_visit(parent, path, visit_entry, walk);
    ignore_stack_return(&walk->now, &now);
    ignore_stack_return(&walk->then, &then);
    return result == -ENOENT ? 0 : result;
}

/* In doubt, yes. */
static bool changes_users_files(struct workspace *workspace, const char *folder, const struct supposed *supposed)
{
    AUTO_FREE struct walk *walk = xcalloc(1, sizeof(*walk));
    size_t parent = (size_t)(path_base(folder) - folder) - 1;
    int result;

    walk->workspace = workspace;
    if ((result = ignore_stack_open(&workspace->scope, folder, parent, &walk->now)) == 0 &&
        (result = ignore_stack_open(&workspace->scope, folder, parent, &walk->then)) == 0) {
        walk->then.supposed = *supposed;
        result = walk_folder(walk, AT_FDCWD, folder);
    }
    ignore_stack_close(&walk->now);
    ignore_stack_close(&walk->then);
    return result != 0;
}

/* A marker would also apply to what the user puts in the folder later, or ignores later. */
static bool is_users_folder(struct workspace *workspace, const char *folder)
{
    struct made_facts made = folder_made_facts(workspace, folder);

    return !(made.marks & MADE_NAME) || ((made.marks & MADE_MAY_BE_USERS) && !made.by_this_run);
}

static bool would_change_kind(const struct workspace *workspace, const char *folder, const struct supposed *supposed)
{
    const struct ignore_scope *scope = &workspace->scope;
    const char *relative = scope->workspace ? path_below(folder, scope->workspace) : NULL;
    struct stat st;

    return relative && relative[0] && lstat(folder, &st) == 0 && S_ISDIR(st.st_mode) &&
           ignore_folder_kind(scope, folder, supposed) != ignore_folder_kind(scope, folder, &(struct supposed){ 0 });
}

bool marking_takes_in_users_files(struct workspace *workspace, const char *path)
{
    AUTO_STRLIST struct strlist folders = { 0 };
    struct supposed supposed = { .new_file = path };

    markers_find_folders(path, &folders);
    for (size_t i = 0; i < folders.count; i++)
        if (would_change_kind(workspace, folders.items[i], &supposed) &&
            changes_users_files(workspace, folders.items[i], &supposed))
            return true;
    return false;
}

static bool marks_users_folder(struct workspace *workspace, const char *marker)
{
    AUTO_FREE char *folder = path_parent(marker);

    return str_eq(folder, workspace->scope.workspace) ||
           (would_change_kind(workspace, folder, &(struct supposed){ .new_file = marker }) &&
            is_users_folder(workspace, folder));
}

void marking_describe(struct workspace *workspace, const struct target *target, struct path_facts *facts)
{
    bool is_marker = markers_has_name(path_base(target->path));

    if (!workspace->scope.workspace || (target_exists(target) && S_ISREG(target->st.st_mode)))
        return;
    facts->marks_folder = facts->is_protected = (is_marker && marks_users_folder(workspace, target->path)) ||
                                                marking_takes_in_users_files(workspace, target->path);
    if (facts->is_protected)
        facts->why_protected = is_marker ? "would make a folder of yours count as a dependency or a build output"
                                         : "would make an ignored folder of yours beside it count as a build output";
}
