/* A summary as JSON, a row a line. */
#include <inttypes.h>

#include "common/text.h"
#include "ledger/summary.h"

struct list {
    const char *key;
    const struct tally *tally;
    const char *text_keys[ROW_MAX_TEXTS]; /* NULL leaves a text out. */
    void (*add_rest)(struct buf *out, const struct row *row);
};

static void add_text(struct buf *out, const char *key, const char *text)
{
    buf_format(out, "\"%s\": ", key);
    text_add_json(out, text, strlen(text));
    buf_add_str(out, ", ");
}

static void add_denial_rest(struct buf *out, const struct row *row)
{
    AUTO_BUF struct buf flag = { 0 };

    if (summary_add_flag(&flag, row))
        add_text(out, "flag", flag.data);
    buf_format(out, "\"critical\": %s, ", row->flags & DENIAL_CRITICAL ? "true" : "false");
}

static void add_change_rest(struct buf *out, const struct row *row)
{
    add_text(out, "change", summary_change_name(row));
}

static void add_tool_rest(struct buf *out, const struct row *row)
{
    buf_format(out, "\"failed\": %" PRIu64 ", ", row->marked);
}

static void add_list(struct buf *out, const struct list *list)
{
    buf_format(out, "  \"%s\": [", list->key);
    for (size_t i = 0; i < list->tally->count; i++) {
        const struct row *row = list->tally->rows[i];

        buf_add_str(out, i ? ",\n    {" : "\n    {");
        for (size_t text = 0; text < ROW_MAX_TEXTS; text++)
            if (list->text_keys[text])
                add_text(out, list->text_keys[text], row->texts[text]);
        if (list->add_rest)
            list->add_rest(out, row);
        buf_format(out, "\"count\": %" PRIu64 "}", row->count);
    }
    buf_add_str(out, list->tally->count ? "\n  ],\n" : "],\n");
}

static void add_run(struct buf *out, const struct run_summary *run)
{
    const char *const texts[][2] = {
        { "runId", run->id },    { "started", run->started },     { "command", run->command },
        { "tool", run->tool },   { "workspace", run->workspace }, { "mode", run->mode },
        { "agent", run->agent }, { "reason", run->reason },
    };

    buf_add_str(out, "    {");
    for (size_t i = 0; i < ARRAY_LEN(texts); i++)
        if (texts[i][1][0])
            add_text(out, texts[i][0], texts[i][1]);
    if (run->finished)
        buf_format(out, "\"exitCode\": %" PRId64 ", \"signal\": %" PRId64 ", \"durationMs\": %" PRId64 ", ",
                   run->exit_code, run->signal_number, run->duration_ms);
    buf_format(out, "\"finished\": %s}", run->finished ? "true" : "false");
}

static void add_counts(struct buf *out, const struct summary *summary)
{
    const struct {
        const char *key;
        uint64_t count;
    } counts[] = {
        { "runs", summary->run_count },
        { "events", summary->events },
        { "allowed", summary->allowed },
        { "denied", summary->denials.events },
        { "asked", summary->questions.events },
        { "reads", summary->reads },
        { "probes", summary->probes },
        { "missingLines", summary->missing_lines },
        { "damagedLines", summary->damaged_lines },
        { "cutLines", summary->cut_lines },
    };

    for (size_t i = 0; i < ARRAY_LEN(counts); i++)
        buf_format(out, "%s\"%s\": %" PRIu64, i ? ", " : "  \"counts\": {", counts[i].key, counts[i].count);
    buf_add_str(out, "},\n");
}

void summary_print_json(const struct summary *summary, struct buf *out)
{
    const struct list lists[] = {
        { "denied",
          &summary->denials,
          { "verb", "target", "rule", "reason", "action", [DENIAL_TOOL] = "tool" },
          add_denial_rest },
        { "asked", &summary->questions, { "question", "outcome", "by", "reason" }, NULL },
        { "changed", &summary->changes, { "path" }, add_change_rest },
        { "network", &summary->network, { "target", "verb" }, NULL },
        { "ran", &summary->programs, { "program", "first" }, NULL },
        { "called", &summary->tools, { "tool" }, add_tool_rest },
        { "readOutside", &summary->outside_reads, { "path" }, NULL },
    };
    uint64_t first = summary->run_count > SUMMARY_MAX_RUNS ? summary->run_count - SUMMARY_MAX_RUNS : 0;

    buf_format(out, "{\n  \"version\": %d,\n", LEDGER_VERSION);
    add_counts(out, summary);
    for (uint64_t number = first; number < summary->run_count; number++) {
        buf_add_str(out, number > first ? ",\n" : "  \"runs\": [\n");
        add_run(out, summary_run(summary, number));
    }
    buf_add_str(out, "\n  ],\n");
    for (size_t i = 0; i < ARRAY_LEN(lists); i++)
        add_list(out, &lists[i]);
    for (size_t i = 0; i < ARRAY_LEN(lists); i++)
        buf_format(out, "%s\"%s\": %" PRIu64, i ? ", " : "  \"unlisted\": {", lists[i].key, lists[i].tally->unlisted);
    buf_add_str(out, "}\n}\n");
}
