/* A summary as one screen: what needs attention comes first, and the sections share the lines that there are. */
#include <inttypes.h>

#include "common/json_scan.h"
#include "common/text.h"
#include "ledger/changes.h"

struct section {
    const char *title;
    const char *unit; /* What `events` counts. */
    uint64_t events;
    size_t items;
    size_t item_lines;
    /* Draws up to `room` items, and returns how many events they stand for. */
    uint64_t (*draw)(const struct screen *screen, const struct section *section);
    const struct tally *tally;
    size_t room;
};

static void draw_denial(const struct screen *screen, const struct row *row)
{
    AUTO_BUF struct buf flag = { 0 };
    AUTO_BUF struct buf safe = { 0 };
    bool critical = row->flags & DENIAL_CRITICAL;

    paint_counted(screen, critical ? BOLD RED : RED, row->texts[DENIAL_VERB], row->texts[DENIAL_TARGET], row->count);
    paint(screen, PLAIN, "%*s", INDENT, "");
    if (critical)
        paint(screen, BOLD RED, "critical: ");

    size_t used = INDENT + (critical ? strlen("critical: ") : 0);
    used += paint_fitted(screen, DIM, row->texts[DENIAL_REASON], used);
    if (!summary_add_flag(&flag, row) && (row->flags & DENIAL_SUGGESTED))
        buf_add_str(&flag, "a rule from --suggest");
    if (flag.length) {
        /* The flag is there to be copied, so it is never cut. */
        text_add_escaped(&safe, flag.data, flag.length);
        if (used + strlen("; allow with ") + safe.length <= screen->shape.columns)
            paint(screen, DIM, "; allow with ");
        else
            paint(screen, DIM, "\n%*sallow with ", INDENT, "");
        paint(screen, CYAN, "%s", safe.data);
    }
    paint(screen, PLAIN, "\n");
}

/* Critical denials, then the first of each rule, then the rest: a flood of one kind does not hide another. */
static uint64_t draw_denials(const struct screen *screen, const struct section *section)
{
    const struct tally *denials = section->tally;
    AUTO(map_free) struct map rules = { 0 };
    AUTO_FREE unsigned char *ranks = xcalloc(denials->count, 1);
    size_t room = section->room;
    uint64_t shown = 0;

    for (size_t i = 0; i < denials->count; i++) {
        const char *rule = denials->rows[i]->texts[DENIAL_RULE];
        bool *seen = map_put(&rules, rule, strlen(rule), sizeof(*seen));

        ranks[i] = (unsigned char)(*seen * 2 + !(denials->rows[i]->flags & DENIAL_CRITICAL));
        *seen = true;
    }
    for (unsigned rank = 0; rank < 4; rank++)
        for (size_t i = 0; room && i < denials->count; i++)
            if (ranks[i] == rank) {
                draw_denial(screen, denials->rows[i]);
                shown += denials->rows[i]->count;
                room--;
            }
    return shown;
}

/* A question that nobody could answer says no more than its denial does. */
static bool was_answered(const struct row *question)
{
    return !str_eq(question->texts[QUESTION_BY], "nobody");
}

static uint64_t draw_questions(const struct screen *screen, const struct section *section)
{
    uint64_t shown = 0;

    for (size_t i = 0, room = section->room; room && i < section->tally->count; i++) {
        const struct row *row = section->tally->rows[i];
        const char *outcome = row->texts[QUESTION_OUTCOME], *reason = row->texts[QUESTION_REASON];

        if (!was_answered(row))
            continue;
        AUTO_FREE char *why = xformat("%s%s%s", row->texts[QUESTION_BY], reason[0] ? ": " : "", reason);
        paint_counted(screen, str_eq(outcome, "allowed") ? GREEN : RED, outcome, row->texts[QUESTION_TEXT], row->count);
        paint(screen, PLAIN, "%*s", INDENT, "");
        paint_fitted(screen, DIM, why, INDENT);
        paint(screen, PLAIN, "\n");
        shown += row->count;
        room--;
    }
    return shown;
}

