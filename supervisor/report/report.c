#include "report/report.h"

#include "common/map.h"
#include "common/notice.h"
#include "ledger/payload.h"
#include "report/changed.h"
#include "report/destination.h"
#include "secrets/redact.h"

enum {
    REPORT_VERSION = 1,
    DENIAL_LIMIT = 100,
    DENIAL_BYTES = 48 * 1024,
};

static const struct {
    enum exit_status status;
    const char *name;
} own_ends[] = {
    { EXIT_TIMED_OUT, "timed_out" }, { EXIT_CANNOT_START, "cannot_start" }, { EXIT_DENIED, "denied" },
    { EXIT_NOT_FOUND, "not_found" }, { EXIT_CANCELLED, "cancelled" },       { EXIT_PAST_LIMIT, "killed" },
};

static struct {
    pthread_mutex_t lock;
    const struct config *config; /* NULL while no report is open. */
    struct destination destination;
    int64_t started_ms;
    struct map lines;
    struct buf denials; /* The elements of a JSON array. */
    bool has_more_denials;
    struct strlist removed;
    const char *limit;
} report = { .lock = PTHREAD_MUTEX_INITIALIZER };

int report_open(const struct config *config, bool is_config_whole, struct error *error)
{
    /* A call that joins a session may load its config twice. */
    if (!config->report_file || report.config)
        return 0;
    int result = destination_open(config, is_config_whole, &report.destination, error);

    report.config = result < 0 ? NULL : config;
    report.started_ms = monotonic_ms();
    return result;
}

bool report_is_open(void)
{
    LOCK_SCOPE(&report.lock);
    return report.config != NULL;
}

const char *report_path(void)
{
    return report.destination.path;
}

/* A fix that repeats a secret is left out, since it would not work once redacted. */
static void add_fix(struct payload *payload, const struct explanation *explanation)
{
    AUTO_BUF struct buf fix = { 0 };
    AUTO_BUF struct buf redacted = { 0 };

    fix_add_json(&explanation->fix, &fix);
    if (!fix.length || fix.length > DENIAL_BYTES / 4)
        return;
    redact_with_keys(&redacted, fix.data, fix.length, &payload->judge->keys);
    if (!buf_equals(&fix, &redacted))
        return;
    buf_add_str(&payload->text, fix.data);
    payload_add_bool(payload, "fix_opens_secret", explanation->guards_secret);
}

void report_denial(const char *line, const struct verdict *verdict, const struct explanation *explanation)
{
    LOCK_SCOPE(&report.lock);
    if (!report.config || map_get(&report.lines, line, strlen(line)))
        return;
    report.has_more_denials = report.lines.count >= DENIAL_LIMIT || report.denials.length >= DENIAL_BYTES;
    if (report.has_more_denials)
        return;
    AUTO_PAYLOAD struct payload payload = payload_start(&report.config->judge);

    map_put(&report.lines, line, strlen(line), 1);
    payload_add_text(&payload, "line", line);
    if (verdict) {
        payload_add_name(&payload, "kind", action_kind_names[verdict->kind]);
        payload_add_text(&payload, "target", buf_str(&explanation->target));
        payload_add_text(&payload, "rule", buf_str(&explanation->rule));
        payload_add_text(&payload, "reason", buf_str(&explanation->reason));
        add_fix(&payload, explanation);
    }
    buf_format(&report.denials, "%s{%s}", report.denials.length ? "," : "", payload.text.data);
}

void report_removed_variables(const struct strlist *names)
{
    LOCK_SCOPE(&report.lock);
    for (size_t i = 0; report.config && i < names->count; i++)
        strlist_add(&report.removed, names->items[i]);
}

void report_limit(const char *option)
{
    LOCK_SCOPE(&report.lock);
    report.limit = option;
}

static const char *name_of_end(const struct call_end *end)
{
    for (size_t i = 0; end->is_own && i < ARRAY_LEN(own_ends); i++)
        if ((int)own_ends[i].status == end->status)
            return own_ends[i].name;
    return end->signal_number ? "signal" : "exited";
}

static void add_end(struct payload *payload, const struct call_end *end)
{
    AUTO_FREE char *message = end->is_own && end->status == EXIT_CANNOT_START ? notice_last() : NULL;
    const char *limit = end->is_own && end->status == EXIT_PAST_LIMIT ? report.limit : NULL;

    payload_add_number(payload, "status", end->status);
    payload_add_name(payload, "set_by", end->is_own ? "pegg-run" : "command");
    payload_add_name(payload, "end", limit ? "limit" : name_of_end(end));
    if (end->signal_number)
        payload_add_number(payload, "signal", end->signal_number);
    payload_add_name(payload, "limit", limit);
    payload_add_text(payload, "message", message);
    payload_add_number(payload, "duration_ms", monotonic_ms() - report.started_ms);
}

/* Returns the config if the report was open. Nothing is added to it afterwards, so it can be read with no lock. */
static const struct config *stop_gathering(void)
{
    LOCK_SCOPE(&report.lock);
    const struct config *config = report.config;

    report.config = NULL;
    return config;
}

void report_write(const struct call_end *end, const struct journal *journal)
{
    const struct config *config = stop_gathering();

    if (!config)
        return;
    AUTO_PAYLOAD struct payload payload = payload_start(&config->judge);

    payload_add_number(&payload, "v", REPORT_VERSION);
    add_end(&payload, end);
    payload_add_text(&payload, "workspace", config->workspace);
    buf_format(&payload.text, ",\"denials\":[%s]", buf_str(&report.denials));
    payload_add_bool(&payload, "more_denials", report.has_more_denials);
    changed_add_json(config, journal, end->ran_without_undo, &payload.text);
    payload_add_texts(&payload, "removed_variables", &report.removed);

    AUTO_FREE char *text = xformat("{%s}\n", payload.text.data);
    int result = destination_write(&report.destination, text, strlen(text));
    if (result < 0)
        notice("cannot write the report to %s: %s", config->report_file, strerror(-result));
}
