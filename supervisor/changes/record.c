#include "changes/record.h"

#include <fcntl.h>

#include "changes/distrusting.h"
#include "common/folder.h"
#include "common/notice.h"
#include "common/path.h"
#include "config/companions.h"
#include "facts/hidden.h"
#include "places/places.h"
#include "secrets/file_names.h"

static const struct caller nobody;

static bool is_scratch(struct workspace *workspace, enum file_op op, const struct target *target)
{
    struct path_facts facts = { 0 };

    places_describe(workspace->places, op, target, &facts);
    return facts.zone == ZONE_SCRATCH;
}

static enum file_op arrival_op(const struct target *to)
{
    return target_exists(to) ? FILE_REPLACE : FILE_CREATE;
}

/*
 * Git reads no .gitignore below an ignored folder, and packages bring thousands of those. But a folder of the user's
 * there may be a project, and the workspace of a later run.
 */
bool workspace_needs_pin(struct workspace *workspace, enum file_op op, const struct target *target)
{
    const char *name = path_base(target->path);
    struct subject subject;

    if (!STR_IN(name, ignore_file_names) || is_scratch(workspace, op, target))
        return false;
    if (!str_eq(name, ignore_file_names[IGNORE_GIT]) || subject_open(workspace, &nobody, target, &subject) < 0 ||
        !subject.status.is_certain)
        return true;
    AUTO_FREE char *folder = path_parent(target->path);
    return !ignored_kind_is_built(subject.status.kind) && !(folder_made_facts(workspace, folder).marks & MADE_NAME);
}

static bool is_in_own_folder(const struct workspace *workspace, const struct target *target)
{
    AUTO_FREE char *folder = path_parent(target->path);

    return folder_made_facts(workspace, folder).by_this_run &&
           (!target_exists(target) || made_get(workspace->made, target->fd, target->st.st_ino).by_this_run);
}

int workspace_pin(struct workspace *workspace, enum file_op op, const struct target *target)
{
    int result = workspace_needs_pin(workspace, op, target) ? pins_keep(workspace->pins, target->path) : 0;

    /* With nowhere to keep state, tools may still put a .gitignore in a folder that they have just made. */
    if (result == 0 || is_in_own_folder(workspace, target))
        return 0;
    if (!atomic_exchange(&workspace->told_of_pins, true))
        notice("%s cannot change, because its patterns cannot be saved in %s: %s", target->path,
               workspace->config->pegg_home, strerrordesc_np(-result));
    return -EACCES;
}

/* Through a second name, a later run could change an ignore file unseen. Tools answer EXDEV by copying. */
static bool would_alias_ignore_file(struct workspace *workspace, enum file_op op, const struct target *from,
                                    const struct target *to)
{
    nlink_t names = from->st.st_nlink + (op == FILE_LINK_FROM);

    return names > 1 && !S_ISDIR(from->st.st_mode) &&
           (workspace_needs_pin(workspace, arrival_op(to), to) ||
            (op == FILE_LINK_FROM && workspace_needs_pin(workspace, op, from)));
}

/* A file with one name in a temp folder can only be a run's. */
static bool is_temporary(struct workspace *workspace, enum file_op op, const struct target *target)
{
    return (target->st.st_nlink == 1 || S_ISDIR(target->st.st_mode)) && is_scratch(workspace, op, target);
}

static void record_adopted(struct workspace *workspace, const struct identity *file)
{
    made_amend(workspace->made, file, (struct made_change){ .is_new = true, .add_marks = MADE_CONTENT | MADE_NAME });
}

static int adopt_entry(void *context, int folder, const struct dirent *entry)
{
    struct identity file;

    if (identity_at(folder, entry->d_name, &file) == 0 && (file.is_folder || file.links == 1))
        record_adopted(context, &file);
    if (entry->d_type == DT_DIR)
        folder_visit(folder, entry->d_name, adopt_entry, context);
    return 0;
}

/*
 * Records what is about to come in from a temp folder. A folder's content counts only in the run's private one: from a
 * cache, another run could move it in first and put the user's files in it.
 */
static void adopt(struct workspace *workspace, const struct target *from, const struct target *to)
{
    const char *temp = places_temp(workspace->places);
    struct identity file;
    struct stat folder;

    if (fstat(to->parent, &folder) < 0 || (S_ISDIR(from->st.st_mode) && folder.st_dev != from->st.st_dev) ||
        identity_at(from->fd, "", &file) < 0)
        return;
    record_adopted(workspace, &file);
    if (file.is_folder && temp && path_within(from->path, temp))
        folder_visit(from->fd, ".", adopt_entry, workspace);
}

