#include "ledger/ledger.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>

#include "common/file.h"
#include "common/path.h"
#include "common/patience.h"
#include "common/text.h"
#include "ledger/arguments.h"
#include "ledger/format.h"
#include "ledger/payload.h"
#include "policy/host_pattern.h"

enum {
    ENVELOPE_SIZE = 160,
};

struct ledger {
    const struct config *config;
    char *path;
    int fd;
    char run_id[17];
    int64_t started_ms;

    pthread_mutex_t lock; /* Over the rest, and the write: lines reach the file in the order of their numbers. */
    uint64_t lines;
    struct buf unwritten;
    int failure; /* Once a line is lost, no later one is taken. */
    time_t second;
    char second_text[32]; /* `second`, as 2026-01-02T03:04:05. */
};

static void format_time(time_t second, const char separators[static 3], char ret[static 32])
{
    struct tm utc;

    gmtime_r(&second, &utc);
    strftime(ret, 32, "%Y-%m-%d %H %M %S", &utc);
    ret[10] = separators[0];
    ret[13] = separators[1];
    ret[16] = separators[2];
}

static char *put_before(char *end, const char *text)
{
    size_t length = strlen(text);

    return memcpy(end - length, text, length); /* NOLINT(bugprone-not-null-terminated-result) */
}

/* Writes what follows a line's number backwards from `at`, and returns where it starts. */
static char *put_envelope(struct ledger *ledger, enum event_type type, char *at)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    if (now.tv_sec != ledger->second)
        format_time(now.tv_sec, "T::", ledger->second_text);
    ledger->second = now.tv_sec;

    at = put_before(put_before(put_before(at, "\",\"payload\":{"), event_type_names[type]), "Z\",\"type\":\"");
    at = decimal_before(at, 1000 + (uint64_t)now.tv_nsec / 1000000);
    *at = '.';
    at = put_before(put_before(at, ledger->second_text), "\",\"timestamp\":\"");
    return put_before(put_before(at, ledger->run_id), ",\"runId\":\"");
}

static int write_event(struct ledger *ledger, enum event_type type, const struct payload *payload)
{
    struct buf *text = &ledger->unwritten;
    char room[ENVELOPE_SIZE], *end = room + sizeof(room);

    LOCK_SCOPE(&ledger->lock);
    char *envelope = put_envelope(ledger, type, end);
    const char *start = put_before(decimal_before(envelope, ++ledger->lines), LEDGER_LINE_START);
    buf_set_length(text, 0);
    buf_add(text, start, (size_t)(end - start));
    buf_add(text, payload->text.data, payload->text.length);
    buf_add_str(text, "}}\n");
    if (ledger->failure == 0)
        ledger->failure = patience_write(ledger->fd, text->data, text->length);
    int result = ledger->failure;
    if (result == 0 && type == EVENT_RUN_FINISHED)
        ledger->failure = -ESHUTDOWN;
    return result;
}

static int write_start(struct ledger *ledger)
{
    const struct config *config = ledger->config;
    AUTO_PAYLOAD struct payload payload = payload_start(&config->judge);
    AUTO_BUF struct buf command = { 0 };

    for (size_t i = 0; i < config->command.count; i++) {
        buf_add_str(&command, i ? " " : "");
        text_add_shell_word(&command, config->command.items[i]);
    }
    payload_add_number(&payload, "version", LEDGER_VERSION);
    payload_add_text(&payload, "command", config->line ? config->line : buf_str(&command));
    payload_add_text(&payload, "tool", config->tool);
    payload_add_text(&payload, "server", config->server);
    payload_add_text(&payload, "workspace", config->workspace);
    payload_add_text(&payload, "cwd", config->cwd);
    payload_add_name(&payload, "mode", policy_mode_names[config->policy.mode]);
    payload_add_name(&payload, "agent", config->policy.agent ? agent_names[config->policy.agent] : NULL);
    payload_add_text(&payload, "reason", config->reason);
    payload_add_text(&payload, "model", config->model);
    payload_add_number(&payload, "pid", getpid());
    return write_event(ledger, EVENT_RUN_STARTED, &payload);
}

