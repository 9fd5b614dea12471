#include "ledger/summary.h"

#include "common/path.h"
#include "ledger/reader.h"

#define MAX_OPEN_RUNS 100000
#define MAX_ID_MIB 8

/* Runs that share a file may interleave, so each keeps its own count of lines. */
struct open_run {
    uint64_t last_line;
    uint64_t number;
};

struct reading {
    struct summary *summary;
    struct ledger_reader reader;
    struct map open_runs; /* By id. */
    size_t id_bytes;      /* Of those keys. */
    char *first_workspace;
    struct buf path, name;
};

static void run_free(struct run_summary *run)
{
    char *strings[] = { run->id,        run->started, run->command, run->tool,
                        run->workspace, run->mode,    run->agent,   run->reason };

    for (size_t i = 0; i < ARRAY_LEN(strings); i++)
        free(strings[i]);
}

void summary_free(struct summary *summary)
{
    struct tally *tallies[] = { &summary->denials,       &summary->questions,     &summary->programs, &summary->changes,
                                &summary->change_groups, &summary->outside_reads, &summary->network,  &summary->tools };

    for (size_t i = 0; i < ARRAY_LEN(tallies); i++)
        tally_free(tallies[i]);
    for (size_t i = 0; i < SUMMARY_MAX_RUNS; i++)
        run_free(&summary->runs[i]);
}

const struct run_summary *summary_run(const struct summary *summary, uint64_t number)
{
    bool kept = number < summary->run_count && summary->run_count - number <= SUMMARY_MAX_RUNS;

    return kept ? &summary->runs[number % SUMMARY_MAX_RUNS] : NULL;
}

static char *copy_text(struct ledger_reader *reader, enum field field)
{
    return xstrndup(reader_text(reader, field), 16384);
}

/* A run whose first line is lost starts at whichever line comes first, with what that has. */
static uint64_t start_run(struct reading *reading)
{
    struct ledger_reader *reader = &reading->reader;
    struct run_summary *run = &reading->summary->runs[reading->summary->run_count % SUMMARY_MAX_RUNS];

    run_free(run);
    *run = (struct run_summary){
        .id = copy_text(reader, FIELD_RUN_ID),
        .started = copy_text(reader, FIELD_TIMESTAMP),
        .command = copy_text(reader, FIELD_COMMAND),
        .tool = copy_text(reader, FIELD_TOOL),
        .workspace = copy_text(reader, FIELD_WORKSPACE),
        .mode = copy_text(reader, FIELD_MODE),
        .agent = copy_text(reader, FIELD_AGENT),
        .reason = copy_text(reader, FIELD_REASON),
    };
    if (!reading->first_workspace)
        reading->first_workspace = xstrdup(run->workspace);
    return reading->summary->run_count++;
}

static void finish_run(struct reading *reading, uint64_t number)
{
    const struct ledger_reader *reader = &reading->reader;
    struct summary *summary = reading->summary;
    struct run_summary *run = &summary->runs[number % SUMMARY_MAX_RUNS];

    summary->failed_runs += reader_number(reader, FIELD_EXIT_CODE) || reader_number(reader, FIELD_SIGNAL);
    if (!summary_run(summary, number))
        return;
    run->finished = true;
    run->exit_code = reader_number(reader, FIELD_EXIT_CODE);
    run->signal_number = reader_number(reader, FIELD_SIGNAL);
    run->duration_ms = reader_number(reader, FIELD_DURATION);
}

/* Checks the line's number. Returns its run, or NULL if that is no longer kept. */
static const struct run_summary *follow_run(struct reading *reading)
{
    const struct ledger_reader *reader = &reading->reader;
    size_t length = reader->fields[FIELD_RUN_ID].length;
    const char *id = length ? reader->fields[FIELD_RUN_ID].text : "";
    struct open_run *run = map_put(&reading->open_runs, id, length, sizeof(*run));

    if (!run->last_line) {
        run->number = start_run(reading);
        reading->id_bytes += length;
    }
    if (reader->number > run->last_line) {
        reading->summary->missing_lines += reader->number - run->last_line - 1;
        run->last_line = reader->number;
    } else {
        reading->summary->damaged_lines++;
    }

    uint64_t number = run->number;
    if (reader->type == EVENT_RUN_FINISHED) {
        finish_run(reading, number);
        map_remove(&reading->open_runs, id, length);
        reading->id_bytes -= length;
    }
    return summary_run(reading->summary, number);
}

static bool is_file_action(const struct ledger_reader *reader)
{
    for (enum action_kind kind = 0; kind < ACTION_KIND_COUNT; kind++)
        if (reader_is(reader, FIELD_ACTION, action_kind_names[kind]))
            return action_kind_is_file(kind);
    return false;
}

/* Paths are shown relative to the first run's workspace, so those of any other must be whole. */
static const char *read_target(struct reading *reading, const struct run_summary *run)
{
    const char *target = reader_text(&reading->reader, FIELD_TARGET);

    if (!run || target[0] == '/' || str_eq(run->workspace, reading->first_workspace) || !run->workspace[0] ||
        !is_file_action(&reading->reader))
        return target;
    buf_set_length(&reading->path, 0);
    buf_format(&reading->path, "%s/%s", run->workspace, target);
    return reading->path.data;
}