static void note_moving(struct workspace *workspace, const struct change *change)
{
    if (is_temporary(workspace, change->op, change->target)) {
        if (change->op == FILE_LINK_FROM || change->to_facts->zone != ZONE_SCRATCH)
            adopt(workspace, change->target, change->to);
    } else if (change->op == FILE_LINK_FROM && change->target->st.st_nlink == 1) {
        /* An only name is the user's, and stays so when a second is added. */
        own_link_remove(workspace, change->target);
    }
}

/* Whether the file is ignored, yet any run may read it: a debug.log that a run wrote, or that git tracks. */
static bool is_ignored_but_known(struct subject *subject)
{
    bool is_dotenv = subject->status.secret_root && secret_is_dotenv(path_base(subject->target->path));

    return (subject->status.git.root || is_dotenv) && ((subject_made(subject).marks & MADE_CONTENT) ||
                                                       git_repo_has_content(subject->workspace->repo, subject->target));
}

/* A run that edits a tracked, ignored file does not lose sight of it. */
static void keep_in_view(struct workspace *workspace, const struct target *target)
{
    struct subject subject;
    struct identity file;

    if (subject_open(workspace, &nobody, target, &subject) == 0 && is_ignored_but_known(&subject) &&
        !(subject.made.marks & MADE_CONTENT) && identity_at(target->fd, "", &file) == 0)
        made_amend(workspace->made, &file, (struct made_change){ .add_marks = MADE_CONTENT });
}

/*
 * A file that takes the place of the user's is the user's, as after `sed -i`. This is found beforehand, since on FUSE a
 * replaced file cannot be looked at.
 */
static unsigned marks_lost_by(struct workspace *workspace, const struct change *move)
{
    struct subject subject;

    if (!target_exists(move->to) || move->to_facts->zone == ZONE_SCRATCH ||
        subject_open(workspace, &nobody, move->to, &subject) < 0 || subject_is_disposable(&subject))
        return 0;
    return is_ignored_but_known(&subject) ? MADE_NAME : MADE_ALL_MARKS;
}

static bool is_file(const struct target *target)
{
    return target_exists(target) && !S_ISDIR(target->st.st_mode);
}

static int begin_work(struct workspace *workspace, const struct target *target, enum made_use use)
{
    return made_begin(workspace->made, (struct made_file){ target->fd, &target->st, target->path }, use);
}

/* `name` is the one that the file has now. */
static void end_work(struct workspace *workspace, const struct target *target, const struct target *name,
                     bool has_opened)
{
    if (is_file(target))
        made_end(workspace->made, target->st.st_ino, name->path, has_opened);
}

/* Whether the change could alter the time of a file that has a record and keeps it. */
static bool needs_work(struct workspace *workspace, enum file_op op, const struct target *target,
                       const struct target *to)
{
    if (!target_exists(target) || (op == FILE_REMOVE && target->st.st_nlink == 1))
        return false;
    return to || !is_temporary(workspace, op, target);
}

int workspace_will_change(struct workspace *workspace, struct change *change)
{
    const struct target *target = change->target, *to = change->to;
    enum file_op op = change->op;

    if (to && would_alias_ignore_file(workspace, op, target, to))
        return -EXDEV;
    int result = op == FILE_METADATA ? 0 : workspace_pin(workspace, op, target);
    if (result < 0 || (to && (result = workspace_pin(workspace, arrival_op(to), to)) < 0))
        return result;
    if ((result = distrusting_will_change(workspace, change)) < 0)
        return result;

    if (op == FILE_REMOVE)
        git_repo_will_remove(workspace->repo, target);
    places_will_change(workspace->places, op, target, to);
    if (to)
        note_moving(workspace, change);
    if (to && op == FILE_MOVE_AWAY)
        change->lost_marks = marks_lost_by(workspace, change);
    if (!needs_work(workspace, op, target, to))
        return 0;
    if (op == FILE_WRITE) {
        keep_in_view(workspace, target);
        return begin_work(workspace, target, MADE_TO_OPEN);
    }
    result = begin_work(workspace, target,
                        !to                                   ? MADE_TO_CHANGE
                        : is_temporary(workspace, op, target) ? MADE_TO_ADOPT
                                                              : MADE_TO_NAME);
    if (result == 0 && to && is_file(to) && to->st.st_nlink > 1 &&
        (result = begin_work(workspace, to, MADE_TO_CHANGE)) < 0)
        end_work(workspace, target, target, false);
    return result;
}