/* A file that has content must be a ledger already. If a killed run left half a line in it, that line is ended. */
static int prepare_to_append(int fd, const char **ret_why)
{
    char start[sizeof(LEDGER_LINE_START)] = "", last = '\n';
    struct stat st;

    if (fstat(fd, &st) < 0)
        return -errno;
    if (S_ISCHR(st.st_mode))
        return 0;
    if (S_ISREG(st.st_mode) && st.st_size &&
        (pread(fd, start, sizeof(start) - 1, 0) < 0 || pread(fd, &last, 1, st.st_size - 1) < 0))
        return -errno;
    if (!S_ISREG(st.st_mode) || st.st_nlink > 1)
        *ret_why = "it is not a regular file with one name";
    else if (!str_starts(LEDGER_LINE_START, start) || (st.st_size && !start[0]))
        *ret_why = "it exists and is not a ledger";
    if (*ret_why)
        return -EEXIST;
    if ((st.st_mode & 077) && fchmod(fd, 0600) < 0)
        return -errno;
    return last == '\n' ? 0 : fd_write_all(fd, "\n", 1);
}

static int create_file(struct ledger *ledger, const char **ret_why)
{
    const int flags = O_RDWR | O_APPEND | O_NONBLOCK | O_NOCTTY;

    ledger->fd = file_open_own(ledger->path, flags);
    if (ledger->fd == -ENOENT) {
        AUTO_FREE char *folder = path_parent(ledger->path);
        int result = folder_make_all(folder, 0700);

        if (result < 0)
            return result;
        ledger->fd = file_open_own(ledger->path, flags);
    }
    return ledger->fd < 0 ? ledger->fd : prepare_to_append(ledger->fd, ret_why);
}

/* The id starts with the microsecond, so that the names of one second sort by age too. */
static void choose_names(struct ledger *ledger)
{
    const struct config *config = ledger->config;
    uint32_t tag = (uint32_t)getpid();
    struct timespec now;
    char date[32];

    clock_gettime(CLOCK_REALTIME, &now);
    (void)!getrandom(&tag, sizeof(tag), GRND_NONBLOCK);
    snprintf(ledger->run_id, sizeof(ledger->run_id), "%05" PRIx32 "%07" PRIx32,
             (uint32_t)(now.tv_nsec / 1000) & 0xfffff, tag & 0xfffffff);
    format_time(now.tv_sec, "---", date);
    ledger->path = config->log_file
                       ? xstrdup(config->log_file)
                       : xformat("%s/" LEDGER_FOLDER "/%s-%s" LEDGER_SUFFIX, config->pegg_home, date, ledger->run_id);
}

int ledger_open(const struct config *config, struct ledger **ret, struct error *error)
{
    *ret = NULL;
    if (!config->log && !config->log_file)
        return 0;

    struct ledger *ledger = xcalloc(1, sizeof(*ledger));
    const char *why = NULL;

    *ledger = (struct ledger){ .config = config, .fd = -1, .started_ms = monotonic_ms(), .second = -1 };
    pthread_mutex_init(&ledger->lock, NULL);
    choose_names(ledger);

    int result = create_file(ledger, &why);
    if (result == 0)
        result = write_start(ledger);
    if (result < 0) {
        error_set(error, result, "cannot write the ledger %s: %s", ledger->path, why ? why : strerror(-result));
        ledger_free(ledger);
        return result;
    }
    *ret = ledger;
    return 0;
}

const char *ledger_path(const struct ledger *ledger)
{
    return ledger ? ledger->path : NULL;
}

/* Returns whether the value is there as it was: one that was redacted, cut or respelled names something else. */
static bool add_part(struct payload *payload, const struct fix_part *part)
{
    payload_add_name(payload, "remedy", remedy_names[part->remedy]);
    return payload_add_text(payload, "remedyValue", part->value) && text_is_utf8(part->value);
}

static void add_remedy(struct payload *payload, const struct ledger_decision *decision)
{
    const struct fix *fix = &decision->explanation->fix;

    if (decision->verdict->decision == DECISION_ALLOW || !fix->count)
        return;
    bool exact = add_part(payload, &fix->parts[0]);

    for (size_t i = 1; i < fix->count; i++) {
        AUTO_PAYLOAD struct payload also = payload_start(payload->judge);

        payload_add_name(&also, "action", action_kind_names[fix->parts[i].kind]);
        exact &= add_part(&also, &fix->parts[i]);
        buf_format(&payload->text, "%s{%s}%s", i == 1 ? ",\"also\":[" : ",", also.text.data,
                   i + 1 == fix->count ? "]" : "");
    }
    payload_add_bool(payload, "suggest", exact && !decision->explanation->guards_secret);
}