static void count_denial(struct reading *reading, const struct run_summary *run)
{
    struct ledger_reader *reader = &reading->reader;
    const char *target = read_target(reading, run);
    AUTO_FREE char *also = xstrndup(reader->fields[FIELD_ALSO].text ?: "", reader->fields[FIELD_ALSO].length);
    bool is_elsewhere = run && is_file_action(reader) && !str_eq(run->workspace, reading->first_workspace);
    bool critical = reader_is(reader, FIELD_RISK, risk_names[RISK_CRITICAL]);
    struct tally_event event = {
        .texts = {
            [DENIAL_VERB] = reader_text(reader, FIELD_VERB),
            [DENIAL_TARGET] = target,
            [DENIAL_RULE] = reader_text(reader, FIELD_RULES),
            [DENIAL_REASON] = reader_text(reader, FIELD_MESSAGE),
            [DENIAL_ACTION] = reader_text(reader, FIELD_ACTION),
            [DENIAL_REMEDY] = reader_text(reader, FIELD_REMEDY),
            [DENIAL_REMEDY_VALUE] = reader_text(reader, FIELD_REMEDY_VALUE),
 [DENIAL_ALSO] = also,
 [DENIAL_BASE] = is_elsewhere ? run->workspace : "",
            [DENIAL_TOOL] = reader_text(reader, FIELD_TOOL),
        },
        .key_texts = DENIAL_REASON,
        .urgent = critical,
    };
    struct row *row = tally_add(&reading->summary->denials, &event);

    if (row)
        row->flags = critical ? DENIAL_CRITICAL : reader_is_true(reader, FIELD_SUGGEST) ? DENIAL_SUGGESTED : 0;
}

/* The first `length` bytes of `text`, until the next call. */
static const char *head_of(struct reading *reading, const char *text, size_t length)
{
    buf_set_length(&reading->name, 0);
    buf_add(&reading->name, text, length);
    return reading->name.data;
}

static void count_change(struct reading *reading, const char *path)
{
    const struct ledger_reader *reader = &reading->reader;
    const char *slash = path[0] == '/' ? strrchr(path, '/') : strchr(path, '/');
    const char *group = head_of(reading, path, slash ? (size_t)(slash - path) + 1 : 0);
    struct tally_event event = { { path, group },
                                 .key_texts = 1,
                                 .urgent = reader_is(reader, FIELD_ACTION, "delete_file") };
    struct row *row = tally_add(&reading->summary->changes, &event);
    struct row *folder =
        tally_add(&reading->summary->change_groups, &(struct tally_event){ { group }, .key_texts = 1 });

    if (folder && !row)
        folder->marked++;
    if (!row)
        return;
    row->flags = row->count == 1 ? (reader_is(reader, FIELD_VERB, "write") ? CHANGE_NEW : 0) : row->flags & CHANGE_NEW;
    row->flags |= reader_is(reader, FIELD_VERB, "delete") ? CHANGE_DELETED
                  : reader_is(reader, FIELD_VERB, "move") ? CHANGE_MOVED
                                                          : 0;
}

static void count_allowed(struct reading *reading, const char *target)
{
    struct ledger_reader *reader = &reading->reader;
    struct summary *summary = reading->summary;

    summary->allowed++;
    if (reader_is(reader, FIELD_ACTION, action_kind_names[ACTION_READ_FILE])) {
        summary->reads++;
        if (target[0] == '/' && target != reading->path.data)
            tally_add(&summary->outside_reads, &(struct tally_event){ { target }, .key_texts = 1 });
    } else if (is_file_action(reader)) {
        if (!reader_is(reader, FIELD_VERB, "link"))
            count_change(reading, target);
    } else if (reader_is(reader, FIELD_VERB, "run")) {
        const char *program = head_of(reading, target, strcspn(target, " "));

        tally_add(&summary->programs, &(struct tally_event){ { program, target }, .key_texts = 1 });
    } else if (reader_is(reader, FIELD_VERB, "call")) {
        tally_add(&summary->tools, &(struct tally_event){ { target }, .key_texts = 1 });
    } else {
        tally_add(&summary->network,
                  &(struct tally_event){ { target, reader_text(reader, FIELD_VERB) }, .key_texts = 2 });
    }
}

/* An `ask` is followed by a second line with its outcome, which is the one that counts. */
static void count_decision(struct reading *reading, const struct run_summary *run)
{
    const struct ledger_reader *reader = &reading->reader;

    if (reader_is(reader, FIELD_DECISION, decision_names[DECISION_ALLOW]))
        count_allowed(reading, read_target(reading, run));
    else if (reader_is_true(reader, FIELD_PROBE))
        reading->summary->probes++;
    else if (reader_is(reader, FIELD_DECISION, decision_names[DECISION_DENY]))
        count_denial(reading, run);
}

