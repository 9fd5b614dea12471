#include "undo/undo.h"

#include "common/notice.h"
#include "undo/guard.h"
#include "undo/restore.h"

/* What a failed undo has done so far is in its own journal, and is taken back from there. */
static void take_back(const struct undoing *undoing, struct journal *journal)
{
    AUTO_HISTORY struct history history;
    AUTO_STEPS struct steps steps = { 0 };
    AUTO_PLAN struct plan plan = { 0 };

    struct error error;
    int result = history_load(undoing->config, undoing->run, &history, &error);

    if (history.count)
        steps_add(&steps, history.steps);
    if (result < 0 || plan_make(&history, &steps, 0, &plan, &error) < 0 ||
        restore_repair(undoing->workspace, journal, &plan, &error) < 0)
        notice("the undo is half done, and could not be taken back: %s (try: pegg-run undo %s)", error.text,
               undoing->run);
}

int undo_perform(struct undoing *undoing, const struct steps *steps, const struct plan *plan, struct error *error)
{
    AUTO_STRLIST struct strlist undone = { 0 };
    int result = guard_check_plan(undoing->workspace, plan, error);

    if (result < 0)
        return result;
    for (size_t i = 0; i < steps->count; i++)
        strlist_add(&undone, steps->items[i]->name.text);
    struct journal *journal = journal_new_for_undo(undoing->config, undoing->workspace, undoing->title, &undone);

    memcpy(undoing->run, journal_run_id(journal), sizeof(undoing->run));
    journal_enter(journal);
    result = restore_apply(undoing->workspace, journal, plan, &undoing->left, error);
    if (result < 0)
        take_back(undoing, journal);
    journal_leave(journal);
    journal_finish(journal, result < 0 || undoing->is_partial ? STEP_UNDOES_PART : 0);
    journal_free(journal);
    return result;
}

/* Returns whether it has any change by `git`. */
static bool look_for_git(struct undoing *undoing, const struct step *step, uint32_t git)
{
    bool has_own = false, has_other = false;

    for (const struct step_path *path = step->paths; path < step->paths + step->path_count; path++) {
        has_own |= path->git == git;
        has_other |= path->git != git && step_changed(step, path);
    }
    undoing->is_partial |= has_other;
    return has_own;
}

int undo_git_command(struct undoing *undoing, struct journal *journal, uint32_t git, unsigned first_step,
                     struct error *error)
{
    AUTO_HISTORY struct history history;
    AUTO_STEPS struct steps steps = { 0 };
    AUTO_PLAN struct plan plan = { 0 };
    bool has_changes = false;

    journal_next_step(journal, NULL);
    int result = history_load(undoing->config, journal_run_id(journal), &history, error);
    for (struct step *step = history.steps; result == 0 && step < history.steps + history.count; step++) {
        if (step->number < first_step || (result = step_read(step, error)) < 0)
            continue;
        has_changes |= look_for_git(undoing, step, git);
        steps_add(&steps, step);
    }
    if (result < 0 || !has_changes || (result = plan_make(&history, &steps, git, &plan, error)) < 0)
        return result;
    for (size_t i = 0; i < plan.count; i++)
        if (item_is_in_conflict(plan.items[i]))
            return error_set(error, -ESTALE, "something else has changed %.512s too", plan.items[i]->path);
    result = undo_perform(undoing, &steps, &plan, error);
    if (result == 0)
        journal_forget_losses(journal, git);
    return result;
}
