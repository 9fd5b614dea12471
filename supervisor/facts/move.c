/* What a rename or a link would do to the status of everything that it takes along. */
#include "common/folder.h"
#include "common/path.h"
#include "facts/content.h"
#include "facts/hidden.h"
#include "facts/marking.h"
#include "places/places.h"
#include "secrets/keys.h"

/* How firmly a path is hidden: each step has fewer exceptions than the one before. */
enum firmness {
    FIRM_NOT,
    FIRM_DEPENDENCY,
    FIRM_OUTPUT,
    FIRM_IGNORED,
    FIRM_SECRET,
    FIRM_PEGG,
};

struct walk {
    struct workspace *workspace;
    struct protected_move move;

    bool arrives_built; /* The folder itself goes to where undo keeps less, and is judged for that. */
    bool reclassifies;

    struct ignore_stack from;
    struct ignore_stack to;   /* With the ignore files that the folder brings along, */
    struct ignore_stack bare; /* and without them. */
    struct target entry;
};

static enum firmness firmness(const struct ignore_status *status)
{
    if (status->pegg.root)
        return FIRM_PEGG;
    if (status->secret_root)
        return FIRM_SECRET;
    if (!status->git.root)
        return FIRM_NOT;
    if (status->kind < IGNORED_OUTPUT || status->in_output.root)
        return FIRM_IGNORED;
    return status->kind == IGNORED_OUTPUT ? FIRM_OUTPUT : FIRM_DEPENDENCY;
}

static enum firmness firmness_after(const struct walk *walk, const struct ignore_stack *stack,
                                    const struct ignore_status *status)
{
    bool is_judged = walk->move.to_zone == ZONE_WORKSPACE || walk->move.to_zone == ZONE_OUTSIDE;

    if (!is_judged || ignore_status_named(walk->workspace, stack->path, status) != GRANT_NONE)
        return FIRM_NOT;
    return firmness(status);
}

/*
 * A hidden file must not depend on ignore files that travel with it: another run, deciding on its old path at that
 * moment, would find them gone. Nor on a pattern that a run added, which the user's next edit would end.
 */
static bool weakens(const struct walk *walk, const struct ignore_status *from, const struct ignore_status *to,
                    const struct ignore_status *bare)
{
    enum firmness before = firmness(from);

    if (firmness_after(walk, &walk->to, to) < before)
        return true;
    enum firmness after = firmness_after(walk, &walk->bare, bare);
    return before > FIRM_OUTPUT && (after < before || (after == FIRM_IGNORED && !bare->is_certain));
}

static bool is_built(const struct ignore_status *status)
{
    return status->is_certain && ignored_kind_is_built(status->kind);
}

/* Keys are not looked for in the run's temp folders. */
static bool may_unmask_key(const struct walk *walk)
{
    return walk->move.to_zone == ZONE_SCRATCH || (key_is_named(walk->from.path) && !key_is_named(walk->to.path));
}

static int judge_entry(struct walk *walk, int folder, const struct dirent *entry)
{
    struct subject subject = { .workspace = walk->workspace, .caller = walk->move.caller, .target = &walk->entry };
    struct ignore_status to, bare;
    bool is_folder = entry->d_type == DT_DIR;
    enum grant named;
    int result;

    if ((result = ignore_stack_judge(&walk->from, entry->d_name, is_folder, &subject.status)) < 0 ||
        (result = ignore_stack_judge(&walk->to, entry->d_name, is_folder, &to)) < 0 ||
        (result = ignore_stack_judge(&walk->bare, entry->d_name, is_folder, &bare)) < 0)
        return result;
    walk->reclassifies =
        places_is_shared_temp(walk->workspace->places, walk->move.to->path) ||
        places_is_closed_store(walk->workspace->places, walk->from.path) ||
        places_is_closed_store(walk->workspace->places, walk->to.path) ||
        protection_forbids_move(walk->workspace->protection, &walk->move,
                                path_below(walk->from.path, walk->move.from->path), DTTOIF((mode_t)entry->d_type));
    if (walk->reclassifies || walk->move.from_zone == ZONE_SCRATCH)
        return 0;

    bool may_reveal = !is_folder && weakens(walk, &subject.status, &to, &bare);
    bool becomes_built = !is_folder && !walk->arrives_built && is_built(&to) && !is_built(&subject.status);

    if (!may_reveal && !becomes_built && !may_unmask_key(walk))
        return 0;
    if ((result = subject_target_at(&walk->from, folder, &walk->entry)) < 0)
        return result;
    walk->reclassifies =
        (may_reveal && subject_hiding(&subject, FILE_MOVE_AWAY, &named).by != HIDDEN_NOT && named != GRANT_WRITE) ||
        (becomes_built && !marking_spares(walk->workspace, &walk->entry)) ||
        (may_unmask_key(walk) && subject_is_key(&subject));

    close(walk->entry.fd);
    return 0;
}