static void count_question(struct reading *reading)
{
    struct ledger_reader *reader = &reading->reader;
    struct tally_event event = {
        .texts = {
            [QUESTION_TEXT] = reader_text(reader, FIELD_QUESTION),
            [QUESTION_OUTCOME] = reader_is_true(reader, FIELD_ALLOWED) ? "allowed" : "denied",
            [QUESTION_BY] = reader_text(reader, FIELD_BY),
            [QUESTION_REASON] = reader_text(reader, FIELD_REASON),
        },
        .key_texts = QUESTION_REASON,
    };

    tally_add(&reading->summary->questions, &event);
}

static void count_failed_call(struct reading *reading)
{
    const char *tool = reader_text(&reading->reader, FIELD_TOOL);
    struct row *row = tally_find(&reading->summary->tools, &tool, 1);

    if (row)
        row->marked++;
}

static int count_events(struct reading *reading, const char *name, struct error *error)
{
    struct ledger_reader *reader = &reading->reader;
    int result;

    while ((result = reader_next(reader)) > 0) {
        if (reader_number(reader, FIELD_VERSION) > LEDGER_VERSION)
            return error_set(error, -EINVAL, "%s: a newer pegg-run wrote this ledger", name);
        if (reading->open_runs.count > MAX_OPEN_RUNS)
            return error_set(error, -EFBIG, "%s: over %d runs never finish", name, MAX_OPEN_RUNS);
        if (reading->id_bytes > (size_t)MAX_ID_MIB << 20)
            return error_set(error, -EFBIG, "%s: the ids of unfinished runs take over %d MiB", name, MAX_ID_MIB);

        const struct run_summary *run = follow_run(reading);
        reading->summary->events++;
        if (reader->type == EVENT_POLICY_DECISION)
            count_decision(reading, run);
        else if (reader->type == EVENT_GATE_FINISHED)
            count_question(reading);
        else if (reader->type == EVENT_TOOL_CALL_FINISHED && reader_is_true(reader, FIELD_FAILED))
            count_failed_call(reading);
    }
    if (result < 0)
        return error_set(error, result, "cannot read %s: %s", name, strerror(-result));
    if (!reading->summary->events)
        return error_set(error, -EINVAL, "%s: not a ledger: no line is a numbered event", name);
    return 0;
}

int summary_read(int fd, const char *name, struct summary *ret, struct error *error)
{
    struct reading reading = { .summary = memset(ret, 0, sizeof(*ret)), .reader.fd = fd };
    int result = count_events(&reading, name, error);

    ret->damaged_lines += reading.reader.damaged_lines;
    ret->cut_lines = reading.reader.cut_lines;
    reader_free(&reading.reader);
    map_free(&reading.open_runs);
    free(reading.first_workspace);
    buf_free(&reading.path);
    buf_free(&reading.name);
    return result;
}

const char *summary_change_name(const struct row *change)
{
    if (change->flags & CHANGE_NEW)
        return change->flags == CHANGE_NEW ? "created" : "temporary";
    return change->flags & CHANGE_DELETED ? "deleted" : change->flags & CHANGE_MOVED ? "moved" : "edited";
}

static void add_part(const struct row *denial, const char *remedy, const char *action, const char *value,
                     struct fix *fix)
{
    const char *base = denial->texts[DENIAL_BASE];
    AUTO_FREE char *whole = base[0] ? path_clean(base, value) : xstrdup(value);
    enum action_kind kind = ACTION_KIND_COUNT - 1;

    while (kind != ACTION_UNKNOWN && !str_eq(action, action_kind_names[kind]))
        kind--;
    for (enum remedy known = REMEDY_NONE + 1; value[0] && known < REMEDY_COUNT; known++)
        if (str_eq(remedy, remedy_names[known]))
            fix_add(fix, known, known == REMEDY_ALLOW_DELETE ? ACTION_DELETE_FILE : kind, whole);
}

void summary_fix(const struct row *denial, struct fix *ret)
{
    const char *const *texts = denial->texts;
    struct json also = { 0 };

    add_part(denial, texts[DENIAL_REMEDY], texts[DENIAL_ACTION], texts[DENIAL_REMEDY_VALUE], ret);
    if (json_validate(texts[DENIAL_ALSO], strlen(texts[DENIAL_ALSO]), JSON_PLAIN, &also, NULL) < 0)
        return;
    for (struct json_cursor part = { 0 }; json_next(also, &part);) {
        AUTO_FREE char *remedy = json_string_dup(json_member(part.value, "remedy"));
        AUTO_FREE char *action = json_string_dup(json_member(part.value, "action"));
        AUTO_FREE char *value = json_string_dup(json_member(part.value, "remedyValue"));

        if (remedy && action && value)
            add_part(denial, remedy, action, value, ret);
    }
}

bool summary_add_flag(struct buf *out, const struct row *denial)
{
    AUTO_FIX struct fix fix = { 0 };

    summary_fix(denial, &fix);
    if (fix_has_rule(&fix))
        return false;
    fix_add_flags(&fix, out);
    return fix.count > 0;
}
