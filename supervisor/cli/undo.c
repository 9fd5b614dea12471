/* pegg-run undo [ID | --since TIME] [--path PATH]... [--force] */
#include <signal.h>

#include "cli/change_list.h"
#include "cli/choose.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/start.h"
#include "common/notice.h"
#include "config/loader.h"
#include "facts/workspace.h"
#include "places/places.h"
#include "state/names_lock.h"
#include "undo/undo.h"

enum {
    MAX_NAMED = 20,
    LOCK_PATIENCE_MS = 20 * 1000,
};

static const char usage[] = "Usage: pegg-run undo [ID | --since TIME] [--path PATH]... [--force]\n"
                            "\n"
                            "Puts back what a run changed, moved or removed, and removes what it created.\n"
                            "With no ID it takes the newest run that is neither undone nor an undo.\n"
                            "If a file has changed since, it changes nothing and exits 1.\n";

struct undo {
    struct config *config;
    struct places *places;
    struct workspace *workspace;
    struct history history;
    struct steps steps;
    struct plan plan;
    char *subject; /* The ID, or "--since TIME". */
};

static void undo_free(struct undo *undo)
{

    free(undo->subject);
    plan_free(&undo->plan);
    steps_free(&undo->steps);
    history_free(&undo->history);
    workspace_free(undo->workspace);
    if (undo->places)
        places_free(undo->places);
}

/* A run is undone in its own workspace, wherever it is named. */
static int choose(struct undo *undo, struct error *error)
{
    struct config *config = undo->config;
    int result = history_load(config, "", &undo->history, error);

    if (result < 0 || (result = choose_steps(config, &undo->history, &undo->steps, error)) < 0)
        return result;
    const struct step *first = undo->steps.items[0];
    undo->subject =
        config->since ? xformat("--since %s", config->since)
        : config->command.count
            ? xstrdup(config->command.items[0])
            : xstrndup(first->name.text, first->head.flags & STEP_OF_SERVER ? STEP_NAME_SIZE : RUN_ID_LENGTH);
    replace_string(&config->workspace, str_eq(first->workspace, config->home) ? NULL : xstrdup(first->workspace));
    config->policy.workspace = config->workspace;

    if (!config->since && !strchr(undo->subject, '.') &&
        undo->steps.items[undo->steps.count - 1]->number != undo->steps.count)
        notice("some steps of %s have left the journal, and stay as they are", undo->subject);
    /* All since some time is taken back in order, undos and what they undid alike. */
    if (!config->since)
        history_settle(&undo->history, &undo->steps);
    if (!undo->steps.count)
        return error_set(error, -EALREADY, "%s is undone already", undo->subject);
    for (size_t i = 0; i < undo->steps.count && !config->force; i++)
        if (undo->steps.items[i]->end == STEP_IS_OPEN)
            return error_set(error, -EBUSY,
                             "%s is still changing files: try again when it has rested for 5 seconds, or use --force",
                             undo->steps.items[i]->name.text);
    return 0;
}

/* Names each path for which `is_meant` holds, and returns how many there are. */
static size_t name_items(const struct undo *undo, bool (*is_meant)(const struct item *item), const char *what)
{
    size_t count = 0;

    for (size_t i = 0; i < undo->plan.count; i++) {
        if (!undo->plan.items[i]->is_chosen || !is_meant(undo->plan.items[i]) || count++ >= MAX_NAMED)
            continue;
        AUTO_FREE char *path = change_list_path(choose_workspace(undo->config), undo->plan.items[i]->path);
        notice("%s %s", path, what);
    }
    if (count > MAX_NAMED)
        notice("the same holds for %zu more", count - MAX_NAMED);
    return count;
}

static bool is_not_kept(const struct item *item)
{
    return item->is_not_kept && item->keeping != KEEP_OUTPUT;
}