static int walk_folder(struct walk *walk, int parent, const char *old_name, const char *new_name);

/* Returns 1 once the answer is known. */
static int visit_entry(void *context, int folder, const struct dirent *entry)
{
    struct walk *walk = context;
    int result = judge_entry(walk, folder, entry);

    if (result < 0 || walk->reclassifies)
        return result < 0 ? result : 1;
    return entry->d_type == DT_DIR ? walk_folder(walk, folder, entry->d_name, entry->d_name) : 0;
}

static int walk_folder(struct walk *walk, int parent, const char *old_name, const char *new_name)
{
    struct ignore_place from = walk->from.place, to = walk->to.place, bare = walk->bare.place;
    int result;

    if ((result = ignore_stack_enter(&walk->from, old_name)) == 0 && (result = ignore_stack_load(&walk->from)) == 0 &&
        (result = ignore_stack_enter(&walk->to, new_name)) == 0 &&
        (result = ignore_stack_borrow(&walk->to, &walk->from)) == 0 &&
        (result = ignore_stack_enter(&walk->bare, new_name)) == 0)
        result = folder_visit(parent, old_name, visit_entry, walk);
    ignore_stack_return(&walk->from, &from);
    ignore_stack_return(&walk->to, &to);
    ignore_stack_return(&walk->bare, &bare);
    return result;
}

static int open_parent_stack(const struct walk *walk, const struct target *target, struct ignore_stack *ret)
{
    return ignore_stack_open(&walk->workspace->scope, target->path,
                             (size_t)(path_base(target->path) - target->path) - 1, ret);
}

static int walk_move(struct walk *walk)
{
    const struct target *from = walk->move.from, *to = walk->move.to;
    int result;

    if ((result = open_parent_stack(walk, from, &walk->from)) == 0 &&
        (result = open_parent_stack(walk, to, &walk->to)) == 0 &&
        (result = open_parent_stack(walk, to, &walk->bare)) == 0) {
        walk->to.supposed = walk->bare.supposed = (struct supposed){ .moved_from = from->path, .moved_to = to->path };
        result = walk_folder(walk, from->parent, path_base(from->path), path_base(to->path));
    }
    ignore_stack_close(&walk->from);
    ignore_stack_close(&walk->to);
    ignore_stack_close(&walk->bare);
    return result < 0 ? result : 0;
}

static int describe_paths(struct workspace *workspace, const struct move_call *call, struct path_facts *from_facts,
                          struct path_facts *to_facts)
{
    const struct target *from = call->from, *to = call->to;
    const char *root = workspace->config->workspace;
    bool is_folder = S_ISDIR(from->st.st_mode);
    struct ignore_status before, after;
    int result;

    from_facts->moves_folder = to_facts->moves_folder = is_folder;
    to_facts->redirects = places_redirected_by(workspace->config, to->path, from->st.st_mode);
    /* Git's names are protected in the caches too. */
    if (from_facts->zone == ZONE_SCRATCH && to_facts->zone == ZONE_SCRATCH &&
        (S_ISREG(from->st.st_mode) || git_repo_in_temp(workspace->repo, to->path)))
        return 0;
    if ((result = ignore_stack_judge_path(&workspace->scope, from->path, is_folder, &before)) < 0 ||
        (result = ignore_stack_judge_path(&workspace->scope, to->path, is_folder, &after)) < 0)
        return result;

    struct protected_move move = { call->caller, from, to, from_facts->zone, to_facts->zone };
    to_facts->is_protected |= protection_forbids_move(workspace->protection, &move, "", from->st.st_mode & S_IFMT);
    if (to_facts->keeping <= KEEP_OUTPUT || !before.git_folder != !after.git_folder)
        from_facts->move = MOVE_LEAVES_KEEPING;
    /* A folder cannot become .pegg with its content, and the workspace cannot leave its rules behind. */
    if (to_facts->pegg == PEGG_SCOPE_FOLDER || (root && path_within(root, from->path)))
        from_facts->move = MOVE_RECLASSIFIES;
    if (!is_folder || from->parent < 0 || from_facts->move == MOVE_RECLASSIFIES)
        return 0;

    AUTO_FREE struct walk *walk = xcalloc(1, sizeof(*walk));
    walk->workspace = workspace;
    walk->move = move;
    walk->arrives_built = to_facts->keeping <= KEEP_OUTPUT;

    result = walk_move(walk);
    if (walk->reclassifies)
        from_facts->move = MOVE_RECLASSIFIES;
    return result;
}

int workspace_move_facts(struct workspace *workspace, const struct move_call *move, struct path_facts *from_facts,
                         struct path_facts *to_facts)
{
    int result = describe_paths(workspace, move, from_facts, to_facts);

    if (content_move_shows_login(workspace, move))
        from_facts->move = MOVE_RECLASSIFIES;
    content_describe_arrival(workspace, move, to_facts);
    return result;
}