void workspace_did_not_change(struct workspace *workspace, const struct change *change)
{
    end_work(workspace, change->target, change->target, false);
    if (change->to)
        end_work(workspace, change->to, change->to, false);
}

bool workspace_is_creating(struct workspace *workspace, const struct stat *st)
{
    return made_is_being_written(workspace->made, st);
}

int workspace_will_reopen(struct workspace *workspace, const struct target *target)
{
    return begin_work(workspace, target, MADE_TO_OPEN);
}

void workspace_did_reopen(struct workspace *workspace, const struct target *target, bool has_opened)
{
    end_work(workspace, target, target, has_opened);
}

/* The user's ignored folders above a new name come into view, to show that name and no other. */
static void show_folders_above(struct workspace *workspace, const struct target *target, const struct path_facts *facts)
{
    struct ignore_status status;
    struct identity folder;

    if (facts->in_plain_folder)
        return;
    AUTO_FREE char *path = path_parent(target->path);
    if (ignore_stack_judge_path(&workspace->scope, path, true, &status) < 0 || !status.git.root ||
        ignore_status_shows_by_kind(workspace, &status))
        return;
    while (strlen(path) >= status.git.root && !(folder_made_facts(workspace, path).marks & MADE_CONTENT)) {
        if (identity_at(AT_FDCWD, path, &folder) == 0 && folder.is_folder)
            made_amend(workspace->made, &folder, (struct made_change){ .add_marks = MADE_CONTENT });
        *strrchr(path, '/') = '\0';
    }
}

/*
 * An editor saves a hidden file by making a new one. What a run puts at a hidden name that it reaches only by a grant,
 * or with the sandbox lifted, may hold what later runs must not see.
 */
static bool may_hold_secret(struct workspace *workspace, const struct target *name)
{
    bool is_lifted = policy_lifts_sandbox(&workspace->config->policy);
    struct subject subject;

    if (S_ISDIR(name->st.st_mode) || (!is_lifted && !workspace->config->write_grants.count))
        return false;
    return subject_open(workspace, &nobody, name, &subject) < 0 ||
           (ignore_status_hides(&subject.status) && !ignored_kind_is_built(subject.status.kind) &&
            (is_lifted || companion_of_grant(workspace->config, name->path) != COMPANION_NOT ||
             ignore_status_named(workspace, name->path, &subject.status) == GRANT_WRITE));
}

static void did_create(struct workspace *workspace, const struct caller *caller, const struct change *change)
{
    const struct target *target = change->target;
    struct identity file;

    if (target_exists(target) || change->facts->zone == ZONE_SCRATCH ||
        identity_at(target->parent, path_base(target->path), &file) < 0)
        return;
    bool by_git = workspace->git_has_run && git_repo_is_system_git(workspace->repo, caller);

    made_create(workspace->made, &file, target->path,
                MADE_NAME | (by_git ? MADE_MAY_BE_USERS : 0) | (may_hold_secret(workspace, target) ? 0 : MADE_CONTENT));
    show_folders_above(workspace, target, change->facts);
}

/* Records that `file` now has `names`, all where any run may write; with 0, that this is no longer known. */
static void count_names(struct workspace *workspace, const struct target *file, nlink_t names)
{
    struct identity identity;

    if (identity_at(file->fd, "", &identity) == 0)
        made_amend(workspace->made, &identity, (struct made_change){ .sets_links = true, .links = names });
}

/* Whether each name that `file` had when it was resolved is accounted for. */
static bool has_counted_names(struct workspace *workspace, const struct target *file)
{
    return file->st.st_nlink <= 1 || file->st.st_nlink <= made_get(workspace->made, file->fd, file->st.st_ino).links;
}

/* A grant or an approval ends with the run, so the next must not reach such a name through a link. */
static bool is_open_to_any_run(struct workspace *workspace, const struct target *name)
{
    struct path_facts facts = { 0 };
    struct subject subject;

    places_describe(workspace->places, FILE_WRITE, name, &facts);
    git_repo_describe(workspace->repo, &nobody, FILE_WRITE, name, &facts);
    protection_describe(workspace->protection, FILE_WRITE, name, &facts);
    if (facts.is_protected || facts.credential_store || facts.zone != ZONE_WORKSPACE)
        return facts.zone == ZONE_SCRATCH && !facts.is_protected;
    return subject_open(workspace, &nobody, name, &subject) == 0 && !subject.status.pegg.root;
}