static void draw_plain_row(const struct screen *screen, const struct tally *tally, const struct row *row)
{
    const char *name = row->texts[PLAIN_NAME], *detail = row->texts[PLAIN_DETAIL];
    AUTO_FREE char *count = xformat("%s x", grouped(row->count).text);
    AUTO_FREE char *failed = row->marked ? xformat("%s failed", grouped(row->marked).text) : xstrdup("");

    if (tally == &screen->summary->programs)
        paint_row(screen, DIM, count, detail, row->count > 1 ? "(the first)" : "");
    else if (tally == &screen->summary->network)
        paint_counted(screen, CYAN, detail, name, row->count);
    else
        paint_row(screen, DIM, count, name, failed);
}

/* Where the rows outnumber the lines, the last line has as many bare names as fit. */
static uint64_t draw_plain(const struct screen *screen, const struct section *section)
{
    const struct tally *tally = section->tally;
    size_t in_full = section->room - (section->room < tally->count);
    AUTO_BUF struct buf names = { 0 };
    uint64_t shown = 0;

    for (size_t i = 0; i < tally->count; i++) {
        if (i < in_full)
            draw_plain_row(screen, tally, tally->rows[i]);
        else if (!paint_gather(screen, &names, tally->rows[i]->texts[PLAIN_NAME]))
            break;
        shown += tally->rows[i]->count;
    }
    if (names.length)
        paint_row(screen, DIM, in_full ? "also" : "", names.data, "");
    return shown;
}

static uint64_t draw_changes(const struct screen *screen, const struct section *section)
{
    return changes_draw(screen, section->room);
}

static char *describe_end(const struct run_summary *run)
{
    const char *signal_name =
        run->signal_number > 0 && run->signal_number < 32 ? sigabbrev_np((int)run->signal_number) : NULL;

    if (!run->finished)
        return xstrdup("no end");
    if (signal_name)
        return xformat("SIG%s", signal_name);
    return xformat("%s %" PRId64, run->signal_number ? "signal" : "exit",
                   run->signal_number ? run->signal_number : run->exit_code);
}

static const char *style_of_end(const struct run_summary *run)
{
    return !run->finished ? YELLOW : run->exit_code || run->signal_number ? RED : GREEN;
}

static char *describe_duration(int64_t ms)
{
    if (ms < 1000)
        return xformat("%" PRId64 " ms", ms);
    if (ms < 60000)
        return xformat("%.1f s", (double)ms / 1000);
    return xformat("%" PRId64 " min %" PRId64 " s", ms / 60000, ms / 1000 % 60);
}

static uint64_t draw_runs(const struct screen *screen, const struct section *section)
{
    for (uint64_t number = section->events - section->room; number < section->events; number++) {
        const struct run_summary *run = summary_run(screen->summary, number);
        AUTO_FREE char *end = describe_end(run);
        AUTO_FREE char *duration = describe_duration(run->duration_ms);

        paint_row(screen, style_of_end(run), end, run->command, run->finished ? duration : "");
    }
    return section->room;
}

static void draw_only_run(const struct screen *screen, const struct run_summary *run)
{
    AUTO_FREE char *end = describe_end(run);
    AUTO_FREE char *duration = describe_duration(run->duration_ms);

    paint_line(screen, BOLD, "$ %s", run->command[0] ? run->command : "(unknown)");
    if (run->finished)
        paint_line(screen, style_of_end(run), "%s after %s", end, duration);
    else
        paint_line(screen, YELLOW, "did not finish: it was killed, or is still running");
    if (run->reason[0])
        paint_line(screen, PLAIN, "reason: %s", run->reason);
}

static void draw_heading(const struct screen *screen)
{
    const struct summary *summary = screen->summary;
    const struct run_summary *last = summary_run(summary, summary->run_count - 1);

    if (summary->run_count == 1)
        draw_only_run(screen, last);
    else
        paint_line(screen, BOLD, "%s runs, %s failed; the last:", grouped(summary->run_count).text,
                   grouped(summary->failed_runs).text);
    if (strlen(last->started) >= 20 && str_ends(last->started, "Z") && last->mode[0])
        paint_line(screen, DIM, "%.10s %.8s UTC, %s mode%s%s, in %s", last->started, last->started + 11, last->mode,
                   last->agent[0] ? ", " : "", last->agent, last->workspace[0] ? last->workspace : "no workspace");
    if (summary->missing_lines || summary->damaged_lines)
        paint_line(screen, BOLD RED, "The ledger is incomplete: %s line%s missing, %s damaged.",
                   grouped(summary->missing_lines).text, plural(summary->missing_lines),
                   grouped(summary->damaged_lines).text);
    if (summary->cut_lines)
        paint_line(screen, YELLOW, "A run's last line was cut short.");
}

