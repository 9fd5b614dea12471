#include "gate/sources.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/text.h"
#include "gate/engines.h"
#include "gate/tainted.h"
#include "judge/wire.h"
#include "proc/parts.h"
#include "secrets/redact.h"

#define DEFAULT_TIMEOUT_SECONDS 30
#define MAX_TIMEOUT_SECONDS 3600
/* pegg-judge keeps the deadline itself; it is killed this much later if it did not. */
#define GRACE_MS 1000

bool judge_is_set_up(const struct config *config)
{
    return config->judge.provider_count > 0 || (config->judge.provider && config->judge.provider[0]);
}

void judge_keep_history(const struct config *config, struct history *ret)
{
    struct stat st;

    if (!config->history_file || !judge_is_set_up(config))
        return;
    /* A pipe can be read only once, and in the workspace a program could write the user's consent for itself. */
    ret->kept =
        (stat(config->history_file, &st) == 0 && !S_ISREG(st.st_mode)) || tainted_path(config, config->history_file);
    if (!ret->kept)
        return;

    AUTO_CLOSE int fd = open(config->history_file, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    ret->result = fd < 0 ? -errno : fd_read_all(fd, JUDGE_MAX_HISTORY, &ret->text);
}

static int add_history(struct buf *out, const struct config *config, const struct history *history)
{
    if (history->kept) {
        buf_add(out, buf_str(&history->text), history->text.length);
        return history->result;
    }
    return config->history_file ? file_read_at(AT_FDCWD, config->history_file, 0, JUDGE_MAX_HISTORY, out) : 0;
}

static void add_strings(struct buf *out, const char *key, const struct strlist *strings)
{
    buf_format(out, ",\"%s\":[", key);
    for (size_t i = 0; i < strings->count; i++) {
        buf_add_str(out, i ? "," : "");
        text_add_json(out, strings->items[i], strlen(strings->items[i]));
    }
    buf_add_char(out, ']');
}

static void add_engine(struct buf *out, const struct engine *engine)
{
    buf_format(out, "{\"protocol\":\"%s\"", judge_protocol_names[engine->protocol]);
    text_add_json_member(out, "url", engine->url);
    text_add_json_member(out, "model", engine->model);
    text_add_json_member(out, "key", engine->provider->api_key);
    add_strings(out, "headers", &engine->provider->headers);
    buf_add_char(out, '}');
}

static int64_t timeout_ms(const struct engines *engines)
{
    double seconds = engines->items[0].provider->timeout_seconds;

    if (seconds <= 0)
        seconds = DEFAULT_TIMEOUT_SECONDS;
    return (int64_t)((seconds < MAX_TIMEOUT_SECONDS ? seconds : MAX_TIMEOUT_SECONDS) * 1000);
}

static struct ruling failure(const char *what, const char *why)
{
    return ruling_make(SOURCE_JUDGE, OUTCOME_NONE, "the judge failed: %s%s", what, why);
}

static struct ruling read_verdict(int status, const struct buf *output)
{
    if (status < 0)
        return failure("", status == -ETIMEDOUT ? "no answer in time" : strerror(-status));
    if (status != 0)
        return failure("pegg-judge ", status == EXIT_NOT_FOUND ? "cannot be run" : "ended early");

    const char *text = buf_str(output);
    if (str_starts(text, JUDGE_ALLOW))
        return ruling_make(SOURCE_JUDGE, OUTCOME_ALLOW, "%s", text + strlen(JUDGE_ALLOW));
    if (str_starts(text, JUDGE_DENY))
        return ruling_make(SOURCE_JUDGE, OUTCOME_REJECT, "%s", text + strlen(JUDGE_DENY));
    return failure("", str_starts(text, JUDGE_FAILED) ? text + strlen(JUDGE_FAILED) : "pegg-judge gave no verdict");
}

struct ruling judge_ask(const struct config *config, struct children *children, const struct history *history,
                        const struct question *question, const struct subject *subject)
{
    AUTO(engines_free) struct engines engines;
    AUTO_BUF struct buf input = { 0 };
    AUTO_BUF struct buf output = { 0 };

    engines_choose(config, &engines);
    if (engines.count == 0)
        return failure("", engines.problem.text);
    const struct parts *parts = parts_locate();
    if (!parts)
        return failure("pegg-judge ", "cannot be found");

    int64_t deadline = monotonic_ms() + timeout_ms(&engines);
    buf_format(&input, "{\"version\":%d,\"deadline_ms\":%lld,\"threshold\":%.17g,\"engines\":[", JUDGE_WIRE_VERSION,
               (long long)deadline, config->judge.threshold);
    for (size_t i = 0; i < engines.count; i++) {
        buf_add_str(&input, i ? "," : "");
        add_engine(&input, &engines.items[i]);
    }
    buf_add_char(&input, ']');
    AUTO_STRLIST struct strlist secrets = { 0 };
    redact_list_keys(&config->judge.keys, &secrets);
    add_strings(&input, "secrets", &secrets);
    buf_add_str(&input, ",\"call\":");
    subject_add_json(&input, config, question, subject);
    buf_add_str(&input, "}\n");
    int result = add_history(&input, config, history);
    if (result < 0)
        return failure("cannot read the history: ", result == -EFBIG ? "it is over 64 MiB" : strerror(-result));

    struct child child = {
        .argv = (const char *const[]){ parts->judge, NULL },
        .folder = "/",
        .input = &input,
        .timeout_ms = timeout_ms(&engines) + GRACE_MS,
    };
    return read_verdict(child_run(children, &child, &output), &output);
}