static void add_request(struct payload *payload, const struct network_action *network, bool is_allowed)
{
    AUTO_BUF struct buf host = { 0 };

    network_add_endpoint(&host, network->host, network);
    payload_add_text(payload, "method", network->request.method);
    payload_add_text(payload, "host", host.data);
    payload_add_text(payload, "urlPath", network->request.path);
    payload_add_name(payload, "credentials", is_allowed ? network->request.credentials : NULL);
}

static void add_arguments(struct payload *payload, const char *key, const char *text)
{
    AUTO_BUF struct buf clean = { 0 };

    arguments_add_redacted(&clean, text, &payload->judge->keys, PAYLOAD_MAX_CHARACTERS);
    payload_add_text(payload, key, buf_str(&clean));
}

static void add_decision(struct payload *payload, const struct ledger_decision *decision)
{
    payload_add_name(payload, "kind", "policy");
    payload_add_name(payload, "decision", decision_names[decision->verdict->decision]);
    payload_add_name(payload, "action", action_kind_names[decision->verdict->kind]);
    payload_add_name(payload, "verb", decision->explanation->verb);
    payload_add_text(payload, "target", buf_str(&decision->explanation->target));
    payload_add_text(payload, "message", buf_str(&decision->explanation->reason));
    payload_add_names(payload, "rules", buf_str(&decision->explanation->rule));
    payload_add_name(payload, "risk", risk_names[decision->verdict->risk]);
    payload_add_text(payload, "tool", decision->tool);
    payload_add_number(payload, "pid", decision->pid);
    payload_add_text(payload, "program", decision->program);
    payload_add_name(payload, "via", decision->via);
    if (decision->routine_probe)
        payload_add_bool(payload, "probe", true);
    if (decision->request)
        add_request(payload, decision->request, decision->verdict->decision == DECISION_ALLOW);
    if (decision->arguments)
        add_arguments(payload, "arguments", decision->arguments);
    add_remedy(payload, decision);
}

int ledger_decision(struct ledger *ledger, const struct ledger_decision *decision)
{
    if (!ledger)
        return 0;

    AUTO_PAYLOAD struct payload payload = payload_start(&ledger->config->judge);
    add_decision(&payload, decision);
    return write_event(ledger, EVENT_POLICY_DECISION, &payload);
}

int ledger_variables_removed(struct ledger *ledger, const struct strlist *names)
{
    if (!ledger)
        return 0;

    AUTO_PAYLOAD struct payload payload = payload_start(&ledger->config->judge);
    payload_add_texts(&payload, "names", names);
    return write_event(ledger, EVENT_VARIABLES_REMOVED, &payload);
}

int ledger_gate(struct ledger *ledger, const struct ledger_gate *gate)
{
    if (!ledger)
        return 0;

    AUTO_PAYLOAD struct payload payload = payload_start(&ledger->config->judge);
    payload_add_text(&payload, "tool", gate->tool);
    add_arguments(&payload, "question", gate->question);
    payload_add_bool(&payload, "allowed", gate->allowed);
    payload_add_name(&payload, "by", gate->by);
    payload_add_name(&payload, "answer", gate->answer);
    payload_add_text(&payload, "reason", gate->reason);
    return write_event(ledger, EVENT_GATE_FINISHED, &payload);
}

int ledger_tool_finished(struct ledger *ledger, const char *tool, bool failed, int64_t duration_ms)
{
    if (!ledger)
        return 0;

    AUTO_PAYLOAD struct payload payload = payload_start(&ledger->config->judge);
    payload_add_text(&payload, "tool", tool);
    payload_add_bool(&payload, "failed", failed);
    payload_add_number(&payload, "durationMs", duration_ms);
    return write_event(ledger, EVENT_TOOL_CALL_FINISHED, &payload);
}

int ledger_finish(struct ledger *ledger, int exit_status, int signal_number)
{
    if (!ledger)
        return 0;

    AUTO_PAYLOAD struct payload payload = payload_start(&ledger->config->judge);
    payload_add_number(&payload, "exitCode", exit_status);
    if (signal_number)
        payload_add_number(&payload, "signal", signal_number);
    payload_add_number(&payload, "durationMs", monotonic_ms() - ledger->started_ms);
    return write_event(ledger, EVENT_RUN_FINISHED, &payload);
}

void ledger_free(struct ledger *ledger)
{
    if (!ledger)
        return;
    fd_close(&ledger->fd);
    pthread_mutex_destroy(&ledger->lock);
    buf_free(&ledger->unwritten);
    free(ledger->path);
    free(ledger);
}