/* Every section gets a gap, a title and one item, and then they take turns. */
static void share_lines(struct section sections[], size_t count, size_t lines)
{
    size_t used = 0;

    for (struct section *section = sections; section < sections + count; section++) {
        section->room = section->items > 0;
        used += section->room * (2 + section->item_lines);
    }
    for (size_t turn = 1; turn < lines; turn++)
        for (struct section *section = sections; section < sections + count; section++)
            if (section->room < section->items && used + section->item_lines <= lines) {
                section->room++;
                used += section->item_lines;
            }
}

static void draw_section(const struct screen *screen, const struct section *section)
{
    AUTO_BUF struct buf body = { 0 };
    uint64_t rest = section->events - section->draw(&(struct screen){ screen->summary, screen->shape, &body }, section);

    paint(screen, PLAIN, "\n");
    paint(screen, BOLD, "%s", section->title);
    paint(screen, DIM, "  %s %s%s", grouped(section->events).text, section->unit, plural(section->events));
    if (rest)
        paint(screen, DIM, ", %s not shown (see --json)", grouped(rest).text);
    paint(screen, PLAIN, "\n%s", buf_str(&body));
}

static struct section section_of(const char *title, const char *unit, const struct tally *tally)
{
    return (struct section){ title, unit, tally->events, tally->count, 1, draw_plain, tally, 0 };
}

static struct section questions_section(const struct tally *questions)
{
    struct section section = { "Asked", "question", questions->unlisted, 0, 2, draw_questions, questions, 0 };

    for (size_t i = 0; i < questions->count; i++) {
        section.items += was_answered(questions->rows[i]);
        section.events += was_answered(questions->rows[i]) ? questions->rows[i]->count : 0;
    }
    return section;
}

static size_t count_lines(const struct buf *text)
{
    return json_line_at(buf_str(text), text->length) - 1;
}

void summary_print_screen(const struct summary *summary, struct screen_shape shape, struct buf *out)
{
    const struct screen screen = { summary, shape, out };
    const struct tally *denials = &summary->denials, *changes = &summary->change_groups;
    size_t runs = summary->run_count < SUMMARY_MAX_RUNS ? (size_t)summary->run_count : SUMMARY_MAX_RUNS;
    struct section sections[] = {
        { "Runs", "run", summary->run_count, runs > 1 ? runs : 0, 1, draw_runs, NULL, 0 },
        { "Denied", "action", denials->events, denials->count, 2, draw_denials, denials, 0 },
        questions_section(&summary->questions),
        { "Changed", "operation", changes->events, changes_count_lines(summary), 1, draw_changes, changes, 0 },
        section_of("Network", "action", &summary->network),
        section_of("Ran", "command", &summary->programs),
        section_of("Called", "tool call", &summary->tools),
        section_of("Read outside the workspace", "time", &summary->outside_reads),
    };

    draw_heading(&screen);

    /* A long flag takes a line that was not counted, so draw again with fewer until it all fits. */
    size_t heading = out->length, lines = shape.lines;
    do {
        buf_set_length(out, heading);
        share_lines(sections, ARRAY_LEN(sections), lines);
        for (size_t i = 0; i < ARRAY_LEN(sections); i++)
            if (sections[i].items)
                draw_section(&screen, &sections[i]);
        paint(&screen, PLAIN, "\n");
        paint_line(&screen, DIM, "%s allowed (%s read%s), %s denied, %s routine probe%s refused",
                   grouped(summary->allowed).text, grouped(summary->reads).text, plural(summary->reads),
                   grouped(denials->events).text, grouped(summary->probes).text, plural(summary->probes));
    } while (count_lines(out) > shape.lines && lines-- > 0);
}