static void did_unlink(struct workspace *workspace, enum file_op op, const struct target *target)
{
    if (target->st.st_nlink > 1 && !S_ISDIR(target->st.st_mode)) {
        own_link_remove(workspace, target);
        count_names(workspace, target, has_counted_names(workspace, target) ? target->st.st_nlink - 1 : 0);
    } else if (!is_scratch(workspace, op, target)) {
        made_forget(workspace->made, target->st.st_ino);
    }
}

static void did_link(struct workspace *workspace, const struct change *link)
{
    const struct target *from = link->target, *to = link->to;
    bool stays_counted =
        has_counted_names(workspace, from) && is_open_to_any_run(workspace, from) && is_open_to_any_run(workspace, to);

    count_names(workspace, from, stays_counted ? from->st.st_nlink + 1 : 0);
    if (!(made_get(workspace->made, from->fd, from->st.st_ino).marks & MADE_NAME))
        own_link_add(workspace, from, to);
    show_folders_above(workspace, to, link->to_facts);
}

/* A run has made the name that it moves the user's file to. A backup such as notes.md~ also stays in view. */
static unsigned marks_gained_by(const struct change *move)
{
    const struct target *from = move->target;
    const char *suffix = str_starts(move->to->path, from->path) ? move->to->path + strlen(from->path) : "/";
    bool is_backup = !strchr(suffix, '/') && move->facts->hiding.by == HIDDEN_NOT && move->facts->named == GRANT_NONE;

    if (move->lost_marks || S_ISDIR(from->st.st_mode) || from->st.st_nlink > 1 ||
        move->facts->removal == REMOVAL_FREE || move->facts->zone == ZONE_SCRATCH)
        return 0;
    return MADE_NAME | MADE_MAY_BE_USERS | (is_backup ? MADE_CONTENT : 0);
}

static void arrive(struct workspace *workspace, const struct change *move)
{
    const struct target *from = move->target, *to = move->to;
    struct identity file;

    own_link_remove(workspace, from);
    own_link_remove(workspace, to);
    if (from->st.st_nlink > 1 && !S_ISDIR(from->st.st_mode) && !is_open_to_any_run(workspace, to))
        count_names(workspace, from, 0);
    if (move->to_facts->zone == ZONE_SCRATCH)
        return;
    unsigned lost = move->lost_marks | (may_hold_secret(workspace, to) ? MADE_CONTENT : 0);
    struct made_change marks = { .add_marks = marks_gained_by(move) & ~lost, .drop_marks = lost };

    if ((marks.add_marks || marks.drop_marks) && identity_at(from->fd, "", &file) == 0)
        made_amend(workspace->made, &file, marks);
    show_folders_above(workspace, to, move->to_facts);
}

void workspace_did_change(struct workspace *workspace, const struct caller *caller, const struct change *change)
{
    const struct target *target = change->target, *to = change->to;

    if (change->op == FILE_CREATE)
        did_create(workspace, caller, change);
    else if (change->op == FILE_REMOVE)
        did_unlink(workspace, FILE_REMOVE, target);
    else if (change->op == FILE_LINK_FROM)
        did_link(workspace, change);
    else if (change->op == FILE_MOVE_AWAY)
        arrive(workspace, change);
    if (change->op == FILE_MOVE_AWAY && target_exists(to))
        did_unlink(workspace, FILE_REPLACE, to);
    end_work(workspace, target, to ?: target, change->op == FILE_WRITE);
    if (to)
        end_work(workspace, to, to, false);
    places_did_change(workspace->places, change->op, target, to);
}

void workspace_did_exchange(struct workspace *workspace, const struct change halves[2])
{
    arrive(workspace, &halves[0]);
    arrive(workspace, &halves[1]);
    /* Each has been begun as the one that moves, and with several names also as the one that is replaced. */
    for (int i = 0; i < 4; i++)
        end_work(workspace, halves[i % 2].target, halves[i % 2].to, false);
}

void workspace_will_execute(struct workspace *workspace, const struct target *program)
{
    /* Until then no new file need be asked who makes it. */
    if (str_starts(path_base(program->path), "git"))
        workspace->git_has_run = true;
}
