/* pegg-run changes [ID | --since TIME] [--diff | --json] */
#include <inttypes.h>
#include <limits.h>
#include <time.h>

#include "cli/change_list.h"
#include "cli/choose.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/patch.h"
#include "cli/start.h"
#include "common/map.h"
#include "common/notice.h"
#include "common/text.h"
#include "report/changed.h"
#include "state/store.h"

enum {
    RECENT_RUNS = 10,
    FILES_IN_LIST = 8,
    JSON_VERSION = 1,
};

static const char usage[] = "Usage: pegg-run changes [ID | --since TIME] [--diff | --json]\n"
                            "\n"
                            "Lists the workspace's recent runs, newest first, or all that one run or step\n"
                            "changed. With no ID, --diff shows the run that `pegg-run undo` would take.\n";

/* The steps that `undo` takes together: a run's, or one of a server's. */
struct group {
    struct step_name id;
    struct steps steps;
};

struct groups {
    struct group *items; /* Newest first. */
    size_t count;
};

static void groups_free(struct groups *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        steps_free(&groups->items[i].steps);
    free(groups->items);
}

static int compare_numbers(const void *a, const void *b)
{
    unsigned first = (*(struct step *const *)a)->number, second = (*(struct step *const *)b)->number;

    return (first > second) - (first < second);
}

static void gather(const struct steps *steps, bool by_step, size_t limit, struct groups *ret)
{
    AUTO(map_free) struct map places = { 0 };

    for (size_t i = steps->count; i--;) {
        struct step *step = steps->items[i];
        struct step_name id = step->name;

        if (!by_step && !(step->head.flags & STEP_OF_SERVER))
            id.text[RUN_ID_LENGTH] = '\0';
        size_t *place = map_put(&places, id.text, strlen(id.text), sizeof(size_t)); /* From 1. */
        if ((step->head.flags & STEP_IS_EMPTY) || (!*place && ret->count == limit))
            continue;
        if (!*place || !ret->items) {
            ret->items = array_grow(ret->items, ret->count, sizeof(*ret->items));
            ret->items[ret->count] = (struct group){ .id = id };
            *place = ++ret->count;
        }
        steps_add(&ret->items[*place - 1].steps, step);
    }
    for (size_t i = 0; i < ret->count; i++)
        qsort(ret->items[i].steps.items, ret->items[i].steps.count, sizeof(struct step *), compare_numbers);
}

static const char *state_of(const struct steps *steps)
{
    const struct step *last = steps->items[steps->count - 1];
    size_t undone = 0;

    for (size_t i = 0; i < steps->count; i++)
        undone += steps->items[i]->is_undone;
    if (undone)
        return undone == steps->count ? "undone" : "partly undone";
    return last->end == STEP_IS_OPEN ? "running" : last->end == STEP_WAS_KILLED ? "killed" : NULL;
}

static char *age_of(const struct step *step)
{
    static const struct {
        int64_t seconds;
        const char *name;
    } units[] = { { 86400, "day" }, { 3600, "hour" }, { 60, "minute" } };
    int64_t seconds = (clock_ns(CLOCK_REALTIME) - step->head.started) / NS_PER_SECOND;

    for (size_t i = 0; i < ARRAY_LEN(units); i++) {
        int64_t count = seconds / units[i].seconds;

        if (count > 0)
            return xformat("%" PRId64 " %s%s ago", count, units[i].name, plural((uint64_t)count));
    }
    return xstrdup("just now");
}

static char *what_ran(const struct group *group)
{
    const struct step *step = group->steps.items[0];

    if (!group->id.text[RUN_ID_LENGTH] || !step->title[0])
        return xstrdup(step->command);
    return step->head.flags & STEP_OF_SERVER ? xformat("%s: %s", step->command, step->title) : xstrdup(step->title);
}