static int prepare(struct undo *undo, struct error *error)
{
    const struct config *config = undo->config;
    int result = places_open(config, false, &undo->places, error);

    if (result < 0 || (result = plan_make(&undo->history, &undo->steps, 0, &undo->plan, error)) < 0 ||
        (config->undo_paths.count && (result = plan_narrow(&undo->plan, &config->undo_paths, error)) < 0))
        return result;
    if (!config->force && name_items(undo, item_is_in_conflict, "has changed since"))
        return error_set(
            error, -ESTALE,
            "nothing was undone: choose other files with --path, or go on with --force, which can itself be undone");
    undo->workspace = workspace_open(config, undo->places);
    return 0;
}

static void paint_outcome(const struct undo *undo, const char *run, const struct strlist *left)
{
    const char *workspace = choose_workspace(undo->config);
    AUTO_BUF struct buf out = { 0 };
    struct screen screen = { .shape = output_measure_screen(), .out = &out };
    AUTO_HISTORY struct history history;
    AUTO_STEPS struct steps own = { 0 };
    AUTO_NET struct net net = { 0 };
    struct error error;
    const struct step *first = undo->steps.items[0];
    uint64_t outputs = 0;

    if (undo->config->since)
        paint_line(&screen, BOLD, "Undid all since %s", undo->config->since);
    else
        paint_line(&screen, BOLD, "Undid %s: %s", undo->subject,
                   strchr(undo->subject, '.') && first->title[0] ? first->title : first->command);
    if (history_load(undo->config, run, &history, &error) == 0 && history_find(&history, run, &own, &error) == 0 &&
        net_make(&own, &net, &error) == 0)
        change_list_paint(&screen, workspace, &net, MAX_NAMED);
    change_list_paint(&screen, workspace, &(struct net){ .not_kept = undo->plan.not_kept }, MAX_NAMED);
    for (size_t i = 0; i < undo->plan.count; i++)
        outputs +=
            undo->plan.items[i]->is_not_kept && undo->plan.items[i]->is_chosen && !is_not_kept(undo->plan.items[i]);
    AUTO_FREE char *lost = xformat("%s build output%s", grouped(outputs).text, plural(outputs));
    if (outputs)
        paint_row(&screen, DIM, "not kept", lost, "");
    for (size_t i = 0; i < left->count && i < MAX_NAMED; i++) {
        AUTO_FREE char *path = change_list_path(workspace, left->items[i]);

        paint_row(&screen, DIM, "left", path, "it holds other files");
    }
    if (net.count)
        paint(&screen, DIM, "To take this back: pegg-run undo %s\n", run);
    else
        paint(&screen, DIM, "No file had to change.\n");
    output_print(&out);
    name_items(undo, is_not_kept, "was not kept, and is left as it is");
}

static int apply(struct undo *undo, struct error *error)
{
    AUTO_FREE char *title = xformat("undo %s", undo->subject);
    struct undoing undoing = { undo->config, undo->workspace, title, .is_partial = undo->config->undo_paths.count };
    int result = undo_perform(&undoing, &undo->steps, &undo->plan, error);

    workspace_finish(undo->workspace);
    if (result == 0)
        paint_outcome(undo, undoing.run, &undoing.left);
    strlist_free(&undoing.left);
    return result;
}

int command_undo(char *const argv[])
{
    AUTO(config_free) struct config config = { 0 };
    AUTO(undo_free) struct undo undo = { &config, .history.folder = -1 };
    static struct names_lock *volatile lock; /* It lasts as long as the process. */
    struct error error;
    int status;

    if (!start_load(CONFIG_FOR_UNDO, argv, usage, &config, &status))
        return status;
    signal(SIGXFSZ, SIG_IGN);
    /* No run changes a file from the look at the tree to the last write. */
    lock = names_lock_open(&config, NULL, LOCK_PATIENCE_MS);
    int result = names_lock_take(lock, true);
    if (result < 0)
        error_set(&error, result, "a run is stopped in the middle of a change: continue it or end it");
    if (result == 0 && (result = choose(&undo, &error)) == 0 && (result = prepare(&undo, &error)) == 0)
        result = apply(&undo, &error);
    return result < 0 ? choose_fail(result, &error) : EXIT_SUCCESS;
}