static void paint_group(const struct screen *screen, const struct group *group, const struct net *net, size_t limit)
{
    const char *state = state_of(&group->steps);
    AUTO_FREE char *age = age_of(group->steps.items[0]);
    AUTO_FREE char *text = what_ran(group);

    paint(screen, PLAIN, "%s", screen->out->length ? "\n" : "");
    paint(screen, CYAN, "%s", group->id.text);
    paint(screen, DIM, "  %s  ", age);
    paint_fitted(screen, BOLD, text, strlen(group->id.text) + strlen(age) + 4 + (state ? strlen(state) + 4 : 0));
    if (state)
        paint(screen, YELLOW, "  (%s)", state);
    paint(screen, PLAIN, "\n");
    change_list_paint(screen, group->steps.items[0]->workspace, net, limit);
}

static void add_json(struct buf *out, const struct group *group, const struct net *net)
{
    const struct step *step = group->steps.items[0];
    time_t started = (time_t)(step->head.started / NS_PER_SECOND);
    char time[32];

    strftime(time, sizeof(time), "%FT%TZ", gmtime_r(&started, &(struct tm){ 0 }));
    buf_format(out, "{\"v\":%d,\"id\":\"%s\",\"started\":\"%s\"", JSON_VERSION, group->id.text, time);
    text_add_json_member(out, "workspace", step->workspace);
    text_add_json_member(out, "command", step->command);
    text_add_json_member(out, "title", step->title[0] ? step->title : NULL);
    text_add_json_member(out, "state", state_of(&group->steps) ?: "ended");
    changed_add_lists(net, SIZE_MAX, out);
    buf_add_str(out, "}\n");
}

/* A damaged step is reported, and the others are still shown. */
static int print_groups(const struct config *config, const struct steps *steps)
{
    bool is_one_run = config->command.count;
    AUTO(groups_free) struct groups groups = { 0 };
    AUTO_BUF struct buf out = { 0 };
    struct screen screen = { .shape = output_measure_screen(), .out = &out };
    int status = EXIT_SUCCESS;

    if (!isatty(STDOUT_FILENO))
        screen.shape.columns = 8 * PATH_MAX;
    gather(steps, config->json || (is_one_run && (steps->count > 1 || strchr(config->command.items[0], '.'))),
           is_one_run || config->since || config->json ? SIZE_MAX : RECENT_RUNS, &groups);
    for (const struct group *group = groups.items; group < groups.items + groups.count; group++) {
        AUTO_NET struct net net;
        struct error error;

        if (net_make(&group->steps, &net, &error) < 0)
            status = choose_fail(-EBADMSG, &error);
        else if (config->json)
            add_json(&out, group, &net);
        else
            paint_group(&screen, group, &net, is_one_run ? SIZE_MAX : FILES_IN_LIST);
    }
    if (!groups.count && !config->json)
        paint_line(&screen, PLAIN, "No run has changed anything in %s.", choose_workspace(config));
    return output_print(&out) ?: status;
}

static int list_recent(const struct config *config, const struct history *history)
{
    AUTO_STEPS struct steps steps = { 0 };
    int status = EXIT_SUCCESS;

    for (struct step *step = history->steps; step < history->steps + history->count; step++) {
        if (step_is_in(step, choose_workspace(config)))
            steps_add(&steps, step);
        if (step->workspace)
            continue;
        notice("the journal of %s is damaged", step->name.text);
        status = EXIT_FAILURE;
    }
    return print_groups(config, &steps) ?: status;
}

int command_changes(char *const argv[])
{
    AUTO(config_free) struct config config = { 0 };
    AUTO_HISTORY struct history history = { .folder = -1 };
    AUTO_STEPS struct steps steps = { 0 };
    struct error error;
    int status;

    if (!start_load(CONFIG_FOR_CHANGES, argv, usage, &config, &status))
        return status;
    int result = config.diff && config.json ? error_set(&error, -EINVAL, "expected --diff or --json, not both")
                                            : history_load(&config, "", &history, &error);
    if (result == 0 && !config.command.count && !config.since && !config.diff)
        return list_recent(&config, &history);
    if (result == 0 && (result = choose_steps(&config, &history, &steps, &error)) == 0 && !config.diff)
        return print_groups(&config, &steps);
    if (result == 0)
        result = patch_print(&config, &history, &steps, output_measure_screen(), &error);
    return result < 0 ? choose_fail(result, &error) : EXIT_SUCCESS;
}
